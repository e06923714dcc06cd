"""The IR itself, as text or as bytecode."""

from hclopt.ir import printing
from hclopt.reader import resources
from hclopt.reader.unit import Unit
from hclopt.targets.action import Output, Target


class Text(Target):
    def finish(self, unit: Unit) -> Output:
        self.supervisor.announce("printing the result")
        return self.output(unit, self._printed_in_parallel(unit) or unit.text(self.options.printing))

    def output(self, unit: Unit, printed: bytes) -> Output:
        flags = self.options.printing
        kept = {} if flags.local_scope else resources.without_longer(unit.resources, flags.elide_resources)
        return Output(resources.attach(printed, kept) + b"\n")

    def may_print_in_parts(self, unit: Unit) -> bool:
        return (
            unit.is_large and self.options.printing == printing.PLAIN and not (unit.has_hcl or self.options.on_one_core)
        )

    def _printed_in_parallel(self, unit: Unit) -> bytes | None:
        if not self.may_print_in_parts(unit):
            return None

        from hclopt.ir import parallel_printing

        return parallel_printing.text(unit.root)


class Bytecode(Target):
    def prepare(self, unit: Unit) -> None:
        # Bytecode always holds locations. With debug info, the reader has named them already.
        if not self.options.printing.debuginfo:
            unit.source.name_locations(unit.root)

    def finish(self, unit: Unit) -> Output:
        self.supervisor.announce("writing bytecode")
        return Output(resources.attach_to_bytecode(unit.bytecode(self.options.bytecode_version), unit.resources))
