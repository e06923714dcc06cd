"""Whether a changed function has done what the original may do."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hclopt.checking import showing
from hclopt.checking.behaviour import Behaviour, Seen
from hclopt.interpreter.kinds import Complex, Kind, Real
from hclopt.interpreter.machine import Event
from hclopt.interpreter.numbers import magnitude
from hclopt.interpreter.values import Array, Lanes, Poison, Struct, Symbol, Value

# Other choices of the original give only a sample of what it may do, so a real may be this many times as far off.
_MARGIN = 8
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*(?:e[-+]?\d+)?|inf|nan)")
_LAYOUT = re.compile(r"0x[0-9a-f]{6,}| offset = \d+| strides = \[[^]]*\]")
_ANY = Kind("")


class Tolerance(NamedTuple):
    relative: float = 0
    absolute: float = 0
    of_largest: bool = False
    """Whether `relative` goes by an array's largest element, and is at least some units of its last place."""


def paired(original: Behaviour, changed: Behaviour) -> Iterator[tuple[str, Seen, Value]]:
    """Each thing that both have left, by its name."""
    for number, (wanted, got) in enumerate(zip(original.results, changed.results, strict=True)):
        yield f"result{number}", wanted, got.value
    for number in original.buffers.keys() & changed.buffers.keys():
        yield f"arg{number}", original.buffers[number], changed.buffers[number].value
    for path, wanted in original.globals.items():
        other = changed.globals.get(path)
        if other and other.kind.name == wanted.kind.name and other.value.shape == wanted.value.shape:
            yield path, wanted, other.value


def first(original: Behaviour, changed: Behaviour, others: Sequence[Behaviour], tolerance: Tolerance) -> str:
    """The first difference, in words, or empty. `others` are what the original does under other choices."""
    versions = [{name: seen.value for name, seen, _ in paired(other, changed)} for other in others]
    for name, (wanted, kind), got in paired(original, changed):
        if difference := _difference(wanted, got, [each.get(name) for each in versions], kind, tolerance):
            return name + difference
    if original.events is None or changed.events is None:
        return _in_text(original, changed, others)
    return _in_events(original.events, changed.events, [other.events or [] for other in others], tolerance)


def is_same(wanted: Value, got: Value) -> bool:
    """Of scalars. All NaNs are alike, and the two zeros are not."""
    if isinstance(wanted, Poison) or isinstance(got, Poison):
        return isinstance(wanted, Poison)
    if isinstance(wanted, float) and isinstance(got, float):
        return (wanted == got and math.copysign(1, wanted) == math.copysign(1, got)) or (
            wanted != wanted and got != got
        )
    if isinstance(wanted, complex) and isinstance(got, complex):
        return is_same(wanted.real, got.real) and is_same(wanted.imag, got.imag)
    if isinstance(wanted, Struct) and isinstance(got, Struct):
        return all(map(is_same, wanted.fields, got.fields))
    if isinstance(wanted, Lanes) or isinstance(got, Lanes):
        return not _difference(wanted, got, (), _ANY, Tolerance())
    # A buffer in a buffer is not followed.
    return bool(wanted == got) or not isinstance(wanted, int | float | str | Symbol)


def _difference(wanted: Value, got: Value, others: Sequence[Value], kind: Kind, tolerance: Tolerance) -> str:
    """What is to follow the value's name."""
    if not isinstance(wanted, Lanes) and not isinstance(got, Lanes):
        if is_same(wanted, got) or _is_excused(wanted, got, others, _bound(wanted, wanted, kind, tolerance)):
            return ""
        return _instead(wanted, got, kind)
    if isinstance(wanted, Poison) or any(not isinstance(each, Lanes) for each in others):
        return ""
    if isinstance(got, Poison):
        return f" is not there any more: {got.origin}"
    wanted, got = (Lanes.holding(each, object) for each in (wanted, got))
    if any(each.shape != wanted.shape for each in others):
        return ""
    if wanted.shape != got.shape:
        return f" has the shape {list(got.shape)} instead of {list(wanted.shape)}"
    places = np.flatnonzero(_suspect(wanted, got, others, kind, tolerance))
    for place in map(int, places):
        a, b = wanted.scalar(place), got.scalar(place)
        if not (
            is_same(a, b) or _is_excused(a, b, [each.scalar(place) for each in others], _bound(a, a, kind, tolerance))
        ):
            index = ", ".join(map(str, np.unravel_index(place, wanted.shape)))
            return (f"[{index}]" if index else "") + _instead(a, b, kind)
    return ""


def _instead(wanted: Value, got: Value, kind: Kind) -> str:
    origin = f" ({got.origin})" if isinstance(got, Poison) else ""
    return f" is {showing.shown(got, kind)} instead of {showing.shown(wanted, kind)}{origin}"


def _suspect(wanted: Lanes, got: Lanes, others: Sequence[Lanes], kind: Kind, tolerance: Tolerance) -> Array:
    """Spares most lanes from being looked at one by one."""
    a, b = wanted.values, got.values
    if a.dtype.kind == b.dtype.kind == "f":
        differs = (a.view(np.int64) != b.view(np.int64)) & ~(np.isnan(a) & np.isnan(b))
        if (others or tolerance.relative) and differs.any():
            largest = np.abs(a[np.isfinite(a)]).max(initial=0)
            spread = np.max([abs(each.values - a) for each in others], axis=0, initial=0)
            bound = _MARGIN * spread + _bound(a, largest, kind, tolerance)
            differs &= ~((abs(a - b) <= bound) & (bound > 0) & np.isfinite(a))
    else:
        differs = np.asarray(a != b) | (a.dtype.kind == "c")
    return np.asarray((differs | (got.marks != 0)) & (wanted.marks == 0))


