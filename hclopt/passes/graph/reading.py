"""Reads ops on tensors of static shape as formulas."""

import itertools
from collections.abc import Sequence

import numpy as np

from hclopt.analysis import affine_forms
from hclopt.analysis.linear import ZERO, Axis, Linear, flatten, points, unflatten
from hclopt.ir import arithmetic, constants, ops
from hclopt.ir.sizes import BYTES
from hclopt.native.bindings import ir
from hclopt.passes.graph import evaluation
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
    Tensor,
    Within,
    element,
    is_view,
    parts,
    rewriter,
)

_MOST_OPS, _MOST_PIECES = 200, 64
_RESHAPES = ("tensor.expand_shape", "tensor.collapse_shape", "tensor.cast")
_INDEX_CASTS = {"arith.index_cast": "arith.extsi", "arith.index_castui": "arith.extui"}


class Unreadable(Exception):
    """The op stays as it is, for the optimiser of loops."""


def type_of(type_: ir.Type) -> str:
    if (name := "i64" if isinstance(type_, ir.IndexType) else str(type_)) not in BYTES:
        raise Unreadable
    return name


def _shape(value: ir.Value) -> tuple[int, ...]:
    type_ = value.type
    if not isinstance(type_, ir.RankedTensorType) or type_.encoding is not None or min(type_.shape, default=1) < 1:
        raise Unreadable
    return tuple(type_.shape)


class Reader:
    def __init__(self, approximately: bool) -> None:
        self._approximately = approximately
        self.tensors: dict[ir.Value, Tensor] = {}
        self._scalars: dict[ir.Value, Expression] = {}

    def read(self, op: ir.Operation) -> None:
        """Notes the tensors of the op's results, or raises `Unreadable`."""
        if not op.results:
            raise Unreadable
        made = [Tensor(_shape(each), type_of(each.type.element_type), origin=op) for each in op.results]
        if op.name.startswith("linalg."):
            for tensor, formula in zip(made, self._structured(op), strict=True):
                tensor.formula = formula
        else:
            self._plain(op, made[0])
        for value, tensor in zip(op.results, made, strict=True):
            self.tensors[value] = evaluation.folded(tensor, self._approximately)

    def constant(self, value: ir.Value) -> constants.Array | None:
        """Its elements, if they are known and it is no broadcast."""
        tensor = self.tensors[value]
        if tensor.formula is None or not is_view(tensor):
            return tensor.data
        read = tensor.formula.value
        if (
            not isinstance(read, Read)
            or read.tensor.data is None
            or read.tensor.data.size < points(tensor.formula.axes)
        ):
            return None
        return np.broadcast_to(evaluation.evaluate(read, tensor.formula.axes), tensor.shape)

    def _tensor(self, value: ir.Value) -> Tensor:
        if value not in self.tensors:
            maker = ops.defining_op(value)
            tensor = Tensor(_shape(value), type_of(value.type.element_type), source=value)
            self.tensors[value] = tensor
            if maker is not None and maker.name in ("arith.constant", "tensor.empty"):
                self.read(maker)
        return self.tensors[value]

    def _scalar(self, value: ir.Value) -> Expression:
        if value not in self._scalars:
            type_, maker = type_of(value.type), ops.defining_op(value)
            is_constant = maker is not None and maker.name == "arith.constant"
            self._scalars[value] = _literal(maker.attributes["value"], type_) if is_constant else Scalar(type_, value)  # type: ignore[union-attr]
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
        elif op.name in _RESHAPES:
            source = self._tensor(op.operands[0])
            value = element(source, unflatten(flatten(axes), source.shape))
        elif op.name == "tensor.extract_slice" and len(op.operands) == 1:
            offsets, sizes, strides = (
                list(op.attributes[f"static_{name}"]) for name in ("offsets", "sizes", "strides")
            )
            within = zip(unflatten(flatten(axes), sizes), strides, offsets, strict=True)
            value = element(self._tensor(op.operands[0]), [at * stride + offset for at, stride, offset in within])
        elif op.name in ("tensor.pad", "tensor.concat"):
            tensor.pieces, value = self._padding(op) if op.name == "tensor.pad" else self._concatenation(op, tensor)
            for piece, corner in tensor.pieces:
                places = [at - offset for at, offset in zip(here, corner, strict=True)]
                inside = element(piece, places)
                for place, extent, whole in reversed(list(zip(places, piece.shape, tensor.shape, strict=True))):
                    if extent != whole:
                        inside = Within(tensor.type, extent, operands=(inside, value), indices=(place,))
                value = inside
        else:
            raise Unreadable
        tensor.formula = Formula(axes, value)

    def _padding(self, op: ir.Operation) -> tuple[tuple[tuple[Tensor, tuple[int, ...]], ...], Expression]:
        low, high, body = tuple(op.attributes["static_low"]), tuple(op.attributes["static_high"]), ops.body(op)
        filler = ops.terminator(body).operands[0]
        if len(op.operands) > 1 or min(low + high, default=0) < 0 or filler in list(body.arguments):
            raise Unreadable
        if any(each.name != "arith.constant" for each in ops.ops_in(body)[:-1]):
            raise Unreadable
        return ((self._tensor(op.operands[0]), low),), self._scalar(filler)

    def _concatenation(
        self, op: ir.Operation, whole: Tensor
    ) -> tuple[tuple[tuple[Tensor, tuple[int, ...]], ...], Expression]:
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
        loops = _loops(maps, operands)
        if any(map_.n_symbols for map_ in maps):
            raise Unreadable
        subscripts = [_subscripts(map_, loops) for map_ in maps]
        current = [
            element(self._tensor(value), at) if ops.is_tensor(value.type) else self._scalar(value)
            for value, at in zip(operands, subscripts, strict=True)
        ]
        held = [Accumulator(start.type, number) for number, start in enumerate(current[first_output:])]
        known = dict(zip(ops.body(op).arguments, [*current[:first_output], *held], strict=False))
        steps, checks = self._body(ops.body(op), known, loops)
        spaces = [
            _output_axes(at, _shape(value)) for at, value in zip(subscripts[first_output:], op.results, strict=True)
        ]
        return [
            _formula(number, spaces, loops, current[first_output:], steps, checks) for number in range(len(op.results))
        ]

    def _body(
        self, block: ir.Block, known: dict[ir.Value, Expression], loops: Sequence[Axis]
    ) -> tuple[list[Expression], list[Check]]:
        def operands(op: ir.Operation, skipped: int = 0) -> list[Expression]:
            return [known[value] if value in known else self._scalar(value) for value in list(op.operands)[skipped:]]

        *statements, ending = ops.ops_in(block)
        if len(statements) > _MOST_OPS:
            raise Unreadable
        checks = []
        for op in statements:
            if op.name == "cf.assert":
                checks.append(Check(operands(op)[0], op))
            elif op.name == "linalg.index":
                known[op.result] = Position("i64", indices=(loops[op.attributes["dim"].value].position,))
            elif op.name == "tensor.extract":
                known[op.result] = _extraction(self._tensor(op.operands[0]), operands(op, skipped=1))
            elif op.name.startswith(("arith.", "math.")) and len(op.results) == 1:
                known[op.result] = self._scalar(op.result) if op.name == "arith.constant" else _apply(op, operands(op))
            else:
                raise Unreadable
        return operands(ending), checks


