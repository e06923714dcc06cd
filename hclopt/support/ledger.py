"""Tells the files that hclopt wrote into a folder from the user's, so that it replaces only its own."""

import contextlib
import hashlib
import json
import os

from hclopt.support import files
from hclopt.support.diagnostics import HcloptError, Position

_NAME = ".hclopt-written"


class Ledger:
    """A file that has been edited since is the user's."""

    def __init__(self, folder: str) -> None:
        self._folder, self._digests = folder, dict[str, str]()
        with contextlib.suppress(OSError, ValueError, TypeError), open(self.path(_NAME), "rb") as file:
            self._digests = dict(json.load(file))

    def path(self, name: str) -> str:
        return os.path.join(self._folder, name)

    def check(self, name: str, new: bytes | None = None) -> None:
        """Raises unless nothing of the user's is lost if the file goes, or is replaced by `new`."""
        if not os.path.exists(path := self.path(name)):
            return
        if (old := files.read(path).data) != new and _digest(old) != self._digests.get(name):
            origin = "has changed since hclopt wrote it" if name in self._digests else "is not from hclopt"
            raise HcloptError(
                f"this file {origin}, and would be lost", Position(path), "move it, or name another folder"
            )

    def remove(self, name: str) -> None:
        try:
            os.unlink(self.path(name))
        except OSError as error:
            raise HcloptError(f"cannot remove this file: {error.strerror}", Position(self.path(name))) from None
        self._digests.pop(name, None)

    def note(self, name: str, data: bytes) -> tuple[str, bytes]:
        """Gives the ledger's own path and contents."""
        self._digests[name] = _digest(data)
        return self.path(_NAME), json.dumps(self._digests, indent=0).encode()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
