from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.workarounds import fences
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class DecomposePack(Pass):
    """Expand linalg.pack and linalg.unpack into a linalg.generic that fetches each element.

    Upstream's rewrites need tile sizes that are known at compile time.
    """

    def run(self, root: ir.Operation, report: Report) -> None:
        for op in ops.walk(root, ("linalg.pack", "linalg.unpack")):
            if op.results:
                _decompose(op)


def _decompose(op: ir.Operation) -> None:
    if (maker := ops.defining_op(op.operands[0])) is not None and fences.FENCE in maker.attributes:
        fences.drop(maker)
    source, target = op.operands[0], op.operands[1]
    inputs = {"source": source, "target": target}
    if op.name == "linalg.pack" and op.attributes["operandSegmentSizes"][2]:
        inputs["padding"] = op.operands[2]
    packed, plain = ("target", "source") if op.name == "linalg.pack" else ("source", "target")
    rank = inputs[plain].type.rank
    tiled = list(op.attributes["inner_dims_pos"])
    outer_order = list(ops.attribute(op, "outer_dims_perm") or range(rank))

    prelude = [f"%c{n} = arith.constant {n} : index" for n in range(rank + len(tiled))]
    prelude += [f"%tile{d} = tensor.dim %{packed}, %c{rank + n} : {inputs[packed].type}" for n, d in enumerate(tiled)]
    body = [f"%i{n} = linalg.index {n} : index" for n in range(target.type.rank)]
    if op.name == "linalg.pack":
        body += _fetch_for_pack(source.type, tiled, outer_order, padded="padding" in inputs)
    else:
        body += _fetch_for_unpack(source.type, tiled, outer_order)

    identity = ir.AffineMapAttr.get(ir.AffineMap.get_identity(target.type.rank))
    iterators = ", ".join(['"parallel"'] * target.type.rank)
    element = target.type.element_type
    lines = [
        *prelude,
        f"%result = linalg.generic {{indexing_maps = [{identity}], iterator_types = [{iterators}]}}",
        f"outs(%target : {target.type}) {{ ^bb0(%old: {element}):",
        *body,
        f"linalg.yield %element : {element} }} -> {target.type}",
    ]
    ops.replace(op, Builder.before(op).snippet("\n".join(lines), inputs, {"result": target.type}))


def _fetch_for_pack(source: ir.Type, tiled: list[int], outer_order: list[int], padded: bool) -> list[str]:
    lines, inside = ["%always = arith.constant true"], "%always"
    indices = [f"%i{outer_order.index(d)}" for d in range(source.rank)]
    for n, d in enumerate(tiled):
        lines += [
            f"%start{d} = arith.muli {indices[d]}, %tile{d} : index",
            f"%at{d} = arith.addi %start{d}, %i{source.rank + n} : index",
            f"%extent{d} = tensor.dim %source, %c{d} : {source}",
            f"%fits{d} = arith.cmpi ult, %at{d}, %extent{d} : index",
            f"%inside{d} = arith.andi {inside}, %fits{d} : i1",
        ]
        indices[d], inside = f"%at{d}", f"%inside{d}"
    fetch, element = f"tensor.extract %source[{', '.join(indices)}] : {source}", source.element_type
    if not padded:
        return [*lines, f"%element = {fetch}"]
    return [
        *lines,
        f"%element = scf.if {inside} -> {element} {{ %fetched = {fetch}",
        f"scf.yield %fetched : {element} }} else {{ scf.yield %padding : {element} }}",
    ]


def _fetch_for_unpack(source: ir.Type, tiled: list[int], outer_order: list[int]) -> list[str]:
    lines = [f"%outer{d} = arith.divui %i{d}, %tile{d} : index" for d in tiled]
    lines += [f"%inner{d} = arith.remui %i{d}, %tile{d} : index" for d in tiled]
    indices = [f"%outer{d}" if d in tiled else f"%i{d}" for d in outer_order] + [f"%inner{d}" for d in tiled]
    return [*lines, f"%element = tensor.extract %source[{', '.join(indices)}] : {source}"]
