"""What was done to each loop, and what was not, for `--remarks`."""

from hclopt.kernels.tree import Loop


class Journal:
    def __init__(self) -> None:
        self.changed: set[str] = set()
        self.lines: dict[str, dict[str, None]] = {}
        """By the loop's label, in order and without repeats."""
        self.verdict = "no transformation is both legal and promising"
        """Why a nest stays as it is."""
        self._refusals: list[tuple[Loop, str]] = []
        self.follows_data = False
        """Whether data steers some scalar code. Such a nest is better taken a loop at a time."""

    def adopt(self, other: "Journal") -> None:
        self.changed |= other.changed
        self._refusals += other._refusals
        self.follows_data |= other.follows_data
        for label, lines in other.lines.items():
            self.lines.setdefault(label, {}).update(lines)

    def undone(self, verdict: str) -> "Journal":
        """With only the reasons why things were not done."""
        journal = Journal()
        journal.verdict = verdict
        for loop, why in self._refusals:
            journal.did_not(loop, why)
        return journal

    def did(self, loop: Loop, what: str) -> None:
        self.changed.add(loop.label)
        self.lines.setdefault(loop.label, {})[what] = None

    def did_not(self, loop: Loop, why: str) -> None:
        self._refusals.append((loop, why))
        self.lines.setdefault(loop.label, {})[why] = None
