"""Reads the input that the native parser cannot read alone."""

from hclopt.diagnostics import Diagnostic, HcloptError, Report
from hclopt.hcl import dialect, signedness, streams, verifier
from hclopt.ir import ops
from hclopt.ir.bindings import ir
from hclopt.ir.context import error_at
from hclopt.ir.foreign import dialect_remedy
from hclopt.ir.inventory import count_ops
from hclopt.ir.symbols import Symbols
from hclopt.ir.text import TextError
from hclopt.reader import hcl_2022, native
from hclopt.reader.source import Source
from hclopt.reader.source_map import SourceMap
from hclopt.reader.translator import Translator

# These make a valid file mean something else than it seems to.
_DESPITE_PARSING = {"std ops", "extra_itypes", "extra_otypes"}


def read(source: Source, report: Report, native_failure: HcloptError | None) -> ir.Module:
    """`native_failure` is None if the native parser has not been tried."""
    upgrades: list[str] = []
    has_hcl = source.is_bytecode
    if not source.is_bytecode:
        translator = Translator(source.text)
        stumble = _scan(translator)
        upgrades, has_hcl = list(translator.upgrades), translator.has_hcl
        if native_failure is None and not has_hcl and not _DESPITE_PARSING.intersection(upgrades):
            try:
                return _finish(native.parse(source), source, [], report)
            except HcloptError as error:
                native_failure = error
        # Where nothing is old, the native parser explains the fault better.
        if native_failure and not (upgrades or has_hcl or (stumble and stumble.help)):
            raise native_failure
        if stumble:
            raise HcloptError(str(stumble), source.position(stumble.offset), stumble.help)
        source.maps.append(SourceMap(translator.text, translator.edits))
    source.has_hcl = has_hcl
    context = ir.Context.current
    allowed = context.allow_unregistered_dialects
    context.allow_unregistered_dialects = allowed or has_hcl
    module = native.parse(source)
    if has_hcl:
        _adopt_hcl(module.operation, upgrades, allowed)
    return _finish(module, source, upgrades, report)


def _scan(translator: Translator) -> TextError | None:
    try:
        translator.scan()
    except TextError as error:
        return error
    return None


def _finish(module: ir.Module, source: Source, upgrades: list[str], report: Report) -> ir.Module:
    if b"stream:" in source.data:
        source.has_hcl = True
        streams.shield(module.operation)
    if upgrades:
        report(Diagnostic(f"upgraded older syntax: {', '.join(dict.fromkeys(upgrades))}", severity="note"))
    return module


def _adopt_hcl(root: ir.Operation, upgrades: list[str], allow_unregistered: bool) -> None:
    counts = count_ops(root)
    unknown = {name for name in counts if name not in dialect.OPS and not root.context.is_registered_operation(name)}
    if unknown and not allow_unregistered:
        op = ops.walk(root, unknown)[0]
        help = dialect_remedy(op.name.partition(".")[0]) or "--allow-unregistered-dialect accepts it"
        raise error_at(op, f"'{op.name}' is of an unregistered dialect", help)
    found = ops.walk(root, dialect.OPS) if counts.keys() & dialect.OPS.keys() else []
    before = len(upgrades)
    if counts.keys() & hcl_2022.CANDIDATES:
        hcl_2022.upgrade(found, upgrades.append)
    if len(upgrades) > before:
        found = ops.walk(root, dialect.OPS)
    verifier.verify(found)
    symbols = Symbols()
    for op in found if counts.keys() & (signedness.RECORDED_ON | dialect.named("print")) else ():
        if op.name in signedness.RECORDED_ON:
            signedness.record(op, symbols)
