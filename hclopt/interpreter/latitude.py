"""Where MLIR allows more than one outcome, this picks.

A plain run takes the obvious outcome. To learn how far a result is pinned down, a check runs the original again under
other choices. What MLIR leaves wholly open is poison in the original, and is taken as it comes in the changed program.
"""

import enum
import random
from collections.abc import Hashable
from typing import Any

import numpy as np

from hclopt.interpreter.kinds import Complex, Integer, Kind, Real
from hclopt.interpreter.numbers import larger, magnitude, where
from hclopt.interpreter.swings import Swings
from hclopt.interpreter.values import Lanes, Poison, Shape, Value

# MLIR states no accuracy for its functions. This many units in the last place is about what libraries promise.
_FUNCTION_ERROR = 4

FIRST_TOSSING = 3


class Role(enum.Enum):
    PROGRAM = enum.auto()
    """Run for its own sake."""
    ORIGINAL = enum.auto()
    CHANGED = enum.auto()
    CHANGED_BACKWARDS = enum.auto()
    """With the iterations of its parallel loops in reverse, so that a race shows."""

    @property
    def is_changed(self) -> bool:
        return self in (Role.CHANGED, Role.CHANGED_BACKWARDS)


class Latitude:
    def __init__(
        self, role: Role = Role.PROGRAM, variant: int = 0, is_exact: bool = False, swings: Swings | None = None
    ) -> None:
        """Variant 0 is the plain run. 1 always takes the other choice and rounds up, 2 rounds down, the rest toss.

        With `swings`, only roundings are disturbed, and reals that come near each other may meet.
        """
        self.role, self.variant, self._swings = role, variant, swings
        if swings:
            swings.start_run()
        self.is_exact = is_exact
        """Whether to round as usual in every variant, as a proof has to."""
        self.had_choice = False
        self.was_inexact = False
        self._random = random.Random(variant) if variant >= FIRST_TOSSING else None

    def takes_other(self) -> bool:
        self.had_choice = True
        return self._swings is None and self._toss()

    def _toss(self) -> bool:
        return self.variant == 1 if self._random is None else self._random.random() < 0.5

    def base_address(self) -> int:
        self.had_choice = True
        return 0 if self._swings else self.variant << 56

    def either(self, condition: Value, usual: Value, other: Value) -> Value:
        """`other` would do as well, where the condition holds."""
        return where(condition, other, usual) if self.takes_other() else usual

    def drawn_to(self, target: Value, x: Value, place: Hashable) -> Value:
        """`x`, or else `target` where roundings could have made it that."""
        if self._swings is None:
            return x
        may_meet = self._swings.may_close(place, x - target)
        # Every other run lets all meet that can, since a result may hang on many ties at once.
        return where(may_meet, target, x) if self.variant % 2 or self._toss() else x

    def approximated(self, x: Value, kind: Real | Complex, is_for_small_values: bool = False) -> Value:
        """The result of a function such as `exp`. Most are expanded in ways that lose the digits of a small one."""
        return self._shaken(x, kind, _FUNCTION_ERROR, 0 if is_for_small_values else 1)

    def reordered(self, x: Value, kind: Real | Complex) -> Value:
        """A step of a sum or a product that may be formed in another order, or fused with the next."""
        return self._shaken(x, kind, 1, 0)

    def _shaken(self, x: Value, kind: Real | Complex, units: int, least_size: int) -> Value:
        self.had_choice = self.was_inexact = True
        if not self.variant or self.is_exact:
            return x
        real = kind.part if isinstance(kind, Complex) else kind
        if self._swings and self._random:
            # Errors of one size would all leave the same last bits.
            units, least_size = self._random.randint(1, units), least_size * (self.variant % 2)
        error = units * max(real.epsilon, 2.0**-52) * larger(magnitude(x), 1.0 * least_size)
        error = where(error < np.inf, error, 0.0) * (1 if self._toss() else -1)
        if self._random is not None and self._random.random() < 0.25:
            # Were every zero's sign turned, two steps would always turn it back.
            return x
        if isinstance(kind, Complex):
            # Were both parts always moved alike, the angle of a value on the diagonal would never change.
            turn = 1 if self._random is None else self._random.choice((1, -1))
            parts = ((x.real, error), (x.imag, turn * error))
            return kind.make(*(where(error == 0, -part, part + shift) for part, shift in parts))
        return kind.round(where((x == 0) & (error == 0), -x, x + error))

    def unwritten(self, kind: Kind, shape: Shape, poison: Poison) -> Lanes:
        """Fresh memory. A changed program may read it and mask it away, so there it holds something."""
        if not self.role.is_changed:
            return Lanes.full(shape, poison, kind.dtype)
        junk: Any = poison
        if isinstance(kind, Integer):
            junk = kind.wrap(0x5A5A5A5A5A5A5A5B)
        elif isinstance(kind, Real | Complex):
            junk = kind.round(-1234.5)
        return Lanes.full(shape, junk, kind.dtype)
