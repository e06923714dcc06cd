"""The lines of one C++ function, and what each value of the IR is called in them."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from hclopt.analysis import magnitudes
from hclopt.ir import affine
from hclopt.native.bindings import ir
from hclopt.targets.hls import expressions as cpp
from hclopt.targets.hls import scalars
from hclopt.targets.hls.buffers import Array, ArrayView, subscript
from hclopt.targets.hls.cpp_types import BOOL, INT, LONG, Int, Type, extents
from hclopt.targets.hls.expressions import Expression, integer
from hclopt.targets.hls.names import Names


class Scope:
    def __init__(self, outer: Names, fits_on_stack: Callable[[Array], bool]) -> None:
        self._fits_on_stack = fits_on_stack
        self.names, self._labels = Names(outer), Names()
        self.lines: list[str] = []
        self.buffers: dict[ir.Value, ArrayView] = {}
        self.values: dict[ir.Value, Expression] = {}
        self.pending: dict[ir.Value, Expression] = {}
        """Values that will be written into their one user, unless a statement comes first."""
        self._depth = 1

    def take(self, value: ir.Value) -> Expression:
        return self.pending.pop(value) if value in self.pending else self.values[value]

    def line(self, text: str) -> None:
        self.lines.append("  " * self._depth + text)

    def pragmas(self, directives: Iterable[str]) -> None:
        for each in directives:
            self.line(f"#pragma HLS {each}")

    def settle(self) -> None:
        """Names every pending value, which must happen before memory changes."""
        while self.pending:
            value = next(iter(self.pending))
            self.values[value] = self.named(self.pending.pop(value))

    def statement(self, text: str) -> None:
        self.settle()
        self.line(text)

    def assign(self, target: Expression, value: Expression) -> None:
        self.statement(f"{target} = {cpp.assignable(value, target.type)};")

    def named(self, value: Expression, hint: str = "t") -> Expression:
        if value.is_stable:
            return value
        type_ = value.type
        if isinstance(type_, Int) and type_.is_ap:
            sizes = (int(bound).bit_length() for bound in (value.high, min(value.low + 1, 0)))
            type_ = Int(max(1, max(sizes) + (value.low < 0)), value.low < 0, True)
        self.line(f"const {type_} {(name := self.names.fresh(hint))} = {value};")
        return replace(value, text=name, type=type_, precedence=cpp.ATOM, is_stable=True)

    def variable(self, type_: Type, hint: str, initial: Expression | None = None) -> Expression:
        name = self.names.fresh(hint)
        self.line(f"{type_} {name}{'' if initial is None else f' = {cpp.assignable(initial, type_)}'};")
        return cpp.any_of(name, type_)

    def array(self, hint: str, like: Array, initial: str = "") -> ArrayView:
        array = like._replace(name=self.names.fresh(hint))
        if not initial and array.shape and not self._fits_on_stack(array):
            self.lines.append("#ifdef __SYNTHESIS__")
            self.line(f"{array.declaration()};")
            self.lines.append("#else")
            self.line(f"hclopt::on_heap<{array.element}{extents(array.shape[1:])}, {array.shape[0]}> {array.name};")
            self.lines.append("#endif")
        else:
            static = "static " if array.is_constant else ""
            self.line(f"{static}{array.declaration()} = {initial};" if initial else f"{array.declaration()};")
        return ArrayView.whole(array)

    @contextlib.contextmanager
    def block(self, head: str, continues: bool = False) -> Iterator[None]:
        self.settle()
        if continues:
            self.lines[-1] += f" {head} {{"
        else:
            self.line(f"{head} {{".lstrip())
        self._depth += 1
        yield
        self._depth -= 1
        self.line("}")

    @contextlib.contextmanager
    def loop(self, hint: str, label: str, start: Expression, end: Expression, step: Expression) -> Iterator[Expression]:
        """The bounds are exact."""
        self.settle()
        end, step = self.named(end, f"{hint}_end"), self.named(step, f"{hint}_step")
        type_ = INT if INT.holds(start.low, max(start.high, end.high + max(step.high, 0))) else LONG
        name = self.names.fresh(hint)
        index = Expression(name, type_, cpp.ATOM, start.low, max(end.high - 1, start.low + 1), True)
        advance = f"{name}++" if step.constant == 1 else f"{name} += {subscript(step)}"
        if step.constant != 1 and _may_overflow(start, end, step):
            last, stride = (_bound(each).within(cpp.UNARY) for each in (end, step))
            advance = f"{name} = {name} > {2**63 - 1}LL - {stride} ? {last} : {name} + {stride}"
        test = f"{name} < {_bound(end).within(cpp.UNARY)}"
        with self.block(
            f"{self.label(label)}: for ({'int' if type_ == INT else type_} {name} = {start}; {test}; {advance})"
        ):
            yield index
        self.names.taken.remove(name)

    def label(self, hint: str) -> str:
        return self._labels.fresh(f"l_{hint}")

    def copy(self, source: ArrayView, target: ArrayView) -> None:
        if source == target:
            return
        with contextlib.ExitStack() as loops:
            bounds = ((integer(0), extent, integer(1)) for extent in source.shape)
            indices = [loops.enter_context(self.loop("i", f"copy_{target.array.name}", *each)) for each in bounds]
            self.assign(target.at(indices), source.at(indices))

    def affine(self, map_: ir.AffineMap, operands: Sequence[ir.Value]) -> list[Expression]:
        given = [cpp.exactly(self.take(value), 64, True) for value in operands]
        return affine.fold_map(map_, affine.Algebra(integer, _combine), given)

    def extreme(self, which: str, values: Sequence[Expression]) -> Expression:
        def pick(first: Expression, second: Expression) -> Expression:
            return scalars.extreme(which, self.named(first), self.named(second))

        return functools.reduce(pick, (cpp.exactly(value, 64, True) for value in values))

    def condition(self, value: ir.Value) -> Expression:
        return cpp.assignable(self.take(value), BOOL)


def _may_overflow(start: Expression, end: Expression, step: Expression) -> bool:
    """Whether the last step may pass the end of 64 bits."""
    is_out_of_reach = start.high < magnitudes.FAR_FROM_THE_END and step.high < magnitudes.SMALL_STEP
    return not (is_out_of_reach or LONG.holds(0, end.high + step.high))


def _bound(end: Expression) -> Expression:
    return end if end.int_type.promoted in (INT, LONG) else cpp.cast(end, LONG)


def _combine(operator: affine.Operator, left: Expression, right: Expression) -> Expression:
    if operator in ("+", "*"):
        return cpp.arithmetic(left, operator, right, 64)
    how = {"mod": "floor_mod", "floordiv": "floor_div", "ceildiv": "ceil_div"}[operator]
    return cpp.divide(left, right, 64, True, how)
