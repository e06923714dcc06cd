"""How to print IR."""

from typing import NamedTuple


class PrintFlags(NamedTuple):
    """mlir-opt's `-mlir-print-*` and `-mlir-elide-*`, as far as they shape printed IR."""

    op_generic: bool = False
    debuginfo: bool = False
    pretty_debuginfo: bool = False
    local_scope: bool = False
    skip_regions: bool = False
    nameloc_as_prefix: bool = False
    elide_elements: int | None = None
    elide_resources: int | None = None
    hex_if_larger: int | None = None
    value_users: bool = False
    unique_ssa_ids: bool = False

    @property
    def are_in_bindings(self) -> bool:
        return self.hex_if_larger is None and not (self.value_users or self.unique_ssa_ids)
