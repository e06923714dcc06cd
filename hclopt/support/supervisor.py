"""Runs work in a child process and tells how it ended.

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
from collections.abc import Callable, Mapping
from typing import NamedTuple, NoReturn

from hclopt.support.diagnostics import Diagnostic, HcloptError, Position, show, show_failure

Announce = Callable[[str], None]
Work = Callable[[Announce], int]
"""Announces each activity and returns the exit status. After announcing nothing, its exit is its own to explain."""

# MLIR recurses once per nested region, and the usual 8 MB ends near 2,200 of them.
_STACK_BYTES = 512 << 20
_PR_SET_PDEATHSIG = 1
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_LIKELY_CAUSES: dict[int, str] = {
    signal.SIGSEGV: "an access out of bounds, a use of freed memory, or endless recursion",
    signal.SIGBUS: "an access out of bounds or with the wrong alignment",
    signal.SIGFPE: "an integer division by zero, or one that overflows",
    signal.SIGILL: "unreachable code was reached, or this machine lacks the instructions of --target-cpu",
    signal.SIGABRT: "a failed assertion or a corrupted heap; see any message above",
    signal.SIGKILL: "the machine ran out of memory",
}

_is_child = False


class Ending(NamedTuple):
    status: int
    """Negative for a signal."""
    activity: str
    is_explained: bool
    """Whether the child has said all there is to say."""

    @property
    def exit_status(self) -> int:
        return self.status if self.is_explained and self.status >= 0 else 1

    @property
    def timed_out(self) -> bool:
        return self.status == -signal.SIGALRM

    @property
    def was_in_pass(self) -> bool:
        return self.activity.startswith("running ") and not self.was_in_program

    @property
    def was_in_program(self) -> bool:
        return self.activity.startswith("running @")

    def obituary(self, input_name: str) -> Diagnostic:
        where = Position(input_name)
        if self.timed_out:
            return Diagnostic(f"timed out while {self.activity}", where)
        if self.status > 0:
            return Diagnostic(f"exited with status {self.status} while {self.activity}", where)
        name = (signal.strsignal(-self.status) or f"signal {-self.status}").lower()
        cause = _LIKELY_CAUSES.get(-self.status)
        return Diagnostic(
            f"crashed while {self.activity}: {name}", where, help=f"likely cause: {cause}" if cause else ""
        )


class Interrupted(BaseException):
    def __init__(self, number: int, activity: str) -> None:
        self.number, self.activity = number, activity


class Child:
    def __init__(self, work: Work, timeout: float | None = None, redirect: Mapping[int, int] | None = None) -> None:
        """`redirect` gives the child's descriptors the files of others."""
        # Byte 0 says that the child ended by its own choice; the rest is what it is doing.
        self._board = mmap.mmap(-1, 4096)
        self._announce("starting")
        sys.stderr.flush()
        self._blocked = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
        self.pid = os.fork()
        if self.pid == 0:
            self._be_child(work, timeout, redirect or {})
        if _is_child:
            self._unblock()

    def _unblock(self) -> None:
        signal.pthread_sigmask(signal.SIG_SETMASK, self._blocked)

    def wait(self) -> Ending:
        """In the process that the user started, Ctrl-C kills the child and raises Interrupted."""
        stopped_by: list[int] = []

        def stop(number: int, _: object) -> None:
            stopped_by.append(number)
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)

        for number in () if _is_child else _STOP_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, stop)
        self._unblock()
        ending = self.ending(os.waitpid(self.pid, 0)[1])
        if stopped_by:
            raise Interrupted(stopped_by[0], ending.activity)
        return ending

    def ending(self, wait_status: int) -> Ending:
        status = os.waitstatus_to_exitcode(wait_status)
        activity = self._board[1:].partition(b"\0")[0].decode(errors="replace")
        return Ending(status, activity, status in (0, -signal.SIGPIPE) or self._board[0] == 1 or not activity)

    def _announce(self, activity: str) -> None:
        text = activity.encode(errors="replace")[:4000] + b"\0"
        self._board[1 : 1 + len(text)] = text

    def _be_child(self, work: Work, timeout: float | None, redirect: Mapping[int, int]) -> NoReturn:
        global _is_child
        libc = ctypes.CDLL(None)
        if sys.platform == "linux":
            libc.prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
        for descriptor, file in redirect.items():
            os.dup2(file, descriptor)
        # A descriptor of our own, so that messages get through while native output is being caught.
        sys.stderr = open(os.dup(2), "w", errors="backslashreplace")  # noqa: SIM115
        # Standard output is for the IR, whatever a user's pass prints.
        sys.stdout = sys.stderr
        if timeout:
            # The alarm's default action kills, so it works in the middle of native code.
            signal.setitimer(signal.ITIMER_REAL, timeout)

        def work_and_exit() -> NoReturn:
            status = self._contain(work)
            sys.stderr.flush()
            libc.fflush(None)
            self._board[0] = 1
            # Skips tearing down the IR, which takes as long as a pass.
            os._exit(status)

        was_child, _is_child = _is_child, True
        if not was_child:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGPIPE, signal.SIGALRM):
                signal.signal(number, signal.SIG_DFL)
            sys.setrecursionlimit(100_000)
            sys.set_int_max_str_digits(0)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
        if not was_child:
            threading.stack_size(_STACK_BYTES)
            # A cap on address space may leave no room for the large stack.
            with contextlib.suppress(RuntimeError):
                (worker := threading.Thread(target=work_and_exit)).start()
                worker.join()
        work_and_exit()

    def _contain(self, work: Work) -> int:
        try:
            return work(self._announce)
        except HcloptError as error:
            return show_failure(error)
        except MemoryError:
            show(Diagnostic(f"out of memory while {self.ending(0).activity}"))
        except ImportError as error:
            show(Diagnostic(f"cannot load a package: {error}", help="install hclopt again, with its dependencies"))
        except Exception as error:
            if os.environ.get("HCLOPT_TRACEBACK"):
                sys.excepthook(type(error), error, error.__traceback__)
            message = f"internal error while {self.ending(0).activity}: {type(error).__name__}: {error}"
            show(Diagnostic(message, help="this is a bug in hclopt; HCLOPT_TRACEBACK=1 shows where"))
        return 1
