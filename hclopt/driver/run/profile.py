"""`--profile`: where the time of a run went, with what `optimize` had to say there."""

import json
import threading
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hclopt.ir.context import position
from hclopt.native.bindings import ir
from hclopt.passes.lowering import time_loops
from hclopt.reader import Source
from hclopt.support.diagnostics import Diagnostic, HcloptError, Position
from hclopt.support.printer import Printer

_LEAST_SHARE = 0.005
_NOT_ASKED = Diagnostic("not optimised", help="add --pipeline=optimize")


class _Row(NamedTuple):
    share: float
    milliseconds: float
    position: Position | None
    what: str
    remedy: str


class Profile:
    def __init__(self, lowered: ir.Operation, source: Source, remarks: Sequence[Diagnostic]) -> None:
        if time_loops.SITES not in lowered.attributes:
            raise HcloptError("--profile needs the pass time-loops, which --start-at or --stop-after has skipped")
        sites = [ir.Location.from_attr(each) for each in lowered.attributes[time_loops.SITES]]
        self._positions = [source.locate(Diagnostic("", position(each))).position for each in sites]
        self._remarks, self._is_optimised = dict[Position | None, Diagnostic](), bool(remarks)
        for remark in remarks:
            self._remarks |= dict.fromkeys((each.position for each in (*remark.notes, remark)), remark)
        self._counters = np.zeros(time_loops.FIRST_TOTAL + 2 + len(sites), np.uint64)
        self._counters[0] = threading.get_ident()
        self.symbols = {time_loops.COUNTERS: self._counters}

    def show(self, seconds: Sequence[float], printer: Printer) -> None:
        rows = self._rows(seconds)
        if printer.form == "json":
            printer.draw([(json.dumps({"profile": list(map(_as_json, rows))}) + "\n", "")])
        else:
            _show_table(rows, printer)

    def _rows(self, seconds: Sequence[float]) -> list[_Row]:
        spent = Counter[Position | None]()
        for where, count in zip(
            [None, *self._positions], self._counters[time_loops.FIRST_TOTAL + 1 :].tolist(), strict=True
        ):
            spent[where] += count
        whole = spent.total()
        return [
            _Row(count / whole, 1000 * count / whole * sum(seconds) / len(seconds), where, *self._said(where))
            for where, count in spent.most_common()
            if count
        ]

    def _said(self, where: Position | None) -> tuple[str, str]:
        remark = self._remarks.get(where, None if self._is_optimised else _NOT_ASKED) if where else None
        if remark is None:
            return "", ""
        details = dict.fromkeys(each.message for each in remark.notes if each.message != "here")
        return "; ".join([remark.gist or remark.message, *details]), remark.help


def _as_json(row: _Row) -> dict[str, object]:
    file, line, column = row.position or (None, None, None)
    return {
        "file": file,
        "line": line,
        "column": column,
        "share": round(row.share, 4),
        "ms": round(row.milliseconds, 4),
        "what": row.what,
        "help": row.remedy or None,
    }


def _show_table(rows: Sequence[_Row], printer: Printer) -> None:
    from hclopt.driver.run import tables

    lines = [(row.share, row.milliseconds, _described(row)) for row in rows if row.share >= _LEAST_SHARE]
    if small := [row for row in rows if row.share < _LEAST_SHARE and row.position]:
        share, milliseconds = sum(row.share for row in small), sum(row.milliseconds for row in small)
        lines.append((share, milliseconds, f"({len(small)} more, which --diagnostics=json lists)"))
    columns = [tables.numbers("share", 6), tables.numbers("ms", 9), tables.words("where, and what optimize did")]
    tables.show(printer, columns, [(f"{share:.1%}", f"{ms:.3f}", text) for share, ms, text in lines])


def _described(row: _Row) -> str:
    text = f"{row.position or '(elsewhere)'}  {row.what}".rstrip()
    return f"{text}; {row.remedy}" if row.remedy else text
