"""What each operator of an UltraScale+ FPGA costs. Only `f32` addition and multiplication at 10 ns were compared."""

import math
from typing import NamedTuple

from hclopt.analysis.hardware import signals
from hclopt.analysis.hardware.model import Access, Node, Signal
from hclopt.hcl import types
from hclopt.ir import sizes
from hclopt.ir.context import error_at
from hclopt.native.bindings import ir

# Vitis keeps 27% of the period for routing.
_USABLE = 0.73
_MEMORY_NS, _LOGIC_NS, _SELECT_NS, _SHIFT_NS = 1.24, 0.3, 0.45, 1.4
_DSP_INPUT_BITS, _MOST_BITS_IN_LUTS = (27, 18), 10

# For 16, 32 and 64 bits: the stages at 10 ns, the stages at 3.33 ns, and the DSPs.
_CORES = {
    "add": ((2, 5, 2), (4, 7, 2), (5, 8, 3)),
    "mul": ((2, 4, 2), (3, 4, 3), (5, 8, 8)),
    "div": ((5, 7, 0), (9, 12, 0), (22, 31, 0)),
    "sqrt": ((4, 6, 0), (8, 12, 0), (17, 30, 0)),
    "exp": ((8, 13, 7), (8, 13, 7), (13, 21, 26)),
    "log": ((9, 13, 13), (9, 13, 13), (15, 29, 61)),
    "compare": ((2, 2, 0), (2, 2, 0), (2, 2, 0)),
    "resize": ((2, 2, 0), (2, 2, 0), (2, 2, 0)),
    "convert": ((3, 5, 0), (4, 5, 0), (4, 5, 0)),
    # The functions of hls_math.h differ, and this stands for them all.
    "function": ((20, 40, 12), (20, 40, 12), (35, 70, 70)),
}
_CORE_OF = {
    **dict.fromkeys(("addf", "subf"), "add"),
    **dict.fromkeys(("mulf", "fma"), "mul"),
    **dict.fromkeys(("divf", "remf"), "div"),
    **dict.fromkeys(("sqrt", "rsqrt"), "sqrt"),
    **dict.fromkeys(("exp", "exp2", "expm1"), "exp"),
    **dict.fromkeys(("log", "log2", "log10", "log1p"), "log"),
    **dict.fromkeys(("cmpf", "maximumf", "minimumf", "maxnumf", "minnumf"), "compare"),
    **dict.fromkeys(("extf", "truncf", "ceil", "floor", "round", "roundeven", "trunc"), "resize"),
    **dict.fromkeys(("sitofp", "uitofp", "fptosi", "fptoui", "float_to_fixed", "fixed_to_float"), "convert"),
}
_WIRES = {
    *("input", "negf", "absf", "copysign", "poison", "mlir.undef", "unrealized_conversion_cast", "assert", "print"),
    *("fixed_to_fixed", "fixed_to_int", "int_to_fixed", "int_to_struct", "struct_construct", "struct_get"),
    *("bit_reverse", "print_memref", "dealloc"),
}
_BY_PLACE = ("shl", "shr", "get_bit", "get_slice", "set_bit", "set_slice")
_ADDERS = ("add", "sub", "cmp", "absi", "ctpop", "ctlz", "cttz")


class Operator(NamedTuple):
    name: str
    """Ops of one name can share a unit."""
    stages: int = 1
    delay: float = 0
    """The nanoseconds that it takes of its first cycle, and of its last."""
    dsps: int = 0


WIRE, SELECT = Operator("wire"), Operator("select", 1, _SELECT_NS)
_READ, _WRITE = Operator("read", 2, _MEMORY_NS), Operator("write", 1, _MEMORY_NS)
"""A stream is as quick as a write, at either end."""


class Moment(NamedTuple):
    cycle: int = 0
    offset: float = 0
    """In nanoseconds."""


