"""Streams whose types have to agree, because they meet in one argument, result or variable."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from hclopt.analysis.touches import Root, Touches
from hclopt.hcl import streams
from hclopt.ir import effects, ops
from hclopt.native.bindings import ir

# These neither keep a stream nor hand it to an outer scope.
_HARMLESS = {*streams.DIRECTIONS, *streams.CREATORS, *effects.VIEWS, *effects.LOADS, "tensor.extract", "memref.dealloc"}


@dataclass(eq=False)
class Family:
    values: list[ir.Value] = field(default_factory=list)
    signatures: list[tuple[ir.Operation, int]] = field(default_factory=list)
    """Each function, with a place among its inputs followed by its results."""
    creators: list[ir.Operation] = field(default_factory=list)
    may_escape: bool = False
    """Whether a stream may outlive the block that created it."""

    def set_depth(self, depth: int) -> None:
        for value in self.values:
            value.set_type(streams.with_depth(value.type, depth))
        for function, place in self.signatures:
            type_ = ops.function_type(function)
            both = [*type_.inputs, *type_.results]
            both[place] = streams.with_depth(both[place], depth)
            ops.set_function_type(function, both[: len(type_.inputs)], both[len(type_.inputs) :])
        for op in self.creators:
            if not len(op.results):
                op.attributes["element_type"] = ir.TypeAttr.get(streams.with_depth(streams.created_type(op), depth))


class Families:
    """The families of the streams in one module."""

    def __init__(self, every: Iterable[ir.Operation], touches: Touches) -> None:
        self._touches = touches
        self._leaders: dict[Hashable, Hashable] = {}
        escaping, creators = [], []
        for op in every:
            for group in self._groups(op):
                for node in group:
                    self._leaders[self._leader(node)] = self._leader(group[0])
                if group and self._may_keep(op):
                    escaping.append(group[0])
            if streams.is_creator(op):
                creators.append(op)
        self._families: dict[Hashable, Family] = defaultdict(Family)
        for op in creators:
            self.created_by(op).creators.append(op)
        for node in self._leaders:
            if isinstance(node, tuple):
                self._families[self._leader(node)].signatures.append((node[0], node[1]))
            elif not isinstance(node, str):
                self.of(node).values.append(node)
        for node in escaping:
            self._families[self._leader(node)].may_escape = True

    def __iter__(self) -> Iterator[Family]:
        """Those with a creator come first, in the order of the source."""
        return iter(list(self._families.values()))

    def of(self, root: Root) -> Family:
        return self._families[self._leader(root)]

    def created_by(self, creator: ir.Operation) -> Family:
        return self.of(creator.result if len(creator.results) else ops.symbol_name(creator))

    def _leader(self, node: Hashable) -> Hashable:
        leaders = self._leaders
        while (above := leaders.setdefault(node, node)) is not leaders[above]:
            leaders[node] = node = leaders[above]
        return above

    def _may_keep(self, op: ir.Operation) -> bool:
        callee = self._touches.callee(op)
        return op.name not in {*_HARMLESS, "func.func"} if callee is None else ops.is_declaration(callee)

    def _groups(self, op: ir.Operation) -> Iterator[list[Hashable]]:
        if op.name == "func.func":
            inputs = ops.body(op).arguments if ops.blocks(op) else ()
            yield from self._paired(op, inputs, 0)
        elif op.name == "func.return":
            yield from self._paired(op.parent.operation, op.operands, len(ops.function_type(op.parent).inputs))
        elif (callee := self._touches.callee(op)) is not None:
            yield from self._paired(callee, [*op.operands, *op.results], 0)
        else:
            values = [*op.operands, *op.results]
            blocks = [*ops.blocks(op), *op.successors]
            if op.name in effects.TERMINATORS and len(op.operands):
                values += op.parent.results
                blocks += ops.blocks(op.parent)
            values += [argument for block in blocks for argument in block.arguments]
            yield list(filter(self._touches.is_stream, values))

    def _paired(self, function: ir.Operation, values: Iterable[ir.Value], first: int) -> Iterator[list[Hashable]]:
        for place, value in enumerate(values, first):
            if self._touches.is_stream(value):
                yield [value, (function, place)]
