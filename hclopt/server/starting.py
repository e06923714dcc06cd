"""Starts a server that lives as long as this process."""

import atexit
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, MutableMapping, Sequence

from hclopt.server import FOLDER_PREFIX, SOCKET
from hclopt.support.diagnostics import HcloptError, UsageError

_PASSED_ON = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT)


def start_server(environment: MutableMapping[str, str]) -> None:
    """Until this process ends, each hclopt that is started with `environment` is served by a warm process."""
    if FOLDER_PREFIX not in environment.get("PATH", ""):
        atexit.register(_start(environment))


def _start(environment: MutableMapping[str, str]) -> Callable[[], None]:
    """Returns the way to stop it. Where no server can be had, runs are cold."""
    if sys.platform != "linux":
        return lambda: None
    folder, owner = tempfile.mkdtemp(prefix=FOLDER_PREFIX), os.getpid()
    home = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    program = "import sys; sys.path[0] = sys.argv.pop(); from hclopt.cli import serve; serve()"
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(os.path.join(folder, SOCKET))
        except OSError as error:
            os.rmdir(folder)
            raise HcloptError(f"cannot make the server's socket in {folder}: {error}", help="set TMPDIR") from None
        # Requests wait here while the server loads.
        listener.listen(1024)
        server = subprocess.Popen(
            [sys.executable, "-c", program, folder, str(listener.fileno()), home],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            env=environment,
            start_new_session=True,
        )
    environment["PATH"] = f"{environment.get('PATH', os.defpath)}{os.pathsep}{folder}"

    def stop() -> None:
        if os.getpid() == owner:
            shutil.rmtree(folder, ignore_errors=True)
            server.kill()
            server.communicate()

    return stop


def with_server(command: Sequence[str]) -> int:
    """Returns the command's exit status, or dies of the signal that it died of."""
    if not command:
        raise UsageError("--with-server needs a command", help="for example: hclopt --with-server lit test/")
    stop = _start(environment := dict(os.environ))
    try:
        child = subprocess.Popen(command, env=environment, close_fds=False)
        for number in _PASSED_ON:
            # A terminal sends the last two to the command itself.
            is_from_keys = number in _PASSED_ON[2:] and _is_in_foreground()
            signal.signal(number, signal.SIG_IGN if is_from_keys else lambda caught, _: child.send_signal(caught))
        status = child.wait()
    except OSError as error:
        failure = HcloptError(f"cannot run '{command[0]}': {error.strerror}")
        failure.status = 127 if isinstance(error, FileNotFoundError) else 126
        raise failure from None
    finally:
        stop()
    if status < 0:
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    return status


def _is_in_foreground() -> bool:
    try:
        with open("/dev/tty", "rb") as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
