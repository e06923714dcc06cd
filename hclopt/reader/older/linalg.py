"""Linalg's named ops that were removed or respelt."""

import re

from hclopt.reader.older.shapes import Shaped, is_float, shaped, shaped_or_none
from hclopt.reader.older.statement import Statement
from hclopt.reader.scanner import Refusal, Rule, Scanner
from hclopt.syntax import text as syntax
from hclopt.syntax.rewriter import GenericOp

# The loops, then the subscripts of each operand.
_TRANSPOSED = {
    "linalg.matmul_transpose_a": ("m, n, k", "k, m", "k, n", "m, n"),
    "linalg.matmul_transpose_b": ("m, n, k", "m, k", "n, k", "m, n"),
    "linalg.batch_matmul_transpose_a": ("b, m, n, k", "b, k, m", "b, k, n", "b, m, n"),
    "linalg.batch_matmul_transpose_b": ("b, m, n, k", "b, m, k", "b, n, k", "b, m, n"),
}
_ELEMENTWISE = {"linalg.elemwise_unary": "exp", "linalg.elemwise_binary": "add"}
"""The removed ops, with the function that each applied by default."""

_ON_FLOATS = {
    **{name: f"math.{name}" for name in ("exp", "log", "ceil", "floor", "round", "sqrt", "rsqrt", "tanh", "erf")},
    **{name: f"arith.{name}f" for name in ("add", "sub", "mul", "div")},
    **{f"{end}_{sign}signed": f"arith.{end}imumf" for end in ("max", "min") for sign in ("", "un")},
    "abs": "math.absf",
    "negf": "arith.negf",
    "powf": "math.powf",
    "square": "arith.mulf",
    "reciprocal": "arith.divf",
}
_ON_INTEGERS = {
    **{name: f"arith.{name}i" for name in ("add", "sub", "mul")},
    **{f"{end}_signed": f"arith.{end}si" for end in ("max", "min")},
    **{f"{name}_unsigned": f"arith.{name}ui" for name in ("max", "min", "div")},
    "div": "arith.divsi",
}
_ON_BOOLEANS = {**_ON_INTEGERS, "add": "arith.ori", "mul": "arith.andi", "sub": "", "div": "", "div_unsigned": ""}
_SCALAR = re.compile(r"(?:i|f|bf)(\d+)")


def _typed_values(scanner: Scanner, keyword: str) -> tuple[list[str], list[str]]:
    """Reads `ins(%a, %b : A, B)`."""
    scanner.expect(keyword)
    scanner.expect("(")
    values = scanner.values()
    scanner.expect(":")
    types = scanner.types()
    scanner.expect(")")
    return values, types


def _take_keyword(scanner: Scanner, attributes: dict[str, str], name: str, default: str) -> str:
    """Takes `add` out of `fun = #linalg.binary_fn<add>`."""
    return str(re.findall(r"\w+", scanner.resolved(attributes.pop(name, default)))[-1])


def _operand_shapes(scanner: Scanner, types: list[str]) -> list[Shaped]:
    return [shaped_or_none(scanner, type_) or Shaped("", [], scanner.resolved(type_)) for type_ in types]


def _pointwise_attributes(operands: list[Shaped], parallel: str) -> dict[str, str]:
    """An input of rank 0, or a scalar, is the same at every point. `parallel` spells that kind of loop."""
    loops = [f"d{number}" for number in range(len(operands[-1].shape))]
    maps = (f"affine_map<({', '.join(loops)}) -> ({', '.join(loops if each.shape else ())})>" for each in operands)
    return {"indexing_maps": f"[{', '.join(maps)}]", "iterator_types": f"[{', '.join([parallel] * len(loops))}]"}


