"""The gpu ops that need no thread: memory, tokens and printing. Everything is done at once, so tokens say nothing."""

from hclopt.ir import ops
from hclopt.ir.builder import Builder, integer, segments
from hclopt.ir.retype import retype
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.passes.hcl.integers import Integers
from hclopt.passes.hcl.printf import Operand, Printer

_NOTHING_TO_DO = ("gpu.wait", "gpu.host_register", "gpu.host_unregister", "gpu.set_default_device")


def lower(root: ir.Operation) -> None:
    token, symbols = ir.Type.parse("!gpu.async.token"), Symbols()
    for op in ops.walk(root, ("gpu.alloc", "gpu.dealloc", "gpu.memcpy", "gpu.memset", "gpu.printf", *_NOTHING_TO_DO)):
        build, given, made = Integers(op), [value for value in op.operands if value.type != token], []
        match op.name:
            case "gpu.alloc":
                sizes = list(op.attributes["operandSegmentSizes"])[1:]
                alignment = ir.IntegerAttr.get(integer(64), 256)
                made = [build.value("memref.alloc", given, op.results[0].type, alignment=alignment, **segments(*sizes))]
            case "gpu.dealloc":
                build.op("memref.dealloc", given)
            case "gpu.memcpy":
                build.op("memref.copy", given[::-1])
            case "gpu.memset":
                inner, indices = build.each_element(given[0])
                inner.op("memref.store", [given[1], given[0], *indices])
            case "gpu.printf":
                format_ = op.attributes["format"].value_bytes.decode("latin-1")
                Printer(op, symbols).print(
                    build, format_, [Operand(value, value.type == integer(1)) for value in given]
                )
        finish(op, made)
    retype(root, lambda type_: integer(1) if type_ == token else type_)


def finish(op: ir.Operation, made: list[ir.Value]) -> None:
    """Replaces an op whose work has been done. `made` are its results, but for a token."""
    build = Builder.before(op)
    tokens = [build.constant(1, integer(1)) for _ in range(len(op.results) - len(made))]
    for each, old in zip(tokens, list(op.results)[len(made) :], strict=True):
        # Later ops still tell their tokens from their other operands by type.
        old.replace_all_uses_with(build.cast(each, old.type))
    for new, old in zip(made, op.results, strict=False):
        old.replace_all_uses_with(new)
    op.erase()
