"""A broken program is repaired to the original's results, or refused. `pytest -n0 -s` shows the share repaired."""

import os
import random
from collections import Counter

import pytest
from breakage import BREAKAGES, Program, placeholder_cast, print_today, print_with_reused_names, uncarried_tensor
from support import run_here

from hclopt.ir.context import is_valid, open_context
from hclopt.native.bindings import ir
from hclopt.support.diagnostics import HcloptError

PROGRAMS = 150 if os.environ.get("HYPOTHESIS_PROFILE") == "thorough" else 12


def broken_dumps(breakage, seed):
    text = Program(random.Random(seed), carried=breakage is not uncarried_tensor).text
    with open_context(print):
        module = ir.Module.parse(text)
        unambiguous = breakage(module.operation, random.Random(seed))
        if unambiguous is None or (breakage is not placeholder_cast and is_valid(module.operation)):
            return None
        return unambiguous, {
            "unique": print_today(module.operation),
            "reused": print_with_reused_names(module.operation),
        }


def attempt(dump, values, expected):
    try:
        results, said = run_here(dump, values, repair=True)
    except HcloptError as refusal:
        assert "--repair" in refusal.diagnostics[0].help, f"{refusal}\n{dump}"
        return "several fit" if "definitions of that name" in str(refusal) else "refused"
    if not any("repaired" in diagnostic.message for diagnostic in said):
        assert any("captured" in diagnostic.message for diagnostic in said), dump
        return "captured"
    assert results == expected, dump
    return "repaired"


@pytest.mark.parametrize("breakage", BREAKAGES, ids=lambda breakage: breakage.__name__)
def test_repair_gives_the_original_results_or_refuses(breakage):
    outcomes, seeds = Counter(), iter(range(40 * PROGRAMS))
    while outcomes.total() < 2 * PROGRAMS:
        seed = next(seeds)
        if (broken := broken_dumps(breakage, seed)) is None:
            continue
        numbers = random.Random(seed)
        values = [[numbers.randint(-50, 50) for _ in range(8)], numbers.randint(-9, 9), numbers.randint(-9, 9)]
        expected, _ = run_here(Program(random.Random(seed)).text, values)
        for names, dump in broken[1].items():
            outcomes[names, "unambiguous" if broken[0] else "delicate", attempt(dump, values, expected)] += 1
    print(f"\n{breakage.__name__}: {sorted(outcomes.items())}")
    # A reused name that fits several definitions, or that another has captured, is ambiguous too.
    repaired, refused = (
        sum(outcomes[n, "unambiguous", o] for n in ("unique", "reused")) for o in ("repaired", "refused")
    )
    assert repaired >= 0.95 * (repaired + refused) > 0
    assert outcomes["unique", "unambiguous", "several fit"] == 0
