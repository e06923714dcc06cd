"""The action of `--estimate`."""

import re

from hclopt.analysis.hardware import model
from hclopt.analysis.hardware.elaboration import elaborate
from hclopt.analysis.hardware.model import Memory
from hclopt.ir import ops
from hclopt.ir.context import error_at
from hclopt.native.bindings import ir
from hclopt.reader.source import Source
from hclopt.reader.unit import Unit
from hclopt.runtime import entry
from hclopt.targets.action import Output, Target
from hclopt.targets.estimates.estimator import Estimator
from hclopt.targets.estimates.showing import Showing, located
from hclopt.targets.hls import design


class Estimate(Target):
    def prepare(self, unit: Unit) -> None:
        self._path = ops.symbol_path(design.choose_top(unit.root, self.invocation.entry))

    def lowering(self, unit: Unit) -> str:
        return design.LOWERING

    def finish(self, unit: Unit) -> Output:
        self.supervisor.announce("estimating")
        top = entry.find_function(unit.root, self._path)
        shown = Showing(
            ops.symbol_name(top), self.options.period, estimate_of(top, self.options.period, unit.source), unit.source
        )
        return Output((shown.as_json() if self.options.diagnostics == "json" else shown.as_text()).encode())


def estimate_of(top: ir.Operation, period: float, source: Source | None = None) -> Estimator:
    problem = f"cannot estimate @{ops.symbol_name(top)}"
    if top.name != "func.func" or len(ops.blocks(top)) > 1:
        raise error_at(top, f"{problem}: its branches cannot be made into loops and conditionals")
    for type_ in ops.function_type(top).inputs:
        if ops.is_buffer(type_) and not type_.has_static_shape:
            raise error_at(top, f"{problem}: the size of {type_} is not known when compiling")
    tree = elaborate(top, unrolls=True)
    for item in model.walk([tree]):
        if source is not None and isinstance(item, Memory) and not isinstance(item.home, ir.Operation):
            item.spelling = _spelling(item.home, source)
            if item.spelling and re.fullmatch(r"arg\d+|buffer|stream at line \d+", item.name):
                item.name = item.spelling
    return Estimator(tree, period)


def _spelling(value: ir.Value, source: Source) -> str:
    """The IR has forgotten its values' names, but an argument's location is at its name, and an op's just after."""
    where = located(value.location, source)
    line = (where and source.line_at(where)) or b""
    column = where.column - 1 if where else 0
    name = re.match(rb"%([\w.$-]+)", line[column:]) or re.search(
        rb"%([\w.$-]+)\s*=\s*$", line[max(column - 200, 0) : column]
    )
    return name[1].decode() if name else ""
