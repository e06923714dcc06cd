"""The design that is being repaired."""

import functools
from collections.abc import Iterable

from hclopt.analysis.hardware.elaboration import elaborate
from hclopt.analysis.hardware.model import Call
from hclopt.ir import ops
from hclopt.ir.context import position, remark_at, warning_at
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.support.diagnostics import Diagnostic, Report, note

_MOST_LISTED = 3


class Subject:
    def __init__(self, top: ir.Operation, report: Report) -> None:
        self.top, self.symbols, self._report = top, Symbols(), report
        self._said: set[Diagnostic] = set()

    @functools.cached_property
    def tree(self) -> Call:
        return elaborate(self.top)

    @property
    def has_changed(self) -> bool:
        """Since the tree was last read."""
        return "tree" not in self.__dict__

    def changed(self) -> None:
        self.__dict__.pop("tree", None)

    def functions(self) -> list[ir.Operation]:
        """The top function, and those that it reaches."""
        functions, names = [self.top], {ops.symbol_name(self.top)}
        for function in functions:
            for call in ops.walk(function, ("func.call",)):
                callee = self.symbols.lookup(call, name := ops.string_attribute(call, "callee"))
                if name not in names and callee is not None and ops.blocks(callee):
                    names.add(name)
                    functions.append(callee)
        return functions

    def remark(self, op: ir.Operation, message: str) -> None:
        self._say(remark_at(op, message))

    def warn(self, op: ir.Operation, message: str, help: str = "", notes: Iterable[Diagnostic] = ()) -> None:
        self._say(warning_at(op, message, help)._replace(notes=tuple(notes)))

    def _say(self, diagnostic: Diagnostic) -> None:
        """Once, though a function is looked at for each call."""
        if diagnostic not in self._said:
            self._said.add(diagnostic)
            self._report(diagnostic)


def note_at(op: ir.Operation, message: str) -> Diagnostic:
    return note(message, position(op.location))


def listed(names: Iterable[str]) -> str:
    *others, last = every = list(names)
    if len(every) > _MOST_LISTED:
        return f"{', '.join(every[: _MOST_LISTED - 1])} and {len(every) - _MOST_LISTED + 1} more"
    return f"{', '.join(others)} and {last}" if others else last
