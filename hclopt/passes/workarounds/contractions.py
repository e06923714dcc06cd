"""Upstream lowers only plain forms of vector.contract. Any other is a product of broadcasts, and a reduction."""

from collections.abc import Sequence

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir
from hclopt.passes.workarounds.combining import has_kind, with_neutral_lanes


def apply(inventory: Inventory) -> None:
    for op in inventory.all("vector.contract"):
        if not _is_plain(op):
            _expand(op)


def _is_plain(op: ir.Operation) -> bool:
    """It adds, has one type of element and no mask, and no loop runs through all three operands."""
    elements = {getattr(value.type, "element_type", value.type) for value in op.operands}
    first, *others = (set(each.value.results) for each in op.attributes["indexing_maps"])
    is_masked = op.parent.operation.name == "vector.mask"
    return has_kind(op, "add") and len(elements) == 1 and not is_masked and not first.intersection(*others)


def _expand(op: ir.Operation) -> None:
    whole = op.parent.operation if op.parent.operation.name == "vector.mask" else op
    build, (*factors, accumulator) = Builder.before(whole), op.operands
    *loops, kept = (
        [r.maybe_downcast().position for r in each.value.results] for each in op.attributes["indexing_maps"]
    )
    extents = {
        loop: (factor.type.shape[d], factor.type.scalable_dims[d])
        for factor, own in zip(factors, loops, strict=True)
        for d, loop in enumerate(own)
    }
    order = [*kept, *sorted(extents.keys() - set(kept))]
    element = getattr(accumulator.type, "element_type", accumulator.type)
    is_real = isinstance(element, ir.FloatType)

    def type_over(some: Sequence[int], element: ir.Type) -> ir.Type:
        return ir.VectorType.get([extents[each][0] for each in some], element, scalable=[extents[e][1] for e in some])

    def spread(vector: ir.Value, own: Sequence[int]) -> ir.Value:
        """Broadcasts the vector over all loops, in `order`."""
        now = [*(each for each in order if each not in own), *own]
        vector = build.value("vector.broadcast", [vector], type_over(now, vector.type.element_type))
        permutation = ir.DenseI64ArrayAttr.get([now.index(each) for each in order])
        type_ = type_over(order, vector.type.element_type)
        return build.value("vector.transpose", [vector], type_, permutation=permutation)

    def widened(vector: ir.Value) -> ir.Value:
        if vector.type.element_type == element:
            return vector
        return build.value("arith.extf" if is_real else "arith.extsi", [vector], type_over(order, element))

    terms = build.arith("mulf" if is_real else "muli", *map(widened, map(spread, factors, loops)))
    if whole is not op:
        terms = with_neutral_lanes(build, op, terms, spread(whole.operands[0], sorted(order)))
    reduced = ir.DenseI64ArrayAttr.get(list(range(len(kept), len(order))))
    attributes = {"kind": op.attributes["kind"], "reduction_dims": reduced}
    ops.replace(whole, [build.value("vector.multi_reduction", [terms, accumulator], accumulator.type, **attributes)])
