"""Proves that the changed version does only what the original may, or finds an input on which it does not."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import z3

from hclopt.checking import differences
from hclopt.checking.behaviour import Behaviour, Input
from hclopt.checking.pair import Finding, Pair
from hclopt.checking.proof import primitives
from hclopt.checking.proof.integers import Term, Whole
from hclopt.checking.proof.paths import Formula, GaveUp, Infeasible, Paths, Refuted, both, either, opposite
from hclopt.checking.proof.reals import Floating, common_kind
from hclopt.interpreter.faults import Stop, Undefined
from hclopt.interpreter.latitude import Role
from hclopt.interpreter.machine import SYMBOLIC_TRIPS, TooManyTrips
from hclopt.interpreter.types import Type
from hclopt.interpreter.values import Lanes, Poison, Value

_MOST_LANES = 512
_STEPS = 30_000


class Proof(NamedTuple):
    claim: str = ""
    finding: Finding | None = None
    obstacle: str = ""


def attempt(symbolic: Pair, concrete: Pair) -> Proof:
    """The two pairs are of the same functions."""
    try:
        prover = _Prover(symbolic)
        with np.errstate(all="ignore"):
            prover.paths.explore(prover.follow)
    except Refuted as refuted:
        return _replayed(prover.counterexample(refuted.model), concrete)
    except Stop as stop:
        return Proof(obstacle=stop.summary)
    except NotImplementedError as gap:
        return Proof(obstacle=f"there is no {gap}")
    if not prover.has_compared:
        return Proof(obstacle="no path was followed to its end")
    return Proof(f"proved up to {SYMBOLIC_TRIPS} iterations" if prover.is_bounded else "proved")


def _replayed(given: Input, pair: Pair) -> Proof:
    """The solver knows nothing of `sin`, nor of all that fast-math allows, so only the interpreter can convict."""
    try:
        finding = pair.compare(pair.original.case(given))
    except Stop:
        finding = None
    return Proof(finding=finding, obstacle="it rests on what the solver does not know, such as the accuracy of reals")


class _Prover:
    def __init__(self, pair: Pair) -> None:
        self._pair, self.paths = pair, Paths()
        self._parameters = pair.original.version.parameters
        self._unknowns: list[list[z3.BitVecRef]] = []
        self._given = Input(tuple(map(self._argument, self._parameters)))
        self.is_bounded = self.has_compared = False

    def _argument(self, type_: Type) -> Value:
        if type_.extents is None or None in type_.extents or None in (type_.offset, *(type_.strides or ())):
            raise GaveUp("an argument has a dynamic shape or layout")
        shape = type_.shape + type_.cell
        if sum(map(len, self._unknowns)) + math.prod(shape) > _MOST_LANES:
            raise GaveUp(f"its arguments have more than {_MOST_LANES} elements")
        made = [primitives.variable(f"{len(self._unknowns)} {n}", type_.element) for n in range(math.prod(shape))]
        self._unknowns.append([bits for _, bits in made])
        return _shaped([term for term, _ in made], type_)

    def counterexample(self, model: z3.ModelRef) -> Input:
        values = (
            _shaped(
                [type_.element.from_bits(model.eval(bits, model_completion=True).as_signed_long()) for bits in each],
                type_,
            )
            for each, type_ in zip(self._unknowns, self._parameters, strict=True)
        )
        return Input(tuple(values))

    def follow(self) -> None:
        pair, paths = self._pair, self.paths
        try:
            paths.is_in_changed = False
            allowed = [pair.original.version.run(self._given, Role.ORIGINAL, _STEPS)]
            if allowed[0].had_choice:
                allowed.append(pair.original.version.run(self._given, Role.ORIGINAL, _STEPS, variant=1))
            if allowed[0].made_up_values:
                raise GaveUp("it gets values from stand-ins")
            paths.is_in_changed = True
            for variant in range(2):
                changed = pair.changed.run(pair.adapter.input(self._given, allowed[0]), Role.CHANGED, _STEPS, variant)
                paths.refute_if(_parts(allowed, pair.adapter.behaviour(changed, allowed[0])))
                if not changed.had_choice:
                    break
            self.has_compared = True
        except TooManyTrips:
            self.is_bounded = True
        except Undefined:
            paths.refute_if(paths.is_in_changed)
            raise Infeasible from None


def _shaped(scalars: list[Value], type_: Type) -> Value:
    return scalars[0] if type_.form == "scalar" else Lanes.of(scalars, type_.shape + type_.cell, type_.element.dtype)


def _parts(allowed: list[Behaviour], changed: Behaviour) -> Formula:
    """When some lane of the changed version is none of what the original allows there."""
    lanes = [list(_lanes(each, changed)) for each in allowed]
    if len(set(map(len, lanes))) > 1:
        return either(*lanes[0])
    return either(*(both(each[0], each[-1]) for each in zip(*lanes, strict=True)))


def _lanes(original: Behaviour, changed: Behaviour) -> Iterator[Formula]:
    pairs = [(wanted.value, got) for _, wanted, got in differences.paired(original, changed)]
    before, after = original.events or [], changed.events or []
    yield [(event.name, len(event.values)) for event in before] != [(event.name, len(event.values)) for event in after]
    pairs += [
        pair for old, new in zip(before, after, strict=False) for pair in zip(old.values, new.values, strict=False)
    ]
    for wanted, got in pairs:
        if isinstance(wanted, Lanes) and isinstance(got, Lanes):
            yield wanted.shape != got.shape
            yield from map(_differs, wanted.scalars(), got.scalars())
        else:
            yield _differs(wanted, got)


def _differs(wanted: Value, got: Value) -> Formula:
    if isinstance(wanted, Poison) or wanted is got:
        return False
    if not isinstance(wanted, Term) and not isinstance(got, Term):
        return not differences.is_same(wanted, got)
    if any(isinstance(each, float | Floating) for each in (wanted, got)):
        x, y = (Floating.of(each, common_kind(wanted, got)) for each in (wanted, got))
        # This equality is z3's own, for which all NaNs are alike and the zeros are not.
        return both(opposite(x.poison), either(y.poison, z3.Not(z3.ExprRef.__eq__(x.term, y.term))))
    a, b = Whole.of(wanted), Whole.of(got)
    return both(opposite(a.poison), either(b.poison, (a != b).formula))
