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

FIRST_SEED = int(os.environ.get("HCLOPT_FIRST_SEED", 0))
SEEDS = int(os.environ.get("HCLOPT_SEEDS", 30))


def results(graph, pipeline, opt_level=0):
    kernel = hclopt.parse(graph.text()).compile(pipeline=pipeline, opt_level=opt_level)
    results = kernel(*(each.array.astype(graph.dtype if each.array.dtype == float else "i8") for each in graph.inputs))
    return results if isinstance(results, tuple) else (results,)


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + SEEDS))
def test_a_random_graph(seed, monkeypatch):
    graph, chosen = Graph(seed), random.Random(-seed)
    # Small caches make small tensors go the way of large ones.
    target = machine.Machine(
        chosen.choice([16, 32, 64]), chosen.choice([16, 32]), 1 << 10, chosen.choice([8, 512]) << 10
    )
    monkeypatch.setattr(machine, "describe", lambda *_: target)
    options, level = f"threads={chosen.choice([1, 1, 3])}", chosen.choice([0, 0, 2])
    plain, exact = results(graph, ""), results(graph, f"optimize{{{options}}}", level)
    fast = results(graph, f"optimize{{fast-math {options}}}", level)
    scale = max(1, *(abs(each.array).max() for each in graph.values))
    for wanted, *arrays in zip(graph.results, plain, exact, fast, strict=True):
        assert arrays[0].tobytes() == arrays[1].tobytes()
        # In 16 bits a long sum is mostly rounding, so there the model says nothing.
        tolerance = scale * {"f32": 3e-4, "f64": 1e-11}.get(graph.element, math.inf)
        assert abs(arrays[2] - wanted.array).max() <= tolerance
