"""Reads the input that the native parser cannot read alone."""

from collections.abc import Callable

from hclopt.hcl import dialect, signedness, streams, types, verifier
from hclopt.ir import ops
from hclopt.ir.context import error_at, verify
from hclopt.ir.foreign import dialect_remedy
from hclopt.ir.inventory import count_ops
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.reader import faulty, hcl_2022, native, pasted
from hclopt.reader.source import Source
from hclopt.reader.source_map import SourceMap
from hclopt.reader.translator import Translator
from hclopt.support.diagnostics import Diagnostic, HcloptError, Position, Report, count
from hclopt.syntax.text import TextError

Mend = Callable[[ir.Operation], bool]
"""Given invalid IR, mends it or raises. Returns False if it finds no fault that it knows."""

# These make a valid file mean something else than it seems to.
_DESPITE_PARSING = {"std ops", "extra_itypes", "extra_otypes"}


class Reading:
    def __init__(self, source: Source, report: Report, mend: Mend | None) -> None:
        self._source, self._report, self._mend = source, report, mend
        self._upgrades: list[str] = []
        self._was_mended = False
        self._allow_unregistered = ir.Context.current.allow_unregistered_dialects

    def read(self, native_failure: HcloptError | None) -> ir.Module:
        """`native_failure` is None if the native parser has not been tried."""
        source = self._source
        source.stand_ins = types.stand_ins()
        if source.is_bytecode:
            source.has_hcl = True
        else:
            source.stand_ins.reserve(source.text)
            try:
                if (module := self._translate(native_failure)) is not None:
                    return self._finish(module)
            except TextError as error:
                faulty.check_nothing_was_lost(source)
                raise HcloptError(str(error), source.position(error.offset), error.help) from None
        ir.Context.current.allow_unregistered_dialects = self._allow_unregistered or source.has_hcl
        try:
            module = native.parse(source)
        except HcloptError as failure:
            module = self._read_faulty(failure)
        return self._finish(module)

    def _translate(self, native_failure: HcloptError | None) -> ir.Module | None:
        """Returns the module if it turns out to need no translation."""
        source = self._source
        blanked, ignored_lines = pasted.surroundings(source.text) if self._mend else ([], [])
        translator = Translator(SourceMap(source.text, blanked).after)
        stumble = None
        try:
            translator.scan()
        except TextError as error:
            stumble = error
        upgrades = list(translator.upgrades)
        if source.is_verbatim and not translator.has_hcl:
            return native.parse(source)
        if native_failure is None and not translator.has_hcl and not _DESPITE_PARSING.intersection(upgrades):
            try:
                return native.parse(source)
            except HcloptError as error:
                native_failure = error
        if blanked:
            source.maps.append(SourceMap(source.text, blanked))
            span = f"from line {ignored_lines[0]} to line {ignored_lines[-1]}"
            self._report(
                Diagnostic(f"ignored {count(len(ignored_lines), 'line')} around the IR, {span}", severity="note")
            )
        if upgrades or translator.has_hcl or (stumble and stumble.help):
            source.has_hcl, self._upgrades = translator.has_hcl, upgrades
            if stumble:
                raise stumble
            source.maps.append(SourceMap(translator.text, translator.edits))
        return None

    def _read_faulty(self, failure: HcloptError) -> ir.Module:
        source = self._source
        if self._mend is None or source.is_bytecode or "unregistered dialect" in failure.args[0]:
            raise failure
        native.refuse_dialects_as_ops(source)
        faulty.check_nothing_was_lost(source)
        if (module := self._mended(self._mend)) is None:
            raise failure
        return module

    def _mended(self, mend: Mend) -> ir.Module | None:
        source = self._source
        earlier = list(source.maps)
        # From here on, positions are in text that was parsed from memory.
        source.maps.append(SourceMap(source.current_text, []))
        try:
            module = faulty.read(source)
        except (RuntimeError, UnicodeError, IndexError):
            module = None  # Some name is not UTF-8, or an op follows a terminator.
        try:
            found_faults = module is not None and mend(module.operation)
        except (LookupError, AttributeError, TypeError, ValueError):
            found_faults = False  # Some op is malformed too, which MLIR explains better.
        if module is None or not found_faults:
            source.maps[:] = earlier
            return None
        verify(module.operation)
        self._was_mended = True
        return module

    def _look_for_captures(self, module: ir.Module) -> ir.Module:
        """A dump that failed cannot be valid, unless a use has been taken for that of a namesake."""
        source = self._source
        banner = source.text.find(f"// {pasted.BANNER}")
        if banner < 0 or self._was_mended or self._mend is None:
            return module
        if (mended := self._mended(self._mend)) is not None:
            return mended
        message = "this dump says that verification failed, yet it reads as valid: a name may have been captured"
        help = "older printers reuse names between regions, so a use may now mean another value than it did"
        self._report(
            Diagnostic(message, Position(source.name, source.text.count("\n", 0, banner) + 1, 1), "warning", help=help)
        )
        return module

    def _finish(self, module: ir.Module) -> ir.Module:
        source, module = self._source, self._look_for_captures(module)
        if source.has_hcl:
            self._adopt_hcl(module.operation)
        if b"stream:" in source.data:
            source.has_hcl = True
            streams.shield(module.operation)
        if self._upgrades:
            self._report(
                Diagnostic(f"upgraded older syntax: {', '.join(dict.fromkeys(self._upgrades))}", severity="note")
            )
        return module

    def _adopt_hcl(self, root: ir.Operation) -> None:
        names = count_ops(root).keys()
        unknown = {name for name in names if name not in dialect.OPS and not root.context.is_registered_operation(name)}
        if unknown and not self._allow_unregistered:
            op = ops.walk(root, unknown)[0]
            help = dialect_remedy(op.name.partition(".")[0]) or "--allow-unregistered-dialect accepts it"
            raise error_at(op, f"'{op.name}' is of an unregistered dialect", help)
        found = ops.walk(root, dialect.OPS) if names & dialect.OPS.keys() else []
        before = len(self._upgrades)
        if names & hcl_2022.CANDIDATES:
            hcl_2022.upgrade(found, self._upgrades.append)
        if len(self._upgrades) > before:
            found = ops.walk(root, dialect.OPS)
        verifier.verify(found)
        symbols = Symbols()
        for op in found if names & (signedness.RECORDED_ON | dialect.named("print")) else ():
            if op.name in signedness.RECORDED_ON:
                signedness.record(op, symbols)
