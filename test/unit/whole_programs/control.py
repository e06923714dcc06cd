"""scf, affine, cf and func."""

from whole_programs.arithmetic import combined, condition
from whole_programs.program import Value, is_real, names, statements, typed, types

STATEMENTS, statement = statements()


def _carried(p, least=0):
    forms = "scalar scalar scalar" + " tensor vector" * (not p.for_hardware)
    chosen = [p.pick(forms) for _ in range(p.random.randrange(least, 4))]
    return [p.scalar(p.element()) if form == "scalar" else p.any(form) for form in chosen]


def _successors(p, values):
    """For a terminator: some stay, some swap, and some change."""
    return [
        each if p.chance(0.2) else p.like(each) if p.chance(0.4) else combined(p, each, p.like(each)) for each in values
    ]


def _region(p, carried, ending, arguments=(), **options):
    with p.nested(arguments, **options) as lines:
        p.block(p.random.randrange(4))
        p.emit(f"{ending} {typed(_successors(p, carried))}")
    return "{\n" + "\n".join(lines) + "\n}"


def _results(values):
    return f"-> ({types(values)})" if values else ""


def _bound(inner, initial):
    return ", ".join(f"{name} = {value}" for name, value in zip(inner, initial, strict=True))


def _iteration_arguments(inner, initial):
    return f"iter_args({_bound(inner, initial)}) {_results(initial)}" if initial else ""


def _small(p, element="index"):
    """From -3 to 6."""
    shifted = p.define("index", f"arith.subi {p.below(10)}, {p.index(3)} : index")
    return shifted if element == "index" else p.define(element, f"arith.index_cast {shifted} : index to {element}")


@statement(2, nests=True)
def loop(p):
    element, initial = p.pick("index index i8 i32"), _carried(p)
    lower, upper, step = _small(p, element), _small(p, element), p.constant(element, p.pick((1, 1, 2, 3)))
    if is_unsigned := element == "i8" and p.chance(0.5):
        lower, upper, step = (
            p.constant(element, n) for n in (p.pick((0, 120)), p.pick((-120, -1, 3)), p.pick((50, 100)))
        )
    counter, inner = p.fresh(element), [p.fresh(each) for each in initial]
    body = _region(p, inner, "scf.yield", [counter, *inner])
    head = f"scf.for {'unsigned ' * is_unsigned}{counter} = {lower} to {upper} step {step}"
    return p.define(initial, f"{head} {_iteration_arguments(inner, initial)} : {element} {body}")


@statement(2, nests=True)
def conditional(p):
    holds, results = condition(p), _carried(p)
    then, otherwise = (_region(p, results, "scf.yield") for _ in "te")
    return p.define(results, f"scf.if {holds} {_results(results)} {then} else {otherwise}")


@statement(0.5, nests=True)
def switch(p):
    index, results = p.below(5), _carried(p)
    cases = " ".join(
        f"case {n} {_region(p, results, 'scf.yield')}" for n in p.random.sample(range(-1, 5), p.pick((0, 1, 3)))
    )
    arrow = f"-> {types(results)}" if results else ""
    return p.define(results, f"scf.index_switch {index} {arrow} {cases} default {_region(p, results, 'scf.yield')}")


def _counted_down(p, counter):
    return p.define("index", f"arith.subi {counter}, {p.index(1)} : index")


@statement(nests=True)
def while_loop(p):
    initial = [p.below(4), *_carried(p)]
    before, after = ([p.fresh(each) for each in initial] for _ in "ba")
    with p.nested(before) as test:
        p.block(p.random.randrange(2))
        goes_on = p.define("i1", f"arith.cmpi sgt, {before[0]}, {p.index(0)} : index")
        p.emit(f"scf.condition({goes_on}) {typed([before[0], *_successors(p, before[1:])])}")
    with p.nested(after) as body:
        p.block(p.random.randrange(3))
        p.emit(f"scf.yield {typed([_counted_down(p, after[0]), *_successors(p, after[1:])])}")
    label = ", ".join(f"{each}: {each.type}" for each in after)
    regions = "{{\n{}\n}} do {{\n^bb0({}):\n{}\n}}".format("\n".join(test), label, "\n".join(body))
    return p.define(
        initial, f"scf.while ({_bound(before, initial)}) : ({types(initial)}) -> ({types(initial)}) {regions}"
    )


