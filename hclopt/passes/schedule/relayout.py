"""Moves every element of an array to another index, and every access with it."""

import itertools
from collections.abc import Callable, Sequence

from hclopt.hcl import dialect
from hclopt.ir import affine, layouts, ops
from hclopt.ir.accesses import AFFINE_ELEMENTWISE, ELEMENTWISE
from hclopt.ir.builder import Builder, segments
from hclopt.native.bindings import ir
from hclopt.passes.schedule import loops
from hclopt.passes.schedule.indices import Space, drop_unused_applies
from hclopt.passes.schedule.retyping import Aliases
from hclopt.passes.schedule.step import Step

Move = Callable[[Sequence[ir.AffineExpr]], list[ir.AffineExpr]]
"""Maps old indices to new ones."""


def relayout(step: Step, shape: Sequence[int], move: Move) -> None:
    old = step.array().type
    if not layouts.has_identity_layout(old):
        raise step.refusal(f"{old} has a layout already", "partition it afterwards")
    aliases = _behind_kept_signatures(step)
    aliases.require_bodies()
    aliases.require_users((*ELEMENTWISE, "linalg.fill"))
    for maker in filter(None, map(ops.defining_op, aliases.values)):
        if maker.name in dialect.named("get_global_fixed"):
            raise aliases.obstacle(maker)
    new = ir.MemRefType.get(list(shape), old.element_type, None, old.memory_space)
    map_ = ir.AffineMap.get(old.rank, 0, move([ir.AffineDimExpr.get(d) for d in range(old.rank)]))
    for symbol in aliases.globals.values():
        _rearrange_contents(aliases, symbol, map_, new)
    aliases.set_type(new)
    for value in aliases.values:
        for user, number in ops.uses(value):
            if user.name in AFFINE_ELEMENTWISE:
                space = Space()
                space.redirect(user, value, [space.simplify(each) for each in move(space.indices(user))])
            elif user.name in ELEMENTWISE:
                build, operands = Builder.before(user), list(user.operands)
                operands[number + 1 :] = affine.expand_map(build, map_, operands[number + 1 :])
                moved = build.op(user.name, operands, user.results.types, **ops.attributes(user))
                ops.replace(user, list(moved.results))
            elif user.name == "linalg.fill" and "linalg.memoized_indexing_maps" in user.attributes:
                del user.attributes["linalg.memoized_indexing_maps"]
    drop_unused_applies(step.schedule.function)
    step.give_buffer(step.buffer())


def _rearrange_contents(aliases: Aliases, symbol: ir.Operation, map_: ir.AffineMap, new: ir.MemRefType) -> None:
    contents = ops.attribute(symbol, "initial_value")
    if isinstance(contents, ir.UnitAttr):
        return
    element, tensor = new.element_type, ir.RankedTensorType.get(new.shape, new.element_type)
    is_plain = isinstance(element, ir.FloatType) or (isinstance(element, ir.IntegerType) and element.width <= 64)
    if not isinstance(contents, ir.DenseElementsAttr) or not is_plain or str(element) == "ui64":
        raise aliases.obstacle(symbol, f"the contents of @{ops.symbol_name(symbol)} cannot be rearranged")
    make = ir.FloatAttr.get if isinstance(element, ir.FloatType) else ir.IntegerAttr.get
    cells = itertools.product(*map(range, contents.type.shape))
    moved = sorted((affine.fold_map(map_, affine.NUMBERS, cell), at) for at, cell in enumerate(cells))
    symbol.attributes["initial_value"] = ir.DenseElementsAttr.get(
        [make(element, contents[n]) for _, n in moved], tensor
    )


def _behind_kept_signatures(step: Step) -> Aliases:
    """Where a function's signature has to stay, the change stops at a copy just inside it."""

    def kept(aliases: Aliases) -> list[tuple[ir.Operation, bool, int]]:
        ports = aliases.ports.items()
        return [(f, is_result, n) for (_, is_result, n), f in ports if dialect.KEEP_SIGNATURE in f.attributes]

    aliases = Aliases(step, step.buffer())
    aliases.require_bodies()
    for function, is_result, number in kept(aliases):
        returns = [op for op in ops.children(function) if op.name == "func.return"]
        if is_result:
            for op in returns:
                op.operands[number] = _copy_of(Builder.before(op), op.operands[number])
            continue
        argument = ops.body(function).arguments[number]
        users = ops.uses(argument)
        local = _copy_of(Builder.before(ops.ops_in(ops.body(function))[0]), argument)
        for user, operand in users:
            user.operands[operand] = local
        for op in returns:
            _copy(Builder.before(op), local, argument)
    aliases = Aliases(step, step.buffer())
    for function, _, _ in kept(aliases):
        raise aliases.obstacle(function, f"it would change the signature of @{ops.symbol_name(function)}")
    return aliases


def _copy_of(build: Builder, source: ir.Value) -> ir.Value:
    copy = build.value("memref.alloc", [], source.type, **segments(0, 0))
    _copy(build, source, copy)
    return copy


def _copy(build: Builder, source: ir.Value, target: ir.Value) -> None:
    space = Space()
    build, nest = loops.each_cell(build, space, source.type.shape)
    at = [space.of(loops.index(loop)) for loop in nest]
    space.store(build, space.load(build, source, at), target, at)
