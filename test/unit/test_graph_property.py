"""Random graphs agree with numpy, and without fast-math with plain lowering, bit for bit.

HCLOPT_SEEDS sets their number.
"""

import math
import os
import random

import pytest
from graph_programs import Graph

import hclopt
from hclopt.kernels.plan import machine
from hclopt.passes.graph import derived, long_reductions, sweeps, winograd

FIRST_SEED = int(os.environ.get("HCLOPT_FIRST_SEED", 0))
SEEDS = int(os.environ.get("HCLOPT_SEEDS", 30))
SMALL_THRESHOLDS = [
    *[(sweeps, "_BLOCK", 5), (sweeps, "_MOST_WHOLE_ROWS", 6), (sweeps, "_LEAST_ROWS", 2)],
    *[(winograd, "_outgrows_cache", lambda *_: True), (winograd, "_TILES_IN_A_STRIP", 8)],
    *[
        (derived, "_LEAST_SAVED_BYTES", 0),
        (long_reductions, "_LEAST_PARTED", 32),
        (long_reductions, "_LONGEST_STRIDE", 16),
    ],
]


def results(graph, pipeline, opt_level=0):
    returned = hclopt.parse(graph.text()).compile(pipeline=pipeline, opt_level=opt_level)(*graph.arguments())
    return returned if isinstance(returned, tuple) else (returned,)


def any_machine(chosen, host):
    """Small caches make small tensors go the way of large ones. The host's dot products serve its own vectors."""
    width, registers, level_2 = (
        chosen.choice([16, 32, 64]),
        chosen.choice([16, 32]),
        chosen.choice([1, 1, 8, 512]) << 10,
    )
    dots = host.dots if width <= host.vector_bytes and chosen.random() < 0.6 else frozenset()
    return host._replace(vector_bytes=width, registers=registers, level_1=1 << 10, level_2=level_2, dots=dots)


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + SEEDS))
def test_a_random_graph(seed, monkeypatch):
    graph, chosen, describe = Graph(seed), random.Random(-seed), machine.describe
    monkeypatch.setattr(machine, "describe", lambda *given: any_machine(random.Random(seed), describe(*given)))
    if chosen.random() < 0.6:
        for module, name, value in SMALL_THRESHOLDS:
            monkeypatch.setattr(module, name, value)
    options, level = f"threads={chosen.choice([1, 1, 3])}", chosen.choice([0, 0, 2])
    plain, exact = results(graph, ""), results(graph, f"optimize{{{options}}}", level)
    fast = results(graph, f"optimize{{fast-math {options}}}", level)
    scale = max(1, *(abs(each.array).max() for each in graph.values))
    for wanted, unoptimised, optimised, approximate in zip(graph.results, plain, exact, fast, strict=True):
        assert unoptimised.tobytes() == optimised.tobytes()
        # In 16 bits a long sum is mostly rounding, so there the model says nothing.
        tolerance = scale * {"f32": 3e-4, "f64": 1e-11}.get(graph.element, math.inf) if wanted.element[0] == "f" else 0
        assert approximate.shape == wanted.shape and abs(approximate - wanted.array).max() <= tolerance