def _elementwise(scanner: Scanner, start: int) -> None:
    """These converted each input to the output's element type, which linalg.elementwise does not."""
    op = Statement(scanner, start)
    op.read_attributes()
    inputs, input_types = _typed_values(scanner, "ins")
    outputs, output_types = _typed_values(scanner, "outs")
    op.read_attributes()
    function = _take_keyword(scanner, op.attributes, "fun", _ELEMENTWISE[op.name])
    sign = {"cast_signed": "s", "cast_unsigned": "u"}[_take_keyword(scanner, op.attributes, "cast", "cast_signed")]
    operands = _operand_shapes(scanner, [*input_types, *output_types])
    ins, outs = f"{', '.join(inputs)} : {', '.join(input_types)}", f"{', '.join(outputs)} : {', '.join(output_types)}"
    if len({(bool(each.kind), len(each.shape), each.element) for each in operands}) == 1:
        op.rewrite("linalg.elementwise", f"kind=#linalg.elementwise_kind<{function}>", f"ins({ins}) outs({outs})")
        return
    if (body := _pointwise_body(scanner, function, sign, [each.element for each in operands])) is None:
        raise Refusal(f"this {op.name} cannot be upgraded for these types", start, "write it as a linalg.generic")
    op.attributes |= _pointwise_attributes(operands, '"parallel"')
    op.rewrite("linalg.generic", "", f"ins({ins}) outs({outs}) {body}")


def _pointwise_body(scanner: Scanner, function: str, sign: str, elements: list[str]) -> str | None:
    """`elements` has the type of each input, and then of the output. None if no op does what is asked."""
    result, steps = elements[-1], list[str]()

    def define(op_text: str) -> str:
        steps.append(f"{(name := scanner.fresh_name())} = {op_text}")
        return name

    arguments = {scanner.fresh_name(): element for element in elements}
    values = []
    for name, element in list(arguments.items())[:-1]:
        if element != result and not (cast := _cast(element, result, sign)):
            return None
        values.append(name if element == result else define(f"arith.{cast} {name} : {element} to {result}"))
    if not (op := (_ON_FLOATS if is_float(result) else _ON_BOOLEANS if result == "i1" else _ON_INTEGERS).get(function)):
        return None
    if function == "square":
        values *= 2
    elif function == "reciprocal":
        values.insert(0, define(f"arith.constant 1.0 : {result}"))
    value = define(f"{op} {', '.join(values)} : {result}")
    header = ", ".join(f"{name}: {element}" for name, element in arguments.items())
    return f"{{ ^bb0({header}): {' '.join(steps)} linalg.yield {value} : {result} }}"


def _cast(source: str, target: str, sign: str) -> str | None:
    """The arith op that converts between two different types. `sign` is s or u."""
    if source == "index":
        return None if is_float(target) else "index_cast"
    narrow, wide = _SCALAR.fullmatch(source), _SCALAR.fullmatch(target)
    if not narrow or not wide:
        return None
    if is_float(source) != is_float(target):
        return f"fpto{sign}i" if is_float(source) else f"{sign}itofp"
    if int(narrow[1]) < int(wide[1]):
        return "extf" if is_float(source) else f"ext{sign}i"
    return None if narrow[1] == wide[1] else "truncf" if is_float(source) else "trunci"


def _generic_elementwise(scanner: Scanner, op: GenericOp) -> None:
    """In generic form the region already holds the function and the casts."""
    op.name = "linalg.generic"
    op.attributes = {name: value for name, value in op.attributes.items() if name not in ("fun", "cast")}
    op.attributes |= _pointwise_attributes(_operand_shapes(scanner, op.inputs), "#linalg.iterator_type<parallel>")


def _transposed_maps(name: str) -> str:
    loops, *operands = _TRANSPOSED[name]
    return "[" + ", ".join(f"affine_map<({loops}) -> ({subscripts})>" for subscripts in operands) + "]"


def _transposed_matmul(scanner: Scanner, start: int) -> None:
    op = Statement(scanner, start)
    op.read_attributes()
    op.rewrite(op.name.partition("_transpose")[0], f"indexing_maps = {_transposed_maps(op.name)}")


def _generic_transposed_matmul(_: Scanner, op: GenericOp) -> None:
    op.attributes["indexing_maps"] = _transposed_maps(op.name)
    op.name = op.name.partition("_transpose")[0]


