from collections.abc import Sequence
from dataclasses import dataclass, field

from hclopt.hcl import dialect, signedness
from hclopt.ir import ops, outlining
from hclopt.ir.builder import Builder
from hclopt.ir.context import error_at
from hclopt.ir.inventory import CONTAINERS, find
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import HcloptError, Report

_LOOPS = ("affine.for", "affine.parallel", "scf.for", "scf.while", "scf.parallel", "scf.forall")


@dataclass(frozen=True)
class Outline(Pass):
    """Move each stage, a top-level loop nest or linalg op, into a function of its own: sub_func0, sub_func1..."""

    function: str = field(default="", metadata={"help": "Only in the function of this name"})
    stages: tuple[str, ...] = field(default=(), metadata={"help": "Only these: numbers from 0, or op_name attributes"})

    def run(self, root: ir.Operation, report: Report) -> None:
        functions = [op for op in find(root, ("func.func",)) if self.function.lstrip("@") in ("", ops.symbol_name(op))]
        if self.function and not functions:
            raise HcloptError(f"outline: there is no function '{self.function}'")
        chosen = [(function, self._chosen_stages(function)) for function in functions]
        if missing := set(self.stages).difference(
            name for _, stages in chosen for _, names in stages for name in names
        ):
            raise HcloptError(f"outline: there is no stage {', '.join(sorted(missing))}")
        symbols = Symbols()
        for function, stages in chosen:
            if stages:
                _check(function)
            last = function
            for stage, _ in stages:
                last = _outline(stage, symbols.numbered_name(function, "sub_func"), last, symbols)

    def _chosen_stages(self, function: ir.Operation) -> list[tuple[ir.Operation, set[str]]]:
        stages = [op for op in ops.children(function) if op.name in _LOOPS or op.name.startswith("linalg.")]
        named = [(op, {str(number), ops.string_attribute(op, "op_name")}) for number, op in enumerate(stages)]
        return [(op, names) for op, names in named if not self.stages or names.intersection(self.stages)]


def _check(function: ir.Operation) -> None:
    if function.parent.operation.name not in CONTAINERS:
        raise error_at(function, f"cannot outline under '{function.parent.operation.name}', where no call can resolve")
    if schedule := ops.walk(function, dialect.with_role("hint", "schedule")):
        raise error_at(schedule[0], "cannot outline stages that a schedule still refers to", "apply the schedule first")


def _outline(stage: ir.Operation, name: str, after: ir.Operation, symbols: Symbols) -> ir.Operation:
    inputs = [value for value in ops.captured_values(stage) if not outlining.is_made_by(value, outlining.CONSTANTS)]
    results = list(stage.results)
    marks = {"itypes": _letters(inputs, symbols), "otypes": _letters(results, symbols)}
    if "bit" in after.attributes:
        marks["bit"] = ir.UnitAttr.get()
    build = Builder(ir.InsertionPoint.after(after), stage.location)
    function, _ = outlining.outline([stage], inputs, results, name, build, **marks)
    symbols.add(function)
    return function


def _letters(values: Sequence[ir.Value], symbols: Symbols) -> ir.Attribute:
    return ir.StringAttr.get("".join(signedness.letter_for(value, symbols) for value in values))
