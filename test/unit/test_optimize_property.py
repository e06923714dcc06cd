"""Random loop nests give the same bits with and without optimize, wherever their arguments lie."""

import os
import random
import re
from collections import Counter

import loop_nests
import numpy as np
import pytest
from support import compile_here

from hclopt.passes.optimize import machine, planner

SEEDS = int(os.environ.get("HCLOPT_SEEDS", 72))
GROUPS = 2
EXPECTED = ("packed contraction", "jammed", "fused", "moved innermost", "vectorised, ", "threads")


def check(seed, monkeypatch):
    text, chosen = loop_nests.Generator(seed).program(), random.Random(seed)
    # Small caches and cheap threads make small nests go the way of large ones.
    target = machine.Machine(
        chosen.choice([16, 32, 64]), chosen.choice([16, 32]), 2 << 10, chosen.choice([8, 32]) << 10
    )
    monkeypatch.setattr(machine, "describe", lambda *_: target)
    monkeypatch.setattr(planner, "_WORK_FOR_A_THREAD", 20_000)
    plain, _, _ = compile_here(text, "lower-llvm", 0)
    threads = chosen.choice([1, 1, 1, 3])
    fast, entry, said = compile_here(
        text, f"optimize{{remarks threads={threads}}},lower-llvm", chosen.choice([0, 1, 3])
    )
    slot = entry.arguments[0]
    data = slot.element.random(np.random.default_rng(seed), slot.shape)
    for bound, starts in loop_nests.placements(seed):
        values = [data, *(np.array(number) for number in (bound, *starts))]
        before, after = (program.call(values, read_back=True).arguments[0] for program in (plain, fast))
        is_same = (before.view(f"u{before.itemsize}") == after.view(f"u{after.itemsize}")) | (
            np.isnan(before) & np.isnan(after)
        )
        assert is_same.all(), f"seed {seed}, bound {bound}, windows at {starts}\n{text}"
    return [note.message for remark in said for note in remark.notes]


@pytest.mark.parametrize("group", range(GROUPS))
def test_random_nests_keep_every_bit(group, monkeypatch):
    notes = [note for seed in range(group, SEEDS, GROUPS) for note in check(seed, monkeypatch)]
    seen = Counter(word for note in notes for word in EXPECTED if re.search(f"(?<!not on ){word}", note))
    assert [word for word in EXPECTED if not seen[word]] == []
