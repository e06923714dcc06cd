"""tensor, linalg, bufferization and tosa."""

import math

from whole_programs.arithmetic import combined
from whole_programs.buffers import buffer, slice_of
from whole_programs.program import Value, is_real, names, statements, typed, width

STATEMENTS, statement = statements()


def _tensor(p, shape, element):
    return p.like(Value("", element, "tensor", tuple(shape)))


def _destination(p, shape, element):
    """For an op that does not read it."""
    like = Value("", element, "tensor", tuple(shape))
    return p.define(like, f"tensor.empty() : {like.type}", keeps=False) if p.chance(0.5) else p.like(like)


def _loosened(p, value, is_dynamic):
    """The same elements, with extents that no pass can know."""
    if not is_dynamic or not value.shape:
        return value
    loose, zeros = value._replace(shape=(None,) * len(value.shape)), [0] * len(value.shape)
    sizes = names(map(p.hidden, value.shape))
    return p.define(
        loose, f"tensor.extract_slice {value}{zeros} [{sizes}] {[1] * len(zeros)} : {value.type} to {loose.type}"
    )


def _fixed(p, value, shape):
    static = value._replace(shape=tuple(shape))
    return value if static == value else p.define(static, f"tensor.cast {value} : {value.type} to {static.type}")


def _is_dynamic(p):
    return not p.for_hardware and p.chance(0.25)


@statement(2)
def element(p):
    t = p.any("tensor")
    changed = p.define(t, f"tensor.insert {p.scalar(t.element)} into {t}[{names(map(p.below, t.shape))}] : {t.type}")
    return [
        changed,
        p.define(t.element, f"tensor.extract {p.pick((t, changed))}[{names(map(p.below, t.shape))}] : {t.type}"),
    ]


@statement(3)
def slices(p):
    t = p.any("tensor", least_rank=1)
    text, sizes, _ = slice_of(p, t.shape)
    part = t._replace(shape=tuple(size for size in sizes if size != 1 or p.chance(0.5)))
    taken = p.define(part, f"tensor.extract_slice {t}{text} : {t.type} to {part.type}")
    if p.chance(0.4):
        return taken
    source = p.like(part) if p.chance(0.5) else combined(p, taken, p.like(part))
    return p.define(
        t, f"tensor.insert_slice {source} into {t if p.chance(0.6) else p.like(t)}{text} : {part.type} into {t.type}"
    )


