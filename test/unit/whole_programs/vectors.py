"""vector."""

import math

from whole_programs.arithmetic import comparison
from whole_programs.program import Value, is_real, names, statements, width

STATEMENTS, _statement = statements()


def statement(weight=1):
    return _statement(weight, for_hardware=False)


def _vector(p, shape, element):
    return p.like(Value("", element, "vector", tuple(shape)))


def _kind(p, element):
    return p.pick(
        "add mul maximumf minimumf maxnumf minnumf"
        if is_real(element)
        else "add mul and or xor maxsi minsi maxui minui"
    )


def _mask(p, shape):
    like, how = Value("", "i1", "vector", tuple(shape)), p.pick("create constant compare")
    if how == "create":
        return p.define(like, f"vector.create_mask {names([p.below(extent + 2) for extent in shape])} : {like.type}")
    if how == "constant":
        return p.define(like, f"vector.constant_mask {[p.random.randint(1, extent) for extent in shape]} : {like.type}")
    return comparison(p, _vector(p, shape, "i32"))


def _perhaps_masked(p, result, text, shape, keeps=True):
    if p.chance(0.3):
        mask = _mask(p, shape)
        text = f"vector.mask {mask} {{ {text} }} : {mask.type} -> {result.type}"
    return p.define(result, text, keeps)


@statement(2)
def lanes(p):
    v = p.any("vector", least_rank=1)
    depth = p.random.randint(1, len(v.shape))
    part = v._replace(shape=v.shape[depth:], form="vector" if depth < len(v.shape) else "scalar")

    def position():
        return names(
            [p.below(n) if len(v.shape) == 1 and p.chance(0.5) else p.random.randrange(n) for n in v.shape[:depth]]
        )

    changed = (
        p.define(v, f"vector.insert {p.like(part)}, {v}[{position()}] : {part.type} into {v.type}")
        if p.chance(0.6)
        else v
    )
    return [changed, p.define(part, f"vector.extract {changed}[{position()}] : {part.type} from {v.type}")]


@statement(2)
def strided(p):
    v = p.any("vector", least_rank=1)
    sizes = [p.random.randint(1, extent) for extent in v.shape]
    part, ones = v._replace(shape=tuple(sizes)), [1] * len(sizes)

    def offsets():
        return [p.random.randint(0, extent - size) for extent, size in zip(v.shape, sizes, strict=True)]

    if p.chance(0.6):
        v = p.define(
            v,
            f"vector.insert_strided_slice {p.like(part)}, {v} {{offsets = {offsets()}, strides = {ones}}} : "
            f"{part.type} into {v.type}",
        )
    return p.define(
        part,
        f"vector.extract_strided_slice {v} {{offsets = {offsets()}, sizes = {sizes}, strides = {ones}}} : "
        f"{v.type} to {part.type}",
    )


