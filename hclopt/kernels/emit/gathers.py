"""Reads and writes elements that each lane has at a place of its own."""

import functools
from collections.abc import Mapping, Sequence

from hclopt.analysis.linear import ZERO, number
from hclopt.kernels import tree
from hclopt.kernels.emit import indices, shuffles
from hclopt.kernels.emit.abilities import is_one_row
from hclopt.kernels.emit.code import Code, Held
from hclopt.kernels.emit.places import BehindPointer, InMemref, place, product
from hclopt.kernels.tree import BYTES, Cell, strides


def gather(code: Code, like: Cell, computed: Mapping[int, Held]) -> Held:
    """The `computed` values are added to the indices of those numbers."""
    cell, lanes = like.known_part, code.now.lanes
    if all(each.lanes == 1 for each in computed.values()):
        if not code.varies(cell):
            return place(code, cell, computed).load()
        if strides.stride(cell, lanes.name) == 1:
            return place(code, cell, computed).load(lanes.width, lanes.mask)
    elif (pieces := code.abilities.table_pieces(like, lanes.name)) and lanes.width.bit_count() == 1:
        if is_one_row(like, lanes.name):
            return _looked_up(code, cell, _index(code, cell, len(cell.indices) - 1, computed), pieces)
        flat, terms = _flattened(code, cell, computed)
        return _looked_up(
            code, Cell(flat, (ZERO,)), functools.reduce(functools.partial(code.arith, "addi"), terms), pieces
        )
    # Where nothing has to be computed or masked, single loads are quicker.
    if (computed or lanes.mask) and (operands := _by_offsets(code, cell, computed)):
        rest = code.zeros(cell.type, lanes.width)
        text = f"vector.gather {operands[0]}, {rest.name} : {operands[1]}, {rest.type} into {rest.type}"
        return rest._replace(name=code.op(text))
    return code.vector_of([_of_lane(code, cell, computed, lane, may_idle=True).load() for lane in range(lanes.width)])


def scatter(code: Code, like: Cell, computed: Mapping[int, Held], held: Held, mask: Held | None) -> None:
    """No two lanes may have one place."""
    cell, lanes = like.known_part, code.now.lanes
    if all(each.lanes == 1 for each in computed.values()):
        if held.lanes == 1:
            return store_if(code, place(code, cell, computed), held, mask)
        if strides.stride(cell, lanes.name) == 1:
            return place(code, cell, computed).store(held, mask)
    if (computed or mask) and (operands := _by_offsets(code, cell, computed, mask)):
        return code.lines.append(f"vector.scatter {operands[0]}, {held.name} : {operands[1]}, {held.type}")
    for lane in range(held.lanes):
        store_if(code, _of_lane(code, cell, computed, lane), code.lane(held, lane), mask and code.lane(mask, lane))
    return None


def pack(code: Code, like: Cell, computed: Mapping[int, Held], held: Held, mask: Held) -> None:
    InMemref(code, like.known_part, computed).store(held, mask, "compressstore")


def store_if(code: Code, target: InMemref | BehindPointer, held: Held, condition: Held | None) -> None:
    if condition is None:
        target.store(held)
        return
    with code.block() as lines:
        target.store(held)
    code.lines += [f"scf.if {condition.name} {{", *lines, "}"]


def _index(code: Code, cell: Cell, dimension: int, computed: Mapping[int, Held]) -> Held:
    """Of each lane."""
    known = cell.indices[dimension]
    if cell.buffer.kind == "lanes" and dimension == len(cell.indices) - 1:
        return code.numbers(range(code.now.lanes.width))
    if dimension in computed and known == ZERO:
        return computed[dimension]
    held = indices.of_each_lane(code, known)
    return code.arith("addi", held, computed[dimension]) if dimension in computed else held


def _of_lane(
    code: Code, cell: Cell, computed: Mapping[int, Held], lane: int, may_idle: bool = False
) -> InMemref | BehindPointer:
    lanes = code.now.lanes
    own, added = cell.substitute(lanes.at(lane)), {n: code.lane(each, lane) for n, each in computed.items()}
    if cell.buffer.kind == "lanes":
        added[len(own.indices) - 1] = code.number(lane)
    if not (may_idle and lanes.mask):
        return place(code, own, added)
    # An idle lane reads what the last active one does.
    wanted = {n: _index(code, cell, n, computed) for n in range(len(cell.indices))}
    for n, index in wanted.items():
        if index.lanes > 1:
            wanted[n] = code.lane(code.select(lanes.mask, index, code.lane_at(index, code.last_active_lane())), lane)
    return place(code, Cell(cell.buffer, (ZERO,) * len(cell.indices)), wanted)


