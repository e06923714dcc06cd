"""Catches what native code writes to standard error, which is the only place where it explains some failures."""

import contextlib
import os
import sys
from collections.abc import Iterator

from hclopt.support.files import contents, scratch_file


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
            captured.text = contents(file).decode(errors="replace")
