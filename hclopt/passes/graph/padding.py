"""Looks through the zeros around an operand of a sum. That can change the sign of a zero."""

from dataclasses import replace

from hclopt.passes.graph import products, quantised, sizes
from hclopt.passes.graph.expressions import (
    Expression,
    Formula,
    Literal,
    Read,
    Tensor,
    Within,
    arith,
    convert,
    value_at,
)
from hclopt.passes.graph.indices import Axis


def _peeled(value: Expression) -> tuple[list[Within], Expression]:
    """The edges beyond which it is zero, and what it is inside them."""
    edges = []
    while isinstance(value, Within) and isinstance(filler := value.operands[1], Literal) and not filler.bits:
        edges.append(value)
        value = value.operands[0]
    return edges, value


def _padding_of(part: Expression | None) -> Formula | None:
    return (
        part.tensor.formula if isinstance(part, Read) and len(part.tensor.pieces) == 1 and not part.operands else None
    )


def _with_operand(formula: Formula, old: Expression, new: Expression) -> Formula:
    return formula.rewritten(lambda part: new if part is old else part)


def without_idle_steps(formula: Formula) -> Formula:
    """A window that is far larger than its image, as some global pools have, adds only the image."""
    added = products.term(formula)
    if not isinstance(added, Read) or (padding := _padding_of(added)) is None:
        return formula
    edges, inside = _peeled(value_at(padding, added.indices))
    shorter: dict[Axis, Axis] = {}
    for edge in edges:
        axis = edge.indices[0].only_term
        if axis not in formula.reduced or edge.indices[0].constant or not isinstance(axis, Axis) or axis in shorter:
            return formula
        if not sizes.is_at_most(edge.extent, axis.extent):
            return formula
        shorter[axis] = Axis(edge.extent)
    if not edges or not isinstance(inside, Read):
        return formula
    formula = _with_operand(formula, added, inside)
    for old, new in shorter.items():
        formula = formula.respaced([old], [new], {old: new.position})
    return formula


def with_bytes_padded(formula: Formula) -> Formula:
    """A dequantised image with zeros around it is that of bytes with their zero point around them."""
    pair = products.factors(products.term(formula))
    for image, weights in (pair, pair[::-1]) if pair else ():
        narrow = quantised.integer(products.unscaled(weights, formula.reduced).core, formula.reduced)
        if narrow and narrow.byte and isinstance(image, Read) and (decoded := _decoded(image)):
            return _with_operand(formula, image, decoded)
    return formula


def _decoded(image: Read) -> Expression | None:
    if image.type != "f32" or (padding := _padding_of(image)) is None:
        return None
    edges, inside = _peeled(padding.value)
    core, scales = products.unscaled(inside, padding.axes)
    whole = quantised.integer(core, padding.axes)
    if whole is None or whole.byte is None or not isinstance(whole.offset, Literal) or not whole.low <= 0 <= whole.high:
        return None
    value: Expression = whole.byte
    for edge in reversed(edges):
        value = replace(edge, type="i8", operands=(value, Literal("i8", -whole.offset.bits % 256)))
    padded = Tensor(image.tensor.shape, "i8", Formula(padding.axes, value), origin=image.tensor.origin)
    wide = convert("extsi" if whole.is_signed else "extui", Read("i8", padded, indices=image.indices), "i32")
    value = convert("sitofp", arith("addi", wide, whole.offset), "f32")
    for name, scale in scales:
        value = arith(name, value, scale)
    return value
