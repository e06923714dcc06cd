"""Random schedules on random loop nests: each step is refused, or keeps the results."""

import random
import re

from hypothesis import given, settings
from hypothesis import strategies as st
from schedules import assert_keeps_results, nest, program, scheduled, statement

from hclopt.support.diagnostics import HcloptError

SHAPE = "24x24"
PRELUDE = """%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c4 = arith.constant 4 : index
%seed = affine.load %A[0, 0] : !m
%wide = arith.index_cast %seed : i32 to index
%n = arith.remui %wide, %c4 : index
%none = arith.minui %wide, %c0 : index
%never = arith.cmpi ne, %none, %c0 : index
%T = memref.alloc() : !m
%S = memref.alloc() : memref<i32>
%R = memref.alloc() : memref<i32>
affine.store %seed, %S[] : memref<i32>
%other = affine.load %B[0, 0] : !m
affine.store %other, %R[] : memref<i32>"""
ENDING = """%last = affine.load %S[] : memref<i32>
affine.store %last, %A[23, 23] : !m"""
GUARDS = [
    "affine.if affine_set<(a, b) : (a - b >= 0)>(%i, %j) { BODY }",
    "affine.if affine_set<(a, b) : (a + b - 4 == 0)>(%i, %j) { } else { BODY }",
    "affine.if affine_set<(a) : (a mod 2 == 0)>(%j) { BODY }",
    "affine.if affine_set<(a)[n] : (n - a >= 0)>(%j)[%n] { BODY }",
    "%early = arith.cmpi ult, %i, %j : index scf.if %early { BODY }",
]
OPTIONAL = [
    "scf.if %never { BODY }",
    "affine.if affine_set<()[n] : (n - 1 >= 0)>()[%none] { BODY }",
    "affine.for %once = 0 to %none { BODY }",
    "affine.for %once = 3 to 3 { BODY }",
    "scf.for %once = %c0 to %none step %c1 { BODY }",
    "scf.while : () -> () { scf.condition(%never) } do { BODY scf.yield }",
]
RESULTS = {"split": 2, "tile": 4, "fuse": 1, "reuse_at": 1, "buffer_at": 1, "reshape": 1, "reform": 1}


def with_scalars(text):
    return re.sub(r"(%[SR]\[\]) : !m", r"\1 : memref<i32>", text)


def sometimes_under(rng, wrappers, body):
    return rng.choice(wrappers).replace("BODY", body) if rng.random() < 0.3 else body


def random_stage(rng, name, target, sources):
    size = rng.choice([5, 6, 6, 7])
    inner = rng.choice(
        [f"j {size}"] * 6 + ["j = 1 to 8 step 2", "j = 2 to 7", "j = 0 to affine_map<(d) -> (d + 1)>(%i)"]
    )
    inner = rng.choice([inner] * 8 + ["j = 0 to %n", "j = 4 to 4", "j = 0 to %none", "j = %n to 6"])
    loops = [rng.choice([f"i {size}"] * 12 + ["i = 1 to 6"] * 3 + ["i = 0 to %n", "i = 5 to 2"]), inner]
    is_reduction = rng.random() < 0.4
    forms = [("i", "j")] * 6 + [("j", "i"), ("i * 2", "j"), ("i", "j * 2"), ("8 - i", "j"), ("i + j", "j"), ("i", "0")]
    if is_reduction:
        loops.append(rng.choice(["k 3 reduction", "k 3"]))
        forms += [("i", "j + k"), ("i + k", "j"), ("i", "k"), ("k", "j"), ("i * 2 + k", "j * 2 + k")] * 2

    def accesses(array, count):
        rows, columns = rng.choice(forms)
        return [f"{array}[{rows} + {rng.randrange(3)}, {columns} + {rng.randrange(3)}]" for _ in range(count)]

    written = accesses(target, 1)[0] if rng.random() < 0.3 else f"{target}[i + 1, j + 1]"
    reads = accesses(sources[0], rng.randint(1, 3)) + accesses(rng.choice(sources), rng.randrange(2))
    formula = " ~ ".join(reads) + (f" {rng.choice('++~')} {written}" if is_reduction else "")
    formula += " ~ S[]" if rng.random() < 0.15 else ""
    body = sometimes_under(rng, GUARDS + OPTIONAL, statement(f"{written} = {formula}"))
    if rng.random() < 0.15:
        body += sometimes_under(rng, OPTIONAL, statement(f"S[] = A[i, j] {rng.choice('+~')} S[]"))
    text = nest(name, loops, body)
    if rng.random() < 0.15:
        row = statement(f"R[] = {target}[i + 1, 1]")
        text = text.replace("{\n", "{\n" + row, 1)
    return with_scalars(text)


