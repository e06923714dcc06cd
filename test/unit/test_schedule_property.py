"""Random schedules on random loop nests: each step is refused, or keeps the results."""

import random
import re

from hypothesis import given, settings
from hypothesis import strategies as st
from schedules import assert_keeps_results, nest, program, scheduled, statement

from hclopt.support.diagnostics import HcloptError

SHAPE = "24x24"
TEMPORARY = "%T = memref.alloc() : !m\nmemref.copy %C, %T : !m to !m"
RESULTS = {"split": 2, "tile": 4, "fuse": 1, "reuse_at": 1, "buffer_at": 1, "reshape": 1, "reform": 1}


def random_stage(rng, name, target, sources):
    size = rng.choice([5, 6, 6, 7])
    inner = rng.choice(
        [f"j {size}"] * 6 + ["j = 1 to 8 step 2", "j = 2 to 7", "j = 0 to affine_map<(d) -> (d + 1)>(%i)"]
    )
    loops = [rng.choice([f"i {size}"] * 4 + ["i = 1 to 6"]), inner]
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
    return nest(name, loops, statement(f"{written} = {formula}"))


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
        "replace": "(%T : !m, %B : !m)",
    }
    kind = rng.choices(list(kinds), [4, 4, 5, 3, 5, 8, 5, 1, 1, 1, 1, 1])[0]
    results = f"%r{len(steps)}:{RESULTS[kind]} = " if kind in RESULTS else ""
    return f"{results}hcl.{kind}{kinds[kind]}"


def check_random_schedule(rng):
    """Returns the steps that were accepted."""
    producer = random_stage(rng, "p", "T", rng.choice(["A", "A", "AT", "AB"]))
    consumer = random_stage(rng, "c", *rng.choice([("B", "T"), ("B", "TA"), ("B", "TB"), ("A", "T"), ("B", "A")]))
    ending = rng.choice(["", "memref.copy %T, %C : !m to !m"])
    body, steps = "\n".join([TEMPORARY, producer, consumer, ending]), []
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
