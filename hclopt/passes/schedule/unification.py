"""Lets one function do the work of two that differ only in sizes and in the constants of their affine maps."""

from __future__ import annotations

from collections.abc import Sequence

from hclopt.ir import affine, layouts, ops
from hclopt.ir.accesses import AFFINE_ELEMENTWISE, ELEMENTWISE, access_of
from hclopt.ir.builder import Builder
from hclopt.ir.context import position
from hclopt.ir.inventory import CONTAINERS
from hclopt.native.bindings import ir
from hclopt.passes.schedule import indices, loops
from hclopt.passes.schedule.indices import Constraint, Space
from hclopt.passes.schedule.step import Step
from hclopt.support.diagnostics import note

_AFFINE = (*AFFINE_ELEMENTWISE, "affine.apply", "affine.if", loops.FOR)
_MAPS = ("map", "condition", "lowerBoundMap", "upperBoundMap", "operandSegmentSizes")
_NAMES_AND_HINTS = ("from", "to", "name", "op_name", "loop_name", "pipeline_ii", "unroll", "parallel", "thread_axis")


def unify(step: Step, shared: ir.Operation, other: ir.Operation, call: ir.Operation) -> None:
    """Makes the one call of `other` a call of `shared`."""
    name, container = ops.symbol_name(shared), ops.enclosing(shared, CONTAINERS)
    calls = [op for op in ops.walk(container, ("func.call",)) if ops.string_attribute(op, "callee") == name]
    calls = [op for op in calls if ops.enclosing(op, CONTAINERS) == container]
    step.require_unnamed(other)
    comparison = _Comparison(step, shared, other)
    comparison.blocks(shared, other)
    for op, expressions in reversed(comparison.changed):
        _rebuild(comparison.space, op, expressions)
    parameters = list(ops.body(shared).arguments)
    ops.set_function_type(shared, [each.type for each in parameters], [])
    if comparison.added and "itypes" in shared.attributes:
        letters = ops.string_attribute(shared, "itypes").ljust(len(parameters), "_")
        shared.attributes["itypes"] = ir.StringAttr.get(letters)
    if ops.is_public(shared) and (comparison.added or comparison.has_resized):
        raise step.refusal(f"it would change the signature of @{name}, which is public")
    for each in calls:
        _call(each, shared, comparison.added)
    _call(call, shared, [comparison.wanted.get(each, 0) for each in parameters[len(call.operands) :]])
    other.erase()


class _Comparison:
    def __init__(self, step: Step, shared: ir.Operation, other: ir.Operation) -> None:
        self._step, self._shared = step, shared
        self.space = Space()
        self.changed: list[tuple[ir.Operation, list[ir.AffineExpr]]] = []
        self.added: list[int] = []
        """For each new parameter, the constant that it replaces."""
        self.wanted: dict[ir.Value, int] = {}
        """For each index parameter that `other` lacks, the constant that it has instead."""
        self.has_resized = False
        ours, theirs = list(ops.body(shared).arguments), list(ops.body(other).arguments)
        self._spare = ours[len(theirs) :]
        fits = len(ours) >= len(theirs) and all(isinstance(each.type, ir.IndexType) for each in self._spare)
        self._require(fits and not ops.function_type(shared).results, shared, other, "take different arguments")
        self._same = dict(zip(theirs, ours, strict=False))
        for theirs_, ours_ in self._same.items():
            if ours_.type != theirs_.type:
                self._resize(ours_, theirs_.type, other)

    def _require(self, holds: bool, ours: ir.Operation, theirs: ir.Operation, problem: str) -> None:
        if not holds:
            name = ops.symbol_name(self._shared)
            notes = [note(f"@{name} has this", position(ours.location))]
            notes.append(note("where the stage has this", position(theirs.location)))
            raise self._step.refusal(f"@{name} and the stage {problem}", notes=notes)

    def _resize(self, parameter: ir.Value, theirs: ir.Type, other: ir.Operation) -> None:
        """Extents that differ become dynamic."""
        ours = parameter.type
        alike = all(isinstance(each, ir.MemRefType) and layouts.has_identity_layout(each) for each in (ours, theirs))
        alike = alike and all(getattr(ours, key) == getattr(theirs, key) for key in ("rank", "element_type"))
        alike = alike and str(ours.memory_space) == str(theirs.memory_space)
        alike = alike and all(user.name in ELEMENTWISE for user, _ in ops.uses(parameter))
        self._require(alike, self._shared, other, f"take different arguments: {ours} and {theirs}")
        dynamic = ir.ShapedType.get_dynamic_size()
        shape = [a if a == b else dynamic for a, b in zip(ours.shape, theirs.shape, strict=True)]
        parameter.set_type(ir.MemRefType.get(shape, ours.element_type, None, ours.memory_space))
        self.has_resized |= parameter.type != ours

    def blocks(self, ours: ir.Operation, theirs: ir.Operation) -> None:
        shapes = [[len(region.blocks) for region in op.regions] for op in (ours, theirs)]
        self._require(shapes[0] == shapes[1] and max(shapes[0], default=0) < 2, ours, theirs, "differ in structure")
        for a, b in zip(ops.blocks(ours), ops.blocks(theirs), strict=True):
            self._same.update(zip(b.arguments, a.arguments, strict=False))
            # Blocks of different lengths differ at the first one's terminator.
            for pair in zip(ops.ops_in(a), ops.ops_in(b), strict=False):
                self._op(*pair)

    def _op(self, ours: ir.Operation, theirs: ir.Operation) -> None:
        same = ours.name == theirs.name and ours.results.types == theirs.results.types
        same = same and _meaning(ours) == _meaning(theirs)
        same = same and _data(ours) == [self._same[value] for value in _data(theirs)]
        self._require(same, ours, theirs, "compute different things")
        if ours.name in _AFFINE:
            (left, kinds), (right, other_kinds) = _expressions(self.space, ours), _expressions(self.space, theirs)
            self._require(kinds == other_kinds, ours, theirs, "compute different things")
            merged = [self._merge(a, b, ours, theirs) for a, b in zip(left, right, strict=True)]
            if merged != left:
                self.changed.append((ours, merged))
        self._same.update(zip(theirs.results, ours.results, strict=True))
        self.blocks(ours, theirs)

    def _merge(self, a: ir.AffineExpr, b: ir.AffineExpr, ours: ir.Operation, theirs: ir.Operation) -> ir.AffineExpr:
        a, b, space = a.maybe_downcast(), b.maybe_downcast(), self.space
        old, new = indices.as_constant(a), indices.as_constant(b)
        if old is not None and new is not None:
            return a if old == new else self._parameter(old, new)
        if indices.is_binary(a):
            self._require(type(a) is type(b), ours, theirs, "index differently")
            return type(a).get(self._merge(a.lhs, b.lhs, ours, theirs), self._merge(a.rhs, b.rhs, ours, theirs))
        if old is None and new is not None:
            same = space.value(a) in self._spare and self.wanted.setdefault(space.value(a), new) == new
        else:
            same = old is None and not indices.is_binary(b) and space.value(a) == self._same[space.value(b)]
        self._require(same, ours, theirs, "index differently")
        return a

    def _parameter(self, old: int, new: int) -> ir.AffineExpr:
        parameter = ops.body(self._shared).add_argument(ir.IndexType.get(), self._shared.location)
        self.added.append(old)
        self.wanted[parameter] = new
        return self.space.of(parameter)


