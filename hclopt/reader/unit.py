"""One piece of IR, with all that is needed to show it in the user's terms."""

from collections.abc import Sequence

from hclopt.ir import ops, printing
from hclopt.native.bindings import ir
from hclopt.native.print_flags import PrintFlags
from hclopt.reader import resources
from hclopt.reader.source import Source


class Unit:
    def __init__(self, source: Source, parsed: ir.Module | ir.Operation, external: resources.Resources) -> None:
        """`parsed` is a bare op under --no-implicit-module, and such a unit cannot be compiled or cloned."""
        self.source, self.module, self.resources = source, parsed, external
        self.root: ir.Operation = parsed.operation
        self.has_hcl = source.has_hcl
        """Whether stand-ins for hcl's types and ops may be left, which makes printing slower."""

    @property
    def is_large(self) -> bool:
        return self.source.is_large

    def clone(self) -> "Unit":
        copy = Unit(self.source, ops.clone_module(self.module), self.resources)
        copy.has_hcl = self.has_hcl
        return copy

    def text(self, flags: PrintFlags = printing.PLAIN) -> bytes:
        if not self.has_hcl:
            return printing.text(self.root, flags)

        from hclopt.hcl import boundary

        return boundary.text(self.root, flags)

    def bytecode(self, version: int | None, elides_resources: bool = False) -> bytes:
        if not self.has_hcl:
            return printing.bytecode(self.root, version, elides_resources)

        from hclopt.hcl import boundary

        return boundary.bytecode(self.root, version, elides_resources)

    def reproducer(self, steps: Sequence[object]) -> bytes:
        """The IR as it now stands, with the passes that `--run-reproducer` is to run on it."""
        return resources.reproducer(self.text(), f"{self.root.name}({','.join(map(str, steps))})")
