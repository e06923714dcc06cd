"""Keeps what was built from users' files. An entry is a folder that appears whole and never changes."""

import contextlib
import os
import signal
import time
from collections.abc import Callable, Iterable, Iterator

try:
    from _blake2 import blake2b  # hashlib would load OpenSSL too, which takes longer than all the rest here.
except ImportError:
    from hashlib import blake2b

from hclopt.extensions import toolchain
from hclopt.native import installation
from hclopt.support.diagnostics import HcloptError, Position

_DAY = 24 * 60 * 60
_KEPT_DAYS = 30


def folder() -> str:
    home = os.environ.get("XDG_CACHE_HOME", "")
    return os.path.join(home if os.path.isabs(home) else os.path.expanduser("~/.cache"), "hclopt")


def stamp(path: str) -> bytes:
    """Changes when an installed file does."""
    status = os.stat(path)
    return repr((path, status.st_size, status.st_mtime_ns)).encode()


def compiler_stamps() -> list[bytes]:
    compiler = toolchain.compiler()
    return [repr(compiler).encode(), stamp(compiler[0])]


def entry(inputs: Iterable[bytes], build: Callable[[str], None]) -> str:
    """The folder for these inputs. Of all the runs that ask for a new one, one calls `build` to fill it."""
    digest = blake2b(digest_size=20)
    for each in (*_makers(), *inputs):
        digest.update(len(each).to_bytes(8, "little") + each)
    path = os.path.join(root := folder(), digest.hexdigest())
    try:
        os.makedirs(root, 0o700, exist_ok=True)
        _refuse_shared(root)
        if not os.path.isdir(path):
            with _without_timeout():
                _build(path, build)
    except OSError as error:
        help = "XDG_CACHE_HOME chooses another place"
        raise HcloptError(f"cannot write to hclopt's cache: {error.strerror}", Position(root), help) from None
    with contextlib.suppress(OSError):
        if time.time() - os.stat(path).st_mtime > _DAY:
            os.utime(path)
    return path


def _makers() -> Iterator[bytes]:
    """MLIR, and the code here that writes the glue."""
    yield stamp(installation.library_path("MLIRPythonCAPI") or __file__)
    here = os.path.dirname(__file__)
    for package in (here, os.path.join(here, "tablegen")):
        names = sorted(name for name in os.listdir(package) if name.endswith((".py", ".h")))
        yield from (stamp(os.path.join(package, name)) for name in names)


def _refuse_shared(root: str) -> None:
    """What lies there is run."""
    status = os.stat(root)
    if status.st_uid not in (os.geteuid(), 0) or status.st_mode & 0o022:
        help = "make it yours alone, or choose another place with XDG_CACHE_HOME"
        raise HcloptError("others can write to hclopt's cache, so nothing is loaded from it", Position(root), help)


@contextlib.contextmanager
def _without_timeout() -> Iterator[None]:
    """`--timeout` is for an input. A build that it cut short would be begun again by every run."""
    remaining = signal.setitimer(signal.ITIMER_REAL, 0)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *remaining)


def _build(path: str, build: Callable[[str], None]) -> None:
    import fcntl
    import pickle
    import shutil
    import tempfile

    root = os.path.dirname(path)
    with open(f"{path}.lock", "a+b") as lock:
        arrival = lock.tell()
        fcntl.flock(lock, fcntl.LOCK_EX)
        if os.path.isdir(path):
            return
        # The runs that have waited for a build share its failure. A later one tries again.
        if lock.seek(0, os.SEEK_END) > arrival:
            lock.seek(arrival)
            with contextlib.suppress(EOFError, pickle.UnpicklingError):
                raise HcloptError(pickle.load(lock))
        draft = tempfile.mkdtemp(".draft", dir=root)
        try:
            build(draft)
            os.rename(draft, path)
        except HcloptError as error:
            lock.write(pickle.dumps(error.diagnostics))
            raise
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    with contextlib.suppress(OSError):
        _sweep(root)


def _sweep(root: str) -> None:
    """Deletes entries that have long been unused, and what killed builds have left."""
    import shutil

    for each in os.scandir(root):
        days = 1 if each.name.endswith((".draft", ".lock")) else _KEPT_DAYS
        if time.time() - each.stat().st_mtime > days * _DAY:
            # Renamed first, so that no run finds half an entry.
            os.rename(each.path, doomed := f"{each.path}.draft")
            shutil.rmtree(doomed) if os.path.isdir(doomed) else os.unlink(doomed)
