"""Chooses the headers of MLIR's that generated code needs, which TableGen does not say."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

_ALWAYS = (
    "mlir/Bytecode/BytecodeOpInterface.h",
    "mlir/IR/Builders.h",
    "mlir/IR/BuiltinDialect.h",
    "mlir/IR/BuiltinOps.h",
    "mlir/IR/BuiltinTypes.h",
    "mlir/IR/Dialect.h",
    "mlir/IR/DialectImplementation.h",
    "mlir/IR/Matchers.h",
    "mlir/IR/OpImplementation.h",
    "mlir/IR/PatternMatch.h",
    "mlir/IR/TypeUtilities.h",
    "mlir/Tools/Plugins/DialectPlugin.h",
    "llvm/ADT/StringExtras.h",
    "llvm/ADT/TypeSwitch.h",
    "llvm/Config/llvm-config.h",
)
_BY_NAME = {
    "ResultsBroadcastableShape": "mlir/Dialect/Traits.h",
    "function_interface_impl": "mlir/Interfaces/FunctionImplementation.h",
    "call_interface_impl": "mlir/Interfaces/CallInterfaces.h",
    "getValueOrCreate": "mlir/Dialect/Arith/Utils/Utils.h",
    "constFold": "mlir/Dialect/CommonFolders.h",
    "DynamicIndexList": "mlir/Interfaces/ViewLikeInterface.h",
}


def needed(root: Path, included: Iterable[Path], code: str) -> list[str]:
    """`included` are the .td files that were read, and `code` is all the generated C++."""
    of_tables = [header for table in included if table.is_relative_to(root) for header in _headers_of(table)]
    paths = (path.relative_to(root).as_posix() for path in (*of_tables, *_of_named_dialects(root, code)))
    return list(dict.fromkeys([*_ALWAYS, *(header for name, header in _BY_NAME.items() if name in code), *paths]))


def _headers_of(table: Path) -> list[Path]:
    if (namesake := table.with_suffix(".h")).is_file():
        return [namesake]
    return _including(table.with_suffix(".h.inc"))


def _including(generated: Path) -> list[Path]:
    if not generated.is_file():
        return []
    line = f'/{generated.name}"'.encode()
    return [header for header in sorted(generated.parent.glob("*.h")) if line in header.read_bytes()][:1]


def _of_named_dialects(root: Path, code: str) -> Iterator[Path]:
    """Code may name a dialect whose .td it does not include, as `dependentDialects` does."""
    namespaces = set(re.findall(r"(?:\bmlir::|(?<![\w:]))(\w+)(?=::[A-Z]|::[a-z]\w+\()", code))
    for generated in sorted((root / "mlir/Dialect").rglob("*Dialect.h.inc")):
        declared = re.search(r"TYPE_ID\((?:::)?mlir::(\w+)::\w+\)", generated.read_text(errors="replace"))
        if declared and declared[1] in namespaces:
            yield from _including(generated)