def _literal(attribute: ir.Attribute, type_: str) -> Literal:
    attribute = attribute.maybe_downcast() if type(attribute) is ir.Attribute else attribute
    return evaluation.literal(attribute.value, type_)


def _apply(op: ir.Operation, operands: Sequence[Expression]) -> Expression:
    name, type_ = op.name, type_of(op.result.type)
    if name in _INDEX_CASTS:
        if type_ == operands[0].type:
            return operands[0]
        name = _INDEX_CASTS[name] if type_ == "i64" else "arith.trunci"
    return Apply(type_, name, arithmetic.modifiers(op), operands=tuple(operands))


def _extraction(tensor: Tensor, subscripts: Sequence[Expression]) -> Expression:
    """It may be guarded by an assertion, so it never reaches the formula of what it reads."""
    computed = tuple(n for n, each in enumerate(subscripts) if not isinstance(each, Position))
    indices = tuple(ZERO if n in computed else each.indices[0] for n, each in enumerate(subscripts))
    if not computed and all(index.is_within(0, extent) for index, extent in zip(indices, tensor.shape, strict=True)):
        return element(tensor, indices)
    if not computed:
        raise Unreadable
    return Read(tensor.type, tensor, computed, operands=tuple(subscripts[n] for n in computed), indices=indices)


def _loops(maps: Sequence[ir.AffineMap], operands: Sequence[ir.Value]) -> list[Axis]:
    extents: dict[int, int] = {}
    for map_, value in zip(maps, operands, strict=True):
        if not ops.is_tensor(value.type):
            continue
        for result, extent in zip(map_.results, _shape(value), strict=True):
            if isinstance(result := result.maybe_downcast(), ir.AffineDimExpr):
                extents.setdefault(result.position, extent)
    if len(extents) != maps[0].n_dims:
        raise Unreadable
    return [Axis(extents[number]) for number in range(len(extents))]


def _subscripts(map_: ir.AffineMap, loops: Sequence[Axis]) -> list[Linear]:
    subscripts = affine_forms.read_map(map_, [axis.position for axis in loops])
    if None in subscripts:
        raise Unreadable
    return [each for each in subscripts if each is not None]


def _output_axes(subscripts: Sequence[Linear], shape: Sequence[int]) -> tuple[Axis, ...]:
    """Each element must be one point of distinct loops."""
    axes = [Axis(1) if index == ZERO else index.only_term for index in subscripts]
    plain = [
        a
        for a, at, n in zip(axes, subscripts, shape, strict=True)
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
    reduced = tuple(axis for axis in loops if axis not in axes and axis.extent > 1)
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
    return {axis for axis in first if axis.extent > 1} != {axis for axis in second if axis.extent > 1}
