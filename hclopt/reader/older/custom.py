"""Ops whose custom syntax changed. Each rule is listed under the op's name, the new one if it was renamed."""

import re

from hclopt.reader.older import attributes, names
from hclopt.reader.older.shapes import expanded_extents, shaped
from hclopt.reader.scanner import Rule, Scanner
from hclopt.syntax import text as syntax

_KEYWORDS = re.compile(r"((restrict|writable|read_only)\s*)*")
_TRANSPOSED = {
    "matmul_transpose_a": ("m, n, k", "k, m", "k, n", "m, n"),
    "matmul_transpose_b": ("m, n, k", "m, k", "n, k", "m, n"),
    "batch_matmul_transpose_a": ("b, m, n, k", "b, k, m", "b, k, n", "b, m, n"),
    "batch_matmul_transpose_b": ("b, m, n, k", "b, m, k", "b, n, k", "b, m, n"),
}


def _rewrite(scanner: Scanner, start: int, text: str) -> None:
    """Replaces the whole op, from its name on."""
    scanner.upgraded(syntax.Cursor(scanner.text, start).word(), start)
    if scanner.edits and scanner.edits[-1].start == start:
        scanner.edits.pop()  # Its renaming.
    scanner.replace(start, text)


def _attributes_and_type(scanner: Scanner) -> tuple[str, str]:
    found = syntax.dictionary_text(scanner.attributes())
    scanner.expect(":")
    return found, scanner.type()


def _skip_to_region(scanner: Scanner) -> None:
    if (brace := scanner.text.find("{", scanner.at)) >= 0:
        scanner.scan(brace)
        scanner.at = brace


def _function(scanner: Scanner, start: int) -> None:
    scanner.function_depth = scanner.depth


def _other_function(scanner: Scanner, start: int) -> None:
    scanner.function_depth = None


def _bufferization_cast(scanner: Scanner, start: int) -> None:
    resume, to_tensor = scanner.at, names.successor(scanner.text[start : scanner.at]).endswith("to_tensor")
    operand = scanner.value() + " " + scanner.rewritten(lambda: scanner.match(_KEYWORDS))
    found, buffer = _attributes_and_type(scanner)
    if scanner.sees("to "):
        scanner.at = resume
        return
    tensor = shaped(scanner, buffer).spelt("tensor")
    name, source, result = ("to_tensor", buffer, tensor) if to_tensor else ("to_buffer", tensor, buffer)
    _rewrite(scanner, start, f"bufferization.{name} {operand}{found} : {source} to {result}")


def _tensor_store(scanner: Scanner, start: int) -> None:
    tensor = scanner.value()
    scanner.expect(",")
    buffer = scanner.value()
    _, type_ = _attributes_and_type(scanner)
    types = f"({shaped(scanner, type_).spelt('tensor')}, {type_}) -> ()"
    _rewrite(scanner, start, f"bufferization.materialize_in_destination {tensor} in writable {buffer} : {types}")


def _init_tensor(scanner: Scanner, start: int) -> None:
    if scanner.sees("["):
        sizes = [size for size in syntax.items(scanner.group("[")) if size.startswith("%")]
        _rewrite(scanner, start, f"tensor.empty({', '.join(sizes)})")


def _expand_shape(scanner: Scanner, start: int) -> None:
    value, groups, after_groups = scanner.value(), scanner.group("["), scanner.at
    if not scanner.sees("output_shape"):
        _, source = _attributes_and_type(scanner)
        scanner.expect("into")
        extents = expanded_extents(scanner, start, value, source, scanner.type(), groups)
        scanner.insert(f" output_shape [{', '.join(extents)}]", after_groups)
        scanner.upgraded("expand_shape without output_shape", start)
    scanner.at = after_groups


def _pad(scanner: Scanner, start: int) -> None:
    if scanner.text.startswith("linalg.", start):
        _skip_to_region(scanner)
        with scanner.rules({"linalg.yield": lambda inner, at: inner.replace(at, "tensor.yield")}):
            scanner.region()


