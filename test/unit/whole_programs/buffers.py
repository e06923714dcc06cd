"""memref, and the accesses of affine."""

import math

from whole_programs.arithmetic import combined
from whole_programs.control import expression
from whole_programs.program import Value, is_real, names, statements

STATEMENTS, statement = statements()


def buffer(p, least_rank=0, is_plain=False):
    earlier = p.existing(
        lambda each: each.form == "memref" and len(each.shape) >= least_rank and not (is_plain and each.layout)
    )
    return (
        earlier if earlier and p.chance(0.85) else _filled(p, Value("", p.element(), "memref", p.shape(3, least_rank)))
    )


def _filled(p, like):
    made = p.define(like, f"memref.{p.pick('alloc alloca' if p.depth == 0 else 'alloc')}() : {like.type}")
    p.emit(f"linalg.fill ins({p.scalar(like.element)} : {like.element}) outs({made} : {made.type})")
    for _ in range(min(math.prod(like.shape), 2)):
        p.emit(f"memref.store {p.scalar(like.element)}, {made}[{names(map(p.below, like.shape))}] : {made.type}")
    return made


def _access(p, target):
    """The dialect, and the subscripts."""
    if not p.counters or p.chance(0.25):
        return "memref", names(map(p.below, target.shape))
    terms = [each.name for each in p.counters]
    return "affine", ", ".join(f"{expression(p, terms, p.pick((0, 1, 1, 2)))} mod {extent}" for extent in target.shape)


def _load(p, source):
    dialect, subscripts = _access(p, source)
    return p.define(source.element, f"{dialect}.load {source}[{subscripts}] : {source.type}")


@statement(3)
def load(p):
    return _load(p, buffer(p))


@statement(4)
def update(p):
    target = buffer(p)
    value = combined(p, _load(p, target), p.scalar(target.element))
    dialect, subscripts = _access(p, target)
    p.emit(f"{dialect}.store {value}, {target}[{subscripts}] : {target.type}")
    return target if target not in p.arguments and p.chance(0.3) else None


@statement(2, nests=True)
def nest(p):
    """Of the kind that `optimize` takes up: tight, with plain subscripts."""
    target, other = p.pick(p.arguments[2:4]), p.pick(p.arguments[2:4])
    i, j, k = (p.fresh("index") for _ in "ijk")
    rows, columns, is_deep = p.pick((4, 5)), p.pick((3, 6, 7)), p.chance(0.3)

    def place():
        row = p.pick([i, i, f"{i} + 1", f"5 - {i}", p.random.randrange(6), *[k] * is_deep])
        return f"{row}, {p.pick([j, j, j, f'{j} + 1', f'7 - {j}', i, p.random.randrange(8), *[k] * is_deep])}"

    p.emit(
        f"affine.for {i} = 0 to {rows} {{\naffine.for {j} = 0 to {columns} {{"
        + f"\naffine.for {k} = 0 to 4 {{" * is_deep
    )
    with p.nested() as lines:
        for _ in range(p.pick((1, 2))):
            a, b = (p.define(each.element, f"affine.load {each}[{place()}] : {each.type}") for each in (target, other))
            b = b if a.element == b.element else p.scalar(a.element)
            p.emit(
                f"affine.store {combined(p, combined(p, a, b), p.scalar(a.element))}, {target}[{place()}] : "
                f"{target.type}"
            )
    p.lines += [*lines, "}" * (2 + is_deep)]


def _strides(value):
    if not value.layout:
        return [math.prod(value.shape[d + 1 :]) for d in range(len(value.shape))]
    return [int(each) for each in value.layout.partition("[")[2].partition("]")[0].split(", ") if each]


def slice_of(p, shape):
    """The text of offsets, sizes and strides, with the last two as numbers."""
    steps = [p.pick((1, 1, 2)) for _ in shape]
    sizes = [p.random.randint(1, (extent - 1) // step + 1) for extent, step in zip(shape, steps, strict=True)]
    room = [extent - (size - 1) * step for extent, size, step in zip(shape, sizes, steps, strict=True)]
    offsets = [p.below(each) if p.chance(0.5) else p.random.randrange(each) for each in room]
    return f"[{names(offsets)}] {sizes} {steps}", sizes, steps


@statement(2)
def subview(p):
    source = buffer(p, 1)
    text, sizes, steps = slice_of(p, source.shape)
    # An offset that is an operand makes the type's offset dynamic, whatever the others are.
    text = f"[{p.index(0) if text[1] != '%' else ''}{text[1:] if text[1] == '%' else text[1:].lstrip('0123456789')}"
    strides = [a * b for a, b in zip(_strides(source), steps, strict=True)]
    if sizes[0] == 1 and len(set(strides)) == len(strides) and p.chance(0.5):
        sizes, strides = sizes[1:], strides[1:]
    view = source._replace(shape=tuple(sizes), layout=f"strided<{strides}, offset: ?>")
    return p.define(view, f"memref.subview {source}{text} : {source.type} to {view.type}")


@statement()
def reshape(p):
    source = buffer(p, 1, is_plain=True)
    count, rank = math.prod(source.shape), len(source.shape)
    flat = source._replace(shape=(count,))
    if rank > 1:
        flat = p.define(flat, f"memref.collapse_shape {source} [{list(range(rank))}] : {source.type} into {flat.type}")
    else:
        flat = source
    first = p.pick([n for n in range(1, count + 1) if count % n == 0])
    split = flat._replace(shape=(first, count // first))
    if p.chance(0.5) or p.for_hardware:
        return p.define(
            split,
            f"memref.expand_shape {flat} [[0, 1]] output_shape {list(split.shape)} : {flat.type} into {split.type}",
        )
    turned = split._replace(layout=f"strided<[1, {first}]>")
    cast = f"offset: [0], sizes: {list(split.shape)}, strides: [1, {first}]"
    return p.define(turned, f"memref.reinterpret_cast {flat} to {cast} : {flat.type} to {turned.type}")


@statement()
def copy(p):
    source = buffer(p)
    spare = p.define(source._replace(layout=""), f"memref.alloc() : {source._replace(layout='').type}")
    p.emit(f"memref.copy {source}, {spare} : {source.type} to {spare.type}")
    if target := p.existing(lambda each: each.form == "memref" and each != spare and each[1:4] == source[1:4]):
        p.emit(f"memref.copy {spare}, {target} : {spare.type} to {target.type}")
    return spare


@statement(0.5)
def atomic(p):
    target = p.pick(p.arguments[2:5])
    how = p.pick(
        "addf mulf maximumf minimumf maxnumf minnumf assign"
        if is_real(target.element)
        else "addi muli andi ori xori maxs mins maxu minu assign"
    )
    place, element = names(map(p.below, target.shape)), target.element
    return p.define(
        element,
        f"memref.atomic_rmw {how} {p.scalar(element)}, {target}[{place}] : ({element}, {target.type}) -> {element}",
    )


@statement(0.7)
def global_(p):
    like, name = Value("", p.element(), "memref", p.shape()), p.fresh("index").name[1:]
    is_constant = p.chance(0.5)
    p.others.append(f'memref.global "private" {"constant" * is_constant} @{name} : {like.type} = {p.dense(like)}')
    return _load(p, p.define(like, f"memref.get_global @{name} : {like.type}", keeps=False))
