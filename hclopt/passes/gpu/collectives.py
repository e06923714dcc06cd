"""Barriers, shuffles and reductions: each thread shows its value in a slot, and all meet before and after reading."""

import functools
from collections.abc import Callable

from hclopt.embedded.gpu import meetings
from hclopt.embedded.gpu.meetings import SLOT_BYTES, SUBGROUP
from hclopt.embedded.library import Library, pointer_type, site
from hclopt.ir import ops
from hclopt.ir.builder import Builder, integer
from hclopt.ir.context import error_at
from hclopt.native.bindings import ir
from hclopt.passes.gpu.convergence import RANK
from hclopt.passes.gpu.device_code import Thread, as_index
from hclopt.passes.hcl import packing
from hclopt.passes.hcl.integers import Integers

OPS = ("gpu.barrier", "gpu.shuffle", "gpu.rotate", "gpu.subgroup_broadcast", "gpu.all_reduce", "gpu.subgroup_reduce")
_ON_INTEGERS = {"add": "addi", "mul": "muli", "and": "andi", "or": "ori", "xor": "xori"}
_ON_REALS = {"add": "addf", "mul": "mulf"}


class Collective:
    def __init__(self, op: ir.Operation, library: Library) -> None:
        self._op, self._library, self._thread, self._build = op, library, Thread(op), Integers(op)

    def lower(self) -> None:
        op = self._op
        if op.name == "gpu.barrier":
            self._meet_block("barrier")
            op.erase()
        elif not 0 < (packing.bit_count(op.operands[0].type) or 0) <= 8 * SLOT_BYTES:
            raise error_at(op, f"cannot run '{op.name}' of {op.operands[0].type} on the CPU")
        elif op.name.endswith("reduce"):
            ops.replace(op, [self._reduce()])
        else:
            ops.replace(op, self._shuffle()[: len(op.results)])

    def _meet_block(self, what: str) -> None:
        is_barrier = self._op.name == "gpu.barrier"
        self._library.call(self._build, meetings.meet_block, self._thread.number, what, site(self._op), is_barrier)

    def _meet_lanes(self, what: str, lanes: ir.Value | int, is_first: bool = False) -> ir.Value:
        """Gives the lanes that have met, a bit each. An op's first meeting decides which are active."""
        rank = int(self._op.attributes[RANK].value) if is_first and RANK in self._op.attributes else 0
        words = (self._thread.number, lanes, rank, what, site(self._op))
        return as_index(self._build, self._library.call(self._build, meetings.meet_lanes, *words))

    def _slot(self, build: Builder, thread: ir.Value) -> ir.Value:
        return build.value("llvm.inttoptr", [self._library.call(build, meetings.slot, thread)], pointer_type())

    def _show(self, build: Integers, value: ir.Value) -> None:
        build.op("llvm.store", [packing.pack(build, value), self._slot(build, self._thread.number)], **_alignment())

    def _shown(self, build: Integers, thread: ir.Value) -> ir.Value:
        type_ = self._op.operands[0].type
        bits = integer(packing.bit_count(type_) or 0)
        return packing.unpack(build, build.value("llvm.load", [self._slot(build, thread)], bits, **_alignment()), type_)

    def _shuffle(self) -> list[ir.Value]:
        """A lane that has no source keeps its own value."""
        build, thread = self._build, self._thread
        source, width = self._source()
        width = build.arith("minui", width, build.index(SUBGROUP))
        is_valid = build.arith("andi", *(build.compare("ult", lane, width) for lane in (source, thread.lane)))
        self._show(build, self._op.operands[0])
        wanted = build.arith("subi", build.arith("shli", build.index(1), width), build.index(1))
        active = self._meet_lanes("shuffle", wanted, is_first=True)
        if self._op.name == "gpu.subgroup_broadcast" and len(self._op.operands) == 1:
            source = _lowest(build, active)
        source = build.arith("addi", build.arith("subi", thread.number, thread.lane), source)
        exists = build.arith("andi", is_valid, build.compare("ult", source, thread.count))
        value = self._shown(build, build.select(exists, source, thread.number))
        self._meet_lanes("shuffle", active)
        return [value, is_valid]

    def _source(self) -> tuple[ir.Value, ir.Value]:
        """The lane to read, and how many take part."""
        op, build, lane = self._op, self._build, self._thread.lane
        given = [as_index(build, value) for value in list(op.operands)[1:]]
        if op.name == "gpu.subgroup_broadcast":
            return given[0] if given else build.index(0), build.index(SUBGROUP)
        offset, width = given or (build.index(op.attributes[name].value) for name in ("offset", "width"))
        if op.name == "gpu.rotate":
            return build.arith("remui", build.arith("addi", lane, offset), width), width
        step = {"xor": "xori", "up": "subi", "down": "addi"}.get(_keyword(op.attributes["mode"]))
        return build.arith(step, lane, offset) if step else offset, width

    def _reduce(self) -> ir.Value:
        """The first thread of the block, or the first active lane of each cluster, combines the values in order."""
        op, build, thread = self._op, self._build, self._thread
        self._show(build, op.operands[0])
        if op.name == "gpu.all_reduce":
            meet: Callable[[], object] = functools.partial(self._meet_block, "reduction")
            meet()
            leader, end, members = build.index(0), thread.count, None
        else:
            active = self._meet_lanes("reduction", meetings.EVERY_LANE, is_first=True)
            meet = functools.partial(self._meet_lanes, "reduction", active)
            first, members = (
                build.arith("subi", thread.number, thread.lane),
                build.arith("andi", active, self._cluster()),
            )
            leader, end = (
                build.arith("addi", first, lane) for lane in (_lowest(build, members), build.index(SUBGROUP))
            )
        leading = Integers.at(build.when(build.compare("eq", thread.number, leader)))
        body, other = leading.loop(leading.arith("addi", leader, leading.index(1)), end)
        if members is not None:
            bit = body.arith("shli", body.index(1), body.arith("subi", other, first))
            body = body.when(body.compare("ne", body.arith("andi", members, bit), body.index(0)))
        inner = Integers.at(body)
        self._show(inner, self._combine(inner, self._shown(inner, leader), self._shown(inner, other)))
        meet()
        result = self._shown(build, leader)
        meet()
        return result

    def _cluster(self) -> ir.Value:
        """The lanes of this thread's, a bit each."""
        build, lane = self._build, self._thread.lane
        size = getattr(ops.attribute(self._op, "cluster_size"), "value", SUBGROUP)
        stride = getattr(ops.attribute(self._op, "cluster_stride"), "value", 1)
        if size * stride > SUBGROUP:
            raise error_at(self._op, f"this cluster does not fit a subgroup of {SUBGROUP} threads")
        first = build.arith("subi", lane, build.arith("andi", lane, build.index((size - 1) * stride)))
        return build.arith("shli", build.index(sum(1 << number * stride for number in range(size))), first)

    def _combine(self, build: Integers, left: ir.Value, right: ir.Value) -> ir.Value:
        op = self._op
        if "op" in op.attributes:
            kind = _keyword(op.attributes["op"])
            is_real = isinstance(getattr(left.type, "element_type", left.type), ir.FloatType)
            return build.arith((_ON_REALS if is_real else _ON_INTEGERS).get(kind, kind), left, right)
        region = build.op("scf.execute_region", [], [left.type], regions=1)
        for block in ops.blocks(op):
            block.append_to(region.regions[0])
            if (end := ops.terminator(block)).name == "gpu.yield":
                Builder.before(end).op("scf.yield", list(end.operands))
                end.erase()
        entry = ops.body(region)
        for value in (left, right):
            entry.arguments[0].replace_all_uses_with(value)
            entry.erase_argument(0)
        return region.result


def _lowest(build: Builder, lanes: ir.Value) -> ir.Value:
    return build.value("math.cttz", [lanes], lanes.type)


def _keyword(attribute: ir.Attribute) -> str:
    """The bindings have no class for an enumeration such as `#gpu<shuffle_mode xor>`."""
    return str(attribute).removesuffix(">").rpartition(" ")[2]


def _alignment() -> dict[str, ir.Attribute]:
    return {"alignment": ir.IntegerAttr.get(integer(64), 8)}