class Device:
    def __init__(self, period: float) -> None:
        self.period, self._budget = period, period * _USABLE
        self._operators: dict[object, Operator] = {}

    def start(self, operator: Operator, ready: Moment) -> Moment:
        """Operators are chained within a cycle as long as they fit."""
        return Moment(ready.cycle + 1) if ready.offset and ready.offset + operator.delay > self._budget else ready

    def end(self, operator: Operator, start: Moment) -> Moment:
        if operator.stages == 1:
            return Moment(start.cycle, start.offset + operator.delay)
        return Moment(start.cycle + operator.stages - 1, operator.delay)

    def operator(self, node: Node) -> Operator:
        if isinstance(node, Access):
            return _of_access(node)
        key = (node.op, node.name, *map(_facts, node.inputs))
        if key not in self._operators:
            self._operators[key] = self._of_node(node)
        return self._operators[key]

    def _of_node(self, node: Node) -> Operator:
        op, name = node.op, node.name.partition(".")[2] or node.name
        if name in _WIRES:
            return WIRE
        if name == "select":
            return SELECT
        types_ = [value.type for value in (*op.operands, *op.results)]
        if len(op.regions) or name == "call" or any(isinstance(type_, ir.ShapedType) for type_ in types_):
            raise error_at(op, f"cannot estimate '{op.name}', of which no hardware can be made")
        if reals := [type_ for type_ in types_ if isinstance(type_, ir.FloatType)]:
            return Operator("test", 1, _LOGIC_NS) if name.startswith("is") else self._of_real(name, reals)
        return self._of_integer(node, name, max(sizes.bits(types.described(each) or each) for each in types_))

    def _of_real(self, name: str, reals: list[ir.Type]) -> Operator:
        width = max(32 if isinstance(each, ir.BF16Type) else each.width for each in reals)
        core = _CORE_OF.get(name, "function")
        slow, fast, dsps = _CORES[core][(width > 16) + (width > 32)]
        stages = round(slow + (fast - slow) * max(10 / self.period - 1, -0.5) / 2)
        # A core fills its stages, so that hardly anything can be chained to it.
        delay = self._budget * (0.5 if core in ("compare", "resize") else 0.9)
        return Operator(f"f{width} {name if core == 'function' else core}", max(stages, 1), delay, dsps)

    def _of_integer(self, node: Node, name: str, width: int) -> Operator:
        facts = list(map(_facts, node.inputs))
        widths, constants = (
            [min(bits or width, width) for bits, _ in facts],
            [each for _, each in facts if each is not None],
        )
        used = max(widths, default=width)
        if name.startswith(_BY_PLACE):
            is_fixed = len(facts) > 1 and facts[1][1] is not None
            return WIRE if is_fixed else self._logic("shift", _SHIFT_NS)
        if name.startswith("mul"):
            if any(each.bit_count() <= 1 for each in constants):
                return WIRE
            if not any(each.bit_count() == 2 for each in constants):
                return self._multiplier(widths, 2 * width if name == "mul_fixed" else width)
        elif "div" in name or name.startswith("rem"):
            if (divisor := facts[1][1]) is None:
                return Operator(f"i{used} divide", used + 4, self._budget * 0.5)
            if divisor.bit_count() > 1:
                return self._multiplier([widths[0], widths[0] + 1], 2 * width)
        elif not name.startswith((*_ADDERS, "min", "max")):
            return Operator("logic", 1, _LOGIC_NS)
        return self._logic("adder", 0.7 + 0.01 * used + (_SELECT_NS if name.startswith(("min", "max")) else 0))

    def _multiplier(self, widths: list[int], kept: int) -> Operator:
        """A DSP for each pair of pieces whose product reaches the bits that are kept."""
        wide, narrow = max(widths), min(widths)
        if wide <= _MOST_BITS_IN_LUTS:
            return self._logic("small multiplier", 1.6)
        firsts, seconds = (
            range(0, max(bits - 1, 1), size - 1) for bits, size in zip((wide, narrow), _DSP_INPUT_BITS, strict=True)
        )
        dsps = sum(first + second < kept for first in firsts for second in seconds)
        return self._logic(f"i{wide}x{narrow} multiply", 1.9 + 0.95 * math.log2(dsps))._replace(dsps=dsps)

    def _logic(self, name: str, delay: float) -> Operator:
        stages = math.ceil(delay / self._budget)
        return Operator(name, stages, delay / stages)


def _facts(signal: Signal) -> tuple[int, int | None]:
    """The bits that an integer needs, or 0; and its size, if it is constant."""
    if signal.form is None:
        return 0, None
    return signals.bits_needed(signal.form), None if signal.form.number is None else abs(signal.form.number)


def _of_access(access: Access) -> Operator:
    if access.memory.is_registers:
        is_chosen = any(index.number is None for index in access.indices)
        return SELECT if is_chosen else WIRE
    return _READ if access.name == "load" else _WRITE
