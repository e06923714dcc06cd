"""What a dump can lack that no repair can bring back: values that were not printed, and the lines above the module."""

import re

from hclopt.reader.dumps import generic_form
from hclopt.reader.source import Source
from hclopt.support.diagnostics import Diagnostic
from hclopt.syntax import text as syntax
from hclopt.syntax.rewriter import Edit, GenericOp

_LITERAL = f"{syntax.STRING}|{syntax.COMMENT}"
_ALIASES = re.compile(rf"{_LITERAL}|({syntax.ALIAS})(\s*=(?!=))?")
_LOST_VALUES = re.compile(rf"{_LITERAL}|(<<(?:UNKNOWN SSA VALUE|NULL VALUE|NULL TYPE)>>)")
_APPLICATION = re.compile(r"\s*(\([^()]*\))\s*(\[[^\[\]]*\])?")
_ATTRIBUTE_NAME = re.compile(r"(\w+)\s*=\s*$")
_LONGEST_CONTEXT = 40


def lost_values(source: Source) -> list[Diagnostic]:
    text = source.current_text
    if "<<" not in text:
        return []
    return [
        Diagnostic(
            f"MLIR printed {match[1]}: the value is defined outside the op that was printed, or was erased",
            source.position(match.start()),
            help="print the whole module; if this remains, the front end uses the result of an op that is in no block",
        )
        for match in _LOST_VALUES.finditer(text)
        if match[1]
    ]


def undefined_aliases(text: str) -> dict[int, str]:
    """Each use of an alias that the text never defines, by its offset."""
    mentions = [(match.start(), match[1], bool(match[2])) for match in _ALIASES.finditer(text) if match[1]]
    defined = {name for _, name, is_definition in mentions if is_definition}
    return {offset: name for offset, name, _ in mentions if name not in defined}


def alias_errors(source: Source, uses: dict[int, str]) -> list[Diagnostic]:
    if not uses:
        return []
    names = sorted(set(uses.values()), key=lambda name: (len(name), name))
    help = "MLIR prints lines such as `#map = affine_map<...>` above the module; paste those too"
    message = f"undefined symbol alias: the input never defines {', '.join(names)}"
    return [Diagnostic(message, source.position(min(uses)), help=help)]


def substitutes(text: str, uses: dict[int, str]) -> list[Edit] | None:
    """Edits that put something of the right shape in place of each use, so that the dump's other faults show.

    None if the shape of one cannot be told from where it stands.
    """
    try:
        nodes = list(generic_form.all_nodes(generic_form.parse(text).nodes))
    except syntax.TextError:
        nodes = []
    owners = {
        match.start(): node.op
        for node in nodes
        if node.op.name.startswith("affine.")
        for span in node.op.outside_regions(node.op.start)
        for match in _ALIASES.finditer(text, *span)
    }
    edits = [_substitute(text, offset, offset + len(name), owners.get(offset)) for offset, name in uses.items()]
    return None if None in edits else list(filter(None, edits))


def _substitute(text: str, start: int, end: int, owner: GenericOp | None) -> Edit | None:
    before = text[max(start - _LONGEST_CONTEXT, 0) : start]
    if text[start] == "!":
        return None
    if text.startswith("#loc", start):
        return Edit(start, end, "unknown")
    if before.rstrip().endswith(",") and text.startswith((">", ","), end) and re.search(r"memref<[^<>]*$", before):
        return Edit(start - len(before) + before.rindex(","), end, "")  # It is a layout.
    if applied := _APPLICATION.match(text, end):
        dimensions, symbols = (len(syntax.items(group or "[]")) for group in applied.groups())
        is_condition = before.rstrip().endswith("affine.if")
        return Edit(start, end, _affine(dimensions, symbols, None if is_condition else 1))
    if owner is not None and (attribute := _ATTRIBUTE_NAME.search(before)):
        return Edit(start, end, _for_generic_op(owner, attribute[1]))
    return None


def _for_generic_op(op: GenericOp, attribute: str) -> str:
    """Every operand is taken for a dimension, since that is what allows most."""
    operands = len(op.operands)
    if op.name == "affine.for":
        sizes = re.findall(r"\b\d+", op.attributes.get("operandSegmentSizes", "")) + ["0"] * 2
        return _affine(min(int(sizes[attribute.startswith("upper")]), operands), 0, 1)
    if op.name.endswith(("load", "store")):
        buffer = int(op.name.endswith("store"))
        extents = re.match(r"memref<((?:[\d?]+x)*)", "".join(op.inputs[buffer : buffer + 1]))
        return _affine(operands - buffer - 1, 0, extents[1].count("x") if extents else 0)
    return _affine(operands, 0, None if op.name == "affine.if" else 1)


def _affine(dimensions: int, symbols: int, results: int | None) -> str:
    """A map with so many results, or for None a set. It uses all its inputs, so that no operand seems unused."""
    names = [f"d{n}" for n in range(dimensions)], [f"s{n}" for n in range(symbols)]
    head, total = f"({', '.join(names[0])})[{', '.join(names[1])}]", " + ".join([*names[0], *names[1], "1"])
    if results is None:
        return f"affine_set<{head} : ({total} >= 0)>"
    return f"affine_map<{head} -> ({', '.join([total] * results)})>"
