"""Facts about upstream's passes. The bindings cannot list them, so they are probed one by one."""

import contextlib
import functools
import re
from collections.abc import Iterable

from hclopt.engine import pipeline_text
from hclopt.engine.tree import NativePass
from hclopt.ir import ops
from hclopt.ir.context import collected_errors
from hclopt.native.bindings import PLUGINS, PassManager, ir
from hclopt.native.capture import native_stderr
from hclopt.support.diagnostics import UsageError

# These want any kind of function. Only running a pass reveals that, so a test keeps this list true.
ON_ANY_FUNCTION = {
    "affine-loop-unroll",
    "affine-loop-unroll-jam",
    "affine-simplify-min-max",
    "convert-affine-for-to-gpu",
    "convert-arm-sme-to-llvm",
    "linalg-detensorize",
    "shard-partition",
    "sharding-propagation",
    "tosa-to-linalg",
    "tosa-to-linalg-named",
}

BRIDGED: set[str] = set()
"""The passes in Python that have been entered in upstream's registry, for transform scripts alone."""

_WITHOUT_DIALECTS = ("canonicalize", "cse")


def has_plugins() -> bool:
    """Their passes count among upstream's here."""
    return bool(PLUGINS)


def forget() -> None:
    """Is due when a plugin has been loaded."""
    exists.cache_clear()
    anchors.cache_clear()


@functools.cache
def exists(name: str) -> bool:
    if name in BRIDGED or not re.fullmatch(r"[\w-]+", name, re.ASCII):
        return False
    try:
        return bool(PassManager.parse(f"any({name})"))
    except ValueError:
        return False


def is_pipeline(name: str) -> bool:
    """Told by name, because printing a pass to see what it is made of aborts for some. A test keeps this true."""
    if has_plugins():
        from hclopt.native import plugins

        return plugins.has_pipeline(name)
    return (name == "sparsifier" or name.endswith("-pipeline")) and exists(name)


def lowers_to_llvm(name: str) -> bool:
    """Upstream names each such pass and pipeline after the dialect."""
    return "llvm" in name


def expansion(name: str) -> tuple[pipeline_text.Element, ...]:
    """What a pipeline consists of with its default options; nothing for a pass."""
    return (pipeline_text.parse(str(PassManager.parse(f"any({name})")))[0].children or ()) if is_pipeline(name) else ()


@functools.cache
def anchors(name: str) -> tuple[str, ...]:
    """The ops that a pass or pipeline can run on; empty if any will do."""
    if name in ON_ANY_FUNCTION:
        return ops.FUNCTIONS
    if is_pipeline(name):
        # Parsing a pipeline under the wrong op aborts, so ask its passes.
        passes = [element.name for element in expansion(name) if element.children is None]
        return next(filter(None, map(anchors, passes)), ())
    try:
        PassManager.parse(f"no.such({name})")
    except ValueError as error:
        return tuple(re.findall(r"restricted to '(.*?)'", str(error))[:1])
    return ops.FUNCTIONS if has_plugins() and not can_run_on(name, "builtin.module") else ()


def can_run_on(name: str, op_name: str) -> bool:
    """A pass manager checks that before it starts, and here has no op to start on. The op has to be loaded."""
    try:
        with collected_errors() as errors:
            PassManager.parse(f"builtin.module({op_name}({name}))").run(ir.Module.create().operation)
    except (ir.MLIRError, ValueError):
        return not any("unable to schedule" in error.message for error in errors)
    return True


def load_dialects_of(passes: Iterable[NativePass]) -> None:
    """Loads the dialects that the passes declare, as mlir-opt does before it runs the first.

    Some passes create ops of a dialect that they do not declare, and work only because a later pass does. The bindings
    cannot ask a pass for its dialects, but a pass manager loads them even if it has nothing to run on.
    """
    nests = ",".join(f"any({each})" for each in dict.fromkeys(passes) if each.name not in _WITHOUT_DIALECTS)
    if nests:
        # Whatever is wrong with a pass is reported when its turn comes.
        with collected_errors(), contextlib.suppress(ir.MLIRError, ValueError):
            PassManager.parse(f"builtin.module({nests})").run(ir.Module.create().operation)


def check_options(step: NativePass) -> None:
    if not step.options:
        return
    try:
        with native_stderr() as captured:
            PassManager.parse(f"any({step})")
    except (ValueError, TypeError) as error:
        reason = re.sub(r"^(<Pass-Options-Parser>)?: ", "", (captured.text + str(error)).strip().splitlines()[0])
        raise UsageError(
            f"bad options for '{step.name}': {reason}", help=f"see hclopt --list-passes {step.name}"
        ) from None
