"""What a conversion makes of each type, and the casts that stand between converted and unconverted values meanwhile."""

from collections.abc import Callable, Mapping

from hclopt.engine.users_code import Explained, raised
from hclopt.ir import ops
from hclopt.ir.builder import CAST
from hclopt.ir.retype import async_payload
from hclopt.native.bindings import ir

TypeRule = Callable[[ir.Type], "ir.Type | str | None"]

_MOST_DEPTH = 50
MARK = "hclopt.converting"
"""Is on the casts that are made here."""


class TypeConverter:
    def __init__(self, rules: Mapping[str, TypeRule | str]) -> None:
        self._rules = rules
        self._known: dict[ir.Type, ir.Type] = {}
        self._depth = 0
        self._mark = {MARK: ir.UnitAttr.get()}

    def convert(self, old: ir.Type) -> ir.Type:
        """What a rule gives is converted in turn, so it does no harm to meet a value twice."""
        if (known := self._known.get(old)) is not None:
            return known
        try:
            self._depth += 1
            if self._depth > _MOST_DEPTH:
                raise Explained("the rules for types do not settle", help="a rule has to leave alone what it gives")
            new = self._by_rule(old)
            if new is None or new == old:
                new = self._by_parts(old)
            self._known[old] = final = old if new == old else self.convert(new)
        except Explained:
            raise
        except Exception as error:
            raise Explained([raised(error, f"converting {old}")]) from error
        finally:
            self._depth -= 1
        return final

    def _by_rule(self, old: ir.Type) -> ir.Type | None:
        rule = self._rules.get(str(old).partition("<")[0].removeprefix("!"))
        new = rule(old) if callable(rule) else rule
        if not (new is None or isinstance(new, str | ir.Type)):
            raise TypeError(f"a rule has to give one type, its text or None, not {new!r}")
        return ir.Type.parse(new) if isinstance(new, str) else new

    def _by_parts(self, old: ir.Type) -> ir.Type:
        if isinstance(old, ir.FunctionType):
            return ir.FunctionType.get(list(map(self.convert, old.inputs)), list(map(self.convert, old.results)))
        if isinstance(old, ir.TupleType):
            return ir.TupleType.get_tuple([self.convert(old.get_type(number)) for number in range(old.num_types)])
        if (payload := async_payload(old)) is not None:
            return ir.Type.parse(f"!async.value<{self.convert(payload)}>")
        if not isinstance(old, ir.ShapedType | ir.ComplexType):
            return old
        element = self.convert(old.element_type)
        return old if element == old.element_type else _with_element(old, element)

    def converted(self, value: ir.Value, point: ir.InsertionPoint | None = None) -> ir.Value:
        """The value in its converted type. Until its definition has been converted, a cast stands in for it."""
        if (wanted := self.convert(old := value.type)) == old:
            return value
        cast = ops.defining_op(value)
        is_cast = cast is not None and cast.name == CAST and len(cast.results) == len(sources := cast.operands) == 1
        if is_cast and (source := sources[0]).type == wanted:
            return source
        return self.cast(value, wanted, point)

    def cast(self, value: ir.Value, type_: ir.Type, point: ir.InsertionPoint | None = None) -> ir.Value:
        return ir.Operation.create(CAST, [type_], [value], self._mark, loc=value.location, ip=point).result

    def standing_for(self, old: ir.Value, new: ir.Value) -> ir.Value:
        """`new` in the type that the users of `old` expect."""
        if new.type == old.type:
            return new
        if new.type != (wanted := self.convert(old.type)):
            becomes = "" if wanted == old.type else f", which becomes {wanted}"
            raise TypeError(f"a value of {new.type} cannot replace one of {old.type}{becomes}")
        return self.cast(new, old.type)


def _with_element(old: ir.Type, element: ir.Type) -> ir.Type:
    if isinstance(old, ir.RankedTensorType):
        return ir.RankedTensorType.get(old.shape, element, old.encoding)
    if isinstance(old, ir.MemRefType):
        return ir.MemRefType.get(old.shape, element, old.layout, old.memory_space)
    if isinstance(old, ir.VectorType):
        return ir.VectorType.get(old.shape, element, scalable=old.scalable_dims)
    if isinstance(old, ir.UnrankedMemRefType):
        return ir.UnrankedMemRefType.get(element, old.memory_space)
    return type(old).get(element)
