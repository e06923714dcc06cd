"""Hands this run to a server. It imports only what is built into Python, since its own start is most of the time."""

import _signal  # type: ignore[import-not-found]
import _socket
import marshal
import os
import resource
import sys

from hclopt.server import FOLDER_PREFIX, SOCKET

MOST_DESCRIPTORS = 250
_FORWARDED = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGALRM")
_READ_AT_START = (b"LD_", b"MALLOC_", b"GLIBC_", b"OPENBLAS_", b"PYTHONHASHSEED", b"PYTHONWARNINGS", b"PYTHONMALLOC")


def identity() -> tuple[object, ...]:
    """What a fork cannot change. Where it differs from the server's, the run is a cold one."""
    settings = sorted(pair for pair in os.environb.items() if pair[0].startswith(_READ_AT_START) and pair[1])
    memory = [resource.getrlimit(limit) for limit in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    return __file__, sys.prefix, sys.flags.optimize, sys.getfilesystemencoding(), settings, memory


def try_to_be_served() -> None:
    """Returns only if the run has not begun."""
    for folder in reversed(os.environ.get("PATH", "").split(os.pathsep)):
        if os.path.basename(folder).startswith(FOLDER_PREFIX):
            descriptors = [n for n in map(int, os.listdir("/proc/self/fd")) if os.path.lexists(f"/proc/self/fd/{n}")]
            connection = _socket.socket(_socket.AF_UNIX)
            try:
                runner = _submit(connection, folder, descriptors)
            except OSError:
                runner = 0
            if runner:
                _await(connection, runner)
            connection.close()


def _submit(connection: _socket.socket, folder: str, descriptors: list[int]) -> int:
    """The id of the process that has taken over, or 0."""
    place = os.stat(folder)
    if place.st_uid != os.getuid() or place.st_mode & 0o077 or len(descriptors) > MOST_DESCRIPTORS:
        return 0
    connection.connect(os.path.join(folder, SOCKET))
    os.umask(umask := os.umask(0))
    state = {
        "identity": identity(),
        "descriptors": descriptors,
        "argv": sys.argv,
        "path": sys.path,
        "environment": dict(os.environb),
        "umask": umask,
        "limits": {n: resource.getrlimit(n) for name, n in vars(resource).items() if name.startswith("RLIMIT_")},
        "ignored": [n for n in _signal.valid_signals() if _signal.getsignal(n) == _signal.SIG_IGN],
        "blocked": _signal.pthread_sigmask(_signal.SIG_BLOCK, ()),
        "cores": os.sched_getaffinity(0),
        "niceness": os.nice(0),
        "bytecode": (sys.dont_write_bytecode, sys.pycache_prefix),
    }
    data, here = marshal.dumps(state), os.open(".", os.O_PATH)
    try:
        rights = b"".join(n.to_bytes(4, sys.byteorder) for n in (*descriptors, here))
        connection.sendmsg([len(data).to_bytes(4, "little")], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, rights)])
    finally:
        os.close(here)
    connection.sendall(data)
    return int.from_bytes(connection.recv(4, _socket.MSG_WAITALL), "little")


def _await(connection: _socket.socket, runner: int) -> None:
    def send(target: int, number: int) -> None:
        try:  # noqa: SIM105
            os.kill(target, number)
        except ProcessLookupError:
            pass

    def suspend(*_: object) -> None:
        send(-runner, _signal.SIGSTOP)
        os.kill(os.getpid(), _signal.SIGSTOP)
        send(-runner, _signal.SIGCONT)

    for name in (*_FORWARDED, "SIGTSTP"):
        if _signal.getsignal(number := getattr(_signal, name)) != _signal.SIG_IGN:
            _signal.signal(number, suspend if name == "SIGTSTP" else lambda caught, _: send(runner, caught))
    try:
        answer = connection.recv(4, _socket.MSG_WAITALL)
    except OSError:
        answer = b""
    if len(answer) < 4:
        os.write(2, b"hclopt: error: the server was killed in the middle of this run\n")
        os._exit(1)
    if (status := int.from_bytes(answer, "little", signed=True)) < 0:
        if -status != _signal.SIGKILL:
            _signal.signal(-status, _signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    os._exit(status % 256)
