"""MLIR's own parser."""

import bisect
import contextlib
import re

from hclopt.ir.context import native_errors
from hclopt.native.bindings import ir
from hclopt.reader.source import Source
from hclopt.support.diagnostics import HcloptError, Position, note

_WITHOUT_DOT = rb'"([a-z_0-9]+)"\s*\('
_INVALID = "the input is not valid MLIR"


class Malformed(HcloptError):
    """The input makes MLIR crash."""


def parse(source: Source) -> ir.Module:
    """Parses the source as it now stands, translated or not."""
    data = source.current_text.encode("latin-1") if source.maps else source.data
    _refuse_dialects_as_ops(source, data)
    if source.has_crashed or (source.maps and not source.skips_rehearsal):
        require_survivable(source, data)
    try:
        with native_errors(_INVALID):
            # Only parseFile puts the file's name into locations.
            return ir.Module.parseFile(source.name) if source.can_reopen and not source.maps else ir.Module.parse(data)
    except HcloptError as error:
        if source.is_verbatim:
            raise

        from hclopt.reader.remedies import explain

        raise HcloptError(explain(diagnostic, source) for diagnostic in error.diagnostics) from None


def parse_text(data: bytes) -> ir.Module:
    with native_errors(_INVALID):
        return ir.Module.parse(data)


def require_survivable(source: Source, data: bytes) -> None:
    """Raises an error about the input if parsing and verifying `data`, its current text, would crash MLIR."""
    from hclopt.reader.rehearsal import Crash, rehearse

    def crash(text: bytes) -> Crash | None:
        try:
            rehearse(lambda: parse_text(text))
        except Crash as failure:
            return failure
        return None

    if (whole := crash(data)) is None:
        return
    where, what = Position(source.name), "an op is malformed in a way that MLIR's verifier does not expect"
    if source.is_bytecode:
        what = "the bytecode is damaged in a way that MLIR's reader does not expect"
    # A stray character stops the parser before anything is verified, so only a crash of its own remains.
    elif crash(data + b"\n`"):
        ends = [line.end() for line in re.finditer(rb"\S.*", data)]
        number = bisect.bisect_left(ends, True, hi=len(ends) - 1, key=lambda end: bool(crash(data[:end] + b"\n`")))
        start = data.rfind(b"\n", 0, ends[number]) + 1
        where = source.position(ends[number] - len(data[start : ends[number]].lstrip()))
        what = "this line is malformed in a way that MLIR's parser does not expect"
    error = Malformed(what, where)
    if reason := re.sub(r".*(?=Assertion)", "", str(whole)):
        error.diagnostics.append(note(f"MLIR stopped with: {reason}"))
    raise error


def _refuse_dialects_as_ops(source: Source, data: bytes) -> None:
    """The parser aborts at a generic op that has a dialect's name and nothing more, such as "tensor"()."""
    context = ir.Context.current
    if context.allow_unregistered_dialects or source.is_bytecode:
        return
    if not source.maps and not re.search(_WITHOUT_DOT, source.code):
        return
    for match in re.finditer(_WITHOUT_DOT, data):
        before = data[data.rfind(b"\n", 0, match.start()) + 1 : match.start()]
        # After a keyword it is some op's own syntax.
        if b"//" not in before and before.rstrip()[-1:] in (b"", b"=", b"{", b":", b")", b">"):
            with contextlib.suppress(ValueError):
                context.get_dialect_descriptor(name := match[1].decode())
                raise HcloptError(f"'{name}' is a dialect, not an op", source.position(match.start()))
