"""What was done to each loop, and what was not, for `--remarks`."""

from hclopt.kernels.tree import Loop


class Journal:
    def __init__(self) -> None:
        self.changed: set[str] = set()
        self.lines: dict[str, dict[str, None]] = {}
        """By the loop's label, in order and without repeats."""
        self.verdict = "no transformation is both legal and promising"
        """Why a nest stays as it is."""

    def did(self, loop: Loop, what: str) -> None:
        self.changed.add(loop.label)
        self.did_not(loop, what)

    def did_not(self, loop: Loop, why: str) -> None:
        self.lines.setdefault(loop.label, {})[why] = None
