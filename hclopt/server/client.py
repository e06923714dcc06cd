"""Hands this run to a server. It imports only what is built into Python, since its own start is most of the time."""

import _signal  # type: ignore[import-not-found]
import _socket
import marshal
import os
import resource
import sys

from hclopt.server import ANSWER_BYTES, FOLDER_PREFIX, SOCKET

MOST_DESCRIPTORS = 250
_FORWARDED = (_signal.SIGINT, _signal.SIGTERM, _signal.SIGHUP)
_READ_AT_START = (b"LD_", b"PYTHONWARNINGS")
_TUNING_AT_START = (b"MALLOC_", b"GLIBC_", b"OPENBLAS_", b"PYTHONHASHSEED", b"PYTHONMALLOC")


def identity() -> tuple[object, ...]:
    """What a fork cannot change. Where it differs from the server's, the run is a cold one."""
    memory = [resource.getrlimit(limit) for limit in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    python = __file__, sys.prefix, sys.flags.optimize, sys.getfilesystemencoding(), sys.stderr.encoding
    # In a sandbox, the same names stand for other files and processes.
    namespaces = [f"/proc/self/ns/{name}" for name in os.listdir("/proc/self/ns") if "_for_" not in name]
    views = [os.stat(path)[1:3] for path in ("/", *namespaces)]
    return python, _settings(_READ_AT_START), memory, views, os.getegid(), os.getgroups()


def tuning() -> set[tuple[bytes, bytes]]:
    """A server must have what its client asks for. It may have more, since lit clears the environment of its tests."""
    return _settings(_TUNING_AT_START)


def _settings(prefixes: tuple[bytes, ...]) -> set[tuple[bytes, bytes]]:
    return {pair for pair in os.environb.items() if pair[0].startswith(prefixes) and pair[1]}


def try_to_be_served() -> None:
    """Returns only if the run has not begun."""
    if any("/dev/tty" in word for word in sys.argv):
        return  # A served run has no controlling terminal, only the descriptors.
    for folder in reversed(os.environ.get("PATH", "").split(os.pathsep)):
        if os.path.basename(folder).startswith(FOLDER_PREFIX):
            connection, record = _socket.socket(_socket.AF_UNIX), os.memfd_create("hclopt")
            try:
                runner = _submit(connection, folder, record)
            except OSError:
                runner = 0
            if runner:
                _await(connection, runner, record)
            connection.close()
            os.close(record)


def _submit(connection: _socket.socket, folder: str, record: int) -> int:
    """The id of the process that has taken over, or 0."""
    place, listed = os.stat(folder), set(map(int, os.listdir("/proc/self/fd"))) - {connection.fileno(), record}
    descriptors = [n for n in listed if os.path.lexists(f"/proc/self/fd/{n}")]
    if place.st_uid != os.getuid() or place.st_mode & 0o077 or len(descriptors) > MOST_DESCRIPTORS:
        return 0
    connection.connect(os.path.join(folder, SOCKET))
    os.umask(umask := os.umask(0))
    state = {
        "identity": identity(),
        "tuning": tuning(),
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
        rights = b"".join(n.to_bytes(4, sys.byteorder) for n in (*descriptors, record, here))
        connection.sendmsg([len(data).to_bytes(4, "little")], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, rights)])
    finally:
        os.close(here)
    connection.sendall(data)
    return int.from_bytes(connection.recv(4, _socket.MSG_WAITALL), "little")


def _await(connection: _socket.socket, runner: int, record: int) -> None:
    """`record` stays empty unless the runner leaves its supervision to this process: see handover.py."""
    stopped_by: list[int] = []

    def send(target: int, number: int) -> None:
        try:  # noqa: SIM105
            os.kill(target, number)
        except ProcessLookupError:
            pass

    def stop(number: int, _: object) -> None:
        stopped_by.append(number)
        # In this order, since the runner starts to ignore the signal only after it has written the record.
        send(runner, number)
        if os.fstat(record).st_size:
            send(runner, _signal.SIGKILL)

    def suspend(*_: object) -> None:
        send(-runner, _signal.SIGSTOP)
        os.kill(os.getpid(), _signal.SIGSTOP)
        send(-runner, _signal.SIGCONT)

    handled = [number for number in (*_FORWARDED, _signal.SIGTSTP) if _signal.getsignal(number) != _signal.SIG_IGN]
    for number in handled:
        _signal.signal(number, suspend if number == _signal.SIGTSTP else stop)
    try:
        answer = connection.recv(ANSWER_BYTES, _socket.MSG_WAITALL)
    except OSError:
        answer = b""
    if len(answer) < ANSWER_BYTES:
        os.write(2, b"hclopt: error: the server was killed in the middle of this run\n")
        os._exit(1)
    is_final, status = answer[0], int.from_bytes(answer[1:], "little", signed=True)
    for number in (*handled, _signal.SIGPIPE):
        _signal.signal(number, _signal.SIG_DFL)
    if os.fstat(record).st_size and (stopped_by or not is_final):
        from hclopt.server import handover

        status = handover.conclude(record, status, stopped_by)
    if status < 0:
        if -status != _signal.SIGKILL:
            _signal.signal(-status, _signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    os._exit(status % 256)
