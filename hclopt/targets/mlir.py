"""The IR itself, as text or as bytecode."""

from hclopt.reader import resources
from hclopt.reader.unit import Unit
from hclopt.targets.action import Output, Target


class Text(Target):
    def finish(self, unit: Unit) -> Output:
        self.supervisor.announce("printing the result")
        return self.output(unit, unit.text(self.options.printing))

    def output(self, unit: Unit, printed: bytes) -> Output:
        flags = self.options.printing
        kept = {} if flags.local_scope else resources.without_longer(unit.resources, flags.elide_resources)
        return Output(resources.attach(printed, kept) + b"\n")


class Bytecode(Target):
    def prepare(self, unit: Unit) -> None:
        # Bytecode always holds locations. With debug info, the reader has named them already.
        if not self.options.printing.debuginfo:
            unit.source.name_locations(unit.root)

    def finish(self, unit: Unit) -> Output:
        self.supervisor.announce("writing bytecode")
        data = unit.bytecode(self.options.bytecode_version, self.options.elides_resources)
        return Output(data if self.options.elides_resources else resources.attach_to_bytecode(data, unit.resources))
