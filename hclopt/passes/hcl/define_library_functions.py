import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.context import error_at
from hclopt.ir.inventory import find
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.hcl import buffers
from hclopt.support.diagnostics import Report

_NAME = re.compile(r"(gelu|layernorm|tril)_-?\d+")
_EPSILON = 1e-5

Operand = tuple[ir.Value, slice]
"""An array, and which of the first operand's dimensions index it."""
_ALL, _ROWS, _COLUMNS = slice(None), slice(-1), slice(-1, None)


@dataclass(frozen=True)
class DefineLibraryFunctions(Pass):
    """Give bodies to gelu_N, layernorm_N and tril_N, which Allo only declares and leaves to its back ends."""

    def run(self, root: ir.Operation, report: Report) -> None:
        for function, kind in library_declarations(root):
            _check_signature(function, kind)
            block = function.regions[0].blocks.append()
            arguments = [block.add_argument(type_, function.location) for type_ in ops.function_type(function).inputs]
            build = Builder.at_end(block, function.location)
            build.op("func.return", [_DEFINITIONS[kind](build, *arguments)])


def library_declarations(root: ir.Operation) -> list[tuple[ir.Operation, str]]:
    """The declarations and their kinds. Unless one of Allo's functions calls it, such a name is the user's own."""
    functions = find(root, ("func.func",))
    named = [
        (function, match[1])
        for function in functions
        if ops.is_declaration(function) and (match := _NAME.fullmatch(ops.symbol_name(function)))
    ]
    callers = [function for function in functions if "itypes" in function.attributes] if named else []
    called = {ops.string_attribute(call, "callee") for each in callers for call in ops.walk(each, ("func.call",))}
    return [(function, kind) for function, kind in named if ops.symbol_name(function) in called]


def _check_signature(function: ir.Operation, kind: str) -> None:
    inputs, results = ops.function_type(function).inputs, ops.function_type(function).results
    array = inputs[0] if inputs else None
    if not isinstance(array, ir.MemRefType | ir.RankedTensorType) or not array.has_static_shape or results != [array]:
        need = "an array of static shape, and a result of the same type"
    elif isinstance(array, ir.MemRefType) and array != _reshaped(array, array.shape):
        need = "an array without a layout"
    elif kind == "tril":
        is_number = isinstance(array.element_type, ir.IntegerType | ir.IndexType | ir.FloatType)
        need = "" if len(inputs) == 1 and array.rank >= 2 and is_number else "one array of numbers, of rank 2 or more"
    elif not isinstance(array.element_type, ir.F32Type | ir.F64Type):
        need = "f32 or f64 elements"
    elif kind == "gelu":
        need = "" if len(inputs) == 1 else "one argument"
    else:
        row = (ops.is_tensor(array), array.shape[-1:], array.element_type)
        others = [(ops.is_tensor(each), each.shape, each.element_type) for each in inputs[1:] if _is_ranked(each)]
        need = (
            "" if array.rank and len(inputs) == 3 and others == [row, row] else "a scale and a bias, each one row long"
        )
    if need:
        raise error_at(function, f"cannot define @{ops.symbol_name(function)}: Allo's {kind} needs {need}")


def _is_ranked(type_: ir.Type) -> bool:
    return isinstance(type_, ir.MemRefType | ir.RankedTensorType)


def _reshaped(like: ir.Type, shape: Sequence[int]) -> ir.Type:
    if ops.is_tensor(like):
        return ir.RankedTensorType.get(shape, like.element_type)
    return ir.MemRefType.get(shape, like.element_type, None, like.memory_space)


def _empty(build: Builder, like: ir.Type, shape: Sequence[int]) -> ir.Value:
    type_ = _reshaped(like, shape)
    return build.value("tensor.empty", [], type_) if ops.is_tensor(like) else buffers.allocate(build, type_)


def _map(build: Builder, inputs: Sequence[Operand], body: str) -> ir.Value:
    """A fresh array like the first input."""
    first = inputs[0][0].type
    return _generic(build, [*inputs, (_empty(build, first, first.shape), _ALL)], body)


def _row_sums(build: Builder, inputs: Sequence[Operand], body: str) -> ir.Value:
    """A fresh array that starts at zero and has one element for each row of the first input."""
    first = inputs[0][0].type
    zeros = _generic(build, [(_empty(build, first, first.shape[:-1]), _ALL)], "%out = arith.constant 0.0 : !e")
    return _generic(build, [*inputs, (zeros, _ROWS)], body)


