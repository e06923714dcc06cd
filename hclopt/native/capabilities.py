"""What the bindings in use can do. Those of LLVM 22 can do all of it, and those of LLVM 19 none."""

from hclopt.native.bindings import IS_OLDER

LOADS_DIALECTS_LAZILY = not IS_OLDER
PRINTS_WITHOUT_REGIONS = not IS_OLDER
EXPORTS_LLVM_IR = not IS_OLDER
RUNS_CONSTRUCTORS_ON_REQUEST = not IS_OLDER
LOWERS_TO_NVVM = not IS_OLDER
CONVERTS_ROUNDED_DIVISION = not IS_OLDER
"""Whether `convert-to-llvm` takes floordivsi, ceildivsi and ceildivui by itself."""
POINTERS_TAKE_LLVM_ADDRESS_SPACES = not IS_OLDER
"""Whether the memory space of a `!ptr.ptr` is an `#llvm.address_space` rather than an integer."""
CONVERTS_WITHOUT_ROLLBACK = not IS_OLDER
"""Whether conversion passes have the option `allow-pattern-rollback`."""
TELLS_INDEXING_MAPS = not IS_OLDER
"""Whether the maps of a named linalg op can be asked for."""
