"""Creates ops by name, which spares importing each dialect's generated classes."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence

from hclopt.ir import ops, predicates
from hclopt.native.bindings import ir

CAST = "builtin.unrealized_conversion_cast"
ATOMIC_KINDS = (
    *("addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxsi", "maxui", "minimumf", "minnumf", "minsi"),
    *("minui", "mulf", "muli", "ori", "xori"),
)
"""The kinds of memref.atomic_rmw, in the order of their codes."""


def integer(width: int) -> ir.Type:
    return ir.IntegerType.get_signless(width)


def condition_type(compared: ir.Type) -> str:
    """How the result of comparing two values of this type is spelt: i1, in the same shape."""
    return str(compared).replace(str(compared.element_type), "i1") if isinstance(compared, ir.ShapedType) else "i1"


def segments(*sizes: int) -> dict[str, ir.Attribute]:
    return {"operandSegmentSizes": ir.DenseI32ArrayAttr.get(list(sizes))}


class Builder:
    """Inserts ops at one place, all with one source location."""

    def __init__(self, point: ir.InsertionPoint, location: ir.Location) -> None:
        self.point = point
        self.location = location

    @staticmethod
    def before(op: ir.Operation) -> Builder:
        return Builder(ir.InsertionPoint(op), op.location)

    @staticmethod
    def after(op: ir.Operation) -> Builder:
        return Builder(ir.InsertionPoint.after(op), op.location)

    @staticmethod
    def at_start(block: ir.Block, location: ir.Location) -> Builder:
        return Builder(ir.InsertionPoint.at_block_begin(block), location)

    @staticmethod
    def at_end(block: ir.Block, location: ir.Location) -> Builder:
        return Builder(ir.InsertionPoint(block), location)

    @staticmethod
    def load_dialect(op_name: str) -> None:
        context = ir.Context.current
        if not context.is_registered_operation(op_name):
            # Asking for a dialect loads it. That fails for those that only we know.
            with contextlib.suppress(ValueError):
                context.get_dialect_descriptor(op_name.partition(".")[0])

    def op(
        self,
        name: str,
        operands: Sequence[ir.Value] = (),
        results: Sequence[ir.Type] = (),
        /,
        regions: int = 0,
        **attributes: ir.Attribute,
    ) -> ir.Operation:
        self.load_dialect(name)
        created = ir.Operation.create(
            name, [*results], [*operands], attributes, None, regions, self.location, self.point
        )
        return created.operation

    def value(
        self, name: str, operands: Sequence[ir.Value], result: ir.Type, /, **attributes: ir.Attribute
    ) -> ir.Value:
        return self.op(name, operands, [result], **attributes).result

    def constant(self, number: int, type_: ir.Type) -> ir.Value:
        # IntegerAttr.get stops at 64 bits.
        small = 0 <= number < 2**63
        value = ir.IntegerAttr.get(type_, number) if small else ir.Attribute.parse(f"{number} : {type_}")
        return self.op("arith.constant", [], [type_], value=value).result

    def index(self, number: int) -> ir.Value:
        return self.constant(number, ir.IndexType.get())

    def arith(self, name: str, *operands: ir.Value) -> ir.Value:
        """An arith op whose result has its operands' type."""
        return self.value(f"arith.{name}", operands, operands[0].type)

    def extent(self, buffer: ir.Value, dimension: int) -> ir.Value:
        if not buffer.type.is_dynamic_dim(dimension):
            return self.index(buffer.type.shape[dimension])
        return self.value("memref.dim", [buffer, self.index(dimension)], ir.IndexType.get())

    def loop(self, start: ir.Value, end: ir.Value, step: int = 1) -> tuple[Builder, ir.Value]:
        """An scf.for. Returns a builder for its body, and its index."""
        block = self.op("scf.for", [start, end, self.index(step)], regions=1).regions[0].blocks.append()
        index = block.add_argument(start.type, self.location)
        return Builder.before(Builder.at_end(block, self.location).op("scf.yield")), index

    def when(self, condition: ir.Value) -> Builder:
        """An scf.if without results. Returns a builder for its body."""
        block = self.op("scf.if", [condition], regions=2).regions[0].blocks.append()
        return Builder.before(Builder.at_end(block, self.location).op("scf.yield"))

    def each_element(self, buffer: ir.Value) -> tuple[Builder, list[ir.Value]]:
        """A loop nest over a buffer. Returns a builder for the innermost body, and the indices."""
        build, zero, indices = self, self.index(0), []
        for extent in [self.extent(buffer, d) for d in range(buffer.type.rank)]:
            build, index = build.loop(zero, extent)
            indices.append(index)
        return build, indices

    def compare(self, predicate: str, left: ir.Value, right: ir.Value) -> ir.Value:
        return self.value("arith.cmpi", [left, right], integer(1), predicate=predicates.integer(predicate).attribute)

    def select(self, condition: ir.Value, if_true: ir.Value, if_false: ir.Value) -> ir.Value:
        return self.value("arith.select", [condition, if_true, if_false], if_true.type)

    def cast(self, value: ir.Value, type_: ir.Type) -> ir.Value:
        return value if value.type == type_ else self.value(CAST, [value], type_)

    def llvm_number(self, number: int) -> ir.Value:
        return self.value("llvm.mlir.constant", [], integer(64), value=ir.IntegerAttr.get(integer(64), int(number)))

    def llvm_call(
        self,
        callee: str,
        operands: Sequence[ir.Value] = (),
        results: Sequence[ir.Type] = (),
        /,
        **attributes: ir.Attribute,
    ) -> ir.Operation:
        attributes |= {"op_bundle_sizes": ir.DenseI32ArrayAttr.get([]), **segments(len(operands), 0)}
        return self.op("llvm.call", operands, results, callee=ir.FlatSymbolRefAttr.get(callee), **attributes)

    def snippet(
        self, text: str, inputs: Mapping[str, ir.Value], outputs: Mapping[str, ir.Type] | None = None
    ) -> list[ir.Value]:
        """Inserts ops written in MLIR, where `%name` is an input, and returns the values named by `outputs`."""
        parameters = ", ".join(f"%{name}: {value.type}" for name, value in inputs.items())
        names = ", ".join(f"%{name}" for name in outputs or {})
        types = ", ".join(map(str, (outputs or {}).values()))
        module = ir.Module.parse(
            f'func.func @snippet({parameters}) -> ({types}) {{\n{text}\n"func.return"({names}) : ({types}) -> ()\n}}'
        )
        function = module.body.operations[0].operation
        relocate(function, self.location)
        block = ops.body(function)
        for parameter, value in zip(block.arguments, inputs.values(), strict=True):
            parameter.replace_all_uses_with(value)
        *new_ops, ending = ops.ops_in(block)
        results = list(ending.operands)
        ending.erase()
        for op in new_ops:
            self.point.insert(op.detach_from_parent())
        return results

    def declare(self, text: str) -> ir.Operation:
        """Inserts one symbol, such as a function or a global, written in MLIR."""
        module = ir.Module.parse(text)
        symbol = module.body.operations[-1].operation
        relocate(symbol, self.location)
        return symbol.clone(self.point).operation


def relocate(root: ir.Operation, location: ir.Location) -> None:
    for op in ops.walk(root):
        op.location = location
        for block in ops.blocks(op):
            for argument in block.arguments:
                argument.set_location(location)


def quoted(text: str | bytes) -> str:
    """A string literal or symbol name, escaped for use in MLIR text."""
    return str(ir.StringAttr.get(text))
