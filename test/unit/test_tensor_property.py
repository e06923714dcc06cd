"""Random tensor programs compute what their model in numpy computes. HCLOPT_SEEDS sets their number."""

import os

import numpy as np
import pytest
import tensor_programs

import hclopt

FIRST_SEED = int(os.environ.get("HCLOPT_FIRST_SEED", 0))
SEEDS = int(os.environ.get("HCLOPT_SEEDS", 24))
PROGRAMS_IN_A_MODULE = 12
PIPELINES = ["lower-llvm", "optimize"]


def wrong_seeds(seeds, pipeline):
    programs = [tensor_programs.Program(seed) for seed in seeds]
    kernel = hclopt.parse(tensor_programs.module(programs)).compile("main", pipeline=pipeline, opt_level=0)
    assert kernel.diagnostics == ()
    first, second = np.random.default_rng(seeds[0]).integers(0, 100, (2, 4), np.int32)
    sums = np.zeros(len(programs), np.int32)
    kernel(first.copy(), second.copy(), sums)
    return [
        each.seed
        for each, checksum in zip(programs, sums.view(np.uint32), strict=True)
        if checksum != each.checksum(first, second)
    ]


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_tensors_are_values(pipeline):
    start = FIRST_SEED + PIPELINES.index(pipeline) * SEEDS
    groups = [range(seed, seed + PROGRAMS_IN_A_MODULE) for seed in range(start, start + SEEDS, PROGRAMS_IN_A_MODULE)]
    assert [seed for seeds in groups for seed in wrong_seeds(seeds, pipeline)] == []


@pytest.mark.parametrize("seed", [3957, 105147, 109660])
def test_a_graph_reads_a_tensor_that_is_updated_elsewhere(seed):
    assert wrong_seeds([seed], "optimize") == []
