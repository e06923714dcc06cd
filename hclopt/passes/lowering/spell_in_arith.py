from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.builder import ATOMIC_KINDS, Builder, integer
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report

_EXTENDED = ("arith.addui_extended", "arith.mulsi_extended", "arith.mului_extended")

SPELT = ("index", "memref.atomic_rmw", *_EXTENDED)


@dataclass(frozen=True)
class SpellInArith(Pass):
    """Write the index dialect, scalar ops with two results and atomic updates as plain ones, for a single thread."""

    def run(self, root: ir.Operation, report: Report) -> None:
        for op in ops.walk(root):
            if op.name.startswith("index."):
                ops.replace(op, [_of_index(Builder.before(op), op)])
            elif op.name == "memref.atomic_rmw":
                ops.replace(op, [_updated(Builder.before(op), op)])
            elif op.name in _EXTENDED and isinstance(op.results[0].type, ir.IntegerType):
                ops.replace(op, _halves(Builder.before(op), op))


def _of_index(build: Builder, op: ir.Operation) -> ir.Value:
    name, type_ = op.name.removeprefix("index."), op.result.type
    if name == "sizeof":
        return build.index(64)
    if name.endswith("constant"):
        return build.value("arith.constant", [], type_, value=op.attributes["value"])
    if name == "cmp":
        return build.compare(str(op.attributes["pred"]).split()[-1].rstrip(">"), *op.operands)
    if name.startswith("cast"):
        return build.value("arith.index_castui" if name == "castu" else "arith.index_cast", list(op.operands), type_)
    return build.arith(f"{name}i", *op.operands)


def _updated(build: Builder, op: ir.Operation) -> ir.Value:
    given, *place = op.operands
    old, kind = build.value("memref.load", place, given.type), ATOMIC_KINDS[op.attributes["kind"].value]
    build.op("memref.store", [given if kind == "assign" else build.arith(kind, old, given), *place])
    return old


def _halves(build: Builder, op: ir.Operation) -> list[ir.Value]:
    width = op.results[0].type.width
    extension = "arith.extsi" if op.name == "arith.mulsi_extended" else "arith.extui"
    wide = [build.value(extension, [each], integer(2 * width)) for each in op.operands]
    exact = build.arith("addi" if op.name == "arith.addui_extended" else "muli", *wide)
    high = build.arith("shrui", exact, build.constant(width, exact.type))
    return [
        build.value("arith.trunci", [half], each.type) for half, each in zip((exact, high), op.results, strict=True)
    ]
