"""The `hclopt` command. It imports only what the command line asks for, since that is most of a small run."""

from __future__ import annotations

import os
import sys

from hclopt.server import FOLDER_PREFIX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from hclopt.process.launch import HandOver


def main() -> NoReturn:
    _hold_closed_streams()
    if FOLDER_PREFIX in os.environ.get("PATH", "") and sys.argv[1:2] != ["--with-server"]:
        from hclopt.server import client

        client.try_to_be_served()
    os._exit(_run_here())


def serve() -> NoReturn:
    from hclopt.server import serving

    serving.serve(sys.argv[1], int(sys.argv[2]), _run_here, _rehearse)


def _hold_closed_streams() -> None:
    """Keeps the next file opened from taking a closed stream's place. Using the stream still fails, as it should."""
    for stream, mode in ((sys.stdin, os.O_WRONLY), (sys.stdout, os.O_RDONLY), (sys.stderr, os.O_WRONLY)):
        if stream is None:
            os.set_inheritable(os.open(os.devnull, mode), True)
    sys.stderr = sys.stderr or open(2, "w", closefd=False)  # noqa: SIM115


def _rehearse(words: list[str]) -> None:
    from hclopt.command import parsing
    from hclopt.process import launch

    launch.rehearse(parsing.request_from(parsing.values_of(words)))


def _run_here(hand_over: HandOver | None = None) -> int:
    import gc
    import signal

    # Neither a closed pipe nor an early Ctrl-C may end in a traceback.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Imports make many objects and little garbage.
    gc.set_threshold(50_000)

    from hclopt.command.dispatch import dispatch

    status = dispatch(sys.argv[1:], hand_over)
    sys.stderr.flush()
    return status
