"""Attributes and types whose spelling changed, whatever op they are on. Each rule is listed under its first word."""

import re

from hclopt.reader.older.shapes import integer_array
from hclopt.reader.scanner import Rule, Scanner
from hclopt.syntax import text as syntax
from hclopt.syntax.text import TextError

_DENSE = re.compile(r"=\s*dense<\[?([\d,\s]*)\]?>\s*:\s*vector<(\d+)xi32>")
_OLD_LAYOUT = re.compile(r":\s*(\?|-?\d+)\s*,\s*strides\s*:\s*(\[[^\]]*\])")
_OLD_KIND = re.compile(r"<\s*(max|min)f\s*>")
_LEVEL_PROPERTIES = {"nu": "nonunique", "no": "nonordered"}


def _segment_sizes(new_name: str) -> Rule:
    def rule(scanner: Scanner, start: int) -> None:
        old, value = scanner.text[start : scanner.at], ""
        if dense := scanner.match(_DENSE):
            sizes = dense[1].replace(",", " ").split()
            value = " = " + integer_array(sizes * int(dense[2]) if len(sizes) == 1 else sizes, "i32")
        scanner.replace(start, new_name + value)
        scanner.upgraded(old, start)

    return rule


def _attribute_name(new_name: str) -> Rule:
    def rule(scanner: Scanner, start: int) -> None:
        if scanner.sees("="):
            scanner.upgraded(scanner.text[start : scanner.at], start)
            scanner.replace(start, new_name)

    return rule


def _strided_layout(scanner: Scanner, start: int) -> None:
    if layout := scanner.match(_OLD_LAYOUT):
        scanner.replace(start, f"strided<{layout[2]}, offset: {layout[1]}>")
        scanner.upgraded("`offset:, strides:` layouts", start)


def reduction_kind(scanner: Scanner, start: int) -> None:
    """These lowered to LLVM's maxnum and minnum."""
    begin = scanner.next_offset()
    if kind := scanner.match(_OLD_KIND):
        scanner.replace(begin, f"<{kind[1]}numf>")
        scanner.upgraded(f"<{kind[1]}f> (as {kind[1]}numf, which ignores a NaN)", start)


def _layout_entry(scanner: Scanner, start: int) -> None:
    begin = scanner.next_offset()
    entry = scanner.group("<")
    if (wider := re.sub(r"(vector<\d+)xi32>", r"\1xi64>", entry)) != entry:
        scanner.replace(begin, wider)
        scanner.upgraded("data layout entries", start)
    else:
        scanner.at = begin


def _sparse_encoding(scanner: Scanner, start: int) -> None:
    begin = scanner.next_offset()
    entries = syntax.dictionary(scanner.group("<")[1:-1].strip())
    levels = entries.pop("dimLevelType", "") or entries.pop("lvlTypes", "")
    if not levels:
        return
    formats = [_level_format(level.strip('"')) for level in syntax.items(levels)]
    names = ", ".join(f"d{n}" for n in range(len(formats)))
    order = entries.pop("dimOrdering", "") or entries.pop("dimToLvl", "") or f"affine_map<({names}) -> ({names})>"
    dimensions, _, results = scanner.resolved(order).removeprefix("affine_map<")[:-1].partition("->")
    positions = syntax.items(results.strip())
    widths = {
        "pointerBitWidth": "posWidth",
        "indexBitWidth": "crdWidth",
        "posWidth": "posWidth",
        "crdWidth": "crdWidth",
    }
    if len(positions) != len(formats) or not entries.keys() <= widths.keys():
        raise TextError("this old sparse encoding cannot be upgraded", start, "write it with `map = (i) -> (i : ...)`")
    mapping = ", ".join(f"{position} : {format_}" for position, format_ in zip(positions, formats, strict=True))
    new = {"map": f"{dimensions.strip()} -> ({mapping})", **{widths[key]: value for key, value in entries.items()}}
    scanner.replace(begin, f"<{syntax.dictionary_text(new).strip()}>")
    scanner.upgraded("sparse encodings", start)


def _level_format(old: str) -> str:
    kind, *suffixes = re.split("[-_]", old.replace("compressed-hi", "loose").replace("compressed_hi", "loose"))
    properties = ", ".join(_LEVEL_PROPERTIES.get(suffix, suffix) for suffix in suffixes)
    return kind.replace("loose", "loose_compressed") + (f"({properties})" if properties else "")


RULES: dict[str, Rule] = {
    "operand_segment_sizes": _segment_sizes("operandSegmentSizes"),
    "odsOperandSegmentSizes": _segment_sizes("operandSegmentSizes"),
    "result_segment_sizes": _segment_sizes("resultSegmentSizes"),
    "odsResultSegmentSizes": _segment_sizes("resultSegmentSizes"),
    "extra_itypes": _attribute_name("itypes"),
    "extra_otypes": _attribute_name("otypes"),
    "stage_name": _attribute_name("op_name"),
    "offset": _strided_layout,
    "#vector.kind": reduction_kind,
    "vector.multi_reduction": reduction_kind,
    "vector.scan": reduction_kind,
    "#dlti.dl_entry": _layout_entry,
    "#sparse_tensor.encoding": _sparse_encoding,
}
