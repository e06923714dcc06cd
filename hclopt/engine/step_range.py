"""The part of a pipeline that `--start-at` and `--stop-after` leave."""

from hclopt.support.diagnostics import HcloptError


class StepRange:
    """Is told of each pass, stage and pipeline as it begins and ends. A name means its first occurrence."""

    def __init__(self, start_at: str | None = None, stop_after: str | None = None) -> None:
        self._start_at, self._stop_after = start_at, stop_after
        self._seen: dict[str, None] = {}
        self.is_whole = start_at is None and stop_after is None
        self.is_open = start_at is None
        self.is_closed = False

    def enter(self, *names: str) -> None:
        self._seen |= dict.fromkeys(names)
        self.is_open |= self._start_at in names and not self.is_closed

    def leave(self, *names: str) -> None:
        if self.is_open and self._stop_after in names:
            self.is_open, self.is_closed = False, True

    def check_both_ends_were_met(self) -> None:
        help = f"this input gets: {', '.join(self._seen) or 'no passes'}"
        if not (self.is_open or self.is_closed):
            raise HcloptError(f"--start-at: no stage or pass '{self._start_at}' comes up", help=help)
        if self._stop_after is not None and not self.is_closed:
            raise HcloptError(f"--stop-after: no stage or pass '{self._stop_after}' is run", help=help)
