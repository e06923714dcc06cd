import functools
from collections.abc import Callable
from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.builder import Builder, quoted
from hclopt.ir.inventory import find
from hclopt.ir.retype import element_of
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.fast_math import exponentials, logarithms, trigonometry
from hclopt.passes.fast_math.terms import DOUBLE, SINGLE, Body, Real
from hclopt.support.diagnostics import Report

FORMULAS: dict[str, Callable[..., Real]] = {
    f"math.{formula.__name__}": formula
    for formula in (
        *(exponentials.exp, exponentials.exp2, exponentials.expm1, exponentials.tanh, exponentials.erf),
        *(logarithms.log, logarithms.log2, logarithms.log10, logarithms.log1p, logarithms.powf),
        *(trigonometry.sin, trigonometry.cos, trigonometry.tan, trigonometry.atan, trigonometry.atan2),
    )
}
_PERIODIC = ("math.sin", "math.cos", "math.tan")
_ON_DEVICE = ("gpu.module", "gpu.launch")


@dataclass(frozen=True)
class ApproximateMath(Pass):
    """Replace exp, log, erf, tanh, sin, pow and their kin by inline polynomials, a few units off in the last place.

    It serves scalars and one-dimensional vectors of f16, bf16, f32 and f64. Infinities, NaN, signed zeros and
    denormals are treated as in the C library.
    """

    def run(self, root: ir.Operation, report: Report) -> None:
        symbols = Symbols()
        for function in find(root, ("func.func",)):
            for op in ops.walk(function, FORMULAS):
                if _is_served(op.result.type) and ops.enclosing(op, _ON_DEVICE) is None:
                    _approximate(op, symbols)


def _is_served(type_: ir.Type) -> bool:
    is_flat = not isinstance(type_, ir.ShapedType) or (
        isinstance(type_, ir.VectorType) and type_.rank == 1 and not type_.scalable
    )
    return is_flat and isinstance(element_of(type_), ir.F16Type | ir.BF16Type | ir.F32Type | ir.F64Type)


def _approximate(op: ir.Operation, symbols: Symbols) -> None:
    """Each formula stands once for each type, in a function that LLVM inlines."""
    build, operands, type_ = Builder.before(op), list(op.operands), op.result.type
    lanes = type_.shape[0] if isinstance(type_, ir.VectorType) else None
    width = element_of(type_).width
    if width < SINGLE.width:
        type_ = ir.F32Type.get() if lanes is None else ir.VectorType.get([lanes], ir.F32Type.get())
        operands = [build.value("arith.extf", [value], type_) for value in operands]
    stem = f"hclopt_{op.name.removeprefix('math.')}_{f'v{lanes}' if lanes else ''}{element_of(type_)}"
    helper = symbols.helper(op, stem, functools.partial(_function, op.name, len(operands), lanes, width))
    result = _call(build, helper, operands)
    ops.replace(op, [build.value("arith.truncf", [result], op.result.type) if width < SINGLE.width else result])


def _call(build: Builder, name: str, operands: list[ir.Value]) -> ir.Value:
    return build.llvm_call(name, operands, [operands[0].type]).result


def _function(op_name: str, arity: int, lanes: int | None, width: int, name: str) -> str:
    format_ = DOUBLE if width == DOUBLE.width else SINGLE
    body = Body(lanes, format_.fraction + 1)
    arguments = [Real(body, f"%x{n}", format_) for n in range(arity)]
    result = FORMULAS[op_name](*arguments)
    if op_name in _PERIODIC:
        result = _or_library(op_name, arguments[0], result)
    parameters = ", ".join(f"{each.name}: {each.type}" for each in arguments)
    header = f"llvm.func internal @{quoted(name)}({parameters}) -> {result.type} attributes {{always_inline}}"
    return "\n".join([header, "{", *body.lines, f"llvm.return {result.name} : {result.type}", "}"])


def _or_library(op_name: str, angle: Real, result: Real) -> Real:
    """Reducing a huge angle takes a thousand bits of pi, so that is left to the C library, on a branch."""
    body = angle.body
    is_huge = abs(angle) > trigonometry.LARGEST_ANGLE
    any_huge = is_huge.name
    if body.lanes is not None:
        any_huge = body.add(f'"llvm.intr.vector.reduce.or"({any_huge}) : ({body.type("i1")}) -> i1')
    body.lines.append(f"llvm.cond_br {any_huge} weights([1, 2000]), ^huge, ^modest")
    body.lines += ["^modest:", f"llvm.return {result.name} : {result.type}", "^huge:"]
    return is_huge.select(angle.result(f"{op_name} {angle.name} : {angle.type}"), result)
