"""The server: loads everything, then keeps a fork ready for the next client, until its standard input ends."""

import contextlib
import os
import select
import shutil
import signal
import socket
from typing import NamedTuple, NoReturn

from hclopt.server import answer, runner
from hclopt.server.warming import Rehearse, Warming


class _Spare(NamedTuple):
    pid: int
    line: socket.socket


def serve(folder: str, listening: int, run: runner.Run, rehearse: Rehearse) -> NoReturn:
    warming = Warming(folder, rehearse)
    warming.load_for_passes()
    listener, poller, runs = socket.socket(fileno=listening), select.poll(), dict[int, int]()
    woken, wake = os.pipe2(os.O_NONBLOCK)
    for number in (signal.SIGCHLD, runner.WANTS_COMPILER):
        signal.signal(number, lambda *_: None)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    for each in (0, listening, woken):
        poller.register(each, select.POLLIN)
    origin = runner.Origin.here()

    def fork() -> _Spare:
        ours, theirs = socket.socketpair()
        if (pid := os.fork()) == 0:
            runner.await_client(theirs, run, warming, origin)
        theirs.close()
        return _Spare(pid, ours)

    spare = fork()
    while True:
        # One at a time, since handling an event may close or reuse the descriptor of the next.
        ready = poller.poll()[0][0]
        if ready == 0:
            shutil.rmtree(folder, ignore_errors=True)
            os._exit(0)
        elif ready == listening:
            connection, _ = listener.accept()
            # If the spare has died, the connection closes, and the run is a cold one.
            with connection, spare.line, contextlib.suppress(OSError):
                socket.send_fds(spare.line, [b"."], [connection.fileno()])
                runs[spare.pid] = connection.detach()
                poller.register(runs[spare.pid], select.POLLHUP)
            spare = fork()
        elif ready == woken:
            caught = os.read(woken, 4096)
            _report_ended(runs, poller)
            if runner.WANTS_COMPILER in caught and not warming.can_compile:
                warming.load_for_compiling()
                spare.line.close()
                spare = fork()
        else:
            poller.unregister(ready)
            os.kill(next(pid for pid, descriptor in runs.items() if descriptor == ready), signal.SIGKILL)


def _report_ended(runs: dict[int, int], poller: select.poll) -> None:
    while (ended := os.waitpid(-1, os.WNOHANG))[0]:
        if (descriptor := runs.pop(ended[0], None)) is not None:
            with contextlib.suppress(KeyError, OSError):
                poller.unregister(descriptor)
                os.write(descriptor, answer(os.waitstatus_to_exitcode(ended[1]), is_final=False))
            os.close(descriptor)
