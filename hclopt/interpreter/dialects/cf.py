"""Branches and assertions."""

from hclopt.interpreter import constants
from hclopt.interpreter.faults import Aborted
from hclopt.interpreter.op import Behaviour, Jump, Op, meaning, splitting
from hclopt.interpreter.values import Poison, Value


@meaning("cf.br")
def _branch(_: Op) -> Behaviour:
    return lambda *arguments: Jump(0, arguments)


@meaning("cf.cond_br")
def _conditional_branch(op: Op) -> Behaviour:
    _, if_true, _ = op.integers("operandSegmentSizes")

    def run(condition: Value, *passed: Value) -> Jump:
        return Jump(0, passed[:if_true]) if condition else Jump(1, passed[if_true:])

    return run


@meaning("cf.switch")
def _switch(op: Op) -> Behaviour:
    group, counts = op.grouping(), op.integers("case_operand_segments")
    cases = constants.lanes(op.operation, "case_values", op.operand_kind(), (len(counts),)).scalars() if counts else []
    split = splitting(counts)

    def run(*operands: Value) -> Jump:
        (flag,), otherwise, passed = group(operands)
        if isinstance(flag, Poison):
            flag.misuse()
        for number, (case, arguments) in enumerate(zip(cases, split(passed), strict=True)):
            if flag == case:
                return Jump(number + 1, arguments)
        return Jump(0, otherwise)

    return run


@meaning("cf.assert")
def _assert(op: Op) -> Behaviour:
    def run(holds: Value) -> None:
        if not holds:
            raise Aborted(f"fails: {op.value('msg')}")

    return run
