"""The cost model: how often loops run, how they walk through memory, and what holds an iteration up."""

from collections.abc import Iterable, Mapping, Sequence

from hclopt.analysis.linear import Linear, number
from hclopt.passes.optimize import tree
from hclopt.passes.optimize.dependences import Context
from hclopt.passes.optimize.tree import BYTES, Apply, Cell, Loop, Node, Store, Value

# What a size that is known only at run time is taken to be.
_UNKNOWN_EXTENT = 512
_CYCLES = {"arith.divf": 13, "math.sqrt": 18, "arith.mulf": 3, "arith.addf": 3, "arith.subf": 3, "math.fma": 4}
_CALL_CYCLES = 20
_INLINE_MATH = {f"math.{name}" for name in ("sqrt", "rsqrt", "absf", "absi", "fma", "floor", "ceil", "copysign")}
# Those whose vector form gives the same bits as their scalar form.
_VECTOR_MATH = _INLINE_MATH | {f"math.{name}" for name in ("exp", "exp2", "log", "log2", "sin", "cos", "tanh", "erf")}
_INTEGER_DIVISIONS = {
    name
    for kind in ("divs", "divu", "rems", "remu", "ceildivs", "ceildivu", "floordivs")
    for name in (f"arith.{kind}i", f"index.{kind}")
}
_ASSOCIATIVE = {
    *(f"arith.{name}" for name in ("addi", "subi", "muli", "andi", "ori", "xori", "maximumf", "minimumf")),
    *(f"arith.{name}" for name in ("maxsi", "minsi", "maxui", "minui", "cmpi", "select")),
}


def typical(linear: Linear, values: Mapping[str, Linear]) -> int:
    return linear.substitute({name: values.get(name, number(_UNKNOWN_EXTENT)) for name in linear.variables}).constant


def _ends(loop: Loop, outer: Mapping[str, Linear]) -> tuple[int, int]:
    return max(typical(each, outer) for each in loop.lower), min(typical(each, outer) for each in loop.upper)


