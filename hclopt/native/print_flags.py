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
