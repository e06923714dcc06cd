"""Catches what native code writes to standard error, which is the only place where it explains some failures."""

import contextlib
import os
import sys
from collections.abc import Iterator
from typing import BinaryIO


def scratch_file() -> BinaryIO:
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("hclopt"), "w+b")

    import tempfile

    return tempfile.TemporaryFile()


class Captured:
    text = ""


@contextlib.contextmanager
def native_stderr() -> Iterator[Captured]:
    """The text is there once the block has ended, also when it ends in an exception."""
    captured = Captured()
    sys.stderr.flush()
    original = os.dup(2)
    with scratch_file() as file:
        os.dup2(file.fileno(), 2)
        try:
            yield captured
        finally:
            os.dup2(original, 2)
            os.close(original)
            file.seek(0)
            captured.text = file.read().decode(errors="replace")
