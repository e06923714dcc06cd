from dataclasses import dataclass

from hclopt.analysis.touches import Touches
from hclopt.embedded.library import Library
from hclopt.embedded.streams import kernels
from hclopt.embedded.streams.records import UNLIMITED
from hclopt.hcl import streams
from hclopt.ir import effects, layouts, ops
from hclopt.ir.builder import Builder
from hclopt.ir.context import error_at
from hclopt.ir.retype import retype
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.dataflow import handles, launching, regions
from hclopt.passes.dataflow.accesses import Access
from hclopt.passes.dataflow.design import Design, designs
from hclopt.passes.dataflow.families import Family
from hclopt.passes.dataflow.unbound_streams import UNBOUNDED
from hclopt.passes.hcl import payloads
from hclopt.support.diagnostics import Report

_PASS_THROUGH = (
    *("func.", "scf.", "cf.", "affine.for", "affine.if", "affine.yield", "arith.select", "memref.dealloc"),
    *("affine.load", "memref.load", "affine.store", "memref.store", "tensor.extract"),
    *streams.DIRECTIONS,
    *streams.CREATORS,
    *(name for name in effects.VIEWS if name not in ("memref.view", "memref.memory_space_cast")),
)


@dataclass(frozen=True)
class LowerStreams(Pass):
    """Turn streams into queues, and the kernels of each `dataflow` function into coroutines that take turns."""

    def run(self, root: ir.Operation, report: Report) -> None:
        if is_unbounded := UNBOUNDED in root.attributes:
            del root.attributes[UNBOUNDED]
        payloads.convert_all(root)
        for design in designs(root):
            _lower(design, is_unbounded)


class _Survey:
    """What there is to lower. It is taken first, while the streams still have their types."""

    def __init__(self, design: Design, is_unbounded: bool) -> None:
        self._is_unbounded, families = is_unbounded, design.families
        users = _users_of_streams(design)
        creators = [(op, family) for family in families for op in family.creators]
        self.local_creations: list[tuple[handles.Creation, bool]] = []
        """Each comes with whether it is freed at the end of its block."""
        self.global_creations: dict[str, handles.Creation] = {}
        for op, family in creators:
            creation = self._creation(op, is_channel=family in design.channels)
            if len(op.results):
                self.local_creations.append((creation, _is_freed(op, family)))
            else:
                self.global_creations[ops.symbol_name(op)] = creation
        self.frees = [(op, families.of(op.operands[0]).may_escape) for op in users if op.name == "memref.dealloc"]
        local = [(op, streams.operand_of(op).type) for op in users if op.name in streams.DIRECTIONS]
        self.accesses = [(op, self._depth(type_), _time_axes(type_)) for op, type_ in local]
        self.choices = [op for op in users if op.name in (*effects.VIEWS, "tensor.extract")]
        self.on_globals = [op for op in design.every if op.name in streams.GLOBAL_ACCESSES]
        self.may_spin = any(op.name in ("scf.while", "cf.br", "cf.cond_br") for op in design.every)

    def _creation(self, op: ir.Operation, is_channel: bool) -> handles.Creation:
        """Only a channel's depth is heeded, since nothing could make room in another stream."""
        depth = self._depth(streams.created_type(op)) if is_channel else UNLIMITED
        return handles.Creation.of(op, depth, is_channel)

    def _depth(self, type_: ir.Type) -> int:
        return UNLIMITED if self._is_unbounded else streams.depth_of(type_) or UNLIMITED


def _users_of_streams(design: Design) -> list[ir.Operation]:
    users = [op for op in design.every if any(map(design.touches.is_stream, (*op.operands, *op.results)))]
    for op in users:
        if not op.name.startswith(_PASS_THROUGH):
            raise error_at(op, f"cannot lower '{op.name}' on a stream", "a stream gives and takes one item at a time")
    return users


def _lower(design: Design, is_unbounded: bool) -> None:
    library, survey = Library(design.module), _Survey(design, is_unbounded)
    _launch_regions(design, library)
    _lower_accesses(survey, library)
    for op, is_needed in survey.frees:
        if is_needed:
            handles.free(Builder.before(op), library, op.operands[0])
        op.erase()
    for op in survey.choices:
        _lower_choice(op)
    for creation, is_freed in survey.local_creations:
        creation.lower(library, is_freed)
    if survey.local_creations or survey.global_creations or survey.accesses:
        library.refer(kernels.release)
    library.link()


def _launch_regions(design: Design, library: Library) -> None:
    """Also turns each stream into a handle: a launch is planned from the old types, and built from the new."""
    called = [regions.as_calls(region, function, library.fresh_name) for function, region in design.regions]
    touches = Touches()
    launches = [launching.plan(region, touches) for region in called]
    for member in ops.children(design.module):
        if member.name == "func.func":
            retype(member, handles.lowered_type)
    launcher = launching.Launcher(library)
    for each in launches:
        launcher.launch(each)


def _lower_accesses(survey: _Survey, library: Library) -> None:
    globals_ = {name: creation.lower_global(library) for name, creation in survey.global_creations.items()}
    for op in survey.on_globals:
        _lower_access(Access(op, library, globals_[ops.string_attribute(op, "global")].stream_of(op), 0, False), True)
    for op, declared, time_axes in survey.accesses:
        is_chosen = ops.is_buffer(streams.operand_of(op).type)
        _lower_access(Access(op, library, handles.stream_of(op, time_axes), declared, survey.may_spin), is_chosen)


def _is_freed(creator: ir.Operation, family: Family) -> bool:
    """Whether it is freed at the end of its block, and not by the program's own `memref.dealloc`."""
    return not family.may_escape and len(creator.block.region.blocks) == 1


def _time_axes(type_: ir.Type) -> list[int]:
    """A view's dimensions need not be those that the letters describe."""
    letters = streams.axes(type_) or ""
    is_whole = bool(letters) and len(letters) == type_.rank and layouts.has_identity_layout(type_)
    return [dimension for dimension, letter in enumerate(letters) if is_whole and letter == "T"]


def _lower_access(access: Access, is_chosen: bool) -> None:
    """Who uses a stream that `is_chosen` from an array shows only when the program runs."""
    if is_chosen and (direction := streams.DIRECTIONS[access.op.name]) != "test":
        access.library.call(Builder.before(access.op), kernels.claim_on_use, access.stream, direction == "put")
    access.lower()


def _lower_choice(op: ir.Operation) -> None:
    if op.name == "tensor.extract":
        ops.replace(op, [Builder.before(op).value("memref.load", list(op.operands), op.result.type)])
    elif not ops.is_buffer(op.operands[0].type):
        ops.replace(op, [op.operands[0]])