@statement(4)
def moved(p):
    v, op = (
        p.any("vector", least_rank=1),
        p.pick("transpose shape_cast broadcast shuffle interleave deinterleave bitcast"),
    )
    count, last = math.prod(v.shape), v.shape[-1]
    if op == "transpose":
        order = p.random.sample(range(len(v.shape)), len(v.shape))
        result = v._replace(shape=tuple(v.shape[n] for n in order))
        return p.define(result, f"vector.transpose {v}, {order} : {v.type} to {result.type}")
    if op == "shuffle":
        chosen = [p.random.randrange(2 * v.shape[0]) for _ in range(p.pick((1, 2, 4)))]
        return p.define(
            v._replace(shape=(len(chosen), *v.shape[1:])),
            f"vector.shuffle {v}, {p.like(v)} {chosen} : {v.type}, {v.type}",
        )
    if op == "interleave" and count < 30:
        result = v._replace(shape=(*v.shape[:-1], 2 * last))
        return p.define(result, f"vector.interleave {v}, {p.like(v)} : {v.type} -> {result.type}")
    if op == "deinterleave" and last % 2 == 0:
        half = v._replace(shape=(*v.shape[:-1], last // 2))
        return p.define([half, half], f"vector.deinterleave {v} : {v.type} -> {half.type}")
    if op == "bitcast" and v.element in ("i8", "i16", "i32", "i64") and count < 30:
        element = p.pick(
            [each for each in ("i4", "i8", "i16", "i32", "i64") if last * width(v.element) % width(each) == 0]
        )
        result = Value("", element, "vector", (*v.shape[:-1], last * width(v.element) // width(element)))
        return p.define(result, f"vector.bitcast {v} : {v.type} to {result.type}", math.prod(result.shape) < 40)
    if op == "broadcast" and len(v.shape) < 3 and count < 12:
        result = v._replace(
            shape=(*[2] * p.pick((0, 1)), *(p.pick((1, 3)) if extent == 1 else extent for extent in v.shape))
        )
        return p.define(result, f"vector.broadcast {v} : {v.type} to {result.type}")
    first = p.pick([n for n in range(1, count + 1) if count % n == 0])
    result = v._replace(shape=p.pick([(count,), (first, count // first), (1, first, count // first)]))
    return p.define(result, f"vector.shape_cast {v} : {v.type} to {result.type}")


@statement(2)
def reduction(p):
    v = p.any("vector", least_rank=1)
    kind, is_exact = _kind(p, v.element), not is_real(v.element)
    if len(v.shape) == 1 and p.chance(0.5):
        start = f", {p.scalar(v.element)}" if p.chance(0.6) else ""
        text = f"vector.reduction <{kind}>, {v}{start} : {v.type} into {v.element}"
        return _perhaps_masked(p, Value("", v.element), text, v.shape, is_exact and bool(start))
    axes = sorted(p.random.sample(range(len(v.shape)), p.random.randint(1, len(v.shape))))
    shape = tuple(extent for axis, extent in enumerate(v.shape) if axis not in axes)
    total = p.like(v._replace(shape=shape, form="vector" if shape else "scalar"))
    return _perhaps_masked(
        p, total, f"vector.multi_reduction <{kind}>, {v}, {total} {axes} : {v.type} to {total.type}", v.shape, is_exact
    )


@statement(0.5)
def scan(p):
    v = p.any("vector", p.pick("i8 i32 f32"), least_rank=1)
    axis = p.random.randrange(len(v.shape))
    initial = _vector(p, [extent for n, extent in enumerate(v.shape) if n != axis], v.element)
    how = f"{{inclusive = {p.pick('true false')}, reduction_dim = {axis} : i64}}"
    return p.define(
        [v, initial],
        f"vector.scan <{_kind(p, v.element)}>, {v}, {initial} {how} : {v.type}, {initial.type}",
        keeps=False,
    )


@statement()
def products(p):
    narrow, wide = p.pick([("i8", "i32"), ("i32", "i32"), ("f32", "f32"), ("f16", "f32"), ("f64", "f64")])
    extents = {loop: p.pick((1, 2, 3, 4)) for loop in "mnk"}
    if p.chance(0.3):
        a, b, total = (
            _vector(p, [extents["m"]], wide),
            _vector(p, [extents["n"]], wide),
            _vector(p, [extents["m"], extents["n"]], wide),
        )
        return p.define(
            total,
            f"vector.outerproduct {a}, {b}, {total} {{kind = #vector.kind<{_kind(p, wide)}>}} : {a.type}, {b.type}",
            not is_real(wide),
        )
    loops, *orders = p.pick(
        [
            ("mnk", "mk", "kn", "mn"),
            ("mnk", "km", "nk", "nm"),
            ("mk", "mk", "k", "m"),
            ("mk", "km", "mk", "m"),
            ("k", "k", "k", ""),
        ]
    )
    a, b = (_vector(p, [extents[loop] for loop in order], narrow) for order in orders[:2])
    total = _vector(p, [extents[loop] for loop in orders[2]], wide) if orders[2] else p.scalar(wide)
    maps = ", ".join(f"affine_map<({', '.join(loops)}) -> ({', '.join(order)})>" for order in orders)
    kinds = ", ".join('"reduction"' if loop == "k" else '"parallel"' for loop in loops)
    how = (
        f"{{indexing_maps = [{maps}], iterator_types = [{kinds}], kind = "
        f"#vector.kind<{'add' if p.chance(0.7) else _kind(p, wide)}>}}"
    )
    text = f"vector.contract {how} {a}, {b}, {total} : {a.type}, {b.type} into {total.type}"
    return _perhaps_masked(p, total, text, [extents[loop] for loop in loops], not is_real(wide))


@statement(3)
def transfer(p):
    base = (
        p.existing(lambda each: each.form == "memref" and each.shape)
        if p.chance(0.6)
        else p.any("tensor", least_rank=1)
    )
    reads, rank = p.chance(0.5), len(base.shape)
    walked = (
        p.random.sample(range(rank), p.random.randint(1, rank))
        if p.chance(0.5)
        else list(range(p.random.randrange(rank), rank))
    )
    sizes = {axis: p.pick((1, 2, 3, 4)) for axis in walked}
    fits = {axis: sizes[axis] <= base.shape[axis] and p.chance(0.5) for axis in walked}
    start = names(
        [p.below(extent - (sizes[axis] - 1 if fits.get(axis) else 0)) for axis, extent in enumerate(base.shape)]
    )
    results = [(f"d{axis}", sizes[axis], fits[axis]) for axis in walked]
    if reads and len(results) < 3 and p.chance(0.2):
        results.insert(p.random.randint(0, len(results)), ("0", 2, True))
    v = Value("", base.element, "vector", tuple(size for _, size, _ in results))
    map_ = f"affine_map<({', '.join(f'd{n}' for n in range(rank))}) -> ({', '.join(text for text, _, _ in results)})>"
    how = f"{{in_bounds = {str([each for _, _, each in results]).lower()}, permutation_map = {map_}}}"
    mask = f", {_mask(p, [sizes[axis] for axis in sorted(walked)])}" if p.chance(0.3) else ""
    if reads:
        return p.define(
            v, f"vector.transfer_read {base}[{start}], {p.scalar(base.element)}{mask} {how} : {base.type}, {v.type}"
        )
    text = f"vector.transfer_write {p.like(v)}, {base}[{start}]{mask} {how} : {v.type}, {base.type}"
    return p.define(base, text) if base.form == "tensor" else p.emit(text)


@statement(2)
def access(p):
    base, count = p.pick(p.arguments[2:5]), p.pick((1, 3, 4, 8))
    place = f"{base}[{names([*map(p.below, base.shape[:-1]), p.below(base.shape[-1] - count + 1)])}]"
    v, mask = _vector(p, [count], base.element), _mask(p, [count])
    offsets = Value("", p.pick("i32 index i8"), "vector", (count,))
    offsets = p.constant(offsets, p.random.sample(range(count), count))
    op = p.pick("load store maskedload maskedstore expandload compressstore gather scatter")
    operands = [v] if op == "store" else [] if op == "load" else [mask, v]
    types = ", ".join(each.type for each in [base, *[offsets] * (op in ("gather", "scatter")), *(operands or [v])])
    place += f" [{offsets}]" * (op in ("gather", "scatter"))
    text = (
        f"vector.store {v}, {place} : {types}"
        if op == "store"
        else f"vector.{op} {', '.join([place, *map(str, operands)])} : {types}"
    )
    if op.endswith("store") or op == "scatter":
        return p.emit(text)
    return p.define(v, text if op == "load" else f"{text} into {v.type}")
