"""Serves flags of mlir-opt that the C API has no call for, through C++ functions that its library exports.

Only functions are called, by their names: no object is looked into. Where one is missing, the flag is refused.
"""

import contextlib
import ctypes
from collections.abc import Callable, Iterator
from typing import Any

from hclopt.native import c_api
from hclopt.native.bindings import PassManager, ir
from hclopt.native.capsules import address_of
from hclopt.native.print_flags import PrintFlags
from hclopt.support.diagnostics import UsageError

_POINTER = ctypes.c_void_p
_VALUE_USERS = "_ZN4mlir15OpPrintingFlags15printValueUsersEb"
_UNIQUE_IDS = "_ZN4mlir15OpPrintingFlags17printUniqueSSAIDsEb"
_WITH_HEX = "_ZN4mlir15OpPrintingFlags29printLargeElementsAttrWithHexEl"
_ELIDE_RESOURCES = "_ZN4mlir20BytecodeWriterConfig24setElideResourceDataFlagEb"
_STACK_TRACES = "_ZN4mlir11MLIRContext27printStackTraceOnDiagnosticEb"
_DECLARE_TIMING_OPTIONS = "_ZN4mlir37registerDefaultTimingManagerCLOptionsEv"
_NEW_TIMER = "_ZN4mlir20DefaultTimingManagerC1Ev"
_APPLY_TIMING_OPTIONS = "_ZN4mlir34applyDefaultTimingManagerCLOptionsERNS_20DefaultTimingManagerE"
_ENABLE_TIMING = "_ZN4mlir11PassManager12enableTimingESt10unique_ptrINS_13TimingManagerESt14default_deleteIS2_EE"
_ALLOCATE = "_Znwm"
_AMPLE_FOR_A_TIMER = 512
_Writer = ctypes.CFUNCTYPE(None, _POINTER, ctypes.c_size_t, _POINTER)


def _call(name: str, *arguments: object, result: Any = None) -> Any:
    try:
        function = c_api.function(name, result, *map(type, arguments))
    except AttributeError:
        raise UsageError("these bindings cannot serve one of the flags", help=f"their library lacks {name}") from None
    return function(*arguments)


def _handle(wrapper: object) -> ctypes.c_void_p:
    return _POINTER(address_of(wrapper))


@contextlib.contextmanager
def printing_flags(wanted: PrintFlags) -> Iterator[ctypes.c_void_p]:
    flags, yes = _POINTER(_call("mlirOpPrintingFlagsCreate", result=_POINTER)), ctypes.c_bool(True)
    _call("mlirOpPrintingFlagsEnableDebugInfo", flags, *map(ctypes.c_bool, (wanted.debuginfo, wanted.pretty_debuginfo)))
    switches = {
        "PrintGenericOpForm": wanted.op_generic,
        "UseLocalScope": wanted.local_scope,
        "SkipRegions": wanted.skip_regions,
        "PrintNameLocAsPrefix": wanted.nameloc_as_prefix,
    }
    for name in filter(switches.get, switches):
        _call(f"mlirOpPrintingFlags{name}", flags)
    limits = {
        "mlirOpPrintingFlagsElideLargeElementsAttrs": wanted.elide_elements,
        "mlirOpPrintingFlagsElideLargeResourceString": wanted.elide_resources,
        _WITH_HEX: wanted.hex_if_larger,
    }
    for name, limit in limits.items():
        if limit is not None:
            _call(name, flags, ctypes.c_ssize_t(limit))
    for name, is_on in ((_VALUE_USERS, wanted.value_users), (_UNIQUE_IDS, wanted.unique_ssa_ids)):
        if is_on:
            _call(name, flags, yes)
    try:
        yield flags
    finally:
        _call("mlirOpPrintingFlagsDestroy", flags)


def _collected(write: Callable[[Any], object]) -> bytes:
    pieces: list[bytes] = []
    write(_Writer(lambda data, size, _: pieces.append(ctypes.string_at(data, size))))
    return b"".join(pieces)


def text(op: ir.Operation, wanted: PrintFlags) -> bytes:
    with printing_flags(wanted) as flags:
        return _collected(lambda writer: _call("mlirOperationPrintWithFlags", _handle(op), flags, writer, _POINTER()))


def bytecode_without_resources(op: ir.Operation, version: int | None) -> bytes:
    """Raises ValueError if MLIR cannot write that version."""
    config = _POINTER(_call("mlirBytecodeWriterConfigCreate", result=_POINTER))
    _call(_ELIDE_RESOURCES, config, ctypes.c_bool(True))
    if version is not None:
        _call("mlirBytecodeWriterConfigDesiredEmitVersion", config, ctypes.c_int64(version))

    def write(writer: object) -> None:
        arguments = _handle(op), config, writer, _POINTER()
        if not _call("mlirOperationWriteBytecodeWithConfig", *arguments, result=ctypes.c_bool):
            raise ValueError

    try:
        return _collected(write)
    finally:
        _call("mlirBytecodeWriterConfigDestroy", config)


def enable_ir_printing(manager: PassManager, when: tuple[bool, ...], wanted: PrintFlags, folder: bytes) -> None:
    """`when` is in the order of the C API."""
    with printing_flags(wanted) as flags:
        place = c_api.StringRef(folder, len(folder))
        _call("mlirPassManagerEnableIRPrinting", _handle(manager), *map(ctypes.c_bool, when), flags, place)


def show_stack_traces(context: ir.Context) -> None:
    _call(_STACK_TRACES, _handle(context), ctypes.c_bool(True))


def enable_timing(manager: PassManager, display: str, form: str) -> None:
    """A timer takes its settings only from LLVM's own command line."""
    _call(_DECLARE_TIMING_OPTIONS)
    words = [
        b"hclopt",
        b"-mlir-timing",
        f"-mlir-timing-display={display}".encode(),
        f"-mlir-output-format={form}".encode(),
    ]
    _call(
        "LLVMParseCommandLineOptions",
        ctypes.c_int(len(words)),
        (ctypes.c_char_p * len(words))(*words),
        ctypes.c_char_p(b""),
    )
    timer = _POINTER(_call(_ALLOCATE, ctypes.c_size_t(_AMPLE_FOR_A_TIMER), result=_POINTER))
    _call(_NEW_TIMER, timer)
    _call(_APPLY_TIMING_OPTIONS, timer)
    _call(_ENABLE_TIMING, _handle(manager), ctypes.pointer(timer))
