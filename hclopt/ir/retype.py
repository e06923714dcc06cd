"""Replaces types in place, wherever they stand. The caller sees to it that the ops stay meaningful."""

from collections.abc import Callable, Iterable

from hclopt.ir import ops
from hclopt.native.bindings import ir

TypeRule = Callable[[ir.Type], ir.Type]

_TYPE_ATTRIBUTES = {
    "func.func": "function_type",
    "gpu.func": "function_type",
    "async.func": "function_type",
    "memref.global": "type",
}


def element_of(type_: ir.Type) -> ir.Type:
    return type_.element_type if isinstance(type_, ir.ShapedType) else type_


def with_element(like: ir.Type, element: ir.Type) -> ir.Type:
    """A vector of `element` in the shape of `like`, or `element` itself if `like` is a scalar."""
    if isinstance(like, ir.VectorType):
        return ir.VectorType.get(like.shape, element, scalable=like.scalable_dims if like.scalable else None)
    return element


def async_payload(type_: ir.Type) -> ir.Type | None:
    """The T of `!async.value<T>`. The bindings have no class for that type, so it is read from its spelling."""
    before, _, payload = str(type_).partition("!async.value<")
    return None if before else ir.Type.parse(payload.removesuffix(">"))


def change_type(value: ir.Value, type_: ir.Type, convert_back: Callable[[ir.Value], ir.Value]) -> None:
    """Gives one value another type. Its users get what `convert_back` then builds from it, which has the old one."""
    users = ops.uses(value)
    value.set_type(type_)
    restored = convert_back(value)
    for user, number in users:
        user.operands[number] = restored


def retype(root: ir.Operation, rule: TypeRule) -> None:
    """Applies `rule` to every value and signature. It is asked once per type, and never about function types."""
    retype_ops(ops.walk(root), rule)


def retype_ops(chosen: Iterable[ir.Operation], rule: TypeRule) -> None:
    known: dict[ir.Type, ir.Type | None] = {}

    def changed(old: ir.Type) -> ir.Type | None:
        if old not in known:
            if isinstance(old, ir.FunctionType):
                new = ir.FunctionType.get(*([changed(t) or t for t in side] for side in (old.inputs, old.results)))
            elif (payload := async_payload(old)) is not None:
                new = ir.Type.parse(f"!async.value<{changed(payload) or payload}>")
            else:
                new = rule(old)
            known[old] = None if new == old else new
        return known[old]

    for op in chosen:
        values = list(op.results)
        if len(op.regions):
            values += [argument for block in ops.blocks(op) for argument in block.arguments]
        for value in values:
            if (new := changed(value.type)) is not None:
                value.set_type(new)
        if (name := _TYPE_ATTRIBUTES.get(op.name)) and (new := changed(op.attributes[name].value)) is not None:
            op.attributes[name] = ir.TypeAttr.get(new)
