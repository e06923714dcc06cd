"""The llvm dialect with typed pointers, whose ops took their element type from the pointer."""

import re

from hclopt.reader.older.shapes import integers
from hclopt.reader.scanner import Rule, Scanner
from hclopt.syntax import text as syntax

_TYPED_POINTER = re.compile(r"(?:!llvm\.)?ptr\s*(<\s*[^\d\s].*>)", re.DOTALL)
_NESTED_ONLY = ("ptr", "array", "struct", "func", "vec", "void")
_VARIADIC = re.compile(r"llvm\.func[\w\s]*(@[\w$.]+)\s*(\([^{}]*?\.\.\.\s*\))")


def _pointer(scanner: Scanner, start: int) -> None:
    begin = scanner.at
    if scanner.text.startswith("<", begin) and not scanner.text[begin + 1 : begin + 2].isdigit():
        space = syntax.items(scanner.group("<"))[1:]
        scanner.replace(begin, f"<{space[0]}>" if space else "")
        scanner.upgraded("typed pointers")


def _aggregate(scanner: Scanner, start: int) -> None:
    """Inside these, a pointer is spelt without its dialect."""
    begin = scanner.at
    if scanner.text.startswith("<", begin):
        scanner.group("<")
        end, scanner.at = scanner.at, begin
        with scanner.rules({"ptr": _pointer}):
            scanner.scan(end)


def _pointee(scanner: Scanner, raw_type: str) -> str | None:
    """What a typed pointer points to, in today's spelling. None for any other type."""
    match = _TYPED_POINTER.fullmatch(scanner.raw_aliases.get(raw_type, raw_type))
    if not match:
        return None
    inner = syntax.items(match[1])[0]
    nested = type(scanner)(f"!llvm.{inner}" if inner.startswith(_NESTED_ONLY) else inner)
    return nested.type()


def _skip_to_types(scanner: Scanner) -> None:
    """Operands, indices and keywords hold nothing that needs upgrading."""
    while not scanner.accept(":"):
        if scanner.sees(("[", "{", "(")):
            scanner.group(scanner.text[scanner.next_offset()])
        elif not scanner.accept(",") and not scanner.accept("|"):
            scanner.value() if scanner.sees("%") else scanner.word()


def _read_type(scanner: Scanner) -> str:
    """Records the upgrade of a type, and returns the type as it is written."""
    start = scanner.next_offset()
    if (upgraded := scanner.type()) != scanner.text[start : scanner.at]:
        scanner.replace(start, upgraded)
    return scanner.text[start : scanner.at]


def _load(scanner: Scanner, start: int) -> None:
    _skip_to_types(scanner)
    if element := _pointee(scanner, _read_type(scanner)):
        scanner.insert(f" -> {element}")


def _store(scanner: Scanner, start: int) -> None:
    _skip_to_types(scanner)
    begin = scanner.next_offset()
    if (element := _pointee(scanner, _read_type(scanner))) and not scanner.sees(","):
        scanner.insert(f"{element}, ", begin)


def _element_pointer(scanner: Scanner, start: int) -> None:
    _skip_to_types(scanner)
    signature = syntax.Cursor(_read_type(scanner))
    inputs = syntax.items(signature.group("(")) if signature.sees("(") else []
    if inputs and (element := _pointee(scanner, inputs[0])):
        scanner.insert(f", {element}")


def _variadic_call(scanner: Scanner, start: int) -> None:
    if not scanner.sees("@"):
        return
    callee, before = scanner.symbol(), scanner.at
    if scanner.variadic_functions is None:
        scanner.variadic_functions = dict(_variadic_type(scanner, each) for each in _VARIADIC.finditer(scanner.text))
    if callee not in scanner.variadic_functions:
        scanner.at = before - len(callee)
        return
    scanner.group("(")
    if not scanner.sees("vararg"):
        scanner.insert(f" vararg({scanner.variadic_functions[callee]})")
        scanner.upgraded("variadic calls")


def _variadic_type(scanner: Scanner, declaration: re.Match[str]) -> tuple[str, str]:
    after = syntax.Cursor(scanner.text, declaration.end())
    result = after.raw_type() if after.accept("->") else "void"
    parameters = [re.sub(r"^%\S+\s*:|\{.*\}$", "", item).strip() for item in syntax.items(declaration[2])]
    return declaration[1], type(scanner)(f"!llvm.func<{result} ({', '.join(parameters)})>").type()


def _positions(scanner: Scanner, start: int) -> None:
    scanner.values()
    begin = scanner.next_offset()
    if ":" in (positions := scanner.group("[")):
        scanner.replace(begin, str(integers(positions)))
        scanner.upgraded("typed positions of llvm.extractvalue and llvm.insertvalue")


def _transpose(scanner: Scanner, start: int) -> None:
    _skip_to_types(scanner)
    _read_type(scanner)
    begin = scanner.next_offset()
    if scanner.accept("->"):
        scanner.replace(begin, "into")


def _vector(scanner: Scanner, start: int) -> None:
    if scanner.text.startswith("<", scanner.at):
        with scanner.rules({"ptr": _pointer}):
            lanes, _, element = scanner.rewritten(lambda: scanner.group("<"))[1:-1].partition("x")
        element = element.strip()
        if element.startswith(_NESTED_ONLY):
            element = f"!llvm.{element}"
        scanner.replace(start, f"vector<{lanes.strip()}x{element}>")
        scanner.upgraded("!llvm.vec")


RULES: dict[str, Rule] = {
    "!llvm.ptr": _pointer,
    **dict.fromkeys(("!llvm.struct", "!llvm.array", "!llvm.func"), _aggregate),
    "!llvm.vec": _vector,
    "llvm.load": _load,
    "llvm.store": _store,
    "llvm.getelementptr": _element_pointer,
    "llvm.call": _variadic_call,
    "llvm.extractvalue": _positions,
    "llvm.insertvalue": _positions,
    "llvm.intr.matrix.transpose": _transpose,
}
