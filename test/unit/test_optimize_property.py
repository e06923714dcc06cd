"""Random loop nests compute under optimize, bit for bit, what their model in plain Python computes.
So they do after random decisions, by the interpreter's account too.

HCLOPT_SEEDS sets their number. With `pytest -s`, the test prints how often each transformation was applied.
"""

import itertools
import os
import random
from collections import Counter

import loop_nests
import numpy as np
import pytest
from loop_kernels import RealisticProgram
from loop_nests import MATRICES, SIDE
from random_decisions import RandomPlanner

import hclopt
from hclopt.interpreter.body import Interpreter
from hclopt.interpreter.values import Lanes
from hclopt.ir import ops
from hclopt.ir.context import open_context
from hclopt.kernels.plan import machine, planner
from hclopt.kernels.transforms import script
from hclopt.native.bindings import ir
from hclopt.passes.optimize import optimize_loops

FIRST_SEED = int(os.environ.get("HCLOPT_FIRST_SEED", 0))
SEEDS = int(os.environ.get("HCLOPT_SEEDS", 240))
PROGRAMS_IN_A_MODULE = 8
TRANSFORMATIONS = (
    "a packed contraction",
    "accumulates in a register",
    "distributed",
    "fused",
    "moved innermost",
    "on 3 threads",
    "split at the iteration",
    "split into rectangles",
    "tiled",
    "and jammed",
    "along diagonals",
    "only its edges",
    "skewed",
    "with its neighbours",
    "only a few rows",
    "transposed in registers",
    "vectorised across",
    "vectorised, ",
)


def interpreted(program, symbols, data):
    with open_context(print):
        module = ir.Module.parse(program.text())
        function, interpreter = ops.children(module.operation)[-1], Interpreter(module.operation)
        type_ = interpreter.type(ops.body(function).arguments[-1].type)
        interpreter.start(10**7)
        matrices = data.reshape(MATRICES, SIDE, SIDE).astype(type_.element.dtype)
        buffers = [interpreter.buffer_holding(Lanes(each), type_) for each in matrices]
        interpreter.call(function, [*symbols, *buffers])
        return np.ravel([each.read().values for each in buffers]).astype(data.dtype)


def check_module(first_seed, monkeypatch, decisions=None):
    """Returns the notes of the remarks."""
    chosen = random.Random(first_seed)
    element = chosen.choice(["i32", "i32", "i64", "i16", "f32", "f64", "f64"])
    programs = [
        (RealisticProgram if n % 2 else loop_nests.Program)(first_seed + n, element)
        for n in range(PROGRAMS_IN_A_MODULE)
    ]
    # Small caches and cheap threads make small nests go the way of large ones.
    target = machine.Machine(
        chosen.choice([16, 32, 64]), chosen.choice([16, 32]), 2 << 10, chosen.choice([4, 16]) << 10
    )
    monkeypatch.setattr(machine, "describe", lambda *_: target)
    monkeypatch.setattr(planner, "_WORK_FOR_A_THREAD", 3000)
    kernel = hclopt.parse(loop_nests.module(programs)).compile(
        "main", pipeline=f"optimize{{remarks threads={chosen.choice([1, 3])}}}", opt_level=chosen.choice([0] * 11 + [3])
    )
    assert [each.message for each in kernel.diagnostics if each.severity != "remark"] == []
    numbers, size = np.random.default_rng(first_seed), MATRICES * SIDE * SIDE
    data = numbers.uniform(-1, 1, size) if element[0] == "f" else numbers.integers(-9999, 9999, size)
    data = data.astype(f"{element[0]}{int(element[1:]) // 8}")
    for number, program in enumerate(programs):
        model = program.model()
        for turn, (symbols, starts) in enumerate(loop_nests.inputs(program.seed)):
            memory, expected = data.copy(), data.tolist()
            model(expected, *symbols, *starts)
            kernel(number, *symbols, *(memory[start:][: SIDE * SIDE].reshape(SIDE, SIDE) for start in starts))
            accounts = [np.array(expected, data.dtype)]
            if decisions is not None and turn == 0:
                accounts.append(interpreted(program, symbols, data))
            is_same = all(np.array_equal(memory, each, equal_nan=element[0] == "f") for each in accounts)
            assert is_same, f"seed {program.seed}: n, d, far = {symbols}, at {starts}, {decisions}\n{program.text()}"
    return [note.message for remark in kernel.diagnostics for note in remark.notes]


def test_random_nests_agree_with_their_model(monkeypatch):
    notes = [
        note
        for seed in range(FIRST_SEED, FIRST_SEED + SEEDS, PROGRAMS_IN_A_MODULE)
        for note in check_module(seed, monkeypatch)
    ]
    applied = Counter(name for note in notes for name in TRANSFORMATIONS if name in note)
    print(applied)
    assert [name for name in TRANSFORMATIONS if not applied[name]] == []


def test_random_decisions_keep_the_results(monkeypatch):
    applied = Counter()
    for seed in range(FIRST_SEED, FIRST_SEED + SEEDS, PROGRAMS_IN_A_MODULE):
        chaos = RandomPlanner(seed, applied)
        monkeypatch.setattr(optimize_loops, "Planner", chaos)
        check_module(seed, monkeypatch, chaos.log)
    print(applied)
    # The programs of test_steered_property.py have the rest.
    assert set(applied) >= set(script.DECISIONS) - {"compress", "pair", "scan", "search", "split_serial"}


STEPS = {
    "%next = arith.addf %total, %x : f32": np.sum,
    "%p = arith.cmpf ogt, %total, %x : f32\n%next = arith.select %p, %total, %x : f32": np.max,
    "%p = arith.cmpf ogt, %total, %x : f32\n%next = arith.select %p, %x, %total : f32": np.min,
    "%next = arith.minimumf %x, %total : f32": np.min,
}


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("length", [70, 257, "?"])
def test_under_fast_math_each_lane_keeps_a_part_of_a_reduction(step, length):
    text = f"""func.func @main(%m: memref<{length}xf32>, %start: f32) -> f32 {{
      %c0 = arith.constant 0 : index
      %n = memref.dim %m, %c0 : memref<{length}xf32>
      %r = affine.for %i = 0 to %n iter_args(%total = %start) -> f32 {{
        %power = affine.load %m[%i] : memref<{length}xf32>
        %x = math.exp2 %power : f32
        {step}
        affine.yield %next : f32
      }}
      return %r : f32
    }}"""
    kernel = hclopt.parse(text).compile(pipeline="optimize{fast-math remarks}")
    assert any("partial results" in note.message for each in kernel.diagnostics for note in each.notes)
    for size, start in itertools.product([0, 3, 130, 300] if length == "?" else [length], [0.25, 4, 8192]):
        # Small powers of two add up exactly, in any order.
        powers = np.random.default_rng(size).integers(0, 12, size).astype("f4")
        assert kernel(powers, start) == STEPS[step]([start, *2**powers])
