"""A fork of the server: it waits for one client, takes on all that the client has inherited, and does its run."""

import contextlib
import fcntl
import functools
import marshal
import os
import resource
import signal
import socket
import struct
import sys
import tempfile
import time
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any, NamedTuple, NoReturn

from hclopt.process.launch import HandOver
from hclopt.server import answer, client, handover
from hclopt.server.warming import Warming
from hclopt.support import libc

Run = Callable[[HandOver], int]

WANTS_COMPILER = signal.SIGUSR1
_APART = 32


class Origin(NamedTuple):
    """What is true of the server. It finds that out once, since a fork pays for each page that it touches."""

    pid: int
    identity: tuple[object, ...]
    tuning: set[tuple[bytes, bytes]]
    handled_signals: list[int]

    @staticmethod
    def here() -> "Origin":
        numbers = signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}
        handled = [int(number) for number in numbers if signal.getsignal(number) != signal.SIG_DFL]
        return Origin(os.getpid(), client.identity(), client.tuning(), handled)


def await_client(line: socket.socket, run: Run, warming: Warming, server: Origin) -> NoReturn:
    """The server sends the client's connection over `line`. To exit before answering makes the client run cold."""
    try:
        _leave_server(line, server)
        warming.while_waiting()
        os.environb.clear()
        connection = socket.socket(fileno=socket.recv_fds(line, 1, 1)[1][0])
        _, user, _ = struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
        if user != os.getuid():
            os._exit(0)
        size, received, _, _ = socket.recv_fds(connection, 4, client.MOST_DESCRIPTORS + 2)
        state = marshal.loads(connection.recv(int.from_bytes(size, "little"), socket.MSG_WAITALL))
        is_alike = state["identity"] == server.identity and state["tuning"] <= server.tuning
        if not is_alike or state["niceness"] < os.nice(0):
            os._exit(0)
        os.fchdir(received[-1])
        if _would_import_others(state["path"]):
            os._exit(0)
        _adopt(state)
        # Out of the way of the numbers that they are to get.
        above = max(state["descriptors"], default=0) + 1
        moved = [fcntl.fcntl(each, fcntl.F_DUPFD, above) for each in received[:-2]]
        record, answers = (fcntl.fcntl(n, fcntl.F_DUPFD_CLOEXEC, above + _APART) for n in (received[-2], connection))
        connection.sendall(os.getpid().to_bytes(4, "little"))
    except Exception:
        os._exit(0)
    connection.detach()
    line.detach()
    wanted = dict(zip(state["descriptors"], moved, strict=True))
    for number, source in wanted.items():
        os.dup2(source, number)
    _close_all_but({*wanted, record, answers})

    def end(status: int) -> NoReturn:
        # Neither the client nor the reader of its output need wait until all this memory has been unmapped.
        os.closerange(0, answers)
        with contextlib.suppress(OSError):
            if warming.lacked_compiler() and os.getppid() == server.pid:
                os.kill(server.pid, WANTS_COMPILER)
            os.write(answers, answer(status, is_final=True))
        os._exit(status)

    end(run(functools.partial(handover.hand_over, record, end)))


def _leave_server(line: socket.socket, server: Origin) -> None:
    libc.die_with_parent()
    os.setsid()
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()
    signal.set_wakeup_fd(-1)
    # Other clients' connections among them, which have to close when the server does.
    _close_all_but({0, 1, 2, line.fileno()})
    for number in server.handled_signals:
        signal.signal(number, signal.SIG_DFL)


def _close_all_but(kept: set[int]) -> None:
    for number in set(map(int, os.listdir("/proc/self/fd"))) - kept:
        os.closerange(number, number + 1)


def _would_import_others(path: list[str]) -> bool:
    """Whether the client's search path gives another file for a module that the server has already imported."""
    folders = [folder or "." for folder in set(path) ^ set(sys.path) if os.path.isdir(folder or ".")]
    names = {entry.partition(".")[0] for folder in folders for entry in os.listdir(folder)}
    for name in names & sys.modules.keys():
        ours, theirs = (_place(PathFinder.find_spec(name, each)) for each in (sys.path, path))
        if ours != theirs:
            return True
    return False


def _place(spec: ModuleSpec | None) -> object:
    return spec and (spec.origin or list(spec.submodule_search_locations or ()))


def _adopt(state: dict[str, Any]) -> None:
    sys.argv, sys.path[:] = state["argv"], state["path"]
    sys.dont_write_bytecode, sys.pycache_prefix = state["bytecode"]
    os.environb.update(state["environment"])
    # Python has remembered these, and a user's pass may ask for them.
    tempfile.tempdir = None
    time.tzset()
    os.umask(state["umask"])
    os.nice(state["niceness"] - os.nice(0))
    os.sched_setaffinity(0, state["cores"])
    for limit, values in state["limits"].items():
        resource.setrlimit(limit, values)
    for number in state["ignored"]:
        signal.signal(number, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_SETMASK, state["blocked"])
