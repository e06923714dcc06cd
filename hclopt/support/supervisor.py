"""Runs work in a child process and tells how it ended.

MLIR aborts on some ordinary mistakes and a compiled program may fault, so the process that the user started
never runs either.
"""

import contextlib
import mmap
import os
import resource
import signal
import sys
import threading
from collections.abc import Callable, Mapping
from typing import NoReturn, get_args

from hclopt.support import libc
from hclopt.support.diagnostics import Diagnostic, HcloptError
from hclopt.support.ending import Activity, Ending, Kind
from hclopt.support.printer import Printer

Work = Callable[["Supervisor"], int]
"""Runs in the child, and returns its exit status."""

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

# MLIR recurses once per nested region, and the usual 8 MB ends near 2,200 of them.
_STACK_BYTES = 512 << 20
_KINDS = get_args(Kind)


class Interrupted(BaseException):
    def __init__(self, number: int, activity: Activity) -> None:
        self.number, self.activity = number, activity

    def end_process(self, printer: Printer) -> int:
        printer.show(Diagnostic(f"interrupted while {self.activity.description}"))
        # Dying of the same signal is what makes a calling shell loop stop too.
        signal.signal(self.number, signal.SIG_DFL)
        signal.raise_signal(self.number)
        return 1


class SharedStatus:
    """A page that a child writes and its parent reads: whether it chose to end, its activity's kind, then its text."""

    SIZE = 4096

    def __init__(self, file: int = -1) -> None:
        """With `file`, the page is its start, and any process that has the file can read it."""
        self._page = mmap.mmap(file, self.SIZE)

    def write(self, activity: Activity) -> None:
        data = bytes([_KINDS.index(activity.kind)]) + activity.description.encode(errors="replace")[:4000] + b"\0"
        self._page[1 : 1 + len(data)] = data

    def read(self) -> Activity:
        description = self._page[2:].partition(b"\0")[0].decode(errors="replace")
        return Activity(description or "starting", _KINDS[self._page[1]])

    def end(self, status: int) -> None:
        """The child has said all there is to say, and is about to exit."""
        self._page[0] = 1

    def ending(self, status: int) -> Ending:
        return Ending(status, self.read(), status in (0, -signal.SIGPIPE) or self._page[0] == 1)


class Supervisor:
    """One process's view of the arrangement: it tells its parent what it is doing, and starts children of its own."""

    def __init__(self, printer: Printer, status: SharedStatus | None = None) -> None:
        self.printer, self._status = printer, status

    @property
    def is_outermost(self) -> bool:
        """Whether this is the process that the user started."""
        return self._status is None

    def announce(self, description: str, kind: Kind = "work") -> None:
        """Says what this process is about to do, in case it dies of it."""
        if self._status:
            self._status.write(Activity(description, kind))

    def exit(self, status: int) -> NoReturn:
        """Ends a process that has said all it has to say. Tearing down the IR would take as long as a pass."""
        sys.stderr.flush()
        libc.flush_streams()
        if self._status:
            self._status.end(status)
        os._exit(status)

    def start(self, work: Work, timeout: float | None = None, redirect: Mapping[int, int] | None = None) -> "Child":
        """`redirect` gives the child's descriptors the files of others."""
        status = SharedStatus()
        sys.stderr.flush()
        # Until `Child.wait` has its handlers in place, a Ctrl-C would leave the child's activity untold.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        if (pid := os.fork()) == 0:
            self.be_child(work, status, timeout, redirect)
        if not self.is_outermost:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return Child(pid, status, mask if self.is_outermost else None)

    def be_child(
        self, work: Work, status: SharedStatus, timeout: float | None, redirect: Mapping[int, int] | None = None
    ) -> NoReturn:
        """Does the work in this process, which another one watches through `status`."""
        _set_up_child(timeout, redirect or {}, self.is_outermost)
        inner = Supervisor(self.printer, status)
        if self.is_outermost:
            _call_on_large_stack(lambda: inner.exit(inner._contain(work, status)))
        inner.exit(inner._contain(work, status))

    def _contain(self, work: Work, status: SharedStatus) -> int:
        try:
            return work(self)
        except HcloptError as error:
            return self.printer.show_failure(error)
        except MemoryError:
            problem = Diagnostic(f"out of memory while {status.read().description}")
        except ImportError as error:
            problem = Diagnostic(f"cannot load a package: {error}", help="install hclopt again, with its dependencies")
        except Exception as error:
            if os.environ.get("HCLOPT_TRACEBACK"):
                sys.excepthook(type(error), error, error.__traceback__)
            message = f"internal error while {status.read().description}: {type(error).__name__}: {error}"
            problem = Diagnostic(message, help="this is a bug in hclopt; HCLOPT_TRACEBACK=1 shows where")
        self.printer.show(problem)
        return 1


class Child:
    def __init__(self, pid: int, status: SharedStatus, mask: set[int] | None) -> None:
        """`mask` is given in the outermost process only: the signal mask to go back to."""
        self.pid, self._status, self._mask = pid, status, mask

    def wait(self) -> Ending:
        """In the outermost process, Ctrl-C kills the child and raises Interrupted."""
        stopped_by: list[int] = []

        def stop(number: int, _: object) -> None:
            stopped_by.append(number)
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)

        if self._mask is not None:
            for number in STOP_SIGNALS:
                if signal.getsignal(number) != signal.SIG_IGN:
                    signal.signal(number, stop)
            signal.pthread_sigmask(signal.SIG_SETMASK, self._mask)
        ending = self.ending(os.waitpid(self.pid, 0)[1])
        if stopped_by:
            raise Interrupted(stopped_by[0], ending.activity)
        return ending

    def ending(self, wait_status: int) -> Ending:
        return self._status.ending(os.waitstatus_to_exitcode(wait_status))


def _set_up_child(timeout: float | None, redirect: Mapping[int, int], is_first_generation: bool) -> None:
    libc.die_with_parent()
    for descriptor, file in redirect.items():
        os.dup2(file, descriptor)
    # A descriptor of our own, so that messages get through while native output is being caught.
    sys.stderr = open(os.dup(2), "w", errors="backslashreplace")  # noqa: SIM115
    # Standard output is for the IR, whatever a user's pass prints.
    sys.stdout = sys.stderr
    if is_first_generation:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGPIPE, signal.SIGALRM):
            signal.signal(number, signal.SIG_DFL)
        sys.setrecursionlimit(100_000)
        sys.set_int_max_str_digits(0)
    if timeout:
        # The alarm's default action kills, so it works in the middle of native code.
        signal.setitimer(signal.ITIMER_REAL, timeout)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)


def _call_on_large_stack(function: Callable[[], NoReturn]) -> None:
    """Returns only if a cap on address space leaves no room for the stack."""
    threading.stack_size(_STACK_BYTES)
    with contextlib.suppress(RuntimeError):
        (worker := threading.Thread(target=function)).start()
        worker.join()