def random_step(rng, printed, steps):
    """For the loops that the program has by now."""
    stages, names = {}, []
    for loop, stage in re.findall(r'loop_name = "([^"]+)"(?:, op_name = "(\w+)")?', printed):
        names.append(loop)
        if stage:
            stages[stage], names = [f"${stage}/{name}" for name in reversed(names)], []
    stage = rng.choice(sorted(stages))
    loops, (source, target) = stages[stage], (f"%{name} : !m" for name in ("AT" if stage == "p" else "TB"))
    at = rng.randrange(len(loops))
    loop, pair, array = loops[at], ", ".join((loops * 2)[max(at - 1, 0) :][:2]), f"%{rng.choice('ATTB')} : !m"
    windows = [f"%r{n} : !m" for n, step in enumerate(steps) if "reuse_at" in step]
    kinds = {
        "split": f"({loop}, {rng.randint(1, 5)})",
        "tile": f"({pair}, {rng.randint(2, 4)}, {rng.randint(2, 4)})",
        "reorder": f"({', '.join(rng.sample(loops, min(len(loops), rng.randint(2, 3))))})",
        "fuse": f"({pair})",
        "compute_at": f"($p, $c, {rng.choice(stages.get('c', loops))})",
        "reuse_at": f"({rng.choice([array, source, source, *windows[-1:]])}, {loop}) -> !m",
        "buffer_at": f"({rng.choice([array, target, target])}, {loop}) -> !m",
        "partition": f"({array}, {rng.choice(['Cyclic', 'Block'])}Partition, {rng.randrange(3)}, 5)",
        "reshape": f" {array} to memref<4x16x9xi32>",
        "reform": f"({array}) {{layout = affine_map<(a, b) -> (b, a)>}} -> !m",
        "outline": rng.choice(["($p)", "($p, $c)", '($c) {axis = "i"}']),
        "replace": rng.choice(["(%T : !m, %B : !m)", "(%S : memref<i32>, %R : memref<i32>)"]),
    }
    kind = rng.choices(list(kinds), [4, 4, 5, 3, 5, 8, 5, 1, 1, 1, 1, 3])[0]
    results = f"%r{len(steps)}:{RESULTS[kind]} = " if kind in RESULTS else ""
    return f"{results}hcl.{kind}{kinds[kind]}"


def check_random_schedule(rng):
    """Returns the steps that were accepted."""
    producer = random_stage(rng, "p", "T", rng.choice(["A", "A", "AT", "AB"]))
    consumer = random_stage(rng, "c", *rng.choice([("B", "T"), ("B", "TA"), ("B", "TB"), ("A", "T"), ("B", "A")]))
    ending = rng.choice(["", "memref.copy %T, %C : !m to !m"])
    start = rng.choice(["memref.copy %C, %T : !m to !m"] * 3 + ["linalg.fill ins(%seed : i32) outs(%T : !m)"])
    reset = sometimes_under(rng, OPTIONAL, rng.choice(["", "linalg.fill ins(%seed : i32) outs(%S : memref<i32>)"]))
    body, steps = "\n".join([PRELUDE, start, producer, reset, consumer, ending, ENDING]), []
    printed = scheduled(program(body, shape=SHAPE))
    for _ in range(rng.randint(3, 9)):
        if "op_name" not in printed:
            break
        step = random_step(rng, printed, steps)
        try:
            printed = scheduled(program(body, "\n".join([*steps, step]), shape=SHAPE))
        except HcloptError as error:
            assert "cannot apply" in str(error), f"{error}\n{body}\n{steps}\n{step}"
        else:
            steps.append(step)
    assert_keeps_results(body, "\n".join(steps), shape=SHAPE)
    return steps


@settings(max_examples=2 * settings.default.max_examples)
@given(st.integers(0, 2**32))
def test_a_schedule_is_refused_or_keeps_the_results(seed):
    check_random_schedule(random.Random(seed))


SET = """func.func private @set(%x: memref<i32>, %v: i32, %wanted: i1) {
  scf.if %wanted { affine.store %v, %x[] : memref<i32> }
  return
}"""
CERTAIN = ["affine.for %once = 0 to 2 { BODY }", "affine.if affine_set<()[n] : (n - 4 == 0)>()[%c4] { BODY }"]


def check_random_replacement(rng):
    """Two scalars take turns at being written and read, and some of the writes never happen."""
    lines = []
    for number in range(rng.randint(2, 4)):
        cell, other = rng.sample(["%S", "%R"], 2)
        write = rng.choice(
            [f"affine.store %v{number}, {cell}[] : memref<i32>"] * 3
            + [f"linalg.fill ins(%v{number} : i32) outs({cell} : memref<i32>)"] * 2
            + [f"func.call @set({cell}, %v{number}, %never) : (memref<i32>, i32, i1) -> ()"]
        )
        lines += [
            f"%v{number} = arith.constant {number + 1000} : i32",
            sometimes_under(rng, OPTIONAL + CERTAIN, write),
            f"%w{number} = affine.load {rng.choice([cell] * 7 + [other])}[] : memref<i32>",
            f"affine.store %w{number}, %B[1, {number}] : !m",
        ]
    step = "hcl.replace(%S : memref<i32>, %R : memref<i32>)"
    try:
        assert_keeps_results("\n".join([PRELUDE, *lines]), step, before=SET)
    except HcloptError as error:
        assert "cannot apply" in str(error)
        return False
    return True


def test_a_replacement_is_refused_or_keeps_the_results():
    assert {check_random_replacement(random.Random(seed)) for seed in range(40)} == {True, False}