def _bound(wanted: Value, largest: Value, kind: Kind, tolerance: Tolerance) -> Value:
    if not isinstance(wanted, float | complex | np.ndarray):
        return 0
    real = kind.part if isinstance(kind, Complex) else kind
    if tolerance.of_largest and isinstance(real, Real):
        return tolerance.absolute + max(tolerance.relative, 16 * real.epsilon) * np.abs(largest)
    return tolerance.absolute + tolerance.relative * np.abs(wanted)


def _is_excused(wanted: Value, got: Value, others: Sequence[Value], bound: float) -> bool:
    if any(each is None or is_same(each, got) for each in others):
        return True
    varies = not all(is_same(wanted, each) for each in others)
    if not isinstance(wanted, float | complex | Symbol) or isinstance(got, Poison):
        return varies and not isinstance(got, Poison)
    spreads = [magnitude(each - wanted) for each in others if not is_same(wanted, each)]
    if not all(spread < math.inf for spread in spreads):
        return True
    bound += _MARGIN * float(max(spreads, default=0))
    return bool(bound > 0 and magnitude(wanted) < math.inf and magnitude(wanted - got) <= bound)


def _in_events(wanted: list[Event], got: list[Event], others: Sequence[list[Event]], tolerance: Tolerance) -> str:
    if not (difference := _in_sequence(wanted, got, others, tolerance)):
        return ""
    if any([event.name for event in other] != [event.name for event in wanted] for other in others):
        return ""
    if all(event.is_in_order for event in (*wanted, *got)):
        return difference
    # Where the order is open, events can only be matched by their values, so those have to be exact.
    if any(_has_poison(event) for event in wanted) or any(_tally(other) != _tally(wanted) for other in others):
        return ""
    return _in_any_order(wanted, got) or _among_calls(wanted, got, tolerance)


def _in_any_order(wanted: list[Event], got: list[Event]) -> str:
    before, after = _tally(wanted), _tally(got)
    for events, own, other, words in (
        (got, after, before, "it {}, which it did not"),
        (wanted, before, after, "it no longer {}"),
    ):
        for event in events:
            key = _key(event)
            if not other[key] or (own[key] > other[key] and not event.is_of_unknown_op):
                return words.format(showing.event(event))
    return ""


def _among_calls(wanted: list[Event], got: list[Event], tolerance: Tolerance) -> str:
    """Calls keep their order even where unknown ops may move."""
    if not all(event.is_in_order or event.is_of_unknown_op for event in (*wanted, *got)):
        return ""
    calls_before, calls_after = ([event for event in events if event.is_in_order] for events in (wanted, got))
    return _in_sequence(calls_before, calls_after, (), tolerance)


def _in_sequence(wanted: list[Event], got: list[Event], others: Sequence[list[Event]], tolerance: Tolerance) -> str:
    others = [other for other in others if len(other) == len(wanted)]
    for number, (old, new) in enumerate(itertools.zip_longest(wanted, got)):
        if old is None or new is None:
            return f"it also {showing.event(new)}" if old is None else f"it no longer {showing.event(old)}"
        if old.name != new.name or any(
            _difference(a, b, [_value(other[number], place) for other in others], _ANY, tolerance)
            for place, (a, b) in enumerate(zip(old.values, new.values, strict=False))
        ):
            return f"it {showing.event(new)} where it {showing.event(old)} before"
    return ""


def _value(event: Event, place: int) -> Value:
    return event.values[place] if place < len(event.values) else None


def _has_poison(event: Event) -> bool:
    return any(isinstance(each.first_poison() if isinstance(each, Lanes) else each, Poison) for each in event.values)


def _key(event: Event) -> str:
    return f"{event.name} {[each.scalars() if isinstance(each, Lanes) else each for each in event.values]}"


def _tally(events: list[Event]) -> Counter[str]:
    return Counter(map(_key, events))


def _in_text(original: Behaviour, changed: Behaviour, others: Sequence[Behaviour]) -> str:
    if any(not event.is_in_order or _has_poison(event) for event in original.events or ()):
        return ""
    texts = [_LAYOUT.sub("", each.printed).replace("-nan", "nan").split("\n") for each in (original, changed, *others)]
    is_exact = original.events is not None and not original.was_inexact
    for wanted, got, *alternatives in itertools.zip_longest(*texts, fillvalue=""):
        if (
            wanted != got
            and all(each == wanted for each in alternatives)
            and (is_exact or not _reads_alike(wanted, got))
        ):
            return f"it prints {got!r} instead of {wanted!r}"
    return ""


def _reads_alike(wanted: str, got: str) -> bool:
    """Reals are printed to six digits."""
    pairs = zip(_NUMBER.findall(wanted), _NUMBER.findall(got), strict=False)
    return _NUMBER.sub("0", wanted) == _NUMBER.sub("0", got) and all(
        a == b or ("." in a + b and math.isclose(float(a), float(b), rel_tol=1e-4, abs_tol=1e-6)) for a, b in pairs
    )