@statement(2)
def reshape(p):
    t = p.any("tensor", least_rank=1)
    count, rank, loose = math.prod(t.shape), len(t.shape), _loosened(p, t, _is_dynamic(p))
    flat = t._replace(shape=(count,))
    if rank > 1:
        joined = t._replace(shape=(None if None in loose.shape else count,))
        t = _fixed(
            p,
            p.define(joined, f"tensor.collapse_shape {loose} [{list(range(rank))}] : {loose.type} into {joined.type}"),
            flat.shape,
        )
    first = p.pick([n for n in range(1, count + 1) if count % n == 0])
    split = t._replace(shape=p.pick([(first, count // first), (first, 1, count // first)]))
    groups = [list(range(len(split.shape)))]
    return p.define(
        split, f"tensor.expand_shape {t} {groups} output_shape {list(split.shape)} : {flat.type} into {split.type}"
    )


@statement()
def pad(p):
    t = p.any("tensor", least_rank=1)
    low, high = ([p.pick((0, 0, 1, 2)) for _ in t.shape] for _ in "lh")
    padded, index = (
        t._replace(shape=tuple(map(sum, zip(low, t.shape, high, strict=True)))),
        [p.fresh("index") for _ in low],
    )
    filler = p.scalar(t.element)
    with p.nested(index) as lines:
        p.emit(
            "tensor.yield "
            f"{combined(p, filler, p.converted(index[-1], t.element)) if p.chance(0.3) else filler} : {t.element}"
        )
    body = f"^bb0({', '.join(f'{each}: index' for each in index)}):\n" + "\n".join(lines)
    return p.define(padded, f"tensor.pad {t} low{low} high{high} {{\n{body}\n}} : {t.type} to {padded.type}")


@statement()
def concat(p):
    t = p.any("tensor", least_rank=1)
    axis, is_dynamic = p.random.randrange(len(t.shape)), _is_dynamic(p)
    shapes = [t.shape, *((*t.shape[:axis], p.pick((1, 2, 3)), *t.shape[axis + 1 :]) for _ in range(p.pick((1, 2))))]
    parts = [_loosened(p, each, is_dynamic) for each in (t, *(_tensor(p, shape, t.element) for shape in shapes[1:]))]
    shape = (*t.shape[:axis], sum(each[axis] for each in shapes), *t.shape[axis + 1 :])
    joined = t._replace(shape=(None,) * len(shape) if is_dynamic else shape)
    return _fixed(
        p,
        p.define(
            joined,
            f"tensor.concat dim({axis}) {names(parts)} : ({', '.join(each.type for each in parts)}) -> {joined.type}",
        ),
        shape,
    )


def _linalg(p, op, inputs, output, rest="", has_arrow=True):
    is_dynamic = _is_dynamic(p)
    inputs, loose = (
        [each if each.form == "scalar" else _loosened(p, each, is_dynamic) for each in inputs],
        _loosened(p, output, is_dynamic),
    )
    text = (
        f"linalg.{op} {f'ins({typed(inputs)})' if inputs else ''} outs({typed([loose])}) {rest} "
        f"{f'-> {loose.type}' * has_arrow}"
    )
    return _fixed(p, p.define(loose, text), output.shape)


def _body(p, arguments, element, rank=0):
    inner = [p.fresh(each.element) for each in arguments]
    with p.nested(inner) as lines:
        value = p.scalar(element)
        for each in inner[:-1]:
            value = combined(
                p, value, p.converted(each, element) if is_real(element) or not is_real(each.element) else value
            )
        if rank and p.chance(0.3):
            value = combined(
                p, value, p.converted(p.define("index", f"linalg.index {p.random.randrange(rank)} : index"), element)
            )
    return inner, lines, value


def _accumulated(p, lines, value, total):
    """In a way for which the order does not matter, or only for rounding."""
    op, made = (
        p.pick("addf maximumf minimumf maxnumf" if is_real(total.element) else "addi addi muli xori maxsi minui"),
        p.fresh(total),
    )
    lines.append(f"{made} = arith.{op} {names(p.random.sample([value, total], 2))} : {total.type}")
    return made


@statement(4)
def generic(p):
    extents, element = p.shape(3, 1), p.element()
    loops = [f"d{n}" for n in range(len(extents))]
    kept = p.random.sample(range(len(loops)), len(loops) if p.chance(0.5) else p.random.randrange(len(loops)))
    accesses = [[(loops[n], extents[n]) for n in p.random.sample(range(len(loops)), len(loops))]]
    for _ in range(p.pick((0, 1, 2))):
        options = [
            p.pick(
                [
                    (loop, n),
                    (loop, n),
                    (f"{n - 1} - {loop}", n),
                    (f"{loop} * 2 + 1", 2 * n),
                    (f"{loop} + {loops[0]}", n + extents[0] - 1),
                ]
            )
            for loop, n in zip(loops, extents, strict=True)
        ]
        accesses.append(p.random.sample(options, p.random.randint(0, len(options))))
    inputs = [_tensor(p, [n for _, n in each], element if p.chance(0.7) else p.element()) for each in accesses]
    accesses.append([(loops[n], extents[n]) for n in kept])
    reads = len(kept) < len(loops) or p.chance(0.3)
    output = (_tensor if reads else _destination)(p, [extents[n] for n in kept], element)
    inner, lines, value = _body(p, [*inputs, output], element, len(loops))
    value = _accumulated(p, lines, value, inner[-1]) if reads else value
    maps = ", ".join(
        f"affine_map<({', '.join(loops)}) -> ({', '.join(text for text, _ in each)})>" for each in accesses
    )
    kinds = ", ".join('"parallel"' if n in kept else '"reduction"' for n in range(len(loops)))
    body = "\n".join(
        [
            f"{{\n^bb0({', '.join(f'{each}: {each.type}' for each in inner)}):",
            *lines,
            f"linalg.yield {typed([value])}\n}}",
        ]
    )
    return _linalg(p, f"generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}", inputs, output, body)


@statement(2)
def product(p):
    m, n, k, b = (p.pick((1, 2, 3, 4, 5, 9)) for _ in "mnkb")
    window = p.pick((1, 2, 3))
    op, left, right, result = p.pick(
        [
            ("matmul", (m, k), (k, n), (m, n)),
            ("matmul {cast = #linalg.type_fn<cast_unsigned>}", (m, k), (k, n), (m, n)),
            ("batch_matmul", (2, m, k), (2, k, n), (2, m, n)),
            ("matvec", (m, k), (k,), (m,)),
            ("dot", (k,), (k,), ()),
            ("conv_2d", (m + window - 1, b + 1), (window, 2), (m, b)),
            (
                "conv_1d_nwc_wcf {strides = dense<2> : tensor<1xi64>}",
                (1, 2 * m + window - 2, 2),
                (window, 2, n),
                (1, m, n),
            ),
            (
                "pooling_nwc_max {dilations = dense<2> : tensor<1xi64>}",
                (1, m + 2 * window - 2, n),
                (window,),
                (1, m, n),
            ),
        ]
    )
    narrow, wide = p.pick(
        [("i8", "i32"), ("i32", "i32"), ("f32", "f32"), ("f32", "f32"), ("f16", "f32"), ("i16", "i64"), ("f64", "f64")]
    )
    made = _linalg(p, op, [_tensor(p, left, narrow), _tensor(p, right, narrow)], _tensor(p, result, wide))
    p.scope = [each for each in p.scope if each != made or not is_real(wide)]
    return made


@statement(2)
def rearranged(p):
    t, op = p.any("tensor", least_rank=1), p.pick("transpose transpose broadcast fill copy add")
    if op == "transpose":
        order = p.random.sample(range(len(t.shape)), len(t.shape))
        return _linalg(
            p, op, [t], _destination(p, [t.shape[n] for n in order], t.element), f"permutation = {order}", False
        )
    if op == "broadcast" and len(t.shape) < 3:
        axis = p.random.randint(0, len(t.shape))
        return _linalg(
            p,
            op,
            [t],
            _destination(p, [*t.shape[:axis], 3, *t.shape[axis:]], t.element),
            f"dimensions = [{axis}]",
            False,
        )
    if op == "add" and t.element not in ("i1", "index"):
        return _linalg(
            p, p.pick("add sub mul max min"), [t, p.like(t)], p.pick((t, _destination(p, t.shape, t.element)))
        )
    return _linalg(p, "copy", [t], p.like(t)) if op == "copy" else _linalg(p, "fill", [p.scalar(t.element)], t)


@statement(0.7)
def packed(p):
    t = p.any("tensor", least_rank=1, most_rank=2)
    axes = p.random.sample(range(len(t.shape)), p.random.randint(1, len(t.shape)))
    tiles, order = [p.pick((1, 2, 3)) for _ in axes], p.random.sample(range(len(t.shape)), len(t.shape))
    counts = [-(-extent // dict(zip(axes, tiles, strict=True)).get(axis, 1)) for axis, extent in enumerate(t.shape)]
    tiled = _destination(p, [*(counts[axis] for axis in order), *tiles], t.element)
    how = f"outer_dims_perm = {order} inner_dims_pos = {axes} inner_tiles = {tiles}"
    padding = f"padding_value({p.scalar(t.element)} : {t.element})"
    tiled = p.define(
        tiled, f"linalg.pack {t} {padding} {how} into {tiled} : {t.type} -> {tiled.type}", len(tiled.shape) < 4
    )
    changed = combined(p, tiled, p.constant(tiled)) if p.chance(0.5) else tiled
    p.scope = [each for each in p.scope if len(each.shape) < 4]
    return [
        tiled,
        p.define(
            t, f"linalg.unpack {changed} {how} into {_destination(p, t.shape, t.element)} : {tiled.type} -> {t.type}"
        ),
    ]


@statement(0.5, nests=True)
def shared_by_threads(p):
    t = p.any("tensor", least_rank=1)
    row, shared, other = p.fresh("index"), p.fresh(t), p.like(t)
    part = t._replace(shape=(1, *t.shape[1:]))
    where = f"[{names([row, *[0] * (len(t.shape) - 1)])}] {list(part.shape)} {[1] * len(t.shape)}"
    with p.nested([row]) as lines:
        own, theirs = (
            p.define(part, f"tensor.extract_slice {each}{where} : {t.type} to {part.type}") for each in (shared, other)
        )
        changed = combined(p, own, theirs)
        p.emit(
            f"scf.forall.in_parallel {{\ntensor.parallel_insert_slice {changed} into {shared}{where} : "
            f"{part.type} into {t.type}\n}}"
        )
    return p.define(
        t,
        f"scf.forall ({row}) in ({t.shape[0]}) shared_outs({shared} = {t}) -> {t.type} {{\n" + "\n".join(lines) + "\n}",
    )


@statement()
def from_buffer(p):
    source = buffer(p)
    t = source._replace(form="tensor", layout="")
    t = p.define(t, f"bufferization.to_tensor {source} : {source.type} to {t.type}")
    if p.chance(0.5):
        p.emit(
            f"bufferization.materialize_in_destination {combined(p, t, p.like(t))} in writable {source} : "
            f"({t.type}, {source.type}) -> ()"
        )
    return t


@statement(3)
def tosa(p):
    t = p.any("tensor", p.pick("i8 i16 i32 i32 f32 f32 f16"), least_rank=1)
    other = _tensor(p, [p.pick((n, n, 1)) for n in t.shape], t.element)
    kind = p.pick("binary binary unary compare cast reduce clamp")

    def op(name, operands, result, attributes="", keeps=True):
        return p.define(
            result,
            f"tosa.{name} {names(operands)} {attributes} : ({', '.join(each.type for each in operands)}) -> "
            f"{result.type}",
            keeps,
        )

    mode = f"nan_mode = {p.pick('PROPAGATE IGNORE')}" if is_real(t.element) else ""
    if kind == "binary" and (t.element == "i32" or is_real(t.element)):
        name = p.pick("add sub maximum minimum mul")
        if name == "mul":
            shift = Value("", "i8", "tensor", (1,))
            amount = p.pick((0, 1, 30)) if t.element == "i32" else 0
            return op(
                name,
                [
                    t,
                    other,
                    p.define(
                        shift, f'"tosa.const"() <{{values = dense<{amount}> : {shift.type}}}> : () -> {shift.type}'
                    ),
                ],
                t,
                keeps=not amount,
            )
        return op(name, [t, other], t, f"{{{mode}}}" * (len(name) > 3), keeps=len(name) > 3 and not mode)
    if kind == "binary":
        name = p.pick(
            "bitwise_and bitwise_or bitwise_xor logical_left_shift logical_right_shift arithmetic_right_shift"
        )
        other = p.constant(other, p.random.randrange(width(t.element))) if "shift" in name else other
        return op(name, [t, other], t, f"{{round = {p.pick('true false')}}}" * name.startswith("arithmetic"))
    if kind == "unary":
        names_ = (
            "abs ceil floor exp log tanh sigmoid reciprocal rsqrt erf"
            if is_real(t.element)
            else "bitwise_not" + " abs clz" * (t.element == "i32")
        )
        return op(p.pick(names_), [t], t, keeps=False)
    if kind == "compare" and t.element in ("i32", "f32", "f16"):
        return op("select", [op(p.pick("equal greater greater_equal"), [t, other], t.of("i1")), other, t], t)
    if kind == "reduce" and t.element in ("i32", "f32"):
        axis, name = p.random.randrange(len(t.shape)), p.pick("reduce_sum reduce_max reduce_min argmax")
        result = t._replace(shape=(*t.shape[:axis], *[1] * (name != "argmax"), *t.shape[axis + 1 :]))
        attributes = f"{{axis = {axis} : i32{f', {mode}' * (bool(mode) and name != 'reduce_sum')}}}"
        return op(name, [t], result.of("i32") if name == "argmax" else result, attributes, keeps=False)
    if kind == "clamp" and t.element != "i32":
        low, high = ("-1.5", "2.0") if is_real(t.element) else (p.pick((-128, -3, 0)), p.pick((0, 5, 127)))
        return op(
            "clamp",
            [t],
            t,
            f"{{min_val = {low} : {t.element}, max_val = {high} : {t.element}{f', {mode}' * bool(mode)}}}",
        )
    target = p.pick("i8 i16 i32 f32 f16" + " i1" * (not is_real(t.element)))
    return op("cast", [t], t.of(target), keeps=is_real(target) or not is_real(t.element))
