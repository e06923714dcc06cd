"""Calls a function whose signature a pass has changed as if it had not."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from hclopt.checking.behaviour import Behaviour, Input, Seen
from hclopt.interpreter import bits, types
from hclopt.interpreter.dialects import affine
from hclopt.interpreter.kinds import Integer, Kind
from hclopt.interpreter.types import Type
from hclopt.interpreter.values import Array, Lanes, Poison, Value
from hclopt.ir import ops
from hclopt.native.bindings import ir

_Extents = tuple[int | None, ...] | None
"""None for a dynamic extent, and in place of them all for an unknown rank."""


class Incomparable(Exception):
    pass


class _Conversion:
    """From a value of the old type to one of the new, and back. As it stands, both hold the same numbers."""

    def __init__(self, old: Type, new: Type) -> None:
        self.old, self.new = old, new

    def forth(self, value: Value) -> Value:
        return _in_form(value, self.old.element, self.new)

    def back(self, value: Value) -> Value:
        return _in_form(value, self.new.element, self.old)


def _in_form(value: Value, kind: Kind, type_: Type) -> Value:
    if type_.form == "scalar":
        return value.scalar(0) if isinstance(value, Lanes) and value.values.size == 1 else value
    return value if isinstance(value, Lanes | Poison) else Lanes.full((), value, kind.dtype)


class _Halves(_Conversion):
    """Each wide integer has become a pair, the low half first."""

    def forth(self, value: Value) -> Value:
        lanes = Lanes.holding(value, self.old.element.dtype)
        return bits.regrouped(lanes, self.old.element, self.new.element).reshape((*lanes.shape, 2))

    def back(self, value: Value) -> Value:
        if isinstance(value, Poison):
            return value
        return super().back(bits.regrouped(value, self.new.element, self.old.element).reshape(value.shape[:-1]))


class _LaidOut(_Conversion):
    """A buffer's layout map has been applied to its shape."""

    def _places(self) -> tuple[Array, ...]:
        assert self.old.map is not None
        grid = list(np.indices(self.old.shape))
        return tuple(affine.expression(each, len(grid))(grid) + 0 * grid[0] for each in self.old.map.results)

    def forth(self, value: Value) -> Value:
        return Lanes.full(self.new.shape, value.scalar(0), value.values.dtype).replaced(self._places(), value)

    def back(self, value: Value) -> Value:
        return value if isinstance(value, Poison) else value.part(*self._places())


def _whole_shape(type_: Type) -> _Extents:
    return None if type_.extents is None else (*type_.extents, *type_.cell)


def _conversion(old: Type, new: Type) -> _Conversion | None:
    before, after = _whole_shape(old), _whole_shape(new)
    are_integers = isinstance(old.element, Integer) and isinstance(new.element, Integer)
    if are_integers and old.element.width == 2 * new.element.width and before is not None and after == (*before, 2):
        return _Halves(old, new)
    if old.element.name != new.element.name and not (are_integers and old.element.width == new.element.width):
        return None
    if old.map is not None and new.map is None and old.extents and len(old.map.results) == len(new.extents or ()):
        return _LaidOut(old, new) if _is_static(before) and _is_static(after) and not old.map.n_symbols else None
    return _Conversion(old, new) if _may_be_equal(before, after) else None


def _is_static(shape: _Extents) -> bool:
    return shape is not None and None not in shape


def _may_be_equal(first: _Extents, second: _Extents) -> bool:
    if first is None or second is None:
        return True
    return len(first) == len(second) and all(a == b or None in (a, b) for a, b in zip(first, second, strict=True))


def _conversions(old: Sequence[Type], new: Sequence[Type]) -> list[_Conversion]:
    conversions = [_conversion(a, b) for a, b in zip(old, new, strict=False)]
    if len(old) != len(new) or None in conversions:
        raise Incomparable("the pass has changed its signature")
    return [each for each in conversions if each]


class Adapter:
    """Also serves where results have become further arguments, or have gone because they were arguments anyway."""

    def __init__(self, old: tuple[list[Type], list[Type]], new: tuple[list[Type], list[Type]]) -> None:
        """Each is the parameters and the results. Raises `Incomparable`."""
        (parameters, self._old_results), (new_parameters, self._new_results) = old, new
        self._parameters = _conversions(parameters, new_parameters[: len(parameters)])
        self._outputs = new_parameters[len(parameters) :]
        self._moved = [n for n, type_ in enumerate(self._old_results) if type_.form == "memref" and self._outputs]
        _conversions([self._old_results[number] for number in self._moved], self._outputs)
        if (
            self._outputs
            or len(self._old_results) <= len(self._new_results)
            or all(each.form != "memref" for each in self._old_results)
        ):
            self._results(set(self._moved))

    def _results(self, gone: set[int]) -> list[_Conversion]:
        return _conversions([each for n, each in enumerate(self._old_results) if n not in gone], self._new_results)

    def input(self, given: Input, original: Behaviour) -> Input:
        values = [conversion.forth(value) for conversion, value in zip(self._parameters, given.values, strict=True)]
        for number, type_ in zip(self._moved, self._outputs, strict=True):
            shape = getattr(original.results[number].value, "shape", None)
            if shape is None:
                raise Incomparable("the original returns a buffer that it has freed")
            values.append(Lanes(np.zeros(shape, type_.element.dtype)))
        for value, conversion in zip(values, self._parameters, strict=False):
            if isinstance(value, Lanes) and not conversion.new.admits(value.shape):
                raise Incomparable("the pass has narrowed its signature")
        return given._replace(values=tuple(values))

    def behaviour(self, changed: Behaviour, original: Behaviour) -> Behaviour:
        moved = {n: changed.buffers[len(self._parameters) + place] for place, n in enumerate(self._moved)}
        if not moved and len(self._new_results) < len(self._old_results):
            moved = {number: original.results[number] for number in original.returned_arguments}
        kept = (_restored(*pair) for pair in zip(self._results(set(moved)), changed.results, strict=False))
        results = [moved[n] if n in moved else next(kept, original.results[n]) for n in range(len(original.results))]
        buffers = {
            n: _restored(self._parameters[n], changed.buffers[n]) for n in original.buffers if n in changed.buffers
        }
        return dataclasses.replace(changed, results=results, buffers=buffers)


def _restored(conversion: _Conversion, seen: Seen) -> Seen:
    return Seen(conversion.back(seen.value), conversion.old.element)


def check_declaration(old: ir.Operation | None, new: ir.Operation | None) -> None:
    """A stand-in can only be compared with one that is given the same numbers."""
    if old is None or new is None or not (old.name == new.name == "func.func" and ops.is_declaration(old)):
        return
    if (before := ops.function_type(old)) != (after := ops.function_type(new)):
        for olds, news in ((before.inputs, after.inputs), (before.results, after.results)):
            conversions = [_conversion(types.read(a), types.read(b)) for a, b in zip(olds, news, strict=False)]
            if len(olds) != len(news) or any(type(each) is not _Conversion for each in conversions):
                raise Incomparable(
                    f"the pass has changed the signature of {ops.symbol_path(old)}, which is only declared"
                )
