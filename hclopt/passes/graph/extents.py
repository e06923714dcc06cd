"""The shapes of a block's tensors, as polynomials in as few symbols as the program allows.

Exporters compute each extent anew, and assert later that two are equal. Whatever is taken from such an assertion, or
from an op that is undefined otherwise, is asserted again as early as it can be, so no kernel runs on a false premise.
"""

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from hclopt.analysis.affine_forms import LARGEST_CONSTANT
from hclopt.ir import constants, ops, predicates
from hclopt.ir.builder import Builder, integer
from hclopt.native.bindings import ir
from hclopt.passes.graph import size_arithmetic, sizes
from hclopt.passes.graph.sizes import Size, Symbol, is_at_most

Shape = tuple[Size, ...]
_Definition = Callable[[Builder], ir.Value]
_OUTSIDE, _MOST_ROUNDS = -1, 6
_USUAL_BATCH, _USUAL_LENGTH = 2, 128
_UNEQUAL, _NEGATIVE = "the extents of this op's operands do not agree", "an extent is negative"


class _Premise(NamedTuple):
    symbol: Symbol
    relation: str
    value: Size
    origin: ir.Operation
    message: str


def is_dynamic(type_: ir.Type) -> bool:
    return isinstance(type_, ir.RankedTensorType) and not type_.has_static_shape


def is_counter(type_: ir.Type) -> bool:
    return isinstance(type_, ir.IndexType) or type_ in (integer(64), integer(1))


