"""The dependence analysis against an enumeration of every execution."""

import itertools
import random

import pytest

from hclopt.analysis import integer_sets
from hclopt.analysis.accesses import Access, Domain, Memory
from hclopt.analysis.aliases import Storage
from hclopt.analysis.dependences import Dependent, Independent, Unknown, dependence, distances, program_order
from hclopt.analysis.linear import number, variable

ARRAY = Memory("A", Storage("distinct", "A"), "A")
LOOPS = ("i", "j")
INDICES = [variable(name) for name in LOOPS]
BOX = [fact for index in INDICES for fact in (index, -index + 4)]


def value(linear, point):
    return linear.substitute(dict(zip(LOOPS, map(number, point), strict=True))).number


def random_access(rng, place, writes):
    def form():
        linear = sum((index * rng.randint(-2, 2) for index in INDICES), number(rng.randint(-3, 3)))
        return linear // rng.choice([1, 1, 1, 2, 3])

    refuted = ((form(), form()),) if rng.random() < 0.3 else ()
    domain = Domain(LOOPS, (*BOX, form()), refuted)
    return Access(ARRAY, writes, (form(), form()), domain, (*INDICES, number(place)), None)


def executions(access):
    for point in itertools.product(range(5), repeat=2):
        holds = all(value(fact, point) >= 0 for fact in access.domain.facts)
        if holds and not any(all(value(each, point) >= 0 for each in group) for group in access.domain.refuted):
            yield [value(part, point) for part in access.time], [value(index, point) for index in access.indices]


def test_verdicts_and_distances_are_those_of_an_enumeration():
    verdicts = set()
    for seed in range(150):
        rng = random.Random(seed)
        first, second = random_access(rng, 0, True), random_access(rng, 1, False)
        pairs = itertools.product(executions(first), executions(second))
        steps = [(b[0] - a[0], b[1] - a[1]) for (a, written), (b, read) in pairs if a < b and written == read]
        verdict = dependence([first], [second], program_order)
        assert isinstance(verdict, Dependent if steps else Independent), seed
        if steps:
            ends = [(min(column), max(column)) for column in zip(*steps, strict=True)]
            assert distances(verdict.witness, INDICES, INDICES) == ends, seed
        verdicts.add(type(verdict))
    assert verdicts == {Dependent, Independent}


@pytest.mark.parametrize(
    ("buffer", "index", "reason"),
    [
        (Memory("B", Storage("argument", "B"), "B"), INDICES[0], "the buffers may overlap"),
        (Memory("A", Storage("argument", "A"), "A"), None, "an index is not affine"),
        (Memory("A", Storage("argument", "A"), "A"), variable("n"), "an index is known only at run time"),
    ],
)
def test_what_may_or_may_not_meet_is_unknown(buffer, index, reason):
    domain = Domain(LOOPS, tuple(BOX))
    write = Access(Memory("A", Storage("argument", "A"), "A"), True, (INDICES[0],), domain, (), None)
    verdict = dependence([write], [Access(buffer, False, (index,), domain, (), None)])
    assert isinstance(verdict, Unknown) and verdict.reason == reason


def test_a_hostile_question_is_given_up_and_the_next_is_answered():
    rng, names = random.Random(0), [f"x{n}" for n in range(24)]
    cases = [" or ".join(f"{rng.randint(2, 99)} * {name} = {other} + 1" for name in names[:6]) for other in names[6:]]
    assert integer_sets.is_solvable(frozenset(names), " and ".join(f"({each})" for each in cases)) is None
    assert integer_sets.is_solvable(frozenset("x"), "2 * x = 1") is False
