"""Runs the work in a child process and reports how it ended.

MLIR aborts on some ordinary mistakes and a compiled program may fault, so the process that the user started
never loads it.
"""

import contextlib
import ctypes
import mmap
import os
import resource
import signal
import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import NoReturn

from hclopt.diagnostics import Diagnostic, HcloptError, Position, show

Announce = Callable[[str], None]

# MLIR recurses once per nested region, and the usual 8 MB ends near 2,200 of them.
_STACK_BYTES = 512 << 20
_PR_SET_PDEATHSIG = 1
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_LIKELY_CAUSES = {
    signal.SIGSEGV: "an access out of bounds, a use of freed memory, or endless recursion",
    signal.SIGBUS: "an access out of bounds or with the wrong alignment",
    signal.SIGFPE: "an integer division by zero, or one that overflows",
    signal.SIGILL: "unreachable code was reached, or this machine lacks the instructions of --target-cpu",
    signal.SIGABRT: "a failed assertion or a corrupted heap; see any message above",
    signal.SIGKILL: "the machine ran out of memory",
}


class _Noticeboard:
    """Memory shared with the child, which says there what it is doing and whether it ended by its own choice."""

    def __init__(self) -> None:
        self._memory = mmap.mmap(-1, 4096)

    def announce(self, activity: str) -> None:
        text = activity.encode(errors="replace")[:4000] + b"\0"
        self._memory[1 : 1 + len(text)] = text

    def activity(self) -> str:
        return self._memory[1:].partition(b"\0")[0].decode(errors="replace")

    def finish(self) -> None:
        self._memory[0] = 1

    def finished(self) -> bool:
        return self._memory[0] == 1


def supervise(work: Callable[[Announce], int], input_name: str) -> int:
    """Returns the exit status. `work` announces its activities; after an empty one, its exit is its own to explain."""
    board = _Noticeboard()
    board.announce("starting")
    signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    child = os.fork()
    if child == 0:
        _be_child(work, board)
    stopped_by: list[int] = []

    def stop(number: int, _: FrameType | None) -> None:
        stopped_by.append(number)
        with contextlib.suppress(ProcessLookupError):
            os.kill(child, signal.SIGKILL)

    for number in _STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if stopped_by:
        show(Diagnostic(f"interrupted while {board.activity()}", Position(input_name)))
        # Dying of the same signal is what makes a calling shell loop stop too.
        signal.signal(stopped_by[0], signal.SIG_DFL)
        signal.raise_signal(stopped_by[0])
    if status == 0 or board.finished():
        return status
    if status != -signal.SIGPIPE and board.activity():
        show(_obituary(status, board.activity(), input_name))
    return 1


def _obituary(status: int, activity: str, input_name: str) -> Diagnostic:
    if status > 0:
        return Diagnostic(f"exited with status {status} while {activity}", Position(input_name))
    cause = _LIKELY_CAUSES.get(-status)  # type: ignore[call-overload]
    return Diagnostic(
        f"crashed while {activity}: {(signal.strsignal(-status) or f'signal {-status}').lower()}",
        Position(input_name),
        help=f"likely cause: {cause}" if cause else "",
    )


def _be_child(work: Callable[[Announce], int], board: _Noticeboard) -> NoReturn:
    libc = ctypes.CDLL(None)
    if sys.platform == "linux":
        libc.prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)

    def work_and_exit() -> NoReturn:
        status = _contain(work, board)
        libc.fflush(None)
        board.finish()
        # Skips tearing down the IR, which takes as long as a pass.
        os._exit(status)

    sys.setrecursionlimit(100_000)
    sys.set_int_max_str_digits(0)
    threading.stack_size(_STACK_BYTES)
    worker = threading.Thread(target=work_and_exit)
    try:
        worker.start()
    except RuntimeError:  # A cap on address space leaves no room for the large stack.
        work_and_exit()
    worker.join()
    os._exit(1)


def _contain(work: Callable[[Announce], int], board: _Noticeboard) -> int:
    try:
        return work(board.announce)
    except HcloptError as error:
        for diagnostic in error.diagnostics:
            show(diagnostic)
        return error.status
    except MemoryError:
        show(Diagnostic(f"out of memory while {board.activity()}"))
    except Exception as error:
        if os.environ.get("HCLOPT_TRACEBACK"):
            sys.excepthook(type(error), error, error.__traceback__)
        message = f"internal error while {board.activity()}: {type(error).__name__}: {error}"
        show(Diagnostic(message, help="this is a bug in hclopt; HCLOPT_TRACEBACK=1 shows where"))
    return 1
