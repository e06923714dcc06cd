"""Reads input, and writes output so that a file is replaced whole or not at all."""

import contextlib
import os
import stat
from typing import BinaryIO, NamedTuple

from hclopt.support.diagnostics import HcloptError, Position

MOST_BYTES = 2 << 30
LARGE_BYTES = 200_000
"""From this size on, the work on a file takes longer than starting up."""


class Input(NamedTuple):
    name: str
    data: bytes
    can_reopen: bool = False

    @property
    def is_large(self) -> bool:
        return len(self.data) >= LARGE_BYTES


def read(path: str) -> Input:
    """`-` is standard input."""
    name = "<stdin>" if path == "-" else path
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as stream:
            data = _read_within_limit(stream)
    except OSError as error:
        raise HcloptError(f"cannot read the input: {error.strerror}", Position(name)) from None
    except MemoryError:
        raise HcloptError("the input does not fit into memory", Position(name)) from None
    if data is None:
        raise HcloptError(f"the input is larger than the limit of {MOST_BYTES >> 30} GiB", Position(name))
    return Input(name, data, path != "-" and os.path.isfile(path) and path.isprintable())


def _read_within_limit(stream: BinaryIO) -> bytes | None:
    status = os.fstat(stream.fileno())
    if stat.S_ISREG(status.st_mode):
        return stream.read() if status.st_size <= MOST_BYTES else None
    pieces, size = [], 0
    while size <= MOST_BYTES and (piece := stream.read(1 << 20)):
        pieces.append(piece)
        size += len(piece)
    return b"".join(pieces) if size <= MOST_BYTES else None


def as_utf8(name: str, data: bytes) -> bytes:
    """The text as UTF-8 without a byte-order mark. Stray bytes stay, since MLIR's strings and comments may hold any."""
    import webencodings

    try:
        text: str = webencodings.decode(data, "utf-8", errors="surrogateescape")[0]
    except UnicodeError as error:
        raise HcloptError(f"the file starts as UTF-16 does, but is not: {error}", Position(name)) from None
    return text.encode(errors="surrogateescape")


def scratch_file() -> BinaryIO:
    """Has no name, and a child process shares it."""
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("hclopt"), "w+b", buffering=0)

    import tempfile

    return tempfile.TemporaryFile(buffering=0)


def contents(scratch: BinaryIO) -> bytes:
    scratch.seek(0)
    return scratch.read()


def make_folder(path: str) -> None:
    try:
        os.makedirs(path or ".", exist_ok=True)
    except OSError as error:
        raise HcloptError(f"cannot make this folder: {error.strerror}", Position(path)) from None


def write(path: str, data: bytes) -> None:
    """`-` is standard output."""
    try:
        if path == "-":
            with open(1, "wb", closefd=False) as stream:
                stream.write(data)
        elif _is_stream(path):
            with open(path, "ab") as stream:
                stream.write(data)
        else:
            _replace(os.path.realpath(path), data)
    except OSError as error:
        name = "<stdout>" if path == "-" else path
        raise HcloptError(f"cannot write the output: {error.strerror}", Position(name)) from None


def _is_stream(path: str) -> bool:
    """Devices, pipes and open descriptors cannot be renamed over."""
    return path.startswith(("/dev/std", "/dev/fd/")) or (os.path.exists(path) and not os.path.isfile(path))


def is_same_file(first: str, second: str) -> bool:
    """Whether writing to one path would replace the file at the other."""
    return os.path.isfile(first) and os.path.isfile(second) and os.path.samefile(first, second)


def _replace(path: str, data: bytes) -> None:
    draft = os.path.join(os.path.dirname(path), f".hclopt-{os.urandom(6).hex()}")
    try:
        if not _write_unnamed(draft, data):
            with open(draft, "xb") as stream:
                stream.write(data)
        with contextlib.suppress(FileNotFoundError):
            os.chmod(draft, stat.S_IMODE(os.stat(path).st_mode))
        os.replace(draft, path)
    finally:
        with contextlib.suppress(OSError):
            os.unlink(draft)


def _write_unnamed(path: str, data: bytes) -> bool:
    """Names the file only once it is whole, so that a kill leaves nothing behind. Not every file system can."""
    try:
        descriptors = os.open("/proc/self/fd", os.O_RDONLY)
    except OSError:
        return False
    try:
        with open(os.open(os.path.dirname(path), os.O_TMPFILE | os.O_WRONLY, 0o666), "wb") as stream:
            stream.write(data)
            stream.flush()
            os.link(str(stream.fileno()), path, src_dir_fd=descriptors)
    except OSError:
        return False
    finally:
        os.close(descriptors)
    return True
