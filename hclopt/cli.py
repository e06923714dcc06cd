"""The `hclopt` command. It imports only what the command line asks for, since that is most of a small run."""

from __future__ import annotations

import os
import sys

from hclopt.server import FOLDER_PREFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn


def main() -> NoReturn:
    if FOLDER_PREFIX in os.environ.get("PATH", "") and sys.argv[1:2] != ["--with-server"]:
        from hclopt.server import client

        client.try_to_be_served()
    os._exit(_run_here())


def serve() -> NoReturn:
    import hclopt
    from hclopt.server import serving

    serving.serve(sys.argv[1], int(sys.argv[2]), _run_here, lambda text: hclopt.parse(text).compile())


def _run_here() -> int:
    import gc
    import signal

    # Neither a closed pipe nor an early Ctrl-C may end in a traceback.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Imports make many objects and little garbage.
    gc.set_threshold(50_000)

    from hclopt.command.dispatch import dispatch

    status = dispatch(sys.argv[1:])
    sys.stderr.flush()
    return status
