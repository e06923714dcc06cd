"""Turns the ops of `hcl` and `allo` into the generic form in which MLIR reads an unregistered op."""

import difflib
import functools
import re

from hclopt.hcl import dialect, types
from hclopt.hcl.dialect import Field, OpSpec, Piece
from hclopt.reader import hcl_types
from hclopt.reader.scanner import Rule, Scanner
from hclopt.syntax import text as syntax
from hclopt.syntax.rewriter import Edit, GenericOp
from hclopt.syntax.text import TextError

_OLD_NAMES = {"hcl.create_stage_handle": "hcl.create_op_handle"}
_OPERANDS_WITHOUT_PROPERTIES = re.compile(r"\s*\([^()]*\)\s*[{:]")
_SUBSCRIPT_OPERAND = re.compile(rf"symbol\s*\(\s*({syntax.VALUE})\s*\)|(%[\w$.]+(?:#\d+)?)")
_ATTRIBUTE_ALIAS = re.compile(f"(?=#){syntax.ALIAS}")
_VALUES = re.compile(f"({syntax.VALUE})")
# The next line has to start another op, and not go on with this one.
_WHOLE_LINE = re.compile(r"[^\n]*(?=\n\s*[%}\w\"])")
_NEXT_OP = re.compile(rf"{syntax.VALUE}(:\d+)?\s*(,\s*{syntax.VALUE}\s*)*=")


def generic(scanner: Scanner, name: str, start: int) -> None:
    current, _ = _look_up(scanner, name, start)
    if current != name or not _OPERANDS_WITHOUT_PROPERTIES.match(scanner.text, scanner.at):
        _write(scanner, scanner.generic_op(current, start))


def custom(scanner: Scanner, name: str, start: int) -> None:
    name, spec = _look_up(scanner, name, start)
    if spec.syntax is None:
        raise TextError(f"'{name}' has no custom syntax", start, f'write "{name}"(%a, %b) : (T, T) -> T')
    # A large program is the same few lines over and over, but for the names of the values.
    line = _WHOLE_LINE.match(scanner.text, start) if spec.role == "pure" else None
    parts = _VALUES.split(line[0]) if line else []
    shape, operands = tuple(parts[::2]), parts[1::2]
    if line and (tail := scanner.known_lines.get(shape)):
        scanner.at = line.end()
        scanner.replace(start, f'"{name}"({", ".join(operands)}){tail}')
        return
    op = _Reading(scanner, GenericOp(name, start), spec).read()
    _write(scanner, op)
    if line and op.end == line.end() and op.operands == operands:
        scanner.known_lines[shape] = scanner.edits[-1].text.partition(")")[2]


def _look_up(scanner: Scanner, name: str, start: int) -> tuple[str, OpSpec]:
    scanner.has_hcl = True
    if name in _OLD_NAMES:
        scanner.upgraded(name)
        name = _OLD_NAMES[name]
    if name not in dialect.OPS:
        nearest = difflib.get_close_matches(name, dialect.OPS, n=1)
        raise TextError(f"unknown op '{name}'", start, f"did you mean {nearest[0]}?" if nearest else "")
    return name, dialect.OPS[name]


def _write(scanner: Scanner, op: GenericOp) -> None:
    # MLIR takes an unknown op with exactly one region for a symbol table that it cannot see into.
    scanner.write_generic(op, extra_region=", {}" if len(op.regions) == 1 else "")


@functools.cache
def _tokens(literal: str) -> list[str]:
    return re.findall(r"->|\w+|\S", literal)