def _fill_or_copy(scanner: Scanner, start: int) -> None:
    is_copy = scanner.text.startswith("linalg.copy", start)
    if not scanner.accept("("):
        return
    first = scanner.value()
    scanner.expect(",")
    second = scanner.value()
    scanner.expect(")")
    found, first_type = _attributes_and_type(scanner)
    scanner.expect(",")
    second_type = scanner.type()
    if is_copy and "Permutation" in found:
        raise syntax.TextError("a linalg.copy that permutes cannot be upgraded", start, "use linalg.transpose")
    if is_copy:
        _rewrite(scanner, start, f"memref.copy {first}, {second}{found} : {first_type} to {second_type}")
        return
    if scanner.resolved(first_type).startswith(("memref", "tensor")):  # Early on, the buffer came first.
        first, first_type, second, second_type = second, second_type, first, first_type
    _rewrite(scanner, start, f"linalg.fill{found} ins({first} : {first_type}) outs({second} : {second_type})")


def _elementwise(scanner: Scanner, start: int) -> None:
    unary = scanner.text.startswith("linalg.elemwise_unary", start)
    found = scanner.attributes()
    function = re.sub(r".*<|>", "", found.pop("fun", "exp" if unary else "add"))
    found.pop("cast", "")
    kind = f"kind=#linalg.elementwise_kind<{function}>"
    _rewrite(scanner, start, f"linalg.elementwise {kind}{syntax.dictionary_text(found)}")


def _transposed_matmul(scanner: Scanner, start: int) -> None:
    name = scanner.text[start : scanner.at].removeprefix("linalg.")
    loops, *operands = _TRANSPOSED[name]
    maps = ", ".join(f"affine_map<({loops}) -> ({indices})>" for indices in operands)
    _rewrite(scanner, start, f"linalg.{name.partition('_transpose')[0]} indexing_maps = [{maps}]")


def _map(scanner: Scanner, start: int) -> None:
    resume = scanner.at
    if scanner.sees(("ins", "outs")):
        inputs = len(syntax.Cursor(scanner.group("("), 1).values()) if scanner.accept("ins") else 0
        scanner.expect("outs")
        scanner.expect("(")
        scanner.value()
        element = shaped(scanner, _attributes_and_type(scanner)[1]).element
        scanner.expect(")")
        scanner.attributes()
        if scanner.sees("(") and len(syntax.items(scanner.group("("))) == inputs:
            scanner.insert(f"{', ' if inputs else ''}%upgraded.init{start}: {element}", scanner.at - 1)
            scanner.upgraded("linalg.map without an argument for its output", start)
    scanner.at = resume


def _parallel(scanner: Scanner, start: int) -> None:
    """Each reduction was an op of its own, and an scf.yield followed."""
    operands: list[str] = []
    types: list[str] = []
    regions: list[str] = []
    depth = scanner.depth + 1

    def reduction(inner: Scanner, at: int) -> None:
        resume = inner.at
        value = inner.value() if inner.accept("(") else ""
        if value and inner.accept(")"):
            operands.append(value)
            types.append(_attributes_and_type(inner)[1])
            regions.append(inner.rewritten(lambda: inner.group("{")))
            _rewrite(inner, at, "")
        else:
            inner.at = resume

    def terminator(inner: Scanner, at: int) -> None:
        if inner.depth == depth:
            inner.replace(at, "")
            inner.upgraded("scf.yield in scf.parallel", at)

    _skip_to_region(scanner)
    with scanner.rules({"scf.reduce": reduction, "scf.yield": terminator}):
        _, end = scanner.region()
    if operands:
        scanner.insert(f"scf.reduce({', '.join(operands)} : {', '.join(types)}) {', '.join(regions)} ", end - 1)


