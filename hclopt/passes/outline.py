from dataclasses import dataclass, field

from hclopt.hcl import dialect, signedness
from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.context import error_at
from hclopt.ir.inventory import CONTAINERS, find
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import HcloptError, Report

_LOOPS = ("affine.for", "affine.parallel", "scf.for", "scf.while", "scf.parallel", "scf.forall")
_CONSTANTS = ("arith.constant", "index.constant", "llvm.mlir.constant", "llvm.mlir.undef", "ub.poison")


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
        symbols, namers = Symbols(), dict[ir.Block, _Namer]()
        for function, stages in chosen:
            if stages:
                _check(function)
            last = function
            for stage, _ in stages:
                if function.block not in namers:
                    namers[function.block] = _Namer(function.block)
                last = _outline(stage, namers[function.block].next(), last, symbols)

    def _chosen_stages(self, function: ir.Operation) -> list[tuple[ir.Operation, set[str]]]:
        stages = [op for op in ops.children(function) if op.name in _LOOPS or op.name.startswith("linalg.")]
        named = [(op, {str(number), ops.string_attribute(op, "op_name")}) for number, op in enumerate(stages)]
        return [(op, names) for op, names in named if not self.stages or names.intersection(self.stages)]


class _Namer:
    def __init__(self, symbols: ir.Block) -> None:
        self._taken = {ops.symbol_name(op) for op in ops.ops_in(symbols)}
        self._number = 0

    def next(self) -> str:
        while (name := f"sub_func{self._number}") in self._taken:
            self._number += 1
        self._taken.add(name)
        return name


def _check(function: ir.Operation) -> None:
    if function.parent.operation.name not in CONTAINERS:
        raise error_at(function, f"cannot outline under '{function.parent.operation.name}', where no call can resolve")
    if schedule := ops.walk(function, dialect.with_role("hint", "schedule")):
        raise error_at(schedule[0], "cannot outline stages that a schedule still refers to", "apply the schedule first")


def _outline(stage: ir.Operation, name: str, after: ir.Operation, symbols: Symbols) -> ir.Operation:
    captured = ops.captured_values(stage)
    constants = {
        value: op for value in captured if (op := ops.defining_op(value)) is not None and op.name in _CONSTANTS
    }
    inputs = [value for value in captured if value not in constants]
    letters = {
        key: ir.StringAttr.get("".join(signedness.letter_for(value, symbols) for value in values))
        for key, values in (("itypes", inputs), ("otypes", stage.results))
    }
    function = Builder(ir.InsertionPoint.after(after), stage.location).op(
        "func.func",
        regions=1,
        sym_name=ir.StringAttr.get(name),
        sym_visibility=ir.StringAttr.get("private"),
        function_type=ir.TypeAttr.get(ir.FunctionType.get([value.type for value in inputs], stage.results.types)),
        **letters,
        **({"bit": ir.UnitAttr.get()} if "bit" in after.attributes else {}),
    )
    symbols.add(function)
    call = Builder.before(stage).op("func.call", inputs, stage.results.types, callee=ir.FlatSymbolRefAttr.get(name))
    for result, returned in zip(stage.results, call.results, strict=True):
        result.replace_all_uses_with(returned)
    body = function.regions[0].blocks.append()
    inside = {value: body.add_argument(value.type, value.location) for value in inputs}
    inside |= {value: op.clone(ir.InsertionPoint(body)).results[0] for value, op in constants.items()}
    body.append(stage)
    for op in ops.walk(stage):
        for number, operand in enumerate(op.operands):
            if operand in inside:
                op.operands[number] = inside[operand]
    Builder.at_end(body, stage.location).op("func.return", list(stage.results))
    for value, op in constants.items():
        if not ops.is_used(value):
            op.erase()
    return function
