"""The cast that a conversion leaves between what it has converted and what it has not."""

from hclopt.interpreter.faults import Unsupported
from hclopt.interpreter.kinds import Integer
from hclopt.interpreter.op import Behaviour, Op, meaning
from hclopt.interpreter.types import Type
from hclopt.interpreter.values import Value


class _Disguised:
    """Nothing can be done with it but cast it back."""

    def __init__(self, values: list[Value], types: list[object]) -> None:
        self.values, self.types = values, types


@meaning("builtin.unrealized_conversion_cast")
def _cast(op: Op) -> Behaviour:
    sources, targets = [value.type for value in op.operation.operands], list(op.operation.results.types)
    if len(sources) == len(targets) == 1 and _holds_the_same(op.operands[0], op.result):
        return lambda value: value
    if op.has("hclopt.fence") or op.has("hclopt.guard"):
        return lambda value, _: value

    def run(*values: Value) -> list[Value]:
        if values and isinstance(values[0], _Disguised) and values[0].types == targets:
            return values[0].values
        if any(type_.element.width for type_ in op.results):
            raise Unsupported("makes numbers of something else")
        return [_Disguised(list(values), sources)] * len(targets)

    return run


def _holds_the_same(source: Type, target: Type) -> bool:
    old, new = source.element, target.element
    is_alike = old.name == new.name or (
        isinstance(old, Integer) and isinstance(new, Integer) and old.width == new.width
    )
    return is_alike and source._replace(element=new) == target
