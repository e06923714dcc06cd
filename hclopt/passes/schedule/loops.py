"""Reading and building affine loops and conditions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from hclopt.analysis.effects import only_computes
from hclopt.hcl import dialect
from hclopt.ir import ops
from hclopt.ir.builder import Builder, integer, segments
from hclopt.native.bindings import ir
from hclopt.passes.schedule.indices import Constraint, Space, as_constant, constant, drop_unused_applies

FOR = "affine.for"
HANDLES = dialect.named("create_op_handle", "create_loop_handle")
_STRUCTURE = ("lowerBoundMap", "upperBoundMap", "step", "operandSegmentSizes")


class Range(NamedTuple):
    """An index runs from the largest of `lower` up to, but not including, the smallest of `upper`."""

    lower: list[ir.AffineExpr]
    upper: list[ir.AffineExpr]
    step: int = 1

    @staticmethod
    def between(start: int, end: int, step: int = 1) -> Range:
        return Range([constant(start)], [constant(end)], step)

    def constant(self) -> range | None:
        lower, upper = ([n for each in side if (n := as_constant(each)) is not None] for side in self[:2])
        is_constant = (len(lower), len(upper)) == (len(self.lower), len(self.upper))
        return range(max(lower), min(upper), self.step) if is_constant else None


def name(loop: ir.Operation) -> str:
    return ops.string_attribute(loop, "loop_name")


def index(loop: ir.Operation) -> ir.Value:
    return ops.body(loop).arguments[0]


def is_reduction(loop: ir.Operation) -> bool:
    return "reduction" in loop.attributes


def range_of(space: Space, loop: ir.Operation) -> Range:
    operands, (lower, upper, _) = list(loop.operands), loop.attributes["operandSegmentSizes"]
    return Range(
        space.results(loop.attributes["lowerBoundMap"].value, operands[:lower]),
        space.results(loop.attributes["upperBoundMap"].value, operands[lower : lower + upper]),
        int(loop.attributes["step"].value),
    )


def initial_values(loop: ir.Operation) -> list[ir.Value]:
    return list(loop.operands)[len(loop.operands) - len(loop.results) :]


def labels(loop: ir.Operation) -> dict[str, ir.Attribute]:
    """The loop's names and hints."""
    return {key: value for key, value in ops.attributes(loop).items() if key not in _STRUCTURE}


def i32(number: int) -> ir.Attribute:
    return ir.IntegerAttr.get(integer(32), number)


def contents(op: ir.Operation) -> list[ir.Operation]:
    """The body without its terminator."""
    return ops.ops_in(ops.body(op))[:-1]


def inside(op: ir.Operation) -> Builder:
    """Inserts last in the body."""
    return Builder.before(ops.terminator(ops.body(op)))


def move(moved: Iterable[ir.Operation], build: Builder) -> None:
    for op in moved:
        op.move_before(build.point.ref_operation)


def encloses(outer: ir.Operation, op: ir.Operation) -> bool:
    return outer == op or any(outer == each for each in ops.ancestors(op))


def defines(outer: ir.Operation, value: ir.Value) -> bool:
    """Whether the value is made somewhere in the op's regions."""
    maker = ops.defining_op(value)
    return encloses(outer, value.owner.owner.operation if maker is None else maker.parent.operation)


def has_computed_bounds(loop: ir.Operation, outermost: ir.Operation) -> bool:
    """Whether a bound needs the result of an op in `outermost`, which would be lost when the nest is built anew."""
    space = Space()
    lower, upper, _ = range_of(space, loop)
    results = [value for value in space.values(*lower, *upper) if ops.defining_op(value) is not None]
    return any(defines(outermost, value) for value in results)


def around(op: ir.Operation) -> list[ir.Operation]:
    """The affine loops around an op, outermost first."""
    return [each for each in ops.ancestors(op) if each.name == FOR][::-1]


