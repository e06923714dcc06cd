from dataclasses import dataclass

from hclopt.hcl import dialect, signedness
from hclopt.ir import ops, sizes
from hclopt.ir.builder import Builder, integer
from hclopt.ir.context import error_at, warning_at
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.hcl import buffers
from hclopt.passes.hcl.integers import Integers
from hclopt.passes.hcl.lower_fixed_point import print_as_reals
from hclopt.passes.hcl.printf import Operand, Printer
from hclopt.support.diagnostics import Report, count

_DEFAULT_FORMAT = "%.4f "


@dataclass(frozen=True)
class LowerPrints(Pass):
    """Turn print into a call of printf, and print_memref into one of MLIR's runtime library. Integers stay exact."""

    def run(self, root: ir.Operation, report: Report) -> None:
        symbols = Symbols()
        for op in ops.walk(root, dialect.named("print", "print_memref")):
            print_as_reals(op)
            if op.name.endswith("memref"):
                _print_buffer(op, symbols)
            else:
                _print_scalars(op, symbols, report)
            op.erase()


def _print_scalars(op: ir.Operation, symbols: Symbols, report: Report) -> None:
    operands = []
    for number, value in enumerate(op.operands):
        if not isinstance(value.type, ir.IntegerType | ir.IndexType | ir.FloatType):
            raise error_at(op, f"'{op.name}' cannot print a value of type {value.type}", "print its parts one by one")
        unsigned = signedness.letter(op, "signedness", number) == "u" or getattr(value.type, "is_unsigned", False)
        operands.append(Operand(value, unsigned))
    given = ops.attribute(op, "format")
    default = _DEFAULT_FORMAT if operands else ""
    format_ = default if given is None else given.value_bytes.decode("latin-1")
    if (used := Printer(op, symbols).print(Integers(op), format_, operands)) < len(operands):
        report(warning_at(op, f"the format prints {used} of the {count(len(operands), 'operand')}"))


def _print_buffer(op: ir.Operation, symbols: Symbols) -> None:
    buffer, build, unsigned = op.operands[0], Builder.before(op), signedness.recorded_as_unsigned(op)
    element = buffer.type.element_type
    if not isinstance(buffer.type, ir.MemRefType) or not isinstance(
        element, ir.IntegerType | ir.IndexType | ir.FloatType
    ):
        raise error_at(op, f"'{op.name}' cannot print {buffer.type}", "it prints ranked memrefs of numbers")
    if isinstance(element, ir.FloatType):
        printed = ir.F32Type.get() if element.width < 32 else element
    elif sizes.bits(element) + unsigned <= 64:
        printed = integer(64)
    else:
        _print_wide_integers(op, Printer(op, symbols), unsigned)
        return

    def widen(inner: Integers, value: ir.Value) -> ir.Value:
        if isinstance(element, ir.FloatType):
            return value if element == printed else inner.value("arith.extf", [value], printed)
        return inner.resize(inner.signless(value), 64, not unsigned)

    name, any_rank = f"printMemref{str(printed).upper()}", ir.UnrankedMemRefType.get(printed, None)
    symbols.external(op, name, f"func.func private @{name}({any_rank})")
    copy = buffers.converted_copy(build, buffer, ir.MemRefType.get(buffer.type.shape, printed), widen)
    build.op("func.call", [build.value("memref.cast", [copy], any_rank)], callee=ir.FlatSymbolRefAttr.get(name))
    build.op("memref.dealloc", [copy])


def _print_wide_integers(op: ir.Operation, printer: Printer, unsigned: bool) -> None:
    """The runtime library stops at i64, so this writes the same layout itself."""
    buffer, build = op.operands[0], Integers(op)
    rank = buffer.type.rank
    extents = [build.extent(buffer, d) for d in range(rank)]
    strides = [build.index(1)][:rank]
    for extent in reversed(extents[1:]):
        strides.insert(0, build.arith("muli", strides[0], extent))
    address = build.value("memref.extract_aligned_pointer_as_index", [buffer], ir.IndexType.get())
    listed = ", ".join(["%d"] * rank)
    header = f"Unranked Memref base@ = 0x%x rank = {rank} offset = 0 sizes = [{listed}] strides = [{listed}] data = \n"
    printer.print(build, header if rank else f"{header}[", [Operand(value) for value in (address, *extents, *strides)])
    indices: list[ir.Value] = []
    for depth, extent in enumerate(extents):
        printer.print(build, "[")
        body, index = build.loop(build.index(0), extent)
        printer.print(build, "]")
        build = Integers.at(body)
        later = build.op("scf.if", [build.compare("ne", index, build.index(0))], regions=2)
        separator = (", \n" if depth < rank - 1 else ", ") + " " * (depth + 1)
        printer.print(
            Integers(Builder.at_end(later.regions[0].blocks.append(), op.location).op("scf.yield")), separator
        )
        indices.append(index)
    element = build.value("memref.load", [buffer, *indices], buffer.type.element_type)
    printer.print(build, "%d", [Operand(element, unsigned)])
    printer.print(Integers(op), "\n" if rank else "]\n")
