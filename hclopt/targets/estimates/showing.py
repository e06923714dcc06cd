"""An estimate as a table, or as one object of JSON."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from hclopt.ir import ops
from hclopt.ir.context import position
from hclopt.native.bindings import ir
from hclopt.reader.source import Source
from hclopt.support.diagnostics import Position, count, note
from hclopt.targets.estimates.estimator import Estimator
from hclopt.targets.estimates.findings import Limit, LoopRow, RegionRow

_HEADINGS = ("loop", "line", "form", "trips", "II", "target", "latency", "cycles", "DSPs")
_COLUMNS_OF_WORDS = (0, 2)


def located(location: ir.Location, source: Source) -> Position | None:
    """In the user's own file."""
    return source.locate(note("", position(location))).position


class Showing(NamedTuple):
    top: str
    period: float
    estimate: Estimator
    source: Source

    def as_json(self) -> str:
        whole = {
            "function": self.top,
            "clock": self.period,
            "cycles": _whole(self.estimate.cycles),
            "dsp": self.estimate.dsps,
            "loops": list(map(self._loop, self.estimate.loops)),
            "regions": list(map(self._region, self.estimate.region_rows)),
        }
        return json.dumps(whole) + "\n"

    def _place(self, op: ir.Operation) -> dict[str, Any]:
        where = located(op.location, self.source)
        return {"file": where and where.file, "line": where and where.line}

    def _loop(self, row: LoopRow) -> dict[str, Any]:
        return {
            "name": row.name,
            "function": _function(row.op),
            **self._place(row.op),
            "form": row.form,
            "trips": row.trips and (round(row.trips, 2) if row.trips % 1 else int(row.trips)),
            "is_bound": row.is_bound,
            "ii": row.interval,
            "target": row.target,
            "latency": _whole(row.latency),
            "cycles": _whole(row.cycles),
            "dsp": row.dsps,
            "limits": list(map(self._limit, row.limits)),
        }

    def _limit(self, limit: Limit) -> dict[str, Any]:
        words = {"kind": limit.kind, "name": limit.subject, "message": limit.message, "fix": limit.fix}
        return {**words, "ii": limit.interval, **self._place(limit.op)}

    def _region(self, row: RegionRow) -> dict[str, Any]:
        return {
            "name": row.name,
            **self._place(row.op),
            "cycles": _whole(row.cycles),
            "kernels": [{"name": name, "cycles": _whole(cycles)} for name, cycles in row.kernels],
            "limit": row.limit and self._limit(row.limit),
        }

    def as_text(self) -> str:
        rows, cycles = self.estimate.loops, self.estimate.cycles
        time = "" if cycles is None else f" ({_duration(cycles * self.period)})"
        lines = [
            f"@{self.top} at {self.period:g} ns: {_number(cycles)} cycles{time}, {count(self.estimate.dsps, 'DSP')}"
        ]
        if rows:
            lines += ["", *_table([_HEADINGS, *self._cells(rows)])]
        for row in rows:
            for limit in row.limits:
                reached = f"II {limit.interval}, not {row.target}" if limit.interval else "no pipeline"
                lines += self._explained(f"{_title(row)} has {reached}", limit)
        for region in self.estimate.region_rows:
            if region.limit is not None:
                lines += self._explained(
                    f"the region {region.name} takes {_number(region.cycles)} cycles", region.limit
                )
        # The names are the user's, and their control characters must not reach the terminal.
        return "".join("".join(char if char.isprintable() else "?" for char in line) + "\n" for line in lines)

    def _explained(self, finding: str, limit: Limit) -> Iterator[str]:
        yield ""
        yield f"{located(limit.op.location, self.source) or 'hclopt'}: {finding}: {limit.message}"
        if limit.fix:
            yield f"  help: {limit.fix}"

    def _cells(self, rows: Sequence[LoopRow]) -> Iterator[Sequence[str]]:
        function = self.top
        for row in rows:
            if (row.depth == 0 or row.form != "unrolled") and function != (function := _function(row.op)):
                yield (f"in @{function}:",)
            trips = "?" if row.trips is None else f"{'<=' if row.is_bound else ''}{round(row.trips, 1):,.12g}"
            form = "auto-pipelined" if row.is_automatic else row.form
            cells = ["  " * row.depth + (row.name or "(unnamed)"), str(self._place(row.op)["line"] or "-"), form, trips]
            if row.form not in ("unrolled", "flattened"):
                cells += [str(row.interval or "-"), str(row.target or "-"), _number(row.latency), _number(row.cycles)]
                cells.append(str(row.dsps))
            yield cells


def _whole(number: float | None) -> int | None:
    return None if number is None else round(number)


def _function(op: ir.Operation) -> str:
    return ops.symbol_name(op if op.name in ops.FUNCTIONS else ops.enclosing(op, ops.FUNCTIONS))


def _title(row: LoopRow) -> str:
    return row.name if row.op.name in ops.FUNCTIONS else f"loop {row.name}" if row.name else "a loop"


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """A row of one cell is a title. rich would take longer to import than all the rest takes."""
    widths = [max(len(row[column]) for row in rows if len(row) > max(column, 1)) for column in range(len(_HEADINGS))]
    for row in rows:
        cells = (
            cell.ljust(widths[n]) if n in _COLUMNS_OF_WORDS else cell.rjust(widths[n]) for n, cell in enumerate(row)
        )
        yield "  ".join(cells).rstrip()


def _number(number: float | None) -> str:
    return "?" if number is None else f"{round(number):,}"


def _duration(nanoseconds: float) -> str:
    unit, size = next(each for each in (("s", 1e9), ("ms", 1e6), ("us", 1e3), ("ns", 0)) if nanoseconds >= each[1])
    size = nanoseconds / (size or 1)
    return f"{size:,.0f} {unit}" if size >= 100 else f"{size:.3g} {unit}"