def _generic(build: Builder, operands: Sequence[Operand], body: str) -> ir.Value:
    """A linalg.generic, on buffers or on tensors, that writes its last operand.

    In `body`, the operands' elements are %e0, %e1 and so on, their type is !e, and the new element is %out.
    """
    *inputs, output = values = [value for value, _ in operands]
    dimensions = [f"d{d}" for d in range(values[0].type.rank)]
    maps = [f"affine_map<({', '.join(dimensions)}) -> ({', '.join(dimensions[part])})>" for _, part in operands]
    iterators = ['"parallel"' if each in dimensions[operands[-1][1]] else '"reduction"' for each in dimensions]
    names, types = [f"%a{n}" for n in range(len(inputs))], [str(value.type) for value in inputs]
    is_tensor = ops.is_tensor(output.type)
    ins = f"ins({', '.join(names)} : {', '.join(types)})" if inputs else ""
    result, arrow = ("%result =", f"-> {output.type}") if is_tensor else ("", "")
    text = f"""{result} linalg.generic
      {{indexing_maps = [{", ".join(maps)}], iterator_types = [{", ".join(iterators)}]}}
      {ins} outs(%a{len(inputs)} : {output.type}) {{
    ^bb0({", ".join(f"%e{n}: !e" for n in range(len(values)))}):
      {body}
      linalg.yield %out : !e
    }} {arrow}""".replace("!e", str(output.type.element_type))
    results = build.snippet(
        text, {f"a{n}": value for n, value in enumerate(values)}, {"result": output.type} if is_tensor else {}
    )
    return results[0] if is_tensor else output


def _gelu(build: Builder, x: ir.Value) -> ir.Value:
    """The tanh form: x / 2 * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 x^3)))."""
    body = f"""%half = arith.constant 0.5 : !e
      %one = arith.constant 1.0 : !e
      %weight = arith.constant 0.044715 : !e
      %scale = arith.constant {math.sqrt(2 / math.pi)} : !e
      %square = arith.mulf %e0, %e0 : !e
      %cube = arith.mulf %square, %e0 : !e
      %term = arith.mulf %weight, %cube : !e
      %sum = arith.addf %e0, %term : !e
      %scaled = arith.mulf %scale, %sum : !e
      %tanh = math.tanh %scaled : !e
      %gate = arith.addf %one, %tanh : !e
      %halved = arith.mulf %half, %e0 : !e
      %out = arith.mulf %halved, %gate : !e"""
    return _map(build, [(x, _ALL)], body)


def _tril(build: Builder, x: ir.Value) -> ir.Value:
    """The lower triangle of the last two dimensions, diagonal included."""
    body = f"""%zero = arith.constant {"0.0" if isinstance(x.type.element_type, ir.FloatType) else "0"} : !e
      %row = linalg.index {x.type.rank - 2} : index
      %column = linalg.index {x.type.rank - 1} : index
      %above = arith.cmpi ult, %row, %column : index
      %out = arith.select %above, %zero, %e0 : !e"""
    return _map(build, [(x, _ALL)], body)


def _layernorm(build: Builder, x: ir.Value, scale: ir.Value, bias: ir.Value) -> ir.Value:
    """Normalises over the last dimension."""
    length = f"%length = arith.constant {x.type.shape[-1]}.0 : !e"
    sum_body = "%out = arith.addf %e0, %e1 : !e"
    deviation = f"""{length}
      %mean = arith.divf %e1, %length : !e
      %deviation = arith.subf %e0, %mean : !e"""
    squares_body = f"""{deviation}
      %square = arith.mulf %deviation, %deviation : !e
      %out = arith.addf %square, %e2 : !e"""
    result_body = f"""{deviation}
      %epsilon = arith.constant {_EPSILON:f} : !e
      %variance = arith.divf %e2, %length : !e
      %padded = arith.addf %variance, %epsilon : !e
      %spread = math.sqrt %padded : !e
      %normal = arith.divf %deviation, %spread : !e
      %scaled = arith.mulf %normal, %e3 : !e
      %out = arith.addf %scaled, %e4 : !e"""
    sums = _row_sums(build, [(x, _ALL)], sum_body)
    squares = _row_sums(build, [(x, _ALL), (sums, _ROWS)], squares_body)
    operands = [(x, _ALL), (sums, _ROWS), (squares, _ROWS), (scale, _COLUMNS), (bias, _COLUMNS)]
    result = _map(build, operands, result_body)
    if not ops.is_tensor(x.type):
        for scratch in (sums, squares):
            build.op("memref.dealloc", [scratch])
    return result


_DEFINITIONS: dict[str, Callable[..., ir.Value]] = {"gelu": _gelu, "layernorm": _layernorm, "tril": _tril}