def middles(loops: Iterable[Loop]) -> dict[str, Linear]:
    """The index of each loop half-way through, with those around it half-way through."""
    found: dict[str, Linear] = {}
    for loop in loops:
        found[loop.name] = number(sum(_ends(loop, found)) // 2)
    return found


def _spans(loops: Sequence[Loop]) -> dict[str, int]:
    """How far each loop typically runs."""
    outer, spans = middles(loops), {}
    for loop in loops:
        low, high = _ends(loop, outer)
        # Half-way through two loops may be just where a third, between them, is empty.
        spans[loop.name] = high - low if high - low > 1 or loop.trips is not None else _UNKNOWN_EXTENT // 4
    return spans


def trips(context: Context, loop: Loop) -> int:
    return max(0, -(-_spans([*context.loops, loop])[loop.name] // loop.step))


def work(context: Context, nodes: Iterable[Node]) -> int:
    """About how many ops run."""
    total = 0
    for node in nodes:
        if isinstance(node, Store):
            total += len(node.cells) + sum(_CALL_CYCLES if is_call(op) or "afn" in op.flags else 1 for op in node.ops)
        elif isinstance(node, Loop):
            total += trips(context, node) * work(context.inside(node), node.body)
        else:
            total += work(context, tree.children(node))
    return total


def size(nodes: Iterable[Node]) -> int:
    """About how many ops are written."""
    return sum(len(store.cells) + len(store.ops) for store in tree.stores(nodes))


def footprint(context: Context, nodes: Iterable[Node]) -> int:
    """About how many bytes are touched."""
    return sum(bytes_by_buffer(context, nodes).values())


def bytes_by_buffer(context: Context, nodes: Iterable[Node]) -> dict[tree.Buffer, int]:
    touched: dict[tree.Buffer, int] = {}

    def visit(body: Iterable[Node], inner: tuple[Loop, ...]) -> None:
        spans = _spans([*context.loops, *inner])
        for node in body:
            for cell in node.cells if isinstance(node, Store) else ():
                count = BYTES.get(cell.type, 4) * cell.in_memory
                for index in cell.indices:
                    count *= max([1, *(spans[loop.name] for loop in inner if loop.name in index.variables)])
                touched[cell.buffer] = max(touched.get(cell.buffer, 0), count)
            if not isinstance(node, Store):
                visit(tree.children(node), (*inner, node) if isinstance(node, Loop) else inner)

    visit(nodes, ())
    return touched


def stride(cell: Cell, name: str) -> int | None:
    """In elements from one iteration to the next. None where that crosses rows or varies."""
    if name not in cell.variables:
        return 0
    if not cell.buffer.is_contiguous or any(name in index.variables for index in cell.indices[:-1]):
        return None
    return cell.indices[-1].coefficient(name)


def short_stride(cell: Cell, name: str) -> int | None:
    """The distance in elements, if it is so short that whole vectors and shuffles fetch them best."""
    steps = [index.coefficient(name) for index in cell.indices]
    sizes = cell.buffer.strides or [*[None] * (len(steps) - 1), 1 if cell.buffer.is_contiguous else None]
    if not cell.buffer.is_contiguous or any(
        step is None or (step and size is None) for step, size in zip(steps, sizes, strict=False)
    ):
        return None
    distance = sum((step or 0) * (size or 0) for step, size in zip(steps, sizes, strict=False))
    return distance if 2 <= distance <= 4 else None


def is_scattered(cell: Cell, name: str) -> bool:
    """Whether the lanes of a vector along the loop would have to be fetched one by one."""
    return cell.in_memory and stride(cell, name) not in (-1, 0, 1)


def jumps(cell: Cell, name: str) -> bool:
    """Whether each iteration reaches another cache line."""
    step = stride(cell, name)
    return cell.in_memory and (step is None or abs(step) >= 8)


def runs_along(cell: Cell, name: str) -> bool:
    return cell.in_memory and stride(cell, name) in (-1, 1)


def is_call(op: Apply) -> bool:
    is_inline = op.name in _INLINE_MATH or "afn" in op.flags
    return op.name == "arith.remf" or (op.name.startswith("math.") and not is_inline)


def gathers(store: Store) -> bool:
    return any(op.name == tree.GATHER for op in store.ops)


def may_trap(name: str) -> bool:
    """Whether the op divides integers. So does a power of zero with a negative exponent."""
    return name in _INTEGER_DIVISIONS or name == "math.ipowi"


def has_vector_form(store: Store) -> bool:
    return all(cell.type in BYTES or (cell.type == "i1" and not cell.in_memory) for cell in store.cells) and all(
        (op.name.startswith("arith.") or op.name in (*_VECTOR_MATH, tree.GATHER) or "afn" in op.flags)
        and not may_trap(op.name)
        and all(type_ in BYTES or type_ == "i1" for type_ in (op.type, *(each.type for each in op.operands)))
        for op in store.ops
    )


def _chain(store: Store, is_source: set[Cell]) -> list[Apply]:
    """The slowest way from one of those cells to the stored value."""
    ways: dict[Value, list[Apply]] = {cell: [] for cell in is_source}
    for op in store.ops:
        if feeding := [ways[operand] for operand in op.operands if operand in ways]:
            ways[op] = [*max(feeding, key=_cycles), op]
    return ways.get(store.value, [])


def _cycles(chain: Sequence[Apply]) -> int:
    if chain and all(op.name in ("arith.addi", "arith.subi") for op in chain):
        return 1  # LLVM adds the rest up first.
    return sum(_CALL_CYCLES if is_call(op) or may_trap(op.name) else _CYCLES.get(op.name, 1) for op in chain)


def _chains(loop: Loop) -> list[list[Apply]]:
    """Through which an iteration waits for the one before."""
    found = tree.stores(loop.body)
    fresh = {store.target.substitute({loop.name: loop.index - 1}) for store in found}
    return [_chain(store, fresh.intersection(store.reads)) for store in found]


def latency(loop: Loop) -> int:
    """The cycles by which an iteration of an innermost loop must follow the one before."""
    return max(map(_cycles, _chains(loop)), default=0)


def is_vector_reduction(loop: Loop) -> bool:
    """Whether LLVM can vectorise an innermost loop although it accumulates."""
    found = tree.stores(loop.body)
    return (
        not any(is_scattered(cell, loop.name) for cell in tree.cells(loop.body))
        and not any(is_call(op) or "afn" in op.flags for store in found for op in store.ops)
        and all(loop.name not in s.target.variables for s, chain in zip(found, _chains(loop), strict=True) if chain)
        and all(
            op.name in _ASSOCIATIVE or ("reassoc" in op.flags and op.name != "arith.cmpf")
            for chain in _chains(loop)
            for op in chain
        )
    )
