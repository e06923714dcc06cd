"""Ops whose custom syntax changed. Each rule is listed under the op's name, the new one if it was renamed."""

import re

from hclopt.reader.older import attributes, names
from hclopt.reader.older.shapes import expanded_extents, is_float, shaped
from hclopt.reader.older.statement import Statement
from hclopt.reader.scanner import Refusal, Rule, Scanner
from hclopt.syntax import text as syntax

_KEYWORDS = re.compile(r"((restrict|writable|read_only)\s*)*")
_FORMER_EXTREME = re.compile(r'"?(max|min)f\b"?|"(\w+)"')
_OPERANDS_WITHOUT_COMMA = re.compile(rf"(?=({syntax.VALUE}\s*,\s*)*{syntax.VALUE}\s*:\s*[^\d\s])")
_SHORT_DENSE = re.compile(r"\s*(dense<[^<>]{1,400}>\s*:\s*tensor<[^<>]*>)")


def _skip_to_region(scanner: Scanner) -> None:
    if (brace := scanner.text.find("{", scanner.at)) >= 0:
        scanner.scan(brace)
        scanner.at = brace


def _constant(scanner: Scanner, start: int) -> None:
    """Older TOSA took permutations and paddings from these."""
    if match := _SHORT_DENSE.match(scanner.text, scanner.at):
        scanner.note_constant(start, match[1])


def _bufferization_cast(scanner: Scanner, start: int) -> None:
    op, resume = Statement(scanner, start), scanner.at
    operand = scanner.value() + " " + scanner.rewritten(lambda: scanner.match(_KEYWORDS))
    buffer = op.read_type()
    if scanner.accept("to"):
        scanner.at = resume
        return
    name, tensor = names.successor(op.name), shaped(scanner, buffer).spelt("tensor")
    op.rewrite(name, operand, f": {buffer} to {tensor}" if name.endswith("tensor") else f": {tensor} to {buffer}")


def _tensor_store(scanner: Scanner, start: int) -> None:
    op = Statement(scanner, start)
    tensor, buffer = scanner.values()
    type_ = op.read_type()
    signature = f": ({shaped(scanner, type_).spelt('tensor')}, {type_}) -> ()"
    op.rewrite("bufferization.materialize_in_destination", f"{tensor} in writable {buffer}", signature)


def _init_tensor(scanner: Scanner, start: int) -> None:
    op = Statement(scanner, start)
    if scanner.sees("["):
        sizes = [size for size in syntax.items(scanner.group("[")) if size.startswith("%")]
        op.rewrite("tensor.empty", f"({', '.join(sizes)})", f": {op.read_type()}")


def _expand_shape(scanner: Scanner, start: int) -> None:
    op = Statement(scanner, start)
    value, groups, after_groups = scanner.value(), scanner.group("["), scanner.at
    if not scanner.sees("output_shape"):
        source = op.read_type()
        scanner.expect("into")
        extents = expanded_extents(scanner, start, value, source, scanner.type(), groups)
        scanner.insert(f" output_shape [{', '.join(extents)}]", after_groups)
        scanner.upgraded("expand_shape without output_shape")
    scanner.at = after_groups


def _pad(scanner: Scanner, start: int) -> None:
    if scanner.text.startswith("linalg.", start):
        _skip_to_region(scanner)
        with scanner.rules({"linalg.yield": lambda inner, at: inner.replace(at, "tensor.yield")}):
            scanner.region()


def _parallel(scanner: Scanner, start: int) -> None:
    """Each reduction was an op of its own, and an scf.yield followed."""
    reductions: list[tuple[str, str, str]] = []
    depth = scanner.depth + 1

    def reduction(inner: Scanner, at: int) -> None:
        op, resume = Statement(inner, at), inner.at
        value = inner.value() if inner.accept("(") and inner.sees("%") else ""
        if not (value and inner.accept(")")):
            inner.at = resume
            return
        reductions.append((value, op.read_type(), inner.rewritten(lambda: inner.group("{"))))
        if op.attributes:
            raise Refusal("the attributes of this scf.reduce would be lost in the upgrade", at)
        inner.replace(at, "")
        inner.upgraded("scf.reduce")

    def terminator(inner: Scanner, at: int) -> None:
        if inner.depth == depth:
            inner.replace(at, "")
            inner.upgraded("scf.yield in scf.parallel")

    _skip_to_region(scanner)
    with scanner.rules({"scf.reduce": reduction, "scf.yield": terminator}):
        _, end = scanner.region()
    if reductions:
        values, types, regions = map(", ".join, zip(*reductions, strict=True))
        scanner.insert(f"scf.reduce({values} : {types}) {regions} ", end - 1)


