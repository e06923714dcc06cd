"""Reads ops on tensors as formulas."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hclopt.ir import arithmetic, constants, ops
from hclopt.ir.sizes import BYTES
from hclopt.native.bindings import ir
from hclopt.passes.graph import evaluation, sizes, subscripts
from hclopt.passes.graph.expressions import (
    Accumulator,
    Apply,
    Check,
    Expression,
    Formula,
    Literal,
    Position,
    Read,
    Scalar,
    Spread,
    Tensor,
    Within,
    arith,
    element,
    is_transparent,
    is_view,
    parts,
    position,
    rewriter,
)
from hclopt.passes.graph.extents import Extents, is_dynamic
from hclopt.passes.graph.indices import ZERO, Axis, Index, flatten, number, unflatten
from hclopt.passes.graph.sizes import Size

_MOST_OPS, _MOST_PIECES = 200, 64
_RESHAPES = ("tensor.expand_shape", "tensor.collapse_shape", "tensor.reshape")
_INDEX_CASTS = {"arith.index_cast": "arith.extsi", "arith.index_castui": "arith.extui"}
_Pieces = tuple[tuple[Tensor, tuple[Size, ...]], ...]


class Unreadable(Exception):
    """The op stays as it is, for the optimiser of loops."""


def type_of(type_: ir.Type) -> str:
    if (name := "i64" if isinstance(type_, ir.IndexType) else str(type_)) not in BYTES:
        raise Unreadable
    return name


class Reader:
    def __init__(self, approximately: bool, extents: Extents) -> None:
        self._approximately, self._extents = approximately, extents
        self.tensors: dict[ir.Value, Tensor] = {}
        """A scalar that is computed from a tensor counts as one without dimensions."""
        self._scalars: dict[ir.Value, Expression] = {}

    def read(self, op: ir.Operation) -> None:
        """Notes the tensors of the op's results, or raises `Unreadable`."""
        if not op.results or not all(self._extents.is_derived(each) for each in op.results if is_dynamic(each.type)):
            raise Unreadable
        made = [Tensor(self._shape(each), type_of(each.type.element_type), origin=op) for each in op.results]
        if op.name.startswith("linalg."):
            for tensor, formula in zip(made, self._structured(op), strict=True):
                tensor.formula, tensor.shape = formula, tuple(axis.extent for axis in formula.axes)
        else:
            self._plain(op, made[0])
        for value, tensor in zip(op.results, made, strict=True):
            self.tensors[value] = evaluation.folded(tensor, self._approximately)

    def read_scalar(self, op: ir.Operation) -> None:
        """For an op on what the graph has yet to compute. Raises `Unreadable` if it gives a subscript or may fail."""
        is_plain = op.name.startswith(("arith.", "math.", "tensor.extract")) and not arithmetic.traits(op.name).may_trap
        if not is_plain or len(op.results) != 1 or isinstance(op.result.type, ir.IndexType):
            raise Unreadable
        type_ = type_of(op.result.type)
        value = self._computed(op, {}, is_guarded=True)
        self.tensors[op.result] = Tensor((), type_, Formula((), value), origin=op)

    def constant(self, value: ir.Value) -> constants.Array | None:
        """Its elements, if they are known and it is no broadcast."""
        tensor = self.tensors[value]
        if tensor.formula is None or not is_view(tensor):
            return tensor.data
        read, size = tensor.formula.value, sizes.product(tensor.shape)
        if not isinstance(read, Read) or read.tensor.data is None or not sizes.is_at_most(size, read.tensor.data.size):
            return None
        if not evaluation.can_evaluate(read) or is_dynamic(value.type):
            return None
        return np.broadcast_to(evaluation.evaluate(read, tensor.formula.axes), evaluation.shape_of(tensor.formula.axes))

    def _shape(self, value: ir.Value) -> tuple[Size, ...]:
        if not isinstance(value.type, ir.RankedTensorType) or value.type.encoding is not None:
            raise Unreadable
        shape = self._extents.shape(value)
        symbols = (symbol for extent in shape for symbol in sizes.symbols_of(extent))
        if any(sizes.is_at_most(extent, 0) for extent in shape) or not all(each.is_natural for each in symbols):
            raise Unreadable
        return shape

    def _tensor(self, value: ir.Value) -> Tensor:
        if value not in self.tensors:
            maker = ops.defining_op(value)
            tensor = Tensor(self._shape(value), type_of(value.type.element_type), source=value)
            self.tensors[value] = tensor
            if maker is not None and maker.name in ("arith.constant", "tensor.empty") and not is_dynamic(value.type):
                self.read(maker)
        return self.tensors[value]

    def _scalar(self, value: ir.Value) -> Expression:
        if value in self.tensors and not ops.is_tensor(value.type):
            return element(self.tensors[value], ())
        if value not in self._scalars:
            type_, maker = type_of(value.type), ops.defining_op(value)
            if maker is not None and maker.name == "arith.constant":
                self._scalars[value] = _literal(maker.attributes["value"], type_)
            elif type_ == "i64" and self._extents.is_made_of_extents(value):
                self._scalars[value] = position(number(self._extents.number(value)))
            else:
                self._scalars[value] = Scalar(type_, value)
        return self._scalars[value]

    def _plain(self, op: ir.Operation, tensor: Tensor) -> None:
        axes = tuple(map(Axis, tensor.shape))
        here = [axis.position for axis in axes]
        if op.name == "arith.constant":
            held = op.attributes["value"]
            if not (isinstance(held, ir.DenseElementsAttr) and held.is_splat):
                tensor.data = constants.to_array(held)
                tensor.source = op.result if tensor.data is None else None
                return
            value: Expression = _literal(held.get_splat_value(), tensor.type)
        elif op.name == "tensor.empty":
            value = Literal(tensor.type, 0)
        elif op.name == "tensor.splat":
            value = self._scalar(op.operands[0])
        elif op.name == "tensor.cast":
            value = element(self._tensor(op.operands[0]), here)
        elif op.name in _RESHAPES:
            source = self._tensor(op.operands[0])
            value = element(source, unflatten(flatten(axes), source.shape))
        elif op.name == "tensor.extract_slice":
            offsets, lengths, strides = self._slice(op, 1)
            within = zip(unflatten(flatten(axes), lengths), strides, offsets, strict=True)
            value = element(self._tensor(op.operands[0]), [at * stride + offset for at, stride, offset in within])
        elif op.name == "tensor.insert_slice":
            value = self._insertion(op, tensor, here)
        elif op.name in ("tensor.pad", "tensor.concat"):
            pieces, value = self._padding(op) if op.name == "tensor.pad" else self._concatenation(op, tensor)
            value = _assembled(tensor, pieces, here, value)
        else:
            raise Unreadable
        tensor.formula = Formula(axes, value)

    def _slice(self, op: ir.Operation, first: int) -> list[list[Size]]:
        names = ("static_offsets", "static_sizes", "static_strides")
        return [self._extents.listed(op, name, segment) for segment, name in enumerate(names, first)]

    def _insertion(self, op: ir.Operation, whole: Tensor, here: Sequence[Index]) -> Expression:
        """Only into a fill. Any other is best done in place."""
        piece, filler = self._tensor(op.operands[0]), element(self._tensor(op.operands[1]), here)
        offsets, lengths, strides = self._slice(op, 2)
        steps = tuple(each if isinstance(each, int) else 0 for each in strides)
        maker = ops.defining_op(op.operands[1])
        is_fill = isinstance(filler, Literal) and maker is not None and maker.name != "tensor.empty"
        if not is_fill or piece.shape != tuple(lengths) or min(steps, default=1) < 1:
            raise Unreadable
        if set(steps) <= {1}:
            return _assembled(whole, ((piece, tuple(offsets)),), here, filler)
        # With the gap behind its last element, an extent is plainly not negative.
        axes = tuple(
            Axis(length * step if sizes.is_at_most(offset + length * step, room) else (length - 1) * step + 1)
            for offset, length, step, room in zip(offsets, lengths, steps, whole.shape, strict=True)
        )
        value = element(piece, [axis.position // step for axis, step in zip(axes, steps, strict=True)])
        for axis, step in zip(axes, steps, strict=True):
            if step > 1:
                rest = (position(axis.position % step), Literal("i64", 0))
                is_hit = Apply(
                    "i1", "arith.cmpi", arithmetic.Modifiers("predicate = 0 : i64", predicate=0), operands=rest
                )
                value = Apply(whole.type, "arith.select", operands=(is_hit, value, filler))
        spread = Tensor(tuple(axis.extent for axis in axes), whole.type, Formula(axes, value), origin=op)
        whole.spread = Spread(piece, tuple(offsets), steps, filler)
        return _assembled(whole, ((spread, tuple(offsets)),), here, filler)

    def _padding(self, op: ir.Operation) -> tuple[_Pieces, Expression]:
        body = ops.body(op)
        filler = ops.terminator(body).operands[0]
        if filler in list(body.arguments) or any(each.name != "arith.constant" for each in ops.ops_in(body)[:-1]):
            raise Unreadable
        return ((self._tensor(op.operands[0]), tuple(self._extents.listed(op, "static_low", 1))),), self._scalar(filler)

    def _concatenation(self, op: ir.Operation, whole: Tensor) -> tuple[_Pieces, Expression]:
        if len(op.operands) > _MOST_PIECES:
            raise Unreadable
        along, pieces = op.attributes["dim"].value, [self._tensor(value) for value in op.operands]
        starts = itertools.accumulate((piece.shape[along] for piece in pieces), initial=0)
        corners = (tuple(start * (n == along) for n in range(len(whole.shape))) for start in starts)
        return tuple(zip(pieces, corners, strict=False)), Literal(whole.type, 0)

    def _structured(self, op: ir.Operation) -> list[Formula]:
        from mlir.dialects.linalg import get_indexing_maps

        if len(op.regions) != 1 or (attributes := get_indexing_maps(op)) is None:
            raise Unreadable
        maps, operands, first_output = [each.value for each in attributes], list(op.operands), -len(op.results)
        shapes = [self._tensor(value).shape if ops.is_tensor(value.type) else () for value in operands]
        loops = _loops(maps, shapes)
        if any(map_.n_symbols for map_ in maps):
            raise Unreadable
        places = [_subscripts(map_, [axis.position for axis in loops]) for map_ in maps]
        current = [
            element(self._tensor(value), at) if ops.is_tensor(value.type) else self._scalar(value)
            for value, at in zip(operands, places, strict=True)
        ]
        held = [Accumulator(start.type, number) for number, start in enumerate(current[first_output:])]
        known = dict(zip(ops.body(op).arguments, [*current[:first_output], *held], strict=False))
        steps, checks = self._body(ops.body(op), known, loops)
        spaces = list(map(_output_axes, places[first_output:], shapes[first_output:]))
        return [
            _formula(number, spaces, loops, current[first_output:], steps, checks) for number in range(len(op.results))
        ]

    def _body(
        self, block: ir.Block, known: dict[ir.Value, Expression], loops: Sequence[Axis]
    ) -> tuple[list[Expression], list[Check]]:
        *statements, ending = ops.ops_in(block)
        if len(statements) > _MOST_OPS:
            raise Unreadable
        checks = []
        for op in statements:
            if op.name == "cf.assert":
                (condition,) = self._operands(op, known)
                checks += [] if isinstance(condition, Literal) and condition.bits else [Check(condition, op)]
            elif op.name == "linalg.index":
                known[op.result] = position(loops[op.attributes["dim"].value].position)
            elif len(op.results) == 1:
                known[op.result] = self._computed(op, known, is_guarded=bool(checks))
            else:
                raise Unreadable
        return self._operands(ending, known), checks

    def _operands(self, op: ir.Operation, known: dict[ir.Value, Expression], skipped: int = 0) -> list[Expression]:
        return [known[value] if value in known else self._scalar(value) for value in list(op.operands)[skipped:]]

    def _computed(self, op: ir.Operation, known: dict[ir.Value, Expression], is_guarded: bool) -> Expression:
        if op.name == "arith.constant":
            return self._scalar(op.result)
        if op.name == "tensor.extract":
            return _extraction(self._tensor(op.operands[0]), self._operands(op, known, skipped=1), is_guarded)
        if op.name == "tensor.dim" and (dimension := ops.constant_integer(op.operands[1])) is not None:
            return position(number(self._tensor(op.operands[0]).shape[dimension]))
        if op.name == "affine.apply":
            inputs = list(map(subscripts.as_index, self._operands(op, known)))
            return position(*_subscripts(op.attributes["map"].value, inputs))
        if not op.name.startswith(("arith.", "math.")):
            raise Unreadable
        name, type_, operands = op.name, type_of(op.result.type), self._operands(op, known)
        if name in _INDEX_CASTS:
            if type_ == operands[0].type:
                return operands[0]
            name = _INDEX_CASTS[name] if type_ == "i64" else "arith.trunci"
        applied = Apply(type_, name, arithmetic.modifiers(op), operands=tuple(operands))
        return evaluation.of_literals(subscripts.simplified(applied, self._extents))


def _literal(attribute: ir.Attribute, type_: str) -> Literal:
    attribute = attribute.maybe_downcast() if type(attribute) is ir.Attribute else attribute
    return evaluation.literal(attribute.value, type_)


def _assembled(whole: Tensor, pieces: _Pieces, here: Sequence[Index], value: Expression) -> Expression:
    """`value` is what lies between the pieces."""
    for piece, corner in pieces:
        places = [at - offset for at, offset in zip(here, corner, strict=True)]
        inside = element(piece, places)
        for place, start, extent, room in reversed(list(zip(places, corner, piece.shape, whole.shape, strict=True))):
            if not all(map(sizes.is_at_most, (0, start, start + extent), (start, start + extent, room))):
                raise Unreadable
            if extent != room:
                inside = Within(whole.type, extent, operands=(inside, value), indices=(place,))
        value = inside
    whole.pieces = pieces
    return value


def _extraction(tensor: Tensor, operands: Sequence[Expression], is_guarded: bool) -> Expression:
    """Where an assertion may guard it, it never reaches a formula that could fail or be cut."""
    indices = list(map(subscripts.as_index, operands))
    if is_guarded:
        indices = [at if at and at.is_within(0, n) else None for at, n in zip(indices, tensor.shape, strict=True)]
    computed = {n: operands[n] for n, index in enumerate(indices) if index is None}
    plain = [index or ZERO for index in indices]
    if not computed:
        return element(tensor, plain)
    if tensor.formula and is_transparent(tensor) and (value := _gathered(tensor.formula, plain, computed)):
        return value
    return Read(tensor.type, tensor, tuple(computed), operands=tuple(computed.values()), indices=tuple(plain))


def _gathered(formula: Formula, plain: Sequence[Index], computed: dict[int, Expression]) -> Expression | None:
    """The formula's value, if each computed subscript can be handed on to what that reads."""
    moved = {formula.axes[n]: subscript for n, subscript in computed.items()}
    indices = [index for part in formula.parts for index in part.indices if not index.variables.isdisjoint(moved)]
    if any(index.only_term not in moved for index in indices):
        return None
    at = dict(zip(formula.axes, plain, strict=True))

    def change(part: Expression) -> Expression:
        own = {
            n: moved[i.only_term]
            for n, i in enumerate(part.indices)
            if isinstance(i.only_term, Axis) and i.only_term in moved
        }
        part = replace(part, indices=tuple(index.substitute(at) for index in part.indices))
        if own and isinstance(part, Position):
            return arith("addi", part, own[0])
        return (
            replace(part, computed=tuple(own), operands=tuple(own.values())) if own and isinstance(part, Read) else part
        )

    return rewriter(change)(formula.value)


def _loops(maps: Sequence[ir.AffineMap], shapes: Sequence[Sequence[Size]]) -> list[Axis]:
    extents: dict[int, Size] = {}
    for map_, shape in zip(maps, shapes, strict=True):
        for result, extent in zip(map_.results, shape, strict=False):
            if isinstance(result := result.maybe_downcast(), ir.AffineDimExpr):
                extents.setdefault(result.position, extent)
    if len(extents) != maps[0].n_dims:
        raise Unreadable
    return [Axis(extents[number]) for number in range(len(extents))]


def _subscripts(map_: ir.AffineMap, inputs: Sequence[Index | None]) -> list[Index]:
    indices = subscripts.of_map(map_, inputs)
    if None in indices:
        raise Unreadable
    return [each for each in indices if each is not None]


def _output_axes(indices: Sequence[Index], shape: Sequence[Size]) -> tuple[Axis, ...]:
    """Each element must be one point of distinct loops."""
    axes = [Axis(1) if index == ZERO else index.only_term for index in indices]
    plain = [
        a
        for a, at, n in zip(axes, indices, shape, strict=True)
        if isinstance(a, Axis) and (a.position, a.extent) == (at, n)
    ]
    if len(set(plain)) != len(shape):
        raise Unreadable
    return tuple(plain)


def _formula(
    number: int,
    spaces: Sequence[tuple[Axis, ...]],
    loops: Sequence[Axis],
    starts: Sequence[Expression],
    steps: Sequence[Expression],
    checks: Sequence[Check],
) -> Formula:
    """Of one result, with only the accumulators that it depends on."""
    axes = spaces[number]
    reduced = tuple(axis for axis in loops if axis not in axes and axis.extent != 1)
    if not reduced:
        if any(_points_differ(axes, other) for other in spaces):
            raise Unreadable
        formula = Formula(axes, steps[number], checks=tuple(checks))
        return formula.rewritten(lambda part: starts[part.number] if isinstance(part, Accumulator) else part)
    needed = [number]
    for each in needed:
        used = [part.number for part in parts([steps[each]]) if isinstance(part, Accumulator)]
        needed += [other for other in dict.fromkeys(used) if other not in needed]
    if checks or any(_points_differ(axes, spaces[each]) for each in needed):
        raise Unreadable
    renumber = rewriter(lambda p: Accumulator(p.type, needed.index(p.number)) if isinstance(p, Accumulator) else p)
    value = Accumulator(starts[number].type, 0)
    return Formula(axes, value, reduced, tuple(starts[n] for n in needed), tuple(renumber(steps[n]) for n in needed))


def _points_differ(first: Sequence[Axis], second: Sequence[Axis]) -> bool:
    return {axis for axis in first if axis.extent != 1} != {axis for axis in second if axis.extent != 1}
