"""What torch-mlir-opt loses of a program, mended while it is still in the torch dialect."""

import math
import re

from hclopt.ir import marks, ops
from hclopt.ir.builder import Builder, integer
from hclopt.native.bindings import ir

_TENSOR = re.compile(r"vtensor<\[(?P<extents>[\d?,]*)\],(?P<element>\w+)")


def _described(type_: ir.Type) -> re.Match[str] | None:
    """Without the dialect, a type of it is only its spelling."""
    return _TENSOR.match(type_.data) if isinstance(type_, ir.OpaqueType) else None


def mark_unsigned(root: ir.Operation) -> None:
    """The tool makes every integer signless. This leaves the mark that iree-opt leaves when it does so."""

    def encoding(type_: ir.Type) -> dict[str, ir.Attribute]:
        tensor = _described(type_)
        if tensor is None or not tensor["element"].startswith("ui"):
            return {}
        return {marks.ENCODING: ir.TypeAttr.get(ir.UnrankedTensorType.get(ir.Type.parse(tensor["element"])))}

    for function in ops.walk(root, ("func.func",)):
        signature = ops.function_type(function)
        for side, types in (("arg_attrs", signature.inputs), ("res_attrs", signature.results)):
            marks.add(function, side, [encoding(type_) for type_ in types])


def flatten_before_views(root: ir.Operation) -> None:
    """The tool guesses which dynamic extents of a view belong together. From one dimension there is no guess."""
    for view in ops.walk(root, ("torch.aten.view",)):
        source, result = _described(view.operands[0].type), _described(view.result.type)
        if source is None or result is None or "?" not in source["extents"] + result["extents"]:
            continue
        if len(extents := source["extents"].split(",")) > 1:
            build = Builder.before(view)
            size = "?" if "?" in extents else math.prod(map(int, extents))
            flat = ir.OpaqueType.get("torch", f"vtensor<[{size}],{source['element']}>")
            ends = [_integer(build, 0), _integer(build, len(extents) - 1)]
            view.operands[0] = build.value("torch.aten.flatten.using_ints", [view.operands[0], *ends], flat)


def _integer(build: Builder, number: int) -> ir.Value:
    value = ir.IntegerAttr.get(integer(64), number)
    return build.value("torch.constant.int", [], ir.OpaqueType.get("torch", "int"), value=value)
