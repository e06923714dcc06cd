"""Builds invalid IR from a dump, with each use linked to the definition that it meant.

Every parser in the bindings verifies. Creating ops one by one does not.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from hclopt.ir import ops
from hclopt.ir.builder import CAST, Builder
from hclopt.native.bindings import ir
from hclopt.reader import native
from hclopt.reader.dumps import names
from hclopt.reader.dumps.generic_form import Block, Dump, Node, all_nodes, full_name
from hclopt.reader.lines import Lines
from hclopt.support.diagnostics import HcloptError, Position
from hclopt.syntax import text as syntax

_RENAMED = {"operand_segment_sizes": "operandSegmentSizes", "result_segment_sizes": "resultSegmentSizes"}


class Unbuildable(HcloptError):
    """The dump has a fault besides those that a repair is for."""


def build(dump: Dump, text: str) -> ir.Module:
    module = ir.Module.create(ir.Location.file("-", 0, 0))
    builder = _Assembler(dump, Lines(text))
    try:
        builder.fill(module.body, dump.nodes, {})
        _unwrap(module)
        names.resolve(module.operation, builder.uses, builder.definitions)
    except Exception:
        module.body.append(builder.stand_by)  # So it is freed with its users, and not before them.
        raise
    return module


def _unwrap(module: ir.Module) -> None:
    top = ops.children(module.operation)
    if len(top) != 1 or top[0].name != "builtin.module" or len(top[0].results):
        return
    # The arguments of a malformed module's block would be freed with it, though they are still used.
    if [len(block.arguments) for block in ops.blocks(top[0])] in ([], [0]):
        module.operation.location = top[0].location
        for name, value in ops.attributes(top[0]).items():
            module.operation.attributes[name] = value
        for op in ops.children(top[0]):
            module.body.append(op)
        top[0].erase()


class _Assembler:
    def __init__(self, dump: Dump, lines: Lines) -> None:
        self._lines = lines
        self.uses: list[names.Use] = []
        self.definitions: dict[str, list[ir.Value]] = defaultdict(list)
        self._carriers = self._parse_types_and_attributes(dump)
        self._next_carrier = iter(ops.children(self._carriers.operation))
        # This is every op's operand until the names are resolved.
        self.stand_by = ir.Operation.create(CAST, [ir.NoneType.get()], ip=False).operation

    def _parse_types_and_attributes(self, dump: Dump) -> ir.Module:
        """Parses one line for each op, all in one go, so that aliases and resources are MLIR's business."""
        nodes, lines = list(all_nodes(dump.nodes)), []
        for node in nodes:
            arguments = [argument.type for region in node.regions for block in region for argument in block.arguments]
            types = ", ".join(["none", *node.op.inputs, *node.op.outputs, *arguments])
            attributes = {f'"_{name.strip(chr(34))}"': value for name, value in node.op.attributes.items()}
            line = f'"{CAST}"(){syntax.dictionary_text(attributes)} : () -> ({types})'
            lines.append(syntax.without_comments(line).replace("\n", " "))
        try:
            return native.parse_text("\n".join([*dump.aliases, *lines, dump.resources]).encode("latin-1"))
        except HcloptError as error:
            first = error.diagnostics[0]
            number = (first.position.line if first.position else 0) - 1 - len(dump.aliases)
            where = self._position(nodes[number].op.start) if 0 <= number < len(nodes) else None
            raise Unbuildable(first.message, where) from None

    def _position(self, offset: int) -> Position:
        return Position("-", *self._lines.line_and_column(offset))

    def _location(self, offset: int, name: str) -> ir.Location:
        location = ir.Location.file(*self._position(offset))
        return ir.Location.name(name.partition("#")[0], location) if name else location

    def fill(self, block: ir.Block, nodes: list[Node], labels: dict[str, ir.Block]) -> None:
        for node in nodes:
            text, carrier = node.op, next(self._next_carrier)
            types = iter(carrier.results.types[1:])
            inputs, outputs = ([next(types) for _ in side] for side in (text.inputs, text.outputs))
            location = self._location(text.start, node.results[0] if node.results else "")
            attributes = {name[1:]: ops.attribute(carrier, name) for name in carrier.attributes}
            targets = re.findall(r"\^[\w$.\-]+", text.successors)
            is_unreadable = "" in attributes or any(value is ops.UNREADABLE for value in attributes.values())
            if is_unreadable or not labels.keys() >= set(targets):
                raise Unbuildable("cannot rebuild this op from the dump", self._position(text.start))
            Builder.load_dialect(text.name)
            context = ir.Context.current
            if not (context.allow_unregistered_dialects or context.is_registered_operation(text.name)):
                raise Unbuildable(
                    f"'{text.name}' is of an unregistered dialect, or unknown", self._position(text.start)
                )
            op = ir.Operation.create(
                text.name,
                outputs,
                [self.stand_by.result] * len(inputs),
                attributes,
                [labels[target] for target in targets],
                len(node.regions),
                loc=location,
                ip=ir.InsertionPoint(block),
            ).operation
            self._require_kept(op, attributes, text.start)
            self.uses += [
                names.Use(op, number, full_name(name), type_)
                for number, (name, type_) in enumerate(zip(text.operands, inputs, strict=True))
            ]
            for name, result in zip(node.results, op.results, strict=False):
                self.definitions[name].append(result)
            regions = [
                self._blocks(region, blocks, types) for region, blocks in zip(op.regions, node.regions, strict=True)
            ]
            for created, blocks in zip(regions, node.regions, strict=True):
                inner_labels = {each.label: new for each, new in zip(blocks, created, strict=True)}
                for new, each in zip(created, blocks, strict=True):
                    self.fill(new, each.nodes, inner_labels)

    def _require_kept(self, op: ir.Operation, given: dict[str, ir.Attribute], offset: int) -> None:
        """Where the parser would refuse an attribute of the wrong kind, creating the op silently drops it."""
        kept = set(op.attributes)
        for name, value in given.items():
            if name not in kept and _RENAMED.get(name) not in kept:
                raise Unbuildable(f"'{op.name}' cannot have {value} as its '{name}'", self._position(offset))

    def _blocks(self, region: ir.Region, blocks: list[Block], types: Iterator[ir.Type]) -> list[ir.Block]:
        created = [region.blocks.append() for _ in blocks]
        for new, block in zip(created, blocks, strict=True):
            for argument in block.arguments:
                value = new.add_argument(next(types), self._location(argument.offset, argument.name))
                self.definitions[full_name(argument.name)].append(value)
        return created
