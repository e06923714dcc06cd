"""Reads the input that the native parser cannot read alone: hcl, older syntax, and dumps of invalid IR."""

from collections.abc import Callable

from hclopt.hcl import dialect, signedness, streams, types, verifier
from hclopt.ir import ops, printing
from hclopt.ir.context import error_at, verify
from hclopt.ir.inventory import count_ops
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.native.print_flags import PrintFlags
from hclopt.reader import dumps, hcl_2022, native
from hclopt.reader.dumps import losses, pasted
from hclopt.reader.dumps.unverified import Unbuildable
from hclopt.reader.rehearsal import Crash, rehearsed
from hclopt.reader.remedies import unknown_dialect_remedy
from hclopt.reader.scanner import Refusal
from hclopt.reader.source import Source
from hclopt.reader.source_map import SourceMap
from hclopt.reader.translator import Translator, translate
from hclopt.support.diagnostics import Diagnostic, HcloptError, Report, count, note
from hclopt.syntax.text import TextError

Mend = Callable[[ir.Operation], bool]
"""Given invalid IR, mends it or raises. Returns False if it finds no fault that it knows."""


def _parsed(source: Source) -> ir.Module | HcloptError:
    try:
        return native.parse(source)
    except HcloptError as error:
        return error


class Reading:
    def __init__(self, source: Source, report: Report, mend: Mend | None) -> None:
        self._source, self._report, self._mend = source, report, mend
        self._upgrades: list[str] = []
        self._has_stream_spaces = False
        self._allow_unregistered = ir.Context.current.allow_unregistered_dialects

    def read(self, native_failure: HcloptError | None) -> ir.Module:
        """`native_failure` is None if the native parser has not been tried."""
        source = self._source
        source.stand_ins = types.stand_ins()
        module = self._read_bytecode() if source.is_bytecode else self._read_text(native_failure)
        if source.has_hcl:
            self._adopt_hcl(module.operation)
        if self._has_stream_spaces:
            source.has_hcl = True
            streams.shield(module.operation)
        if self._upgrades:
            self._report(note(f"upgraded older syntax: {', '.join(dict.fromkeys(self._upgrades))}"))
        return module

    def _read_bytecode(self) -> ir.Module:
        self._source.has_hcl = ir.Context.current.allow_unregistered_dialects = True
        self._has_stream_spaces = b"stream:" in self._source.data
        return native.parse(self._source)

    def _read_text(self, failure: HcloptError | None) -> ir.Module:
        source = self._source
        types.stand_ins().reserve(source.text)
        without_log, ignored_lines = self._without_log()
        translator = translate(without_log.after)
        self._has_stream_spaces = translator.has_stream_spaces
        if source.is_verbatim and not translator.has_hcl:
            return native.parse(source)
        if failure is None and not (translator.has_hcl or translator.would_be_misread):
            if not isinstance(parsed := _parsed(source), HcloptError):
                return self._look_for_captures(parsed)
            failure = parsed
        if ignored_lines:
            source.maps.append(without_log)
            span = f"from line {ignored_lines[0]} to line {ignored_lines[-1]}"
            self._report(note(f"ignored {count(len(ignored_lines), 'line')} around the IR, {span}"))
        self._adopt_translation(translator)
        if source.maps or failure is None:
            if not isinstance(parsed := _parsed(source), HcloptError):
                return self._look_for_captures(parsed)
            failure = parsed
        return self._read_faulty(failure)

    def _without_log(self) -> tuple[SourceMap, list[int]]:
        """The text without what was pasted around the IR, and the numbers of those lines."""
        source = self._source
        try:
            blanked, numbers = pasted.surroundings(source.text) if self._mend else ([], [])
        except TextError as error:
            raise HcloptError(str(error), source.position(error.offset), error.help) from None
        return SourceMap(source.text, blanked), numbers

    def _adopt_translation(self, translator: Translator) -> None:
        source, failure = self._source, translator.failure
        if not (translator.upgrades or translator.has_hcl or isinstance(failure, Refusal)):
            return
        source.has_hcl, self._upgrades = translator.has_hcl, translator.upgrades
        if failure:
            lost = losses.lost_values(source) + losses.alias_errors(source, losses.undefined_aliases(translator.text))
            raise HcloptError(lost or [Diagnostic(str(failure), source.position(failure.offset), help=failure.help)])
        source.maps.append(SourceMap(translator.text, translator.edits))
        ir.Context.current.allow_unregistered_dialects = self._allow_unregistered or source.has_hcl

    def _read_faulty(self, failure: HcloptError) -> ir.Module:
        source = self._source
        if self._mend is None:
            raise failure
        undefined = losses.undefined_aliases(source.current_text)
        lost_values, missing_lines = losses.lost_values(source), losses.alias_errors(source, undefined)
        if lost_values or missing_lines:
            raise HcloptError([*lost_values, *missing_lines, *([] if lost_values else self._other_faults(undefined))])
        try:
            module = self._mended(self._mend)
        except Unbuildable as error:
            first, second = failure.diagnostics[0], error.diagnostics[0]
            is_same = second.message.startswith(first.message) or _line(source, first) == _line(source, second)
            raise HcloptError(failure.diagnostics + ([] if is_same else [second])) from None
        if module is None:
            raise failure
        return module

    def _other_faults(self, undefined_aliases: dict[int, str]) -> list[Diagnostic]:
        """The errors that would remain if the aliases were defined."""
        source = self._source
        if (edits := losses.substitutes(source.current_text, undefined_aliases)) is None:
            return []
        source.maps.append(SourceMap(source.current_text, edits))
        try:
            try:
                native.parse(source)
            except HcloptError as failure:
                self._read_faulty(failure)
        except HcloptError as error:
            return error.diagnostics
        return []

    def _mended(self, mend: Mend) -> ir.Module | None:
        """None if there is no fault of a known kind, or some op is malformed too, which MLIR explains better."""
        source = self._source

        def read_and_mend() -> ir.Module | None:
            # From here on, positions are in text that was parsed from memory.
            source.maps.append(SourceMap(source.current_text, []))
            module = dumps.read(source)
            if module is None or not mend(module.operation):
                return None
            verify(module.operation)
            # The printer reads parts of an op that its verifier takes on trust.
            printing.text(module.operation, PrintFlags(elide_elements=16))
            return module

        try:
            return rehearsed(read_and_mend)
        except Crash:
            return None

    def _look_for_captures(self, module: ir.Module) -> ir.Module:
        """A dump that failed cannot be valid, unless a use has been taken for that of a namesake."""
        source = self._source
        banner = source.current_text.find(f"// {pasted.BANNER}")
        if banner < 0 or self._mend is None:
            return module
        if (mended := self._mended(self._mend)) is not None:
            return mended
        message = "this dump says that verification failed, yet it reads as valid: a name may have been captured"
        help = "older printers reuse names between regions, so a use may now mean another value than it did"
        self._report(Diagnostic(message, source.position(banner), "warning", help=help))
        return module

    def _adopt_hcl(self, root: ir.Operation) -> None:
        names = count_ops(root).keys()
        unknown = {name for name in names if name not in dialect.OPS and not root.context.is_registered_operation(name)}
        if unknown and not self._allow_unregistered:
            op = ops.walk(root, unknown)[0]
            help = unknown_dialect_remedy(op.name.partition(".")[0], self._source)
            raise error_at(op, f"'{op.name}' is of an unregistered dialect", help)
        hcl_ops = ops.walk(root, dialect.OPS) if names & dialect.OPS.keys() else []
        if names & hcl_2022.CANDIDATES and (upgrades := hcl_2022.upgrade(root, hcl_ops)):
            self._upgrades += upgrades
            names, hcl_ops = count_ops(root).keys(), ops.walk(root, dialect.OPS)
        verifier.verify(hcl_ops)
        symbols = Symbols()
        if names & signedness.RECORDED_ON:
            for op in hcl_ops:
                if op.name in signedness.RECORDED_ON:
                    signedness.record(op, symbols)


def _line(source: Source, diagnostic: Diagnostic) -> int:
    position = source.locate(diagnostic).position
    return position.line if position else 0
