"""Writes output so that a file is replaced whole or not at all."""

import contextlib
import os
import stat

from hclopt.diagnostics import HcloptError, Position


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


def _replace(path: str, data: bytes) -> None:
    draft = os.path.join(os.path.dirname(path), f".hclopt-{os.urandom(6).hex()}")
    try:
        with open(draft, "xb") as stream:
            stream.write(data)
        with contextlib.suppress(FileNotFoundError):
            os.chmod(draft, stat.S_IMODE(os.stat(path).st_mode))
        os.replace(draft, path)
    finally:
        with contextlib.suppress(OSError):
            os.unlink(draft)
