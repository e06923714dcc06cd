"""Attributes and types whose spelling changed, whatever op they are on. Each rule is listed under its first word."""

import re

from hclopt.reader.older.shapes import integer_array
from hclopt.reader.scanner import Refusal, Rule, Scanner
from hclopt.syntax import text as syntax

_DENSE = re.compile(r"=\s*dense<\[?([\d,\s]*)\]?>\s*:\s*vector<(\d+)xi32>")
_OLD_LAYOUT = re.compile(r":\s*(\?|-?\d+)\s*,\s*strides\s*:\s*(\[[^\]]*\])")
_OLD_KIND = re.compile(r"<\s*(max|min)f\s*>")
_LEVEL_PROPERTIES = {"nu": "nonunique", "no": "nonordered"}


def _segment_sizes(new_name: str) -> Rule:
    def rule(scanner: Scanner, start: int) -> None:
        old, value = scanner.text[start : scanner.at], ""
        if dense := scanner.match(_DENSE):
            sizes = dense[1].replace(",", " ").split()
            value = " = " + integer_array(sizes * min(int(dense[2]), 64) if len(sizes) == 1 else sizes, "i32")
        elif not old.startswith("ods"):
            return  # MLIR still reads this name.
        scanner.replace(start, new_name + value)
        scanner.upgraded(old)

    return rule


def _signedness_marks(scanner: Scanner, start: int) -> None:
    """HeteroCL's `itypes` and `otypes` had a prefix."""
    if scanner.sees("="):
        old = scanner.text[start : scanner.at]
        scanner.replace(start, old.removeprefix("extra_"))
        scanner.upgraded(old)
        scanner.would_be_misread = True


def _stage_name(scanner: Scanner, start: int) -> None:
    if scanner.sees("=") and scanner.is_older_elsewhere(or_has_hcl=True):
        scanner.replace(start, "op_name")
        scanner.upgraded("stage_name")


def _strided_layout(scanner: Scanner, start: int) -> None:
    if layout := scanner.match(_OLD_LAYOUT):
        scanner.replace(start, f"strided<{layout[2]}, offset: {layout[1]}>")
        scanner.upgraded("`offset:, strides:` layouts")


def combining_kind(old: str, is_float: bool) -> str:
    """Today's name for a vector reduction. Those on floats lowered to LLVM's maxnum and minnum."""
    if old in ("min", "max"):
        return f"{old}numf" if is_float else f"{old}si"
    return f"{old[:3]}numf" if old in ("minf", "maxf") else old


def reduction_kind(scanner: Scanner, start: int) -> None:
    begin = scanner.next_offset()
    if kind := scanner.match(_OLD_KIND):
        scanner.replace(begin, f"<{kind[1]}numf>")
        scanner.upgraded(f"<{kind[1]}f> (as {kind[1]}numf, which ignores a NaN)")


def _layout_entry(scanner: Scanner, start: int) -> None:
    begin = scanner.next_offset()
    entry = scanner.group("<")
    wider = re.sub(r"(vector<\d+)xi32>", r"\1xi64>", entry)
    # Only the entries for types are checked; one under a string may hold anything.
    if wider != entry and not re.match(r'<\s*"', entry):
        scanner.replace(begin, wider)
        scanner.upgraded("data layout entries")
    else:
        scanner.at = begin


def _sparse_encoding(scanner: Scanner, start: int) -> None:
    begin = scanner.next_offset()
    entries = syntax.dictionary(scanner.group("<")[1:-1].strip())
    levels = entries.pop("dimLevelType", "") or entries.pop("lvlTypes", "")
    if not levels:
        scanner.at = begin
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
        raise Refusal("this old sparse encoding cannot be upgraded", start, "write it with `map = (i) -> (i : ...)`")
    mapping = ", ".join(f"{position} : {format_}" for position, format_ in zip(positions, formats, strict=True))
    new = {"map": f"{dimensions.strip()} -> ({mapping})", **{widths[key]: value for key, value in entries.items()}}
    scanner.replace(begin, f"<{syntax.dictionary_text(new).strip()}>")
    scanner.upgraded("sparse encodings")


def _level_format(old: str) -> str:
    kind, *suffixes = re.split("[-_]", old.replace("compressed-hi", "loose").replace("compressed_hi", "loose"))
    properties = ", ".join(_LEVEL_PROPERTIES.get(suffix, suffix) for suffix in suffixes)
    return kind.replace("loose", "loose_compressed") + (f"({properties})" if properties else "")


RULES: dict[str, Rule] = {
    "operand_segment_sizes": _segment_sizes("operandSegmentSizes"),
    "odsOperandSegmentSizes": _segment_sizes("operandSegmentSizes"),
    "result_segment_sizes": _segment_sizes("resultSegmentSizes"),
    "odsResultSegmentSizes": _segment_sizes("resultSegmentSizes"),
    "extra_itypes": _signedness_marks,
    "extra_otypes": _signedness_marks,
    "stage_name": _stage_name,
    "offset": _strided_layout,
    "#vector.kind": reduction_kind,
    "vector.multi_reduction": reduction_kind,
    "vector.scan": reduction_kind,
    "#dlti.dl_entry": _layout_entry,
    "#sparse_tensor.encoding": _sparse_encoding,
}