def _meaning(op: ir.Operation) -> dict[str, str]:
    ignored = (*_NAMES_AND_HINTS, *(_MAPS if op.name in _AFFINE else ()))
    attributes = {key: value for key in op.attributes if (value := ops.attribute(op, key)) is not None}
    # The `name` of a get_global is a symbol, and no mere label.
    return {k: str(v) for k, v in attributes.items() if k not in ignored or isinstance(v, ir.FlatSymbolRefAttr)}


def _data(op: ir.Operation) -> list[ir.Value]:
    """The operands that are not those of an affine map."""
    if op.name not in _AFFINE:
        return list(op.operands)
    if op.name == loops.FOR:
        return loops.initial_values(op)
    return list(op.operands)[: access_of(op).slot + 1] if op.name in AFFINE_ELEMENTWISE else []


def _expressions(space: Space, op: ir.Operation) -> tuple[list[ir.AffineExpr], list[bool]]:
    """The op's affine expressions, and whether each is an upper bound or an equality."""
    if op.name == loops.FOR:
        lower, upper, _ = loops.range_of(space, op)
        return [*lower, *upper], [False] * len(lower) + [True] * len(upper)
    if op.name == "affine.if":
        map_, equalities = affine.constraints_of(op)
        return space.results(map_, list(op.operands)), equalities
    # Its users look through an affine.apply, unless they take it as data.
    expressions = [space.of(op.result)] if op.name == "affine.apply" else space.indices(op)
    return expressions, [False] * len(expressions)


def _rebuild(space: Space, op: ir.Operation, expressions: list[ir.AffineExpr]) -> None:
    kinds, build = _expressions(space, op)[1], Builder.before(op)
    if op.name == loops.FOR:
        lower, step = kinds.count(False), int(op.attributes["step"].value)
        loops.with_range(space, op, loops.Range(expressions[:lower], expressions[lower:], step))
    elif op.name == "affine.if":
        condition, operands = space.condition([Constraint(*each) for each in zip(expressions, kinds, strict=True)])
        new = build.op(op.name, operands, op.results.types, 2, **{**ops.attributes(op), "condition": condition})
        for region, target in zip(op.regions, new.regions, strict=True):
            for block in list(region.blocks):
                block.append_to(target)
        ops.replace(op, list(new.results))
    elif op.name == "affine.apply":
        ops.replace(op, [space.apply(build, expressions[0])])
    else:
        space.redirect(op, access_of(op).buffer, expressions)


def _call(old: ir.Operation, function: ir.Operation, numbers: Sequence[int]) -> None:
    build = Builder.before(old)
    given = [*old.operands, *map(build.index, numbers)]
    operands = [
        value if value.type == type_ else build.value("memref.cast", [value], type_)
        for value, type_ in zip(given, ops.function_type(function).inputs, strict=True)
    ]
    build.op("func.call", operands, callee=ir.FlatSymbolRefAttr.get(ops.symbol_name(function)))
    old.erase()
