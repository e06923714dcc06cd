"""The cost model: how much loops compute and touch, and what holds an iteration up."""

from collections.abc import Iterable, Sequence

from hclopt.ir import arithmetic
from hclopt.kernels import tree
from hclopt.kernels.tree import BYTES, Apply, Cell, Loop, Node, Store, Value, extents, strides
from hclopt.kernels.tree.dependences import Context

# LLVM vectorises a reduction by these, as well as by those that are exact in any order.
_ALSO_REDUCED = ("arith.subi", "arith.cmpi", "arith.select")


def cycles(ops: Iterable[str]) -> float:
    """Where many are under way at once."""
    return sum(arithmetic.traits(name).share_of_cycle for name in ops)


def work(context: Context, nodes: Iterable[Node]) -> int:
    """About how many ops run."""
    total = 0
    for node in nodes:
        if isinstance(node, Store):
            total += len(node.cells) + sum(
                arithmetic.CALL_CYCLES if op.is_call or "afn" in op.flags else 1 for op in node.ops
            )
        elif isinstance(node, Loop):
            total += extents.trips(context, node) * work(context.inside(node), node.body)
        else:
            total += work(context, tree.children(node))
    return total


def footprint(context: Context, nodes: Iterable[Node]) -> int:
    """About how many bytes are touched."""
    return sum(bytes_by_buffer(context, nodes).values())


def bytes_by_buffer(context: Context, nodes: Iterable[Node]) -> dict[tree.Buffer, int]:
    touched: dict[tree.Buffer, int] = {}

    def visit(body: Iterable[Node], inner: tuple[Loop, ...]) -> None:
        spans = extents.spans([*context.loops, *inner])
        for node in body:
            if not isinstance(node, Store):
                visit(tree.children(node), (*inner, node) if isinstance(node, Loop) else inner)
                continue
            for cell in node.cells:
                count = BYTES.get(cell.type, 4) if cell.in_memory else 0
                for index in cell.indices:
                    count *= max([1, *(spans[loop.name] for loop in inner if loop.name in index.variables)])
                touched[cell.buffer] = max(touched.get(cell.buffer, 0), count)

    visit(nodes, ())
    return touched


def suits_vectors(nodes: Iterable[Node]) -> bool:
    """Whether no op would be done lane by lane."""
    ops = (op for store in tree.stores(nodes) for op in store.ops)
    return all(op.gains_from_vectors for op in ops)


def _chain(store: Store, is_source: set[Cell]) -> list[Apply]:
    """The slowest way from one of those cells to the stored value."""
    ways: dict[Value, list[Apply]] = {cell: [] for cell in is_source}
    for op in store.ops:
        if feeding := [ways[operand] for operand in op.operands if operand in ways]:
            ways[op] = [*max(feeding, key=_latency), op]
    return ways.get(store.value, [])


def _latency(chain: Sequence[Apply]) -> int:
    if chain and all(op.name in ("arith.addi", "arith.subi") for op in chain):
        return 1  # LLVM adds the rest up first.
    return sum(1 if op.traits.is_call and not op.is_call else op.traits.latency for op in chain)


def _chains(loop: Loop) -> list[list[Apply]]:
    """Through which an iteration waits for the one before."""
    stores = tree.stores(loop.body)
    fresh = {store.target.substitute({loop.name: loop.index - 1}) for store in stores}
    return [_chain(store, fresh.intersection(store.reads)) for store in stores]


def latency(loop: Loop) -> int:
    """The cycles by which an iteration of an innermost loop must follow the one before."""
    return max(map(_latency, _chains(loop)), default=0)


def is_vector_reduction(loop: Loop) -> bool:
    """Whether LLVM can vectorise an innermost loop although it accumulates."""
    stores = tree.stores(loop.body)
    return (
        not any(strides.is_scattered(cell, loop.name) for cell in tree.cells(loop.body))
        and not any(op.is_call or "afn" in op.flags for store in stores for op in store.ops)
        and all(loop.name not in s.target.variables for s, chain in zip(stores, _chains(loop), strict=True) if chain)
        and all(len({op.name for op in chain if op.traits.reordering}) <= 1 for chain in _chains(loop))
        and all(
            op.traits.reordering == "exact"
            or op.name in _ALSO_REDUCED
            or ("reassoc" in op.flags and op.name != "arith.cmpf")
            for chain in _chains(loop)
            for op in chain
        )
    )
