"""One schedule op as it is being applied: what its handles name, and how it refuses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from hclopt.hcl import dialect, streams
from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.context import position, warning_at
from hclopt.native.bindings import ir
from hclopt.passes.schedule import loops
from hclopt.support.diagnostics import Diagnostic, HcloptError, Report

SCHEDULE_OPS = dialect.with_role("hint", "schedule")
UNCHECKED = "unchecked"
"""The attribute that lets a schedule op go ahead where its legality cannot be decided."""


@dataclass
class Schedule:
    """What the steps of one function share."""

    function: ir.Operation
    report: Report
    outlined: list[ir.Operation] = field(default_factory=list)
    """The functions that its stages have moved to."""
    concurrent: dict[tuple[str, str], Diagnostic] = field(default_factory=dict)
    """The loops said to run in parallel, by stage and name, with the warning to give if they turn out not to."""

    def stages(self) -> list[ir.Operation]:
        bodies = (op for function in (self.function, *self.outlined) for op in ops.children(function))
        return [op for op in bodies if op.name == loops.FOR and "op_name" in op.attributes]


def stage_name(stage: ir.Operation) -> str:
    return ops.string_attribute(stage, "op_name")


def find_loop(stage: ir.Operation, name: str) -> ir.Operation | None:
    """Among namesakes this takes the outermost, then the last: compute_at puts a producer's loops first."""
    namesakes = [loop for loop in ops.walk(stage, (loops.FOR,)) if name and loops.name(loop) == name]
    return min(reversed(namesakes), key=lambda loop: len(loops.around(loop)), default=None)


@dataclass(frozen=True)
class Step:
    op: ir.Operation
    schedule: Schedule

    def refusal(self, reason: str, help: str = "", notes: Sequence[Diagnostic] = ()) -> HcloptError:
        message = f"cannot apply '{self.op.name}': {reason}"
        return HcloptError([Diagnostic(message, position(self.op.location), notes=tuple(notes), help=help)])

    def undecided(self, doubt: str, notes: Sequence[Diagnostic] = ()) -> None:
        """Refuses, unless the user has taken the responsibility."""
        if UNCHECKED not in self.op.attributes:
            help = "if you know that it is safe, --unchecked-schedule applies it anyway"
            raise self.refusal(f"cannot decide whether {doubt}", help, notes)
        self.warn(f"'{self.op.name}' is applied without knowing whether {doubt}")

    def require_unnamed(self, doomed: ir.Operation) -> None:
        """Refuses to let an op be erased if a schedule op that is still to come refers into it."""
        for result in (result for op in ops.walk(doomed) for result in op.results):
            for user in (user for user, _ in ops.uses(result) if user.name in SCHEDULE_OPS):
                raise self.refusal(f"a later '{user.name}' refers to a buffer inside the stage", "apply that first")

    def warn(self, message: str) -> None:
        self.schedule.report(warning_at(self.op, message))

    def number(self, attribute: str, default: int = 0) -> int:
        value = ops.attribute(self.op, attribute)
        number = default if value is None else int(value.value)
        if not -1 <= number < 2**31:
            raise self.refusal(f"its {attribute} is out of range")
        return number

    def factor(self, attribute: str = "factor") -> int:
        if (number := self.number(attribute)) < 1:
            raise self.refusal(f"its {attribute} must be at least 1")
        return number

    def buffer(self, operand: int = 0) -> ir.Value:
        value = self.op.operands[operand]
        if not isinstance(value.type, ir.MemRefType):
            raise self.refusal(f"it needs a ranked memref, not {value.type}")
        return value

    def array(self, operand: int = 0) -> ir.Value:
        """A buffer of known shape, whose elements can be reached in any order."""
        value = self.buffer(operand)
        if not value.type.has_static_shape or 0 in value.type.shape or streams.axes(value.type) is not None:
            raise self.refusal(f"it needs an array with a static shape that is not empty, not {value.type}")
        return value

    def _handle(self, value: ir.Value, kind: str) -> ir.Operation:
        maker = ops.defining_op(value)
        if maker is None or maker.name not in dialect.named(kind):
            raise self.refusal(f"one of its handles does not come from {kind} or from an earlier schedule op")
        return maker

    def _stage(self, handle: ir.Value) -> ir.Operation:
        name, stages = stage_name(self._handle(handle, "create_op_handle")), self.schedule.stages()
        namesakes = [stage for stage in stages if stage_name(stage) == name]
        if len(namesakes) != 1:
            problem = f"{len(namesakes)} stages are" if namesakes else "no stage is"
            raise self.refusal(f"{problem} named '{name}'", f"stages: {', '.join(map(stage_name, stages)) or 'none'}")
        return namesakes[0]

    def stage(self, operand: int) -> ir.Operation:
        return self._stage(self.op.operands[operand])

    def stage_of(self, operand: int) -> ir.Operation:
        """The stage that a loop handle belongs to."""
        return self._stage(self._handle(self.op.operands[operand], "create_loop_handle").operands[0])

    def loop(self, operand: int) -> ir.Operation:
        name = loops.name(self._handle(self.op.operands[operand], "create_loop_handle"))
        return self.loop_named(self.stage_of(operand), name)

    def loop_named(self, stage: ir.Operation, name: str) -> ir.Operation:
        if (loop := find_loop(stage, name)) is None:
            names = ", ".join(filter(None, map(loops.name, ops.walk(stage, (loops.FOR,)))))
            raise self.refusal(f"stage '{stage_name(stage)}' has no loop '{name}'", f"its loops are now: {names}")
        return loop

    def several_loops(self) -> list[ir.Operation]:
        named = [self.loop(number) for number in range(len(self.op.operands))]
        if len(named) < 2 or len({loops.index(loop) for loop in named}) < len(named):
            raise self.refusal("it needs two or more loops, each given once")
        return named

    def give_loops(self, made: Sequence[ir.Operation]) -> None:
        """Makes the op's results name these loops, which are in the stage of its first operand."""
        like = self._handle(self.op.operands[0], "create_loop_handle")
        build = Builder.before(self.op)
        for result, loop in zip(self.op.results, made, strict=False):
            name = loop.attributes["loop_name"]
            result.replace_all_uses_with(build.value(like.name, list(like.operands), result.type, loop_name=name))

    def give_buffer(self, buffer: ir.Value) -> None:
        """Makes the op's result stand for a buffer, whatever type it was declared with."""
        if users := [user for user, _ in ops.uses(self.op.result) if user.name not in SCHEDULE_OPS]:
            raise self.refusal(f"its result is for other schedule ops only, but '{users[0].name}' uses it")
        self.op.result.replace_all_uses_with(buffer)
