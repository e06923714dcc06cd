"""The server: loads everything, then forks for each request, until its standard input ends."""

import contextlib
import fcntl
import gc
import importlib
import marshal
import os
import resource
import select
import shutil
import signal
import socket
import struct
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from hclopt.server import client
from hclopt.support.supervisor import die_with_parent

_APART = 32
_COMMONLY_USED = ("command.dispatch", "process.work", "driver.expectations", "driver.run", "targets.mlir")
_REHEARSAL = """func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = arith.addf %x, %x : tensor<2xf32>
  return %y : tensor<2xf32>
}"""


def serve(folder: str, listening: int, run: Callable[[], int], rehearse: Callable[[str], object]) -> NoReturn:
    identity = client.identity()
    _load(rehearse)
    listener, poller, runs = socket.socket(fileno=listening), select.poll(), dict[int, int]()
    woken, wake = os.pipe2(os.O_NONBLOCK)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    for each in (0, listening, woken):
        poller.register(each, select.POLLIN)
    while True:
        # One at a time, since handling an event may close or reuse the descriptor of the next.
        ready = poller.poll()[0][0]
        if ready == 0:
            shutil.rmtree(folder, ignore_errors=True)
            os._exit(0)
        elif ready == listening:
            connection, _ = listener.accept()
            if (runner := os.fork()) == 0:
                _take_over(connection, identity, run)
            runs[runner] = connection.detach()
            poller.register(runs[runner], select.POLLHUP)
        elif ready == woken:
            os.read(woken, 4096)
            _report_ended(runs, poller)
        else:
            poller.unregister(ready)
            os.kill(next(runner for runner, descriptor in runs.items() if descriptor == ready), signal.SIGKILL)


def _load(rehearse: Callable[[str], object]) -> None:
    from hclopt.native import quick_start

    quick_start.load_bindings()

    from hclopt.runtime import process

    process.load_numpy()
    for name in _COMMONLY_USED:
        importlib.import_module(f"hclopt.{name}")
    importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "tomli")
    # This imports the usual passes, and has LLVM set up its tables.
    rehearse(_REHEARSAL)
    gc.collect()
    gc.freeze()


def _report_ended(runs: dict[int, int], poller: select.poll) -> None:
    while runs and (ended := os.waitpid(-1, os.WNOHANG))[0]:
        descriptor, status = runs.pop(ended[0]), os.waitstatus_to_exitcode(ended[1])
        with contextlib.suppress(KeyError, OSError):
            poller.unregister(descriptor)
            os.write(descriptor, status.to_bytes(4, "little", signed=True))
        os.close(descriptor)


def _take_over(connection: socket.socket, identity: object, run: Callable[[], int]) -> NoReturn:
    """To exit with 0 before answering makes the client run cold."""
    try:
        die_with_parent()
        signal.set_wakeup_fd(-1)
        _, user, _ = struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
        if user != os.getuid():
            os._exit(0)
        size, received, _, _ = socket.recv_fds(connection, 4, client.MOST_DESCRIPTORS + 1)
        state = marshal.loads(connection.recv(int.from_bytes(size, "little"), socket.MSG_WAITALL))
        if state["identity"] != identity or state["niceness"] < os.nice(0):
            os._exit(0)
        os.fchdir(received.pop())
        _adopt(state)
        # Out of the way of the numbers that they are to get.
        above = max(state["descriptors"], default=0) + 1
        moved = [fcntl.fcntl(each, fcntl.F_DUPFD, above) for each in received]
        answers = fcntl.fcntl(connection, fcntl.F_DUPFD_CLOEXEC, above + _APART)
        connection.sendall(os.getpid().to_bytes(4, "little"))
    except Exception:
        os._exit(0)
    connection.detach()
    wanted = dict(zip(state["descriptors"], moved, strict=True))
    for number, source in wanted.items():
        os.dup2(source, number)
    for number in set(map(int, os.listdir("/proc/self/fd"))) - {*wanted, answers}:
        os.closerange(number, number + 1)
    status = run()
    # The client need not wait until all this memory has been unmapped.
    os.write(answers, status.to_bytes(4, "little", signed=True))
    os._exit(status)


def _adopt(state: dict[str, Any]) -> None:
    os.setsid()
    sys.argv, sys.path[:] = state["argv"], state["path"]
    sys.dont_write_bytecode, sys.pycache_prefix = state["bytecode"]
    os.environb.clear()
    os.environb.update(state["environment"])
    os.umask(state["umask"])
    os.nice(state["niceness"] - os.nice(0))
    os.sched_setaffinity(0, state["cores"])
    for limit, values in state["limits"].items():
        resource.setrlimit(limit, values)
    for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
        signal.signal(number, signal.SIG_IGN if number in state["ignored"] else signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, state["blocked"])
