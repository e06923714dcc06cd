"""Where iree-opt would cut an integer short or take an unsigned one as signed, this gives it one that it reads well."""

import re

from hclopt.ir import ops, predicates
from hclopt.ir.builder import Builder
from hclopt.ir.context import error_at
from hclopt.native.bindings import ir

_MOST_INDEX = 2**31 - 1
_UNSIGNED = ("ui8", "ui16", "ui32", "ui64")
_VERSIONED_TENSOR = re.compile(r"tensor_v1<((?:[\d?]+x)*)!vhlo\.(\w+)_v1")


def _find(root: ir.Operation, *names: str) -> list[ir.Operation]:
    """The ops of these names in StableHLO, or in VHLO, the form in which it is stored."""
    return ops.walk(
        root, [each for name in names for each in (f"stablehlo.{name}", f"vhlo.{name}_v1", f"vhlo.{name}_v2")]
    )


def narrow_indices(root: ir.Operation) -> None:
    for op in _find(root, "gather", "dynamic_gather"):
        _narrow(op, 1, _UNSIGNED)
    for op in _find(root, "scatter"):
        # It has as many inputs before its indices as it has updates after them.
        _narrow(op, len(op.operands) // 2, ("i64", *_UNSIGNED))
    for name, first in (("dynamic_slice", 1), ("dynamic_update_slice", 2)):
        for op in _find(root, name):
            for place in range(first, len(op.operands)):
                _narrow(op, place, ("ui64",))


def _narrow(op: ir.Operation, place: int, misread: tuple[str, ...]) -> None:
    """Saturates to i32."""
    indices, writer = op.operands[place], _Writer(op)
    element = _parts(indices.type)[1]
    if element not in misread:
        return
    if any(int(extent) > _MOST_INDEX for extent in re.findall(r"\d+", _parts(op.operands[0].type)[0])):
        raise error_at(op, f"'{op.name}' cannot be converted for a dimension of more than {_MOST_INDEX} elements")
    if element.endswith(("32", "64")):
        lowest = writer.scalar(-_MOST_INDEX if element == "i64" else 0, element)
        indices = writer.value("clamp", [lowest, indices, writer.scalar(_MOST_INDEX, element)], indices.type)
    op.operands[place] = writer.converted("convert", indices, "i32")


def widen_factors(root: ir.Operation) -> None:
    for op in _find(root, "dot", "dot_general", "einsum", "convolution", "dynamic_conv"):
        writer, wanted = _Writer(op), _parts(op.result.type)[1]
        given = [_parts(factor.type)[1] for factor in op.operands[:2]]
        is_integer = wanted.startswith(("i", "ui"))
        for place, element in enumerate(given):
            if element in _UNSIGNED and wanted and not (is_integer and _width(wanted) <= _width(element)):
                wide = writer.converted("convert", op.operands[place], wanted)
                # The clamp changes no value. Without it, the tool takes the conversion back into the product.
                zero = writer.scalar(0 if is_integer else 0.0, wanted)
                op.operands[place] = writer.value("clamp", [zero, wide, wide], wide.type)


def _width(integer_type: str) -> int:
    return int(integer_type.lstrip("ui"))


def keep_ties_in_order(root: ir.Operation) -> None:
    """Once the tool has made its own op of a top_k. Of equal integers, that would rank the later one first."""
    for op in ops.walk(root, ("iree_linalg_ext.topk",)):
        for comparison in ops.walk(op, ("arith.cmpi",)):
            if predicates.of(comparison).name == "sge":
                ops.replace(comparison, [Builder.before(comparison).compare("sgt", *comparison.operands)])


def rank_by_signed_keys(root: ir.Operation) -> None:
    """The tool's top_k compares unsigned numbers as signed ones, and has no place for a NaN."""
    for op in ops.walk(root, ("chlo.top_k",)):
        given, largest = op.operands[0], op.results[0]
        element = given.type.element_type
        if not given.type.has_static_shape or (isinstance(element, ir.IntegerType) and not element.is_unsigned):
            continue
        writer, key = _Writer(op), f"i{element.width}"
        keys = _flipped(writer, writer.converted("bitcast_convert", given, key), element)
        types = [writer.type(_parts(largest.type)[0], key), op.results[1].type]
        ranked = Builder.before(op).op(op.name, [keys], types, k=op.attributes["k"]).results
        values = writer.converted("bitcast_convert", _flipped(writer, ranked[0], element), str(element))
        ops.replace(op, [values, ranked[1]])


def _flipped(writer: "_Writer", bits: ir.Value, element: ir.Type) -> ir.Value:
    """Bits that are ordered as signed integers as the elements are. It is its own inverse."""
    width = element.width
    if isinstance(element, ir.IntegerType):
        mask = writer.splat(-(2 ** (width - 1)), bits.type)
    else:
        sign = writer.value("shift_right_arithmetic", [bits, writer.splat(width - 1, bits.type)], bits.type)
        mask = writer.value("and", [sign, writer.splat(2 ** (width - 1) - 1, bits.type)], bits.type)
    return writer.value("xor", [bits, mask], bits.type)


def _parts(tensor: ir.Type) -> tuple[str, str]:
    """The shape and the element, such as `2x3x` and `i64`. Without its dialect, a VHLO type is only text."""
    if isinstance(tensor, ir.RankedTensorType):
        return "".join(f"{extent}x" if extent >= 0 else "?x" for extent in tensor.shape), str(tensor.element_type)
    match = _VERSIONED_TENSOR.match(tensor.data) if isinstance(tensor, ir.OpaqueType) else None
    return (match[1], match[2]) if match else ("", "")


class _Writer:
    """Puts ops before another, in its dialect."""

    def __init__(self, op: ir.Operation) -> None:
        self._build, self._is_versioned = Builder.before(op), op.name.startswith("vhlo.")

    def type(self, extents: str, element: str) -> ir.Type:
        versioned = f"!vhlo.tensor_v1<{extents}!vhlo.{element}_v1>"
        return ir.Type.parse(versioned if self._is_versioned else f"tensor<{extents}{element}>")

    def value(self, name: str, operands: list[ir.Value], type_: ir.Type, **attributes: ir.Attribute) -> ir.Value:
        name = f"vhlo.{name}_v1" if self._is_versioned else f"stablehlo.{name}"
        return self._build.value(name, operands, type_, **attributes)

    def converted(self, name: str, tensor: ir.Value, element: str) -> ir.Value:
        return self.value(name, [tensor], self.type(_parts(tensor.type)[0], element))

    def splat(self, number: float, type_: ir.Type) -> ir.Value:
        dense = f"dense<{number}> : tensor<{''.join(_parts(type_))}>"
        value = ir.Attribute.parse(f"#vhlo.tensor_v1<{dense}>" if self._is_versioned else dense)
        return self.value("constant", [], type_, value=value)

    def scalar(self, number: float, element: str) -> ir.Value:
        return self.splat(number, self.type("", element))
