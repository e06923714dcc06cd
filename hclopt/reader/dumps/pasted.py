"""Finds the IR in text as people paste it: under a log or a traceback, or between Markdown fences."""

import re

from hclopt.syntax import text as syntax
from hclopt.syntax.rewriter import Edit
from hclopt.syntax.text import TextError

BANNER = "Verification failed"

_SIGNS = ("```", "~~~", "Traceback", "rror", "ERROR", "Exception", BANNER)
_FENCE = re.compile(r"\s*(```|~~~)")
_LOG = re.compile(r"Traceback \(most recent|(error|Error|Exception|ERROR)\b.*:|" + BANNER)
_ALIAS = re.compile(r"\s*[#!][\w$]+\s*=")
_MODULE = re.compile(r'\s*("(builtin\.)?module"\s*\(|(builtin\.)?module\b[^"]*\{\s*$|module attributes)')
_FUNCTION = re.compile(r'\s*("(func\.|builtin\.)?func"\s*\(|(func\.|builtin\.)?func\s+(private\s+)?@)')
_OTHER_SYMBOL = re.compile(r'\s*("?(memref|llvm|gpu|ml_program|hcl|allo)\.[\w.]+["\s]|\{-#)')
_CODE = re.compile(r'\s*(%[\w$.]+.*=|"\w+\.[\w.]+"\()')
_BRACES = re.compile(rf"{syntax.STRING}|{syntax.COMMENT}|[{{}}]")


def surroundings(text: str) -> tuple[list[Edit], list[int]]:
    """Edits that blank what is not IR, and those lines' numbers.

    Nothing is blanked without a sign of a log or a fence, so that a typing error cannot make code disappear.
    """
    if not any(sign in text for sign in _SIGNS):
        return [], []
    lines = text.split("\n")
    banners = [n for n, line in enumerate(lines) if line.lstrip().startswith(f"// {BANNER}")]
    kept = _ir_lines(lines, banners[-1] if banners else 0)
    dropped = [n for n, line in enumerate(lines) if n not in kept and _has_text(line)]
    is_pasted = banners or any(map(_FENCE.match, lines)) or any(_LOG.search(lines[n]) for n in dropped)
    if not (kept and dropped and is_pasted):
        return [], []
    starts = [0]
    for line in lines:
        starts.append(starts[-1] + len(line) + 1)
    if len(banners) > 1:
        raise TextError("this is a second dump", starts[banners[1]], "give hclopt one at a time")
    if _drops_code(lines, min(kept), dropped):
        return [], []
    return [Edit(starts[n], starts[n] + len(lines[n]), "") for n in dropped], [n + 1 for n in dropped]


def _has_text(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith("//")


def _drops_code(lines: list[str], start: int, dropped: list[int]) -> bool:
    """Code after the start is part of the program, however broken."""
    return not _ALIAS.match(lines[start]) and any(n > start and _CODE.match(lines[n]) for n in dropped)


def _first_op(lines: list[str], earliest: int) -> int | None:
    """A log quotes single ops too, so a whole module is preferred."""
    modules = [n for n in range(earliest, len(lines)) if _MODULE.match(lines[n])]
    functions = [n for n in range(earliest, len(lines)) if _FUNCTION.match(lines[n]) or _OTHER_SYMBOL.match(lines[n])]
    if not modules and not functions:
        return None
    first = (modules or functions)[0]
    quoted = any("see current operation" in line for line in lines[earliest:first])
    return min(first, functions[0]) if functions and not quoted else first


def _ir_lines(lines: list[str], earliest: int) -> set[int]:
    if (first := _first_op(lines, earliest)) is None:
        return set()
    kept = {n for n, line in enumerate(lines) if _ALIAS.match(line)}
    depth, continues = 0, False
    for n in range(first, len(lines)):
        line = lines[n]
        if _FENCE.match(line):
            depth, continues = 0, False
        elif depth > 0 or continues or _MODULE.match(line) or _FUNCTION.match(line) or _OTHER_SYMBOL.match(line):
            kept.add(n)
            tokens = _BRACES.findall(line)
            depth += tokens.count("{") - tokens.count("}")
            continues = line.rstrip().endswith((",", "(", "->", "=", ":"))
    return kept