def _splat(scanner: Scanner, start: int) -> None:
    op = Statement(scanner, start)
    value, type_ = scanner.value(), op.read_type()
    kind, _, element = shaped(scanner, type_)
    if kind == "vector":
        op.rewrite("vector.broadcast", value, f": {element} to {type_}")
    else:
        op.rewrite("tensor.splat", value, f": {type_}")


def _extract(scanner: Scanner, start: int) -> None:
    op, resume = Statement(scanner, start), scanner.at
    value, positions, type_ = scanner.value(), scanner.group("["), op.read_type()
    if scanner.accept("from"):
        scanner.at = resume
        return
    source, indices = shaped(scanner, type_), [item.partition(":")[0] for item in syntax.items(positions)]
    rest = source.shape[len(indices) :]
    result = source.spelt("vector", rest) if rest else source.element
    op.rewrite("vector.extract", f"{value}[{', '.join(indices)}]", f": {result} from {type_}")


def _element_access(scanner: Scanner, start: int) -> None:
    """Upgrades vector.extractelement and vector.insertelement."""
    op = Statement(scanner, start)
    values, position = scanner.values(), ""
    scanner.expect("[")
    if not scanner.sees("]"):
        position = scanner.value()
        scanner.expect(":")
        if (position_type := scanner.type()) != "index":
            position = scanner.define_before(start, f"arith.index_cast {position} : {position_type} to index")
    scanner.expect("]")
    type_ = op.read_type()
    name, word = ("vector.extract", "from") if len(values) == 1 else ("vector.insert", "into")
    op.rewrite(name, f"{', '.join(values)}[{position}]", f": {shaped(scanner, type_).element} {word} {type_}")


def _reduction(scanner: Scanner, start: int) -> None:
    if not scanner.sees('"'):
        attributes.reduction_kind(scanner, start)
        return
    op = Statement(scanner, start)
    begin, kind, resume = scanner.next_offset(), scanner.name(), scanner.at
    scanner.expect(",")
    scanner.values()
    element = shaped(scanner, op.read_type()).element
    scanner.at = resume
    scanner.replace(begin, f"<{attributes.combining_kind(kind, is_float(element))}>")
    scanner.upgraded("quoted reduction kinds")


def _atomic(scanner: Scanner, start: int) -> None:
    begin = scanner.next_offset()
    if (kind := scanner.match(_FORMER_EXTREME)) and kind[1]:
        scanner.replace(begin, f"{kind[1]}imumf")
        scanner.upgraded(f"atomic {kind[1]}f")


def _affine_reductions(scanner: Scanner, start: int) -> None:
    """Upgrades the `reduce ("maxf")` of an affine.parallel."""
    begin = scanner.next_offset()
    if match := re.compile(r'\((?:\s*"\w+"\s*,?)+\)').match(scanner.text, begin):
        scanner.at = match.end()
        if (kinds := re.sub(r'"(max|min)f"', r'"\1imumf"', match[0])) != match[0]:
            scanner.replace(begin, kinds)
            scanner.upgraded("maxf and minf in affine.parallel")


def _printf(scanner: Scanner, start: int) -> None:
    scanner.string()
    if scanner.match(_OPERANDS_WITHOUT_COMMA):
        scanner.insert(", ")
        scanner.upgraded("gpu.printf")


RULES: dict[str, Rule] = {
    "arith.constant": _constant,
    "bufferization.to_tensor": _bufferization_cast,
    "bufferization.to_buffer": _bufferization_cast,
    "memref.tensor_store": _tensor_store,
    "memref.atomic_rmw": _atomic,
    "memref.expand_shape": _expand_shape,
    "tensor.expand_shape": _expand_shape,
    "tensor.empty": _init_tensor,
    "tensor.pad": _pad,
    "reduce": _affine_reductions,
    "scf.parallel": _parallel,
    "vector.splat": _splat,
    "vector.extract": _extract,
    "vector.extractelement": _element_access,
    "vector.insertelement": _element_access,
    "vector.reduction": _reduction,
    "gpu.printf": _printf,
}
