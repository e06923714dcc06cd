"""Gives the dialect its own syntax back, in text from MLIR's printer."""

import re

from hclopt.hcl import dialect, types
from hclopt.hcl.dialect import Field, OpSpec, Piece
from hclopt.syntax import rewriter
from hclopt.syntax import text as syntax
from hclopt.syntax.rewriter import Edit, GenericOp, Rewriter

_BLOCK_HEADER = re.compile(r"\{\n *\^bb0(\(.*\)):")
# The value that a missing attribute has, where the custom syntax cannot leave it out.
_DEFAULTS = {"partition_kind": "0 : i32", "dim": "0 : ui32", "device": "1 : i32", "indices": "array<i64>"}


def restore_syntax(printed: bytes, generic: bool) -> bytes:
    printer = _Printer(printed.decode("latin-1"), generic)
    printer.scan()
    return types.restore(rewriter.apply(printer.text, printer.edits)).encode("latin-1")


class _Printer(Rewriter):
    sites = re.compile(rf"{syntax.STRING}|[{{}}]")

    def __init__(self, text: str, generic: bool) -> None:
        super().__init__(text)
        self._generic = generic

    def visit(self, site: str, start: int) -> None:
        spec = dialect.OPS.get(site[1:-1])
        if spec is None or not self.text.startswith("(", self.at):
            return
        if self.text.startswith("() ({...}", self.at):
            return  # Its regions were skipped.
        op = self.generic_op(site[1:-1], start)
        if len(op.regions) == 2 and not self.text[slice(*op.regions[1])].strip("{ \n}"):
            op.regions.pop()  # The reader's padding.
        if self._generic or spec.syntax is None:
            self.write_generic(op)
            return
        if "map" in spec.attributes and op.attributes["map"].startswith("#"):
            alias = re.search(rf"^{op.attributes['map']} = (.*)", self.text, re.MULTILINE)
            op.attributes["map"] = alias[1] if alias else ""
        head, _, tail = _Spelling(op, spec, self._parameters(op, spec)).text().partition("\0")
        self.write_around_regions(op, head, tail)

    def _parameters(self, op: GenericOp, spec: OpSpec) -> str:
        """Takes the arguments of a function-like op out of its region."""
        header = _BLOCK_HEADER.match(self.text, op.regions[0][0]) if Piece("!", "function") in spec.pieces else None
        if not header:
            return "()"
        self.edits.append(Edit(header.start() + 1, header.end(), ""))
        return header[1]


class _Spelling:
    """One op in custom syntax, with a NUL where its regions go."""

    def __init__(self, op: GenericOp, spec: OpSpec, parameters: str) -> None:
        self.op, self.spec, self.parameters = op, spec, parameters
        self.values = _share_out(spec.operands, op.operands)
        self.types = _share_out(spec.operands, op.inputs) | _share_out(spec.results, op.outputs)
        self.attributes = {name: _DEFAULTS[name] for name in spec.attributes if name in _DEFAULTS} | op.attributes
        placed = re.findall(r"\{\$(\w+)|\{(map)\}|\{(function)\}", spec.syntax or "")
        self.placed = {"function_type" if function else name or map_ for name, map_, function in placed}

    def text(self) -> str:
        return self.op.name + "".join(map(self._piece, self.spec.pieces))

    def _piece(self, piece: Piece) -> str:
        sigil, name = piece.sigil, piece.text
        if sigil == "?":
            return "".join(map(self._piece, piece.group)) if any(map(self._is_present, piece.group)) else ""
        if sigil == "%":
            return ", ".join(self.values[name])
        if sigil == ":":
            return self._types(name)
        if sigil == "$":
            return _attribute(self.spec.attributes[name].kind, self.attributes[name])
        return name if sigil == "'" else self._special(name)

    def _is_present(self, piece: Piece) -> bool:
        return piece.text in self.attributes if piece.sigil == "$" else bool(self.types.get(piece.text))

    def _types(self, name: str) -> str:
        field = self.spec.fields[name]
        if field.kind == "struct":
            return "<" + str(types.described(self.types[name][0])).partition("<")[2]
        is_result_list = field.arity == "*" and field in self.spec.results
        return syntax.results_text(self.types[name]) if is_result_list else ", ".join(self.types[name])

    def _special(self, name: str) -> str:
        others = syntax.dictionary_text({k: v for k, v in self.op.attributes.items() if k not in self.placed})
        if name == "attrs":
            return others
        if name == "regions":
            return "\0"
        if name == "map":
            return _subscripts(self.attributes["map"], self.values["is"])
        results = syntax.Cursor(self.attributes["function_type"])
        results.group("(")
        arrow = results.text[results.at :]
        return f"{self.parameters}{'' if arrow == ' -> ()' else arrow}{others and ' attributes' + others} \0"


def _share_out(fields: tuple[Field, ...], given: list[str]) -> dict[str, list[str]]:
    remaining = iter(given)
    counts = dialect.shares(fields, len(given)) or []
    return {field.name: [next(remaining) for _ in range(count)] for field, count in zip(fields, counts, strict=True)}


def _attribute(kind: str, text: str) -> str:
    number = text.partition(" : ")[0]
    if kind in dialect.ENUMERATIONS:
        return dialect.ENUMERATIONS[kind][1][int(number)]
    if kind == "array":
        return f"[{text[:-1].partition(': ')[2]}]"
    if kind == "name":
        return "@" + (text[1:-1] if re.fullmatch(syntax.WORD, text[1:-1]) else text)
    return number if kind in ("i32", "ui32", "i64") else text


def _subscripts(map_text: str, operands: list[str]) -> str:
    inputs, _, results = map_text.removeprefix("affine_map<")[:-1].partition(" -> ")
    dimensions = inputs.count("d")

    def operand(match: re.Match[str]) -> str:
        number = int(match[2])
        return operands[number] if match[1] == "d" else f"symbol({operands[dimensions + number]})"

    return "[" + re.sub(r"\b([ds])(\d+)\b", operand, results[1:-1]) + "]"