def _by_offsets(
    code: Code, cell: Cell, computed: Mapping[int, Held], mask: Held | None = None
) -> tuple[str, str] | None:
    """The operands of a gather up to its mask, and their types, if the CPU has one for this buffer."""
    buffer, lanes = cell.buffer, code.now.lanes
    if BYTES.get(cell.type) not in code.abilities.gathered_sizes or not buffer.is_dense or ZERO in buffer.shape:
        return None
    flat, terms = _flattened(code, cell, computed)
    add = functools.partial(code.arith, "addi")
    base = functools.reduce(add, (each for each in terms if each.lanes == 1), indices.of_each_lane(code, buffer.offset))
    if not (varying := [each for each in terms if each.lanes > 1]):
        return None
    offsets = functools.reduce(add, varying)
    mask = mask or lanes.mask or code.widened(code.number(1, "i1"), lanes.width)
    operands = f"{code.now.names[flat].name}[{base.name}] [{offsets.name}], {mask.name}"
    return operands, f"{flat.type}, {offsets.type}, {mask.type}"


def _flattened(code: Code, cell: Cell, computed: Mapping[int, Held]) -> tuple[tree.Buffer, list[Held]]:
    """A dense buffer as one of a single dimension, and what each index adds to the place in it."""
    buffer = cell.buffer
    sizes = [product(code, factors) for factors in buffer.products] or _row_sizes(code, buffer)
    terms = [code.arith("muli", _index(code, cell, n, computed), size) for n, size in enumerate(sizes)]
    if buffer.products or len(sizes) == 1:
        return buffer, terms
    flat = tree.Buffer("flat", cell.type, "given", (None,), f"memref<{buffer.elements or '?'}x{cell.type}>")
    text = f"memref.collapse_shape {code.now.names[buffer].name} [{list(range(len(sizes)))}]"
    text += f" : {buffer.type} into {flat.type}"
    code.now.names[flat] = Held(code.pure(text), flat.type)
    return flat, terms


def _row_sizes(code: Code, buffer: tree.Buffer) -> list[Held]:
    sizes = [code.number(1)]
    for dimension in range(len(buffer.shape) - 1, 0, -1):
        sizes.insert(0, code.arith("muli", sizes[0], code.extent(buffer, dimension)))
    return sizes


def _looked_up(code: Code, cell: Cell, wanted: Held, pieces: Sequence[range]) -> Held:
    """LLVM makes one permutation of the extractions from a vector."""
    size, length = BYTES[cell.type], 1 << (len(pieces[0]) - 1).bit_length()
    narrow = code.apply("arith.index_cast", f"i{8 * size}", [wanted])
    tables = []
    for piece in pieces:
        table = place(code, Cell(cell.buffer, (*cell.indices[:-1], number(piece.start)))).load(len(piece))
        table = code.widened(table, 2) if len(piece) == 1 else table
        tables.append(code.shuffled(table, table, [min(n, len(piece) - 1) for n in range(length)]))
    answers = []
    for part in shuffles.parted(code, narrow, min(narrow.lanes, code.abilities.vector_bytes // size)):
        within = code.arith("andi", part, code.number(length - 1, part.element))
        places = [code.apply("arith.index_castui", "index", [code.lane(within, n)]) for n in range(part.lanes)]
        choices, bit = [code.vector_of([code.lane_at(table, each) for each in places]) for table in tables], length
        while len(choices) > 1:
            masked = code.arith("andi", part, code.number(bit, part.element))
            is_set = code.compare("ne", masked, code.number(0, part.element))
            pairs = [choices[n : n + 2] for n in range(0, len(choices), 2)]
            choices, bit = [code.select(is_set, pair[-1], pair[0]) for pair in pairs], 2 * bit
        answers += choices
    return shuffles.joined(code, answers)
