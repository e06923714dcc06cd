from dataclasses import dataclass

from hclopt.ir import ops, tensors
from hclopt.ir.builder import CAST, Builder
from hclopt.ir.retype import element_of, retype
from hclopt.ir.upstream_passes import run_passes
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report

_BARRIER, _PROGRAMS_OWN = "hclopt.barrier", "hclopt.own"
_TO_INTEGER = ("arith.fptosi", "arith.fptoui")


@dataclass(frozen=True)
class LowerQuant(Pass):
    """Turn the quant dialect's casts into arithmetic, and its types into their storage integers.

    Upstream's lower-quant-ops does the arithmetic. On its own it drops a qcast that a dcast follows, and makes poison
    of a value that is out of range.
    """

    def run(self, root: ir.Operation, report: Report) -> None:
        for dequantize in ops.walk(root, ("quant.dcast",)):
            stored, mark = dequantize.operands[0], {_BARRIER: ir.UnitAttr.get()}
            # With a second operand, the cast itself cannot be folded away.
            dequantize.operands[0] = Builder.before(dequantize).value(CAST, [stored, stored], stored.type, **mark)
        for conversion in ops.walk(root, _TO_INTEGER):
            conversion.attributes[_PROGRAMS_OWN] = ir.UnitAttr.get()
        for function in ops.walk(root, ("func.func",)):
            run_passes(function, "lower-quant-ops", verify=False)
        for conversion in ops.walk(root, _TO_INTEGER):
            if _PROGRAMS_OWN in conversion.attributes:
                del conversion.attributes[_PROGRAMS_OWN]
            else:
                _saturate(conversion)
        retype(root, _storage_type)
        for cast in ops.walk(root, (CAST, "quant.scast")):
            if cast.name != CAST or _BARRIER in cast.attributes:
                ops.replace(cast, [cast.operands[0]])


def _storage_type(type_: ir.Type) -> ir.Type:
    from mlir.dialects.quant import QuantizedType

    if not isinstance(element := element_of(type_), QuantizedType):
        return type_
    storage = ir.IntegerType.get_signless(element.storage_type_integral_width)
    if isinstance(type_, ir.RankedTensorType):
        return ir.RankedTensorType.get(type_.shape, storage, type_.encoding)
    if isinstance(type_, ir.UnrankedTensorType):
        return ir.UnrankedTensorType.get(storage)
    return type_ if isinstance(type_, ir.ShapedType) else storage


def _saturate(conversion: ir.Operation) -> None:
    """NaN becomes the lowest integer."""
    build, real, whole = Builder.before(conversion), conversion.operands[0], conversion.result.type
    if not ops.is_tensor(whole):
        ops.replace(conversion, [_saturated(build, conversion.name, real, whole)])
        return

    def convert(body: Builder, indices: list[ir.Value]) -> ir.Value:
        return _saturated(body, conversion.name, tensors.element(body, real, indices), whole.element_type)

    ops.replace(conversion, [tensors.generate(build, whole, [(real, d) for d in range(whole.rank)], convert)])


def _saturated(build: Builder, conversion: str, real: ir.Value, whole: ir.Type) -> ir.Value:
    low = -(2 ** (whole.width - 1)) if conversion == "arith.fptosi" else 0
    end = low + 2**whole.width
    text = f"""%low = arith.constant {low} : {whole}
    %high = arith.constant {end - 1} : {whole}
    %start = arith.constant {low}.0 : {real.type}
    %end = arith.constant {end}.0 : {real.type}
    %converted = {conversion} %real : {real.type} to {whole}
    %under = arith.cmpf ule, %real, %start : {real.type}
    %over = arith.cmpf oge, %real, %end : {real.type}
    %raised = arith.select %under, %low, %converted : {whole}
    %result = arith.select %over, %high, %raised : {whole}"""
    return build.snippet(text, {"real": real}, {"result": whole})[0]
