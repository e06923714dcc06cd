"""Random programs in which data steers loops and subscripts, in any spelling, compute what the interpreter says.

So they do after random decisions. HCLOPT_SEEDS sets their number.
"""

import os
import random
from collections import Counter

import numpy as np
from random_decisions import RandomPlanner
from spellings import MATRICES, PARAMETERS, TABLES, types_of
from steered_programs import Program, sizes_for

import hclopt
from hclopt.interpreter.body import Interpreter
from hclopt.interpreter.values import Lanes
from hclopt.ir import ops
from hclopt.ir.context import open_context
from hclopt.kernels.plan import machine
from hclopt.native.bindings import ir
from hclopt.passes.optimize import optimize_loops

FIRST_SEED = int(os.environ.get("HCLOPT_FIRST_SEED", 0))
SEEDS = int(os.environ.get("HCLOPT_SEEDS", 96))
PROGRAMS_IN_A_MODULE = 6
MACHINES = [
    machine.Machine(64, 32, 2 << 10, 4 << 10, 1, shuffles_bytes=True),
    machine.Machine(32, 32, 2 << 10, 4 << 10, 1),
    machine.Machine(32, 16, 2 << 10, 16 << 10, 4),
    machine.Machine(16, 32, 2 << 10, 4 << 10),
]
STEERED = {"compress", "pair", "scan", "search", "split_serial", "unroll", "vectorize"}


def data_for(seed):
    (n, m, _), numbers = sizes_for(seed), np.random.default_rng(seed)
    shapes = [(element, (n, m)) for element in MATRICES.values()] + list(TABLES.values())
    # Few values make ties. Both zeros are among them, and now and then a NaN.
    reals = [-1, -0.0, 0.0, 0.25, 0.5, 0.8, 1.5] * 9 + [np.nan] * (seed % 3 == 0)
    reals = [each for each in reals if not each > 0] if seed % 4 == 0 else reals
    most = numbers.choice([3, 1000, 1 << 31])
    return [
        numbers.choice(reals, shape).astype("f4")
        if element == "f32"
        else numbers.integers(-most, most, shape).astype(f"i{int(element[1:]) // 8}")
        for element, shape in shapes
    ]


def interpreted(text, seed):
    with open_context(print):
        module = ir.Module.parse(text)
        function, interpreter = ops.children(module.operation)[-1], Interpreter(module.operation)
        interpreter.start(10**8)
        arrays, buffers = data_for(seed), []
        for argument, array in zip(list(ops.body(function).arguments)[3:], arrays, strict=True):
            type_ = interpreter.type(argument.type)
            buffers.append(interpreter.buffer_holding(Lanes(array.astype(type_.element.dtype)), type_))
        interpreter.call(function, [*sizes_for(seed), *buffers])
        return [np.array(each.read().values).astype(array.dtype) for each, array in zip(buffers, arrays, strict=True)]


def bits(array):
    return np.where(np.isnan(array), np.float32(7e30), array).tobytes() if array.dtype.kind == "f" else array.tobytes()


def compiled(texts, options="", opt_level=0):
    """The first argument picks a program."""
    names = ", ".join(each.partition(":")[0] for each in PARAMETERS.split(", "))
    cases = (
        f"case {n} {{ func.call @p{n}({names}) : ({types_of(PARAMETERS)}) -> ()\nscf.yield }}"
        for n in range(len(texts))
    )
    switch = f"scf.index_switch %which {' '.join(cases)} default {{}}"
    main = f"func.func @main(%which: index, {PARAMETERS}) {{ {switch}\nreturn }}"
    return hclopt.parse("".join(texts) + main).compile(
        "main", pipeline=f"optimize{{remarks {options}}}", opt_level=opt_level
    )


def check_module(first_seed, monkeypatch, decisions=None):
    """Returns the notes of the remarks."""
    chosen, seeds = random.Random(first_seed), range(first_seed, first_seed + PROGRAMS_IN_A_MODULE)
    target, texts = chosen.choice(MACHINES), [Program(seed).w.text(f"p{n}") for n, seed in enumerate(seeds)]
    monkeypatch.setattr(machine, "describe", lambda *_: target)
    kernel = compiled(texts, opt_level=chosen.choice([0] * 5 + [3]))
    for number, seed in enumerate(seeds):
        arrays = data_for(seed)
        kernel(number, *sizes_for(seed), *arrays)
        pairs = zip([*MATRICES, *TABLES], arrays, interpreted(texts[number], seed), strict=True)
        differing = [name for name, array, expected in pairs if bits(array) != bits(expected)]
        assert not differing, f"seed {seed}, {sizes_for(seed)}, {target}, {decisions}\n{texts[number]}"
    return [note.message for remark in kernel.diagnostics for note in remark.notes]


def test_steered_programs_agree_with_the_interpreter(monkeypatch):
    starts = range(FIRST_SEED, FIRST_SEED + SEEDS, PROGRAMS_IN_A_MODULE)
    notes = [note for seed in starts for note in check_module(seed, monkeypatch)]
    wanted = ("as a search", "as a scan", "packed stores", "across its inner loops", "only its edges")
    applied = Counter(name for note in notes for name in wanted if name in note)
    print(applied)
    assert set(applied) == set(wanted)


def test_random_decisions_keep_the_results_of_steered_programs(monkeypatch):
    applied = Counter()
    for seed in range(FIRST_SEED, FIRST_SEED + SEEDS, PROGRAMS_IN_A_MODULE):
        chaos = RandomPlanner(seed, applied, favourites=STEERED)
        monkeypatch.setattr(optimize_loops, "Planner", chaos)
        check_module(seed, monkeypatch, chaos.log)
    print(applied)
    assert set(applied) >= STEERED
