"""Values and inputs in messages."""

import json
import math

import numpy as np

from hclopt.checking.behaviour import Behaviour
from hclopt.interpreter.kinds import Complex, Integer, Kind, Real
from hclopt.interpreter.machine import Event
from hclopt.interpreter.printing import PRINTED
from hclopt.interpreter.values import Lanes, Poison, Struct, Value

_MOST_SHOWN = 32
_UNKNOWN = Kind("")


def shown(value: Value, kind: Kind = _UNKNOWN) -> str:
    if isinstance(value, Lanes):
        if math.prod(value.shape) > _MOST_SHOWN:
            first = ", ".join(shown(value.scalar(place), kind) for place in range(8))
            return f"[{first}, ...] of shape {'x'.join(map(str, value.shape))}"
        if not value.shape:
            return shown(value.scalar(), kind)
        return f"[{', '.join(shown(value.part(row), kind) for row in range(value.shape[0]))}]"
    if isinstance(value, Poison):
        return "poison"
    if isinstance(value, Struct):
        return f"({', '.join(map(shown, value.fields))})"
    if isinstance(value, complex):
        part = kind.part if isinstance(kind, Complex) else kind
        return f"[{shown(value.real, part)}, {shown(value.imag, part)}]"
    if isinstance(value, float):
        # The fewest digits that tell an f32.
        return json.dumps(float(str(np.float32(value))) if isinstance(kind, Real) and kind.width == 32 else value)
    if isinstance(kind, Integer):
        number = kind.unsigned(value) if kind.width == 1 else kind.number(value)
        return str(number / 2**kind.fraction if kind.fraction else number)
    return str(value)


def event(each: Event) -> str:
    values = ", ".join(map(shown, each.values))
    return f"prints {values!r}" if each.name == PRINTED else f"calls {each.name}({values})"


def outcome(behaviour: Behaviour) -> str:
    parts = [f"result{number} = {shown(*seen)}" for number, seen in enumerate(behaviour.results)]
    parts += [f"arg{number} = {shown(*seen)}" for number, seen in behaviour.buffers.items()]
    return ", ".join(parts)