@statement(0.7, for_hardware=False, nests=True)
def reduction_in_parallel(p):
    total, counters = p.scalar(p.pick("i32 i64 f32")), [p.fresh("index") for _ in range(p.pick((1, 2)))]
    bounds = [
        names([make() for _ in counters])
        for make in (lambda: _small(p), lambda: _small(p), lambda: p.index(p.pick((1, 2))))
    ]
    op = p.pick("maximumf minimumf" if is_real(total.element) else "addi muli xori maxsi minui")
    with p.nested(counters) as lines:
        term, a, b = (
            combined(p, p.converted(counters[-1], total.element), p.like(total)),
            p.fresh(total),
            p.fresh(total),
        )
        p.emit(f"scf.reduce({term} : {term.type}) {{\n^bb0({a}: {a.type}, {b}: {a.type}):")
        p.emit(f"scf.reduce.return {p.define(a, f'arith.{op} {a}, {b} : {a.type}')} : {a.type}\n}}")
    head = "scf.parallel ({}) = ({}) to ({}) step ({})".format(names(counters), *bounds)
    return p.define(total, f"{head} init ({total}) -> {total.type} {{\n" + "\n".join(lines) + "\n}")


def expression(p, terms, depth=2):
    if not depth or p.chance(0.2):
        return p.pick([*terms, *terms, str(p.random.randrange(-3, 8))])
    left, op = expression(p, terms, depth - 1), p.pick("+ + - * mod floordiv ceildiv")
    right = (
        expression(p, terms, depth - 1) if op in "+-" else p.pick((1, 2, 3, 4, 8, -2) if op == "*" else (1, 2, 3, 4, 8))
    )
    return f"({left} {op} {right})"


def _map(p, count, kind="affine_map"):
    """Applied to the counters of the affine loops around, and to a symbol where one is valid."""
    symbols = [_small(p)] if not p.depth else [each for each in p.scope if each.name == "%symbol"]
    dimensions = [f"d{n}" for n in range(len(p.counters))]
    results = [expression(p, [*dimensions, *["s0"] * len(symbols)] or ["1"]) for _ in range(count)]
    head, tail = (
        f"({', '.join(dimensions)}){'[s0]' * len(symbols)}",
        f"({names(p.counters)}){f'[{names(symbols)}]' * len(symbols)}",
    )
    if kind == "affine_set":
        return (
            f"affine_set<{head} : ({', '.join(each + p.pick((' >= 0', ' >= 0', ' == 0')) for each in results)})>{tail}"
        )
    return f"affine_map<{head} -> ({', '.join(results)})>{tail}"


def _with_symbol(p):
    if not p.depth and not any(each.name == "%symbol" for each in p.scope):
        p.emit(f"%symbol = arith.addi {_small(p)}, {p.index(1)} : index")
        p.scope.append(Value("%symbol", "index"))


@statement(3, nests=True)
def affine_loop(p):
    _with_symbol(p)
    initial, counter = _carried(p) if p.chance(0.5) else [], p.fresh("index")
    lower = f"max {_map(p, p.pick((1, 2)))}" if p.chance(0.2) else p.pick((0, 0, 1, -2))
    upper = f"min {_map(p, 2)}" if p.chance(0.3) else p.pick((0, 1, 4, 6, 8) if p.depth else (1, 6, 8, 19))
    inner = [p.fresh(each) for each in initial]
    body = _region(p, inner, "affine.yield", [counter, *inner], counters=[counter])
    return p.define(
        initial,
        f"affine.for {counter} = {lower} to {upper} step {p.pick((1, 1, 1, 2, 3))} "
        f"{_iteration_arguments(inner, initial)} {body}",
    )


