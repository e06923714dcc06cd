"""The buffers that a nest is given, and which of their elements it may touch."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

from hclopt.analysis import aliases
from hclopt.analysis.linear import ZERO, Linear, number, variable
from hclopt.ir import effects, layouts, ops
from hclopt.kernels.tree import Buffer, Cell
from hclopt.kernels.tree.dependences import Context
from hclopt.native.bindings import ir
from hclopt.passes.optimize.forms import Polynomial

_IN_TURN = ("affine.for", "affine.if", "scf.for", "scf.if", "scf.while")


def described(name: str, type_: ir.MemRefType, products: Sequence[tuple[str, ...]]) -> Buffer | None:
    """With `products`, a flat buffer is seen as having a dimension for each. None if its layout is not strided."""
    strided = layouts.strides_and_offset(type_)
    if strided is None or type_.memory_space is not None:
        return None
    shape = tuple(None if type_.is_dynamic_dim(d) else number(n) for d, n in enumerate(type_.shape))
    plain = Buffer(name, str(type_.element_type), "given", shape, str(type_), strided[0][-1:] == [1], tuple(strided[0]))
    if len(products) < 2:
        return plain
    return replace(plain, shape=(None,) * len(products), strides=(), products=tuple(products))


def products_of(subscript: Polynomial) -> list[tuple[str, ...]]:
    """Outermost first."""
    return sorted(subscript, key=lambda key: (-len(key), key))


def unflattened(buffer: Buffer, subscript: Polynomial) -> list[Linear] | None:
    return [subscript.get(key, ZERO) for key in buffer.products] if set(subscript) <= set(buffer.products) else None


def is_unambiguous(cell: Cell, context: Context) -> bool:
    """Whether no other indices of a flat buffer are the same element."""
    products = cell.buffer.products
    for outer, inner, index in zip(products, products[1:], cell.indices[1:], strict=False):
        lengths = [name for name in outer if tuple(sorted((*inner, name))) == outer]
        if not lengths or context.open([index, variable(lengths[0]) - index - 1]):
            return False
    return True


def is_in_range(cell: Cell, context: Context) -> bool:
    pairs = zip(cell.indices, cell.buffer.shape, strict=True)
    return all(extent is not None and not context.open([index, extent - index - 1]) for index, extent in pairs)


def is_unshared(store: ir.Operation) -> bool:
    """Whether the buffer is surely writable, and no other thread can be using it."""
    buffer = store.operands[1]
    maker = ops.defining_op(effects.root(buffer))
    if maker is None or not aliases.is_private(buffer):
        return False
    between = itertools.takewhile(lambda op: op != maker.parent.operation, ops.ancestors(store))
    return all(op.name in _IN_TURN for op in between) and not _reaches_a_task(maker.result)


def _reaches_a_task(buffer: ir.Value) -> bool:
    return any(
        ops.enclosing(user, ("async.execute",)) is not None
        or (user.name in effects.VIEWS and _reaches_a_task(user.result))
        for user, _ in ops.uses(buffer)
    )


def is_temporary(value: ir.Value, run: Sequence[ir.Operation]) -> bool:
    """Whether nothing but these ops, run once, sees what the buffer holds."""
    maker = ops.defining_op(value)
    if maker is None or maker.name not in ("memref.alloc", "memref.alloca") or maker.block != run[0].block:
        return False
    users = [user for user, _ in ops.uses(value) if user.name != "memref.dealloc"]
    is_straight = len(run[0].block.region.blocks) == 1
    return is_straight and all(any(outer == op for outer in ops.ancestors(user) for op in run) for user in users)
