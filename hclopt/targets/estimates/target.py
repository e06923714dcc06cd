"""The action of `--estimate`."""

from hclopt.ir import ops
from hclopt.reader.unit import Unit
from hclopt.runtime import entry
from hclopt.targets.action import Output, Target


class Estimate(Target):
    def lowering(self, unit: Unit) -> str:
        return "prepare-hls"

    def finish(self, unit: Unit) -> Output:
        lines = []
        for loop in ops.walk(entry.find_function(unit.root, self.invocation.entry), ("affine.for",)):
            low, high = (loop.attributes[name].value for name in ("lowerBoundMap", "upperBoundMap"))
            bounds = [
                getattr(result.maybe_downcast(), "value", None) for each in (low, high) for result in each.results
            ]
            is_constant = len(bounds) == 2 and None not in bounds
            trips = len(range(bounds[0], bounds[1], loop.attributes["step"].value)) if is_constant else "?"
            lines.append(f"{ops.string_attribute(loop, 'loop_name') or 'loop'}: {trips} trips\n")
        return Output("".join(lines).encode())