def only_child(loop: ir.Operation) -> ir.Operation | None:
    """The loop that is perfectly nested in this one. Ops without effects do not count, since they can sink."""
    others = [op for op in contents(loop) if op.name not in HANDLES and not only_computes(op)]
    is_perfect = len(others) == 1 and others[0].name == FOR and not len(others[0].results) and not len(loop.results)
    return others[0] if is_perfect else None


def perfect_nest(loop: ir.Operation) -> list[ir.Operation]:
    return [loop] if (child := only_child(loop)) is None else [loop, *perfect_nest(child)]


def create(
    build: Builder,
    space: Space,
    range_: Range,
    attributes: Mapping[str, ir.Attribute],
    initial: Sequence[ir.Value] = (),
) -> ir.Operation:
    """An empty loop, which yields the values that it carries unchanged."""
    (lower, from_), (upper, to) = space.map(range_.lower), space.map(range_.upper)
    structure = {
        "lowerBoundMap": ir.AffineMapAttr.get(lower),
        "upperBoundMap": ir.AffineMapAttr.get(upper),
        "step": ir.IntegerAttr.get(ir.IndexType.get(), range_.step),
        **segments(len(from_), len(to), len(initial)),
    }
    types = [value.type for value in initial]
    loop = build.op(FOR, [*from_, *to, *initial], types, 1, **structure, **attributes)
    block = loop.regions[0].blocks.append()
    _, *carried = (block.add_argument(type_, build.location) for type_ in (ir.IndexType.get(), *types))
    Builder.at_end(block, build.location).op("affine.yield", carried)
    return loop


def each_cell(build: Builder, space: Space, shape: Sequence[int]) -> tuple[Builder, list[ir.Operation]]:
    """A builder for the innermost body of a new nest, and its loops from the outermost in."""
    nest = []
    for extent in shape:
        nest.append(create(build, space, Range.between(0, extent), {}))
        build = inside(nest[-1])
    return build, nest


def with_range(space: Space, loop: ir.Operation, range_: Range) -> ir.Operation:
    """Replaces a loop by one with other bounds and the same body."""
    new = create(Builder.before(loop), space, range_, labels(loop), initial_values(loop))
    take_body(loop, new, list(ops.body(new).arguments))
    ops.replace(loop, list(new.results))
    return new


def take_body(old: ir.Operation, new: ir.Operation, arguments: Sequence[ir.Value]) -> None:
    move(contents(old), inside(new))
    for number, value in enumerate(ops.terminator(ops.body(old)).operands):
        ops.terminator(ops.body(new)).operands[number] = value
    for before, after in zip(ops.body(old).arguments, arguments, strict=True):
        before.replace_all_uses_with(after)


def when(build: Builder, space: Space, constraints: Sequence[Constraint]) -> Builder:
    """A builder for ops that are to run only where the constraints hold."""
    if not constraints:
        return build
    condition, operands = space.condition(constraints)
    block = build.op("affine.if", operands, regions=2, condition=condition).regions[0].blocks.append()
    return Builder.before(Builder.at_end(block, build.location).op("affine.yield"))


def guard(loop: ir.Operation, space: Space, constraints: Sequence[Constraint]) -> None:
    """Puts the body under a condition, as deep as it can go, so that the nest stays perfect."""
    while (child := only_child(loop)) is not None and all(
        op == child or op.name in ("affine.apply", "arith.constant") for op in contents(loop)
    ):
        loop = child
    if constraints:
        move(contents(loop), when(inside(loop), space, constraints))


def drop_unused_handles(root: ir.Operation) -> None:
    for handle in reversed(ops.walk(root, HANDLES)):
        if not ops.is_used(handle.result):
            handle.erase()


def sink_indices(loop: ir.Operation) -> None:
    """Moves each affine.apply down a perfect nest, as far as its users allow."""
    drop_unused_applies(loop)
    while (child := only_child(loop)) is not None:
        for op in reversed(contents(loop)):
            if op.name == "affine.apply" and all(u != child and encloses(child, u) for u, _ in ops.uses(op.result)):
                op.move_before(ops.body(child).operations[0])
        loop = child
