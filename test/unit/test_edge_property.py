"""Programs at the edges of their integer types compute what their model computes. HCLOPT_SEEDS sets their number."""

import os
import random

import edge_programs
import numpy as np
import pytest
from edge_programs import LENGTH

import hclopt

FIRST_SEED = int(os.environ.get("HCLOPT_FIRST_SEED", 0))
SEEDS = int(os.environ.get("HCLOPT_SEEDS", 120))
PROGRAMS_IN_A_MODULE = 12


def wrong_programs(seeds, element, pipeline, opt_level):
    programs = [edge_programs.Program(seed, element) for seed in seeds]
    kernel = hclopt.parse(edge_programs.module(programs)).compile("main", pipeline=pipeline, opt_level=opt_level)
    size = int(element[1:]) // 8
    data = np.frombuffer(random.Random(seeds[0]).randbytes(2 * LENGTH * size), f"u{size}")
    for number, program in enumerate(programs):
        for starts in ((0, LENGTH), (0, 0), (3, 0), (0, 200)):
            memory, expected = data.copy(), data.tolist()
            program.model()(expected, *starts)
            kernel(number, *(memory.view(f"i{size}")[start:][:LENGTH] for start in starts), 0)
            if memory.tolist() != expected:
                yield f"with buffers at {starts}\n{program.text()}"


@pytest.mark.parametrize("pipeline", ["lower-llvm", "optimize"])
@pytest.mark.parametrize("first_seed", range(FIRST_SEED, FIRST_SEED + SEEDS, PROGRAMS_IN_A_MODULE))
def test_random_programs_agree_with_their_model(first_seed, pipeline):
    chosen = random.Random(first_seed)
    element, level = chosen.choice(["i8", "i16", "i32", "i64", "i64"]), chosen.choice([0, 2, 3])
    seeds = range(first_seed, first_seed + PROGRAMS_IN_A_MODULE)
    assert next(wrong_programs(seeds, element, pipeline, level), None) is None
