"""The `hclopt` command. It imports only what the command line asks for, since that is most of a small run."""

import gc
import os
import signal
import sys


def main() -> None:
    # Neither a closed pipe nor an early Ctrl-C may end in a traceback.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Imports make many objects and little garbage.
    gc.set_threshold(50_000)

    from hclopt.command.dispatch import dispatch

    status = dispatch(sys.argv[1:])
    sys.stderr.flush()
    os._exit(status)
