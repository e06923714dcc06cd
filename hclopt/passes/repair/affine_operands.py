import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hclopt.ir import accesses, affine, dominance, ops
from hclopt.ir.accesses import access_of
from hclopt.ir.builder import Builder
from hclopt.ir.context import is_valid
from hclopt.native.bindings import ir
from hclopt.passes.repair.fault import Fault, Repair, name_of

_TWINS = {
    "affine.load": "memref.load",
    "affine.store": "memref.store",
    "affine.vector_load": "vector.load",
    "affine.vector_store": "vector.store",
    "affine.for": "scf.for",
    "affine.if": "scf.if",
    "affine.apply": "arith ops",
}
_OWN_ATTRIBUTES = ("map", "condition", "lowerBoundMap", "upperBoundMap", "step", "operandSegmentSizes")

Inputs = tuple[ir.AffineMap, list[ir.Value]]


@dataclass(frozen=True)
class RepairAffineOperands(Repair):
    """Turn an affine op with an operand that is not affine into its scf or memref twin."""

    def mend(self, root: ir.Operation) -> Iterator[Fault]:
        # In source order, because the index of a loop that becomes scf.for is no longer affine either.
        for op in ops.walk(root, _TWINS):
            if not len(op.regions) and is_valid(op):
                continue
            inputs = _inputs(op)
            if (value := next((v for each in inputs if (v := _not_affine(op, *each)) is not None), None)) is None:
                continue
            twin = _TWINS[op.name]
            problem = f"'{op.name}' uses {name_of(value)}, which is not a valid dimension or symbol"
            advice = f"affine ops take only loop indices and values fixed for the whole function; emit {twin} here"
            fault = Fault.of_use(op, value, problem, advice)
            fault.mend = f"uses {twin}"
            _replace_by_twin(op, inputs)
            yield fault


def _inputs(op: ir.Operation) -> list[Inputs]:
    operands = list(op.operands)
    if op.name == "affine.for":
        lower, upper = op.attributes["lowerBoundMap"].value, op.attributes["upperBoundMap"].value
        return [(lower, operands[: lower.n_inputs]), (upper, operands[lower.n_inputs :][: upper.n_inputs])]
    if op.name == "affine.if":
        return [(affine.constraints_of(op)[0], operands)]
    return [(op.attributes["map"].value, access_of(op).subscripts if op.name in accesses.AFFINE else operands)]


def _not_affine(op: ir.Operation, map_: ir.AffineMap, operands: Sequence[ir.Value]) -> ir.Value | None:
    """The first operand that is no valid dimension or symbol. MLIR's own rules decide, on an empty affine.if."""
    if len(operands) != map_.n_inputs:
        return None
    for number, value in enumerate(operands):
        condition = ir.Attribute.parse(f"affine_set<{'(x)' if number < map_.n_dims else '()[x]'} : (x >= 0)>")
        probe = Builder.before(op).op("affine.if", [value], regions=2, condition=condition)
        Builder.at_end(probe.regions[0].blocks.append(), op.location).op("affine.yield")
        valid = is_valid(probe)
        probe.erase()
        if not valid and isinstance(value.type, ir.IndexType) and dominance.dominates(value, op):
            return value
    return None


def _replace_by_twin(op: ir.Operation, inputs: list[Inputs]) -> None:
    build, types = Builder.before(op), op.results.types
    values = [affine.expand_map(build, *each) for each in inputs]
    kept = {name: value for name, value in ops.attributes(op).items() if name not in _OWN_ATTRIBUTES}
    if op.name == "affine.apply":
        ops.replace(op, values[0])
        return
    if op.name in accesses.AFFINE:
        operands = [*list(op.operands)[: access_of(op).slot + 1], *values[0]]
    elif op.name == "affine.for":
        bounds = [
            functools.reduce(functools.partial(build.arith, name), v)
            for name, v in zip(("maxsi", "minsi"), values, strict=True)
        ]
        operands = [
            *bounds,
            build.index(op.attributes["step"].value),
            *list(op.operands)[len(op.operands) - len(types) :],
        ]
    else:
        holds = [
            build.compare("eq" if is_equality else "sge", value, build.index(0))
            for is_equality, value in zip(affine.constraints_of(op)[1], values[0], strict=True)
        ]
        operands = [functools.reduce(functools.partial(build.arith, "andi"), holds)]
    twin = build.op(_TWINS[op.name], operands, types, len(op.regions), **kept)
    for old, new in zip(op.regions, twin.regions, strict=True):
        for block in list(old.blocks):
            block.append_to(new)
            ending = ops.terminator(new.blocks[0])
            Builder.before(ending).op("scf.yield", list(ending.operands))
            ending.erase()
    ops.replace(op, list(twin.results))