def _splat(scanner: Scanner, start: int) -> None:
    value = scanner.value()
    found, type_ = _attributes_and_type(scanner)
    kind, _, element = shaped(scanner, type_)
    vector = f"vector.broadcast {value}{found} : {element} to {type_}"
    _rewrite(scanner, start, vector if kind == "vector" else f"tensor.splat {value}{found} : {type_}")


def _extract(scanner: Scanner, start: int) -> None:
    resume, value, positions = scanner.at, scanner.value(), scanner.group("[")
    found, type_ = _attributes_and_type(scanner)
    if scanner.sees("from"):
        scanner.at = resume
        return
    source, indices = shaped(scanner, type_), [item.partition(":")[0] for item in syntax.items(positions)]
    rest = source.shape[len(indices) :]
    result = source.spelt("vector", rest) if rest else source.element
    _rewrite(scanner, start, f"vector.extract {value}[{', '.join(indices)}]{found} : {result} from {type_}")


def _element_access(scanner: Scanner, start: int) -> None:
    """vector.extractelement and vector.insertelement."""
    values, position = scanner.values(), ""
    scanner.expect("[")
    if not scanner.sees("]"):
        position = scanner.value()
        scanner.expect(":")
        if (position_type := scanner.type()) != "index":
            position = scanner.define_before(start, f"arith.index_cast {position} : {position_type} to index")
    scanner.expect("]")
    found, type_ = _attributes_and_type(scanner)
    name, word = ("extract", "from") if len(values) == 1 else ("insert", "into")
    element = shaped(scanner, type_).element
    _rewrite(scanner, start, f"vector.{name} {', '.join(values)}[{position}]{found} : {element} {word} {type_}")


def _reduction(scanner: Scanner, start: int) -> None:
    if not scanner.sees('"'):
        attributes.reduction_kind(scanner, start)
        return
    begin, kind, resume = scanner.next_offset(), scanner.name(), scanner.at
    if kind in ("min", "max"):
        scanner.expect(",")
        scanner.values()
        kind += "si" if shaped(scanner, _attributes_and_type(scanner)[1]).element.startswith("i") else "f"
    scanner.at = resume
    scanner.replace(begin, f"<{kind.replace('f', 'numf')}>")
    scanner.upgraded("quoted reduction kinds", start)


def _atomic(scanner: Scanner, start: int) -> None:
    begin = scanner.next_offset()
    if kind := scanner.match(re.compile(r'"?(max|min)f\b"?')):
        scanner.replace(begin, f"{kind[1]}imumf")
        scanner.upgraded(f"atomic {kind[1]}f", start)


def _printf(scanner: Scanner, start: int) -> None:
    scanner.string()
    if scanner.match(re.compile(rf"(?=({syntax.VALUE}\s*,\s*)*{syntax.VALUE}\s*:\s*[^\d\s])")):
        scanner.insert(", ")
        scanner.upgraded("gpu.printf", start)


RULES: dict[str, Rule] = {
    "func.func": _function,
    "async.func": _other_function,
    "emitc.func": _other_function,
    "bufferization.to_tensor": _bufferization_cast,
    "bufferization.to_buffer": _bufferization_cast,
    "memref.tensor_store": _tensor_store,
    "memref.atomic_rmw": _atomic,
    "memref.expand_shape": _expand_shape,
    "tensor.expand_shape": _expand_shape,
    "tensor.empty": _init_tensor,
    "tensor.pad": _pad,
    "linalg.fill": _fill_or_copy,
    "linalg.copy": _fill_or_copy,
    "linalg.elemwise_unary": _elementwise,
    "linalg.elemwise_binary": _elementwise,
    "linalg.map": _map,
    **{f"linalg.{name}": _transposed_matmul for name in _TRANSPOSED},
    "scf.parallel": _parallel,
    "vector.splat": _splat,
    "vector.extract": _extract,
    "vector.extractelement": _element_access,
    "vector.insertelement": _element_access,
    "vector.reduction": _reduction,
    "gpu.printf": _printf,
}
