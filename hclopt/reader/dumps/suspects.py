"""Finds most uses that are out of scope in one pass over custom syntax. MLIR's parser would name one at a time."""

import re
from collections import Counter
from collections.abc import Iterator

from hclopt.ir.builder import CAST
from hclopt.reader import native
from hclopt.support.diagnostics import HcloptError
from hclopt.syntax import text as syntax

EXPECTED_TYPE = re.compile(r"use of value '%stray\.(\d+)' expects different type than prior uses: '(.*)' vs '")

_MOST_READ = 4096
_NAME = r"%[\w$.\-]+"
_TOKEN = re.compile(
    rf"{syntax.STRING}|{syntax.COMMENT}|(?P<brace>[{{}}])|(?P<label>\^[\w$.\-]+\s*\([^\n]*)"
    rf"|^[ \t]*(?P<results>(?:{_NAME}(?::\d+)?[ ,]*)+)=|(?P<use>{syntax.VALUE})"
    r"|(?P<affine>\baffine\.(?:load|store|for|if)\b)",
    re.MULTILINE,
)
_ALIAS_DEFINITION = re.compile(rf"^({syntax.ALIAS})\s*=.*", re.MULTILINE)


def affine_ops(text: str) -> list[int]:
    return [token.start() for token in _TOKEN.finditer(text) if token["affine"]]


def uses_out_of_scope(text: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each use of an op's result that no line above it in its scope defines, with its type."""
    tokens = list(_TOKEN.finditer(text))
    results = {name for token in tokens for name in re.findall(_NAME, token["results"] or "")}
    # A block may be entered from one that stands above it.
    results -= {name for token in tokens for name in re.findall(_NAME, token["label"] or "")}
    aliases = {match[1]: match for match in _ALIAS_DEFINITION.finditer(text)}
    scopes, visible = [list[str]()], Counter[str]()
    for token in tokens:
        defined = re.findall(_NAME, token["results"] or "")
        if token["brace"] == "{":
            scopes.append([])
        elif token["brace"] and len(scopes) > 1:
            visible.subtract(scopes.pop())
        elif (name := (token["use"] or "").partition("#")[0]) in results and not visible[name]:
            if type_ := _expected_type(text, token, aliases):
                yield token, type_
            else:
                defined = [name]  # It may be an argument of a region.
        scopes[-1] += defined
        visible.update(defined)


def _expected_type(text: str, use: re.Match[str], aliases: dict[str, re.Match[str]]) -> str | None:
    """The parser tells it when the use's line is given a value of another type."""
    start = text.rfind("\n", max(use.start() - _MOST_READ, 0), use.start()) + 1
    if not start:
        return None
    probe = f"{text[start : use.start()]}%stray.0{text[use.end() : use.end() + _MOST_READ]}"
    needed, pending = set[str](), [probe]
    while pending:
        more = set(re.findall(syntax.ALIAS, pending.pop())).intersection(aliases) - needed
        needed |= more
        pending += [aliases[name][0] for name in more]
    definitions = "\n".join(aliases[name][0] for name in sorted(needed, key=lambda name: aliases[name].start()))
    program = f'{definitions}\nfunc.func @probe() {{ %stray.0 = "{CAST}"() : () -> none\n{probe}'
    try:
        native.parse_text(program.encode("latin-1"))
    except HcloptError as error:
        if match := EXPECTED_TYPE.match(error.diagnostics[0].message):
            return match[2]
    return None