class _Reading:
    """One op in custom syntax, read by following its entry in the dialect's table."""

    def __init__(self, scanner: Scanner, op: GenericOp, spec: OpSpec) -> None:
        self.scanner, self.op, self.spec = scanner, op, spec
        self.dialect = op.name.partition(".")[0]
        self.values: dict[str, list[str]] = {}
        self.types: dict[str, list[str]] = {}

    def read(self) -> GenericOp:
        scanner, op, spec = self.scanner, self.op, self.spec
        for piece in spec.pieces:
            self._piece(piece)
        if spec.role == "handle" and spec.results:
            self._finish_handle()
        op.end = scanner.at
        for field in spec.operands:
            values = self.values.get(field.name, [])
            op.operands += values
            op.inputs += self.types.get(field.name) or [self._implied_type(field)] * len(values)
        for field in spec.results:
            omitted = field.arity and field.kind != "loop"
            op.outputs += self.types.get(field.name) or ([] if omitted else [self._implied_type(field)])
        return op

    def _finish_handle(self) -> None:
        scanner = self.scanner
        if scanner.accept(":"):  # The type was spelt out in 2022.
            scanner.type()
        if self.spec.results[0].kind == "stage":
            scanner.stage_handles.add(scanner.result_name(self.op.start))
        else:
            scanner.stage_handles.discard(scanner.result_name(self.op.start))

    def _implied_type(self, field: Field) -> str:
        if field.kind in dialect.HANDLES:
            return types.stand_in_text(types.Simple(self.dialect, dialect.HANDLES[field.kind]))
        return self.op.inputs[0] if field.kind == "same" else field.kind

    def _piece(self, piece: Piece) -> None:
        sigil, name = piece.sigil, piece.text
        if sigil == "'":
            for token in _tokens(name):
                self.scanner.expect(token)
        elif sigil == "%":
            self._operands(self.spec.fields[name])
        elif sigil == ":":
            self._types(self.spec.fields[name])
        elif sigil == "$":
            self.op.attributes[name] = self._attribute(self.spec.attributes[name].kind)
        elif sigil == "?":
            if self._is_present(piece.group):
                for inner in piece.group:
                    self._piece(inner)
        else:
            getattr(self, f"_read_{name}")()

    def _is_present(self, group: tuple[Piece, ...]) -> bool:
        scanner = self.scanner
        first = next(piece for piece in group if piece.text.strip())
        if first.sigil == "%":
            return scanner.sees("%") and not _NEXT_OP.match(scanner.text, scanner.next_offset())
        return scanner.sees("[" if first.sigil == "$" else _tokens(first.text)[0])

    def _operands(self, field: Field) -> None:
        scanner, spec = self.scanner, self.spec
        if spec.role in ("hint", "schedule") and not self.values and field.kind in ("loop", "memref"):
            self._leading_stage()
        self.values[field.name] = scanner.values() if field.arity == "*" else [scanner.value()]

    def _leading_stage(self) -> None:
        """In 2022 a schedule op named its stage first."""
        scanner = self.scanner
        before = scanner.at
        if scanner.sees("%") and (name := scanner.value()) in scanner.stage_handles and scanner.accept(","):
            self.op.operands.append(name)
            self.op.inputs.append(self._implied_type(Field("", "stage", "")))
        else:
            scanner.at = before

    def _types(self, field: Field) -> None:
        scanner = self.scanner
        if field.kind == "struct" and scanner.sees("<"):
            spellings = [hcl_types.struct(scanner, self.dialect)]
        elif field.arity != "*":
            spellings = [scanner.type()]
        elif field in self.spec.results:
            spellings = scanner.result_types()
        else:
            spellings = []
            for number in range(len(self.values[field.name])):
                if number and not scanner.accept(","):
                    raise scanner.error(f"',' and a type for each of the {len(self.values[field.name])} operands")
                spellings.append(scanner.type())
        self.types[field.name] = spellings

    def _attribute(self, kind: str) -> str:
        scanner = self.scanner
        if alias := scanner.match(_ATTRIBUTE_ALIAS):
            return alias[0]
        if kind in dialect.ENUMERATIONS:
            storage, names = dialect.ENUMERATIONS[kind]
            start = scanner.next_offset()
            if (name := scanner.name()) not in names:
                raise TextError(f"expected one of {', '.join(names)}", start)
            return f"{names.index(name)} : {storage}"
        if kind == "array":
            numbers = ", ".join(syntax.items(scanner.group("[")))
            return f"array<i64: {numbers}>" if numbers else "array<i64>"
        if kind == "name":
            return '"' + scanner.symbol()[1:].strip('"') + '"'
        if kind == "list":
            return scanner.group("[")
        if kind in ("string", "symbol", "type"):
            return str(getattr(scanner, kind)())
        return f"{scanner.integer()} : {kind}"

    def _read_attrs(self) -> None:
        if self.scanner.sees("{"):
            self.op.attributes |= self.scanner.attributes()

    def _read_regions(self) -> None:
        self.op.regions.append(self.scanner.region())
        while self.scanner.accept(","):
            self.op.regions.append(self.scanner.region())

    def _read_map(self) -> None:
        """`[%i + 1, symbol(%n)]`, as in affine.load."""
        operands: dict[str, list[str]] = {"d": [], "s": []}

        def number(match: re.Match[str]) -> str:
            letter, value = ("s", match[1]) if match[1] else ("d", match[2])
            if value not in operands[letter]:
                operands[letter].append(value)
            return f"{letter}{operands[letter].index(value)}"

        results = _SUBSCRIPT_OPERAND.sub(number, syntax.without_comments(self.scanner.group("["))[1:-1])
        dimensions, symbols = (", ".join(f"{letter}{n}" for n in range(len(operands[letter]))) for letter in "ds")
        self.op.attributes["map"] = f"affine_map<({dimensions})[{symbols}] -> ({results})>"
        self.values["is"] = operands["d"] + operands["s"]

    def _read_function(self) -> None:
        scanner = self.scanner
        parameters: dict[str, str] = {}
        scanner.expect("(")
        while not scanner.accept(")"):
            if parameters:
                scanner.expect(",")
            name = scanner.value()
            scanner.expect(":")
            parameters[name] = scanner.type()
            if scanner.accept("loc"):
                scanner.group("(")
        results = scanner.result_types() if scanner.accept("->") else []
        self.op.attributes["function_type"] = syntax.signature_text(list(parameters.values()), results)
        if scanner.accept("attributes"):
            self._read_attrs()
        scanner.stage_handles -= parameters.keys()
        with scanner.rules(_without_prefix(self.dialect)):
            start, end = scanner.region()
        self.op.regions.append((start, end))
        header = ", ".join(f"{name}: {type_}" for name, type_ in parameters.items())
        scanner.edits.append(Edit(start, start + 1, f"{{ ^bb0({header}): "))


def _without_prefix(prefix: str) -> dict[str, Rule]:
    def rule_for(name: str) -> Rule:
        return lambda scanner, start: custom(scanner, f"{prefix}.{name}", start)

    # `to` is also a keyword of other ops.
    names = {dialect.short_name(name) for name in dialect.with_role("handle", "hint", "schedule")} - {"to"}
    return {name: rule_for(name) for name in {*names, "end"}}