def _unsigned_matmul(scanner: Scanner, start: int) -> None:
    op = Statement(scanner, start)
    op.read_attributes()
    op.attributes["cast"] = "#linalg.type_fn<cast_unsigned>"
    op.rewrite("linalg.matmul", "")


def _two_in_parentheses(scanner: Scanner, op: Statement) -> list[tuple[str, str]]:
    """Reads on from the bracket of `(%a, %b) : A, B`, and gives each value with its type."""
    first, second = scanner.values()
    scanner.expect(")")
    first_type = op.read_type()
    scanner.expect(",")
    return [(first, first_type), (second, scanner.type())]


def _fill(scanner: Scanner, start: int) -> None:
    """It converted the value to the output's element type."""
    op = Statement(scanner, start)
    if is_older := scanner.accept("("):
        (value, value_type), (buffer, buffer_type) = _two_in_parentheses(scanner, op)
        if shaped_or_none(scanner, value_type) and not value_type.startswith("vector"):
            # Before LLVM 13, the buffer came first.
            value, value_type, buffer, buffer_type = buffer, buffer_type, value, value_type
    else:
        op.read_attributes()
        value, value_type = _one_typed_value(scanner, "ins")
        buffer, buffer_type = _one_typed_value(scanner, "outs")
    source, target = scanner.resolved(value_type), shaped(scanner, buffer_type).element
    if cast := source != target and _cast(source, target, "s"):
        value, value_type = scanner.define_before(start, f"arith.{cast} {value} : {source} to {target}"), target
    if is_older or cast:
        op.rewrite("linalg.fill", "", f"ins({value} : {value_type}) outs({buffer} : {buffer_type})")
    else:
        scanner.at = start + len(op.name)


def _one_typed_value(scanner: Scanner, keyword: str) -> tuple[str, str]:
    values, types = _typed_values(scanner, keyword)
    if len(values) != 1 or len(types) != 1:
        raise scanner.error("one value")
    return values[0], types[0]


def _generic_fill(scanner: Scanner, op: GenericOp) -> None:
    if "operand_segment_sizes" not in op.attributes:
        op.attributes.setdefault("operandSegmentSizes", "array<i32: 1, 1>")
    operands = _operand_shapes(scanner, op.inputs)
    if len(operands) == 2 and not operands[0].kind and operands[0].element != operands[1].element:
        _generic_elementwise(scanner, op)


def _copy(scanner: Scanner, start: int) -> None:
    op = Statement(scanner, start)
    if scanner.accept("("):
        (source, source_type), (target, target_type) = _two_in_parentheses(scanner, op)
        op.rewrite("memref.copy", f"{source}, {target}", f": {source_type} to {target_type}")


def _map(scanner: Scanner, start: int) -> None:
    resume = scanner.at
    if scanner.sees(("ins", "outs")):
        inputs = _typed_values(scanner, "ins")[0] if scanner.sees("ins") else []
        element = shaped(scanner, _typed_values(scanner, "outs")[1][0]).element
        scanner.attributes()
        if scanner.sees("(") and len(syntax.items(scanner.group("("))) == len(inputs):
            scanner.insert(f"{', ' if inputs else ''}{scanner.fresh_name()}: {element}", scanner.at - 1)
            scanner.upgraded("linalg.map without an argument for its output")
    scanner.at = resume


RULES: dict[str, Rule] = {
    **dict.fromkeys(_ELEMENTWISE, _elementwise),
    **dict.fromkeys(_TRANSPOSED, _transposed_matmul),
    "linalg.matmul_unsigned": _unsigned_matmul,
    "linalg.fill": _fill,
    "linalg.copy": _copy,
    "linalg.map": _map,
}
GENERIC_RULES = {
    **dict.fromkeys(_ELEMENTWISE, _generic_elementwise),
    **dict.fromkeys(_TRANSPOSED, _generic_transposed_matmul),
    "linalg.fill": _generic_fill,
}
