"""Reads custom syntax that uses values out of scope. Only the native parser understands it, so its errors lead."""

import bisect
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.builder import CAST
from hclopt.ir.context import position
from hclopt.native.bindings import ir
from hclopt.reader import native
from hclopt.reader.dumps import names, suspects
from hclopt.reader.dumps.generic_form import full_name
from hclopt.reader.lines import Lines
from hclopt.reader.source import Source
from hclopt.reader.source_map import SourceMap
from hclopt.support.diagnostics import Diagnostic, HcloptError, Position
from hclopt.syntax import text as syntax
from hclopt.syntax.rewriter import Edit

_MOST_PARSES = 400
_PARSES_BEFORE_SEARCH = 6
_MARK = "hclopt.stray"
_KEEPER = "hclopt.keeper"
_NOT_AFFINE = re.compile(r"'affine\.\w+' op .*(dimension|symbol)")
_AFFINE_OPERANDS = re.compile(r"affine\.(?:for[^=]*=(.*?)(?:iter_args|\{)|if([^{]*)|\w+[^\[]*\[([^\]]*))", re.DOTALL)
_VALUE = re.compile(syntax.VALUE)
_RESULTS = re.compile(rf"((?:{syntax.VALUE}(?::\d+)?\s*,?\s*)+)=\s*$")
_FUNCTION_HEAD = re.compile(r"\bfunc\.func\b[^{}]*(?:\{[^{}\n]*\}[^{}]*)*?\{(?=\s*(?:\n|//|%))")


@dataclass
class _Stray:
    """A use that is fed, for the parser's sake, by a dummy at the start of its function."""

    offset: int
    name: str
    type: str = "none"
    statement: int | None = None
    """Where a cast can go that remembers a value which is in scope but not affine."""


def read(source: Source) -> ir.Module | None:
    """None if the text has some other fault."""
    text, strays = source.current_text, list[_Stray]()
    bodies = [0, *(head.end() for head in _FUNCTION_HEAD.finditer(text))]
    search = _Search(text, strays)
    for attempt in range(_MOST_PARSES):
        patched = SourceMap(text, [edit for n, stray in enumerate(strays) for edit in _patch(n, stray, bodies)])
        try:
            module = native.parse_text(patched.after.encode("latin-1"))
        except HcloptError as error:
            first, known = error.diagnostics[0], len(strays)
            has_learnt = _learn(first, patched, strays)
            # The parser lets a use wait for a definition in a later function, and the verifier does not say which.
            if (has_learnt and attempt >= _PARSES_BEFORE_SEARCH) or "defined outside the region" in first.message:
                search.add_the_rest()
            if not has_learnt and len(strays) == known:
                return None
        else:
            source.maps.append(patched)
            _link(module.operation, patched.after, strays)
            return module
    raise HcloptError(
        f"this is one of more than {len(strays)} uses that are out of scope, too many to follow in this layout",
        source.position(strays[-1].offset),
        "put each op on a line of its own, or print the program with --mlir-print-op-generic",
    )


class _Search:
    """Where there are many faults, the parser is not asked about each."""

    def __init__(self, text: str, strays: list[_Stray]) -> None:
        self._text, self._strays = text, strays
        self._has_uses = self._has_affine_operands = False

    def add_the_rest(self) -> None:
        if not self._has_uses:
            self._has_uses = True
            self._add(_Stray(use.start(), use[0], type_) for use, type_ in suspects.uses_out_of_scope(self._text))
        if not self._has_affine_operands and any(stray.statement is not None for stray in self._strays):
            self._has_affine_operands = True
            self._add(each for start in suspects.affine_ops(self._text) for each in _affine_operands(self._text, start))

    def _add(self, strays: Iterable[_Stray]) -> None:
        known = {stray.offset for stray in self._strays}
        self._strays += [stray for stray in strays if stray.offset not in known]


def _patch(number: int, stray: _Stray, bodies: list[int]) -> list[Edit]:
    start = bodies[bisect.bisect_right(bodies, stray.offset) - 1]
    dummy = f' %stray.{number} = "{CAST}"() {{{_MARK} = {number}}} : () -> {stray.type} '
    edits = [Edit(start, start, dummy), Edit(stray.offset, stray.offset + len(stray.name), f"%stray.{number}")]
    if stray.statement is not None:
        keeper = f'%kept.{number} = "{CAST}"({stray.name}) {{{_KEEPER} = {number}}} : (index) -> index '
        edits.append(Edit(stray.statement, stray.statement, keeper))
    return edits


def _learn(error: Diagnostic, patched: SourceMap, strays: list[_Stray]) -> bool:
    if match := suspects.EXPECTED_TYPE.match(error.message):
        stray = strays[int(match[1])]
        was_unknown, stray.type = stray.type == "none", match[2]
        return was_unknown
    lines, text = patched.lines, patched.before

    def offset(where: Position | None) -> int:
        return patched.back(lines.offset(where.line, where.column)) if where and where.line else 0

    if _NOT_AFFINE.match(error.message):
        found_strays = _affine_operands(text, offset(error.position))
        is_news = not {stray.offset for stray in strays}.intersection(stray.offset for stray in found_strays)
        strays += found_strays
        return is_news and bool(found_strays)
    use = None
    if error.message.startswith("use of undeclared SSA value"):
        use = _VALUE.match(text, offset(error.position))
    elif "does not dominate this use" in error.message and error.notes:
        defined = {name.partition("#")[0] for name in _result_names(text, offset(error.notes[0].position))}
        known = {stray.offset for stray in strays}
        later = _VALUE.finditer(text, offset(error.position))
        use = next((each for each in later if each[0].partition("#")[0] in defined and each.start() not in known), None)
    if use is None or any(stray.offset == use.start() for stray in strays):
        return False
    strays.append(_Stray(use.start(), use[0]))
    return True


def _affine_operands(text: str, op_start: int) -> list[_Stray]:
    match = _AFFINE_OPERANDS.match(text, op_start)
    results = _RESULTS.search(text, max(text.rfind("\n", 0, op_start), 0), op_start)
    statement = results.start() if results else op_start
    uses = _VALUE.finditer(text, *match.span(match.lastindex or 0)) if match else ()
    return [_Stray(use.start(), use[0], "index", statement) for use in uses]


def _result_names(text: str, op_start: int) -> list[str]:
    match = _RESULTS.search(text, max(text.rfind("\n", 0, op_start), op_start - 200, 0), op_start)
    groups = re.findall(r"(%[\w$.\-]+)(?::(\d+))?", match[1]) if match else []
    return [f"{name}#{n}" for name, count in groups for n in range(int(count or 1))]


def _link(root: ir.Operation, text: str, strays: list[_Stray]) -> None:
    lines, definitions = Lines(text), defaultdict(list)
    uses, dummies = [], {}
    for op in ops.walk(root):
        if _MARK in op.attributes:
            stray = strays[number := op.attributes[_MARK].value]
            dummies[number] = op
            if stray.statement is None:
                uses += [names.Use(*use, full_name(stray.name), op.result.type) for use in ops.uses(op.result)]
        elif _KEEPER in op.attributes:
            dummies[op.attributes[_KEEPER].value].result.replace_all_uses_with(op.operands[0])
            op.erase()
        elif len(op.results) and (where := position(op.location)) and where.file == "-":
            spelt = _result_names(text, lines.offset(where.line, where.column))[-len(op.results) :]
            for name, result in zip(spelt, op.results, strict=False):
                definitions[name].append(result)
                op.location = ir.Location.name(name.partition("#")[0], op.location)
    names.resolve(root, uses, definitions)
    for dummy in dummies.values():
        dummy.erase()