@statement(nests=True)
def affine_conditional(p):
    results = _carried(p)
    set_ = _map(p, p.pick((1, 2)), "affine_set")
    then, otherwise = (_region(p, results, "affine.yield") for _ in "te")
    return p.define(results, f"affine.if {set_} {_results(results)} {then} else {otherwise}")


@statement(0.5, nests=True)
def affine_reduction(p):
    element, counter = p.pick("i32 i8 f32"), p.fresh("index")
    how = p.pick("maximumf minimumf addf" if is_real(element) else "addi muli andi ori")
    with p.nested([counter]) as lines:
        p.emit(f"affine.yield {typed([combined(p, p.converted(counter, element), p.scalar(element))])}")
    head = f'affine.parallel ({counter}) = ({p.pick((0, -2))}) to ({p.pick((1, 5))}) reduce ("{how}") -> {element}'
    return p.define(element, head + " {\n" + "\n".join(lines) + "\n}", keeps=False)


@statement(2)
def affine_arithmetic(p):
    op = p.pick("apply apply min max delinearize linearize")
    if op == "delinearize":
        return p.define(
            ["index"] * 3,
            f"affine.delinearize_index {p.below(24)} into ({p.pick(('2, 3, 4', '3, 4', '1, 8'))}) : index, "
            "index, index",
        )
    if op == "linearize":
        digits = names([p.below(2), p.below(3), p.below(4)])
        return p.define("index", f"affine.linearize_index {p.pick(('', 'disjoint'))} [{digits}] by (2, 3, 4) : index")
    return p.define("index", f"affine.{op} {_map(p, 1 if op == 'apply' else 3)}")


@statement(0.7, nests=True)
def blocks(p):
    """A loop or a switch, made of branches."""
    initial = [p.below(4), *(p.scalar(p.element()) for _ in range(p.pick((1, 2))))]
    head, body, last = ([p.fresh(each) for each in initial] for _ in range(3))

    def label(name, values):
        p.emit(f"^{name}({', '.join(f'{each}: {each.type}' for each in values)}):")

    with p.nested() as lines:
        p.emit(f"cf.br ^head({typed(initial)})")
        label("head", head)
        flag = p.define("i32", f"arith.index_cast {head[0]} : index to i32")
        if p.chance(0.5):
            p.emit(
                f"cf.cond_br {p.define('i1', f'arith.cmpi sgt, {head[0]}, {p.index(0)} : index')}, "
                f"^body({typed(head)}), ^last({typed(head)})"
            )
        else:
            p.emit(
                f"cf.switch {flag} : i32, [default: ^last({typed(head)}), 1: ^body({typed(head)}), 3: "
                f"^body({typed([head[0], *initial[1:]])})]"
            )
        with p.nested(body) as inside:
            label("body", body)
            p.block(p.random.randrange(3))
            p.emit(f"cf.br ^head({typed([_counted_down(p, body[0]), *_successors(p, body[1:])])})")
        p.lines += inside
        label("last", last)
        p.emit(f"scf.yield {typed(last)}")
    return p.define(initial, f"scf.execute_region -> ({types(initial)}) {{\n" + "\n".join(lines) + "\n}")


@statement(nests=True)
def call(p):
    given, results, name = _carried(p), _carried(p), p.fresh("index").name[1:]
    inner = [p.fresh(each) for each in given]
    with p.nested() as lines:
        p.scope, p.counters = [*p.arguments[2:5], *inner], []
        p.block(p.random.randrange(1, 5))
        p.emit(f"return {typed([p.like(each) for each in results])}")
    head = ", ".join(f"{each}: {each.type}" for each in (*p.arguments, *inner))
    p.others.append(f"func.func private @{name}({head}) -> ({types(results)}) {{\n" + "\n".join(lines) + "\n}")
    made = []
    for _ in range(p.pick((1, 1, 2))):
        passed = [*p.arguments, *(p.like(each) for each in given)]
        made += p.define(results, f"func.call @{name}({names(passed)}) : ({types(passed)}) -> ({types(results)})")
    return made
