"""Finds the runs of neighbouring ops that the optimiser can read as one piece."""

from collections.abc import Callable, Iterator

from hclopt.ir import effects, ops
from hclopt.native.bindings import ir
from hclopt.passes.optimize.extraction import ACCESSES, LOOPS, Extraction, Unsupported, is_scalar_op
from hclopt.passes.optimize.private_cells import PrivateCells

_ENTERED = (*effects.STRUCTURED, "scf.execute_region", "scf.index_switch", "memref.alloca_scope")
# Dependence tests grow with the square of a nest's statements.
_MOST_STORES = 64
_MOST_OPS = 2000
_MOST_DEPTH = 10
_MOST_BUFFERS = 16

Refusal = Callable[[ir.Operation, Unsupported], None]


def find(block: ir.Block, private: PrivateCells, refuse: Refusal) -> Iterator[list[ir.Operation]]:
    """In source order, and of loops alone. Allocations and the like between two loops are moved out of the way."""
    run: list[ir.Operation] = []
    between: list[ir.Operation] = []
    for op in ops.ops_in(block):
        if op.name in LOOPS and _is_readable(op, private, refuse):
            if run and _may_join(run, op) and _clear_the_way(run, between, op):
                run.append(op)
            else:
                yield from [run] if run else []
                run = [op]
            between = []
            continue
        between.append(op)
        if op.name in _ENTERED:
            yield from [run] if run else []
            run = []
            for inner in ops.blocks(op):
                yield from find(inner, private, refuse)
    yield from [run] if run else []


def _is_readable(loop: ir.Operation, private: PrivateCells, refuse: Refusal) -> bool:
    try:
        inside = ops.walk(loop)
        stores = sum(bool(ACCESSES.get(op.name)) for op in inside)
        if len(inside) > _MOST_OPS or stores > _MOST_STORES or _depth(loop) > _MOST_DEPTH:
            raise Unsupported(loop, f"it has more than {_MOST_OPS} ops, {_MOST_STORES} stores or {_MOST_DEPTH} levels")
        Extraction([loop], private)
    except Unsupported as obstacle:
        refuse(loop, obstacle)
        return False
    return True


def _depth(op: ir.Operation) -> int:
    return max((1 + _depth(child) for child in ops.children(op) if len(child.regions)), default=0)


def _accessed(nests: list[ir.Operation]) -> set[ir.Value]:
    return {op.operands[ACCESSES[op.name]] for nest in nests for op in ops.walk(nest, ACCESSES)}


def _may_join(run: list[ir.Operation], loop: ir.Operation) -> bool:
    """Two views of one buffer would fail the test for overlap, and a loop's result may be the next one's index."""
    earlier, later = _accessed(run), _accessed([loop])
    both = earlier | later
    is_plain = len({effects.root(buffer) for buffer in both}) == len(both) <= _MOST_BUFFERS
    return bool(earlier & later) and is_plain and not any(len(op.results) for op in run)


def _clear_the_way(run: list[ir.Operation], between: list[ir.Operation], loop: ir.Operation) -> bool:
    def may_rise(op: ir.Operation) -> bool:
        is_harmless = is_scalar_op(op) or op.name in (*effects.VIEWS, "memref.dim", "memref.get_global", "affine.apply")
        # A reshape reads its shape from memory.
        return op.name in effects.ALLOCATIONS or (is_harmless and op.name != "memref.reshape")

    if not all(may_rise(op) or op.name == "memref.dealloc" for op in between):
        return False
    for op in between:
        if op.name == "memref.dealloc":
            op.move_after(loop)
        else:
            op.move_before(run[0])
    return True