class Extents:
    def __init__(self) -> None:
        self._symbols: dict[Hashable, Symbol] = {}
        self._definitions: dict[Symbol, _Definition] = {}
        self._facts: dict[Symbol, Size] = {}
        self._premises: list[_Premise] = []
        self._numbers: dict[ir.Value, Size] = {}
        self._shapes: dict[ir.Value, Shape] = {}
        self._places: dict[ir.Value, int] = {}
        self._alike: dict[Hashable, Size] = {}
        self._studied: list[ir.Operation] = []
        self.replaced: dict[ir.Value, ir.Value] = {}
        """What stands for a value now that a graph has computed it."""
        self.needless: list[ir.Operation] = []

    def study(self, stretch: Sequence[ir.Operation]) -> list[ir.Operation]:
        """Of neighbouring ops that have no effect but to fail, and any one more. Returns those that still matter."""
        first = len(self._studied)
        self._studied += stretch
        self._places |= {value: place for place, op in enumerate(stretch[:-1], first) for value in op.results}
        for _ in range(_MOST_ROUNDS):
            known, self._alike = len(self._facts), {}
            for op in stretch[:-1]:
                self._visit(op)
            if known == len(self._facts):
                break
        premises: dict[int, list[_Premise]] = defaultdict(list)
        for premise in self._premises:
            premises[max(premise.symbol.rank[0] + 1, first)].append(premise)
        self._premises, remaining = [], []
        for place, op in enumerate(stretch, first):
            for symbol, relation, value, origin, message in sorted(premises[place], key=lambda each: each.symbol):
                build = Builder(ir.InsertionPoint(op), origin.location)
                holds = build.compare(relation, self._definitions[symbol](build), self.value(build, value))
                remaining += [*self._leading_to(holds), build.op("cf.assert", [holds], msg=ir.StringAttr.get(message))]
            if op.name == "tensor.dim" and op.operands[0] in self._shapes and self._dimension(op) is not None:
                known = self.value(Builder.before(op), self.number(op.result))
                op.result.replace_all_uses_with(known)
                self._numbers.setdefault(known, self.number(op.result))
                remaining += self._leading_to(known)
                self.needless.append(op)
            elif op.name == "cf.assert" and self.number(op.operands[0]) == 1:
                self.needless.append(op)
            else:
                remaining.append(op)
        return remaining

    def _leading_to(self, value: ir.Value) -> list[ir.Operation]:
        """The ops that have just been added to compute it."""
        maker = ops.defining_op(value)
        if maker is None or value in self._places or not is_counter(value.type):
            return []
        return [*(op for operand in maker.operands for op in self._leading_to(operand)), maker]

    def current(self, value: ir.Value) -> ir.Value:
        return self.replaced.get(value, value)

    def is_derived(self, tensor: ir.Value) -> bool:
        """Whether its shape is known before it is computed."""
        return tensor in self._shapes

    def shape(self, tensor: ir.Value) -> Shape:
        if tensor in self._shapes:
            return tuple(map(self._resolved, self._shapes[tensor]))
        return tuple(extent if extent >= 0 else self._extent(tensor, n) for n, extent in enumerate(tensor.type.shape))

    def number(self, scalar: ir.Value) -> Size:
        """Of an index, an i64 or an i1."""
        if scalar in self._numbers:
            return self._resolved(self._numbers[scalar])
        if (constant := ops.constant_integer(scalar)) is not None:
            return abs(constant) if scalar.type == integer(1) else constant
        return self._opaque(scalar, is_natural=scalar.type == integer(1))

    def is_made_of_extents(self, scalar: ir.Value) -> bool:
        """Any other number may be so large that arithmetic on it wraps around."""
        size = self.number(scalar) if scalar in self._numbers else None
        return (
            size is not None
            and size_arithmetic.is_modest(size)
            and all(each.is_natural for each in sizes.symbols_of(size))
        )

    def differs(self, size: Size, other: Size) -> Size:
        """1 or 0."""

        def define(build: Builder) -> ir.Value:
            return _as_index(build, build.compare("ne", self.value(build, size), self.value(build, other)))

        return self._symbol(("differs", size, other), len(self._studied), define, True, 1)

    def value(self, build: Builder, size: Size) -> ir.Value:
        """As an index."""
        terms = []
        for monomial, factor in (sizes.terms_of(size) or {(): 0}).items():
            factors = [self._definitions[symbol](build) for symbol in monomial]
            factors += [build.index(factor)] if factor != 1 or not monomial else []
            terms.append(functools.reduce(functools.partial(build.arith, "muli"), factors))
        return functools.reduce(functools.partial(build.arith, "addi"), terms)

    def listed(self, op: ir.Operation, name: str, segment: int) -> list[Size]:
        """One of the op's lists of numbers, some of which are operands."""
        counts = list(ops.attribute(op, "operandSegmentSizes") or [1])
        operands, mark = iter(list(op.operands)[sum(counts[:segment]) :]), ir.ShapedType.get_dynamic_size()
        return [self.number(next(operands)) if each == mark else each for each in op.attributes[name]]

    def _resolved(self, size: Size) -> Size:
        while not isinstance(size, int) and not self._facts.keys().isdisjoint(sizes.symbols_of(size)):
            size = sizes.substituted(size, self._facts)
        return size

    def _symbol(self, key: Hashable, place: int, define: _Definition, is_natural: bool, guess: int) -> Size:
        if key not in self._symbols:
            self._symbols[key] = symbol = Symbol((place, len(self._symbols)), is_natural, guess)
            self._definitions[symbol] = define
        return self._resolved(self._symbols[key].size)

    def _opaque(self, scalar: ir.Value, is_natural: bool) -> Size:
        def define(build: Builder) -> ir.Value:
            return _as_index(build, self.current(scalar))

        return self._symbol(scalar, self._places.get(scalar, _OUTSIDE), define, is_natural, _USUAL_LENGTH)

    def _extent(self, tensor: ir.Value, dimension: int) -> Size:
        def define(build: Builder) -> ir.Value:
            operands = [self.current(tensor), build.index(dimension)]
            return build.value("tensor.dim", operands, ir.IndexType.get())

        guess = _USUAL_BATCH if dimension == 0 and tensor.type.rank > 2 else _USUAL_LENGTH
        return self._symbol((tensor, dimension), self._places.get(tensor, _OUTSIDE), define, True, guess)

    def _quotient(self, size: Size, divisor: int) -> Size:
        """Rounded down. It is at hand as soon as the size is, which is not negative."""

        def define(build: Builder) -> ir.Value:
            return build.arith("divui", self.value(build, size), build.index(divisor))

        place = max(sizes.symbols_of(size)).rank[0]
        return self._symbol(("quotient", size, divisor), place, define, True, max(2, sizes.typical(size) // divisor))

    def _equate(self, left: Size, right: Size, origin: ir.Operation, message: str = _UNEQUAL) -> None:
        """Where that can be solved for one of its latest symbols."""
        gap = self._resolved(left - right)
        if isinstance(gap, int) or not size_arithmetic.is_modest(gap):
            return
        symbols = sorted(sizes.symbols_of(gap), reverse=True)
        for symbol in (each for each in symbols if each.rank[0] == symbols[0].rank[0]):
            factor = gap.terms.get((symbol,), 0)
            value = sizes.quotient(symbol.size * factor - gap, factor)
            if value is not None and symbol not in sizes.symbols_of(value):
                self._facts[symbol] = value
                self._premises.append(_Premise(symbol, "eq", value, origin, message))
                return

    def _require_natural(self, extent: Size, origin: ir.Operation) -> None:
        """Such as `n - 2` becomes a symbol of its own."""
        extent = self._resolved(extent)
        if isinstance(extent, int) or is_at_most(0, extent):
            return
        old = max(sizes.symbols_of(extent))
        if isinstance(offset := extent - old.size, int):
            new = Symbol((*old.rank, 0), True, old.guess)
            self._definitions[new] = functools.partial(self.value, size=extent)
            self._facts[old] = new.size - offset
            self._premises.append(_Premise(new, "sge", 0, origin, _NEGATIVE))

    def _visit(self, op: ir.Operation) -> None:
        results = list(op.results)
        if op.name == "cf.assert":
            self._assume(op.operands[0], op)
        elif len(results) == 1 and is_counter(results[0].type) and op.name != "arith.constant":
            self._visit_scalar(op, results[0])
        elif op.name.startswith("linalg.") and results:
            self._visit_structured(op)
        elif len(results) == 1 and is_dynamic(results[0].type) and (shape := self._shape_from(op)) is not None:
            self._shapes[results[0]] = tuple(
                n if n >= 0 else size for n, size in zip(results[0].type.shape, shape, strict=True)
            )
            for extent in shape:
                self._require_natural(extent, op)

    def _assume(self, condition: ir.Value, assertion: ir.Operation) -> None:
        test = ops.defining_op(condition)
        if test is not None and test.name == "arith.andi":
            for operand in test.operands:
                self._assume(operand, assertion)
        elif test is not None and _is_equality(test):
            left, right = map(self.number, test.operands)
            self._equate(left, right, assertion, ops.string_attribute(assertion, "msg"))

    def _visit_structured(self, op: ir.Operation) -> None:
        from mlir.dialects.linalg import get_indexing_maps

        operands = list(op.operands)
        if not any(is_dynamic(each.type) for each in operands) or (maps := get_indexing_maps(op)) is None:
            return
        loops: dict[int, Size] = {}
        for map_, operand in zip(maps, operands, strict=False):
            if isinstance(operand.type, ir.RankedTensorType):
                for result, extent in zip(map_.value.results, self.shape(operand), strict=True):
                    if isinstance(result := result.maybe_downcast(), ir.AffineDimExpr):
                        self._equate(loops.setdefault(result.position, extent), extent, op)
        for result, start in zip(op.results, operands[-len(op.results) :], strict=True):
            if is_dynamic(result.type):
                self._shapes[result] = self.shape(start)

    def _shape_from(self, op: ir.Operation) -> Sequence[Size] | None:
        name, type_ = op.name.removeprefix("tensor."), op.result.type
        if name in ("empty", "splat"):
            given = iter(list(op.operands)[name == "splat" :])
            return [extent if extent >= 0 else self.number(next(given)) for extent in type_.shape]
        if name == "expand_shape":
            return self.listed(op, "static_output_shape", 1)
        if name == "reshape":
            maker = ops.defining_op(op.operands[1])
            is_listed = maker is not None and maker.name == "tensor.from_elements"
            return list(map(self.number, maker.operands)) if is_listed and is_counter(maker.operands[0].type) else None  # type: ignore[union-attr]
        if name == "extract_slice":
            return self._without_units(self.listed(op, "static_sizes", 2), list(op.attributes["static_sizes"]), type_)
        shapes = [self.shape(each) for each in op.operands if isinstance(each.type, ir.RankedTensorType)]
        if name in ("cast", "insert_slice", "insert") and shapes:
            return shapes[-1]
        if name == "collapse_shape":
            return [sizes.product(shapes[0][n.value] for n in group) for group in op.attributes["reassociation"]]
        if name == "pad":
            sides = self.listed(op, "static_low", 1), shapes[0], self.listed(op, "static_high", 2)
            return list(map(sum, zip(*sides, strict=True)))
        if name == "concat":
            along = op.attributes["dim"].value
            for shape, n in itertools.product(shapes, set(range(type_.rank)) - {along}):
                self._equate(shapes[0][n], shape[n], op)
            return [sum(each[n] for each in shapes) if n == along else shapes[0][n] for n in range(type_.rank)]
        return None

    @staticmethod
    def _without_units(lengths: Sequence[Size], declared: Sequence[int], type_: ir.Type) -> list[Size]:
        dynamic = (length for length, n in zip(lengths, declared, strict=True) if n < 0)
        return [extent if extent >= 0 else next(dynamic) for extent in type_.shape]

    def _dimension(self, op: ir.Operation) -> Size | None:
        tensor, dimension = op.operands[0], ops.constant_integer(op.operands[1])
        is_known = isinstance(tensor.type, ir.RankedTensorType) and dimension in range(tensor.type.rank)
        return self.shape(tensor)[dimension or 0] if is_known else None

    def _visit_scalar(self, op: ir.Operation, result: ir.Value) -> None:
        size: Size | None = None
        key: Hashable = result
        is_natural = result.type == integer(1)
        if op.name == "tensor.dim":
            size, is_natural = self._dimension(op), True
        elif op.name == "tensor.extract":
            size = self._element(op)
        elif op.name.startswith(("arith.", "affine.apply")) and all(is_counter(each.type) for each in op.operands):
            operands = list(map(self.number, op.operands))
            size = size_arithmetic.computed(op, operands, self._quotient)
            key = (op.name, *ops.attributes(op).items(), result.type, *(each.type for each in op.operands), *operands)
            is_natural |= size_arithmetic.keeps_sign(op.name, operands)
        if size is None:
            size = self._alike[key] if key in self._alike else self._opaque(result, is_natural)
            self._alike[key] = size
        # What an earlier round could not see through, this one may.
        symbol, size = self._symbols.get(result), self._resolved(size)
        if symbol and symbol not in self._facts and all(each < symbol for each in sizes.symbols_of(size)):
            self._facts[symbol] = size
        self._numbers[result] = size

    def _element(self, extraction: ir.Operation) -> Size | None:
        maker, subscripts = ops.defining_op(extraction.operands[0]), list(extraction.operands)[1:]
        place = ops.constant_integer(subscripts[0]) if len(subscripts) == 1 else None if subscripts else 0
        if maker is None or place is None:
            return None
        if maker.name == "tensor.from_elements" and 0 <= place < len(maker.operands):
            return self.number(maker.operands[place])
        data = constants.to_array(maker.attributes["value"]) if maker.name == "arith.constant" else None
        is_known = data is not None and 0 <= place < data.size and abs(int(data.flat[place])) < LARGEST_CONSTANT
        return int(data.flat[place]) if data is not None and is_known else None


def _is_equality(op: ir.Operation) -> bool:
    return op.name == "arith.cmpi" and predicates.of(op).name == "eq" and is_counter(op.operands[0].type)


def _as_index(build: Builder, scalar: ir.Value) -> ir.Value:
    if isinstance(scalar.type, ir.IndexType):
        return scalar
    return build.value(f"arith.index_cast{'ui' if scalar.type == integer(1) else ''}", [scalar], ir.IndexType.get())
