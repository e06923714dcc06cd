"""Facts about upstream's passes. The bindings cannot list them, so they are probed one by one."""

import functools
import re

from hclopt.engine import syntax
from hclopt.engine.tree import Native
from hclopt.ir import ops
from hclopt.native.bindings import PassManager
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

# These change how a function is called, so a declaration has to change along with its callers.
ON_DECLARATIONS_TOO = {
    "enable-arm-streaming",
    "llvm-request-c-wrappers",
    "normalize-quant-types",
    "tosa-convert-integer-type-to-signless",
    "tosa-narrow-f64-to-f32",
    "tosa-narrow-i64-to-i32",
}


@functools.cache
def exists(name: str) -> bool:
    try:
        return bool(re.fullmatch(r"[\w-]+", name, re.ASCII) and PassManager.parse(f"any({name})"))
    except ValueError:
        return False


def is_pipeline(name: str) -> bool:
    """Told by name, because printing a pass to see what it is made of aborts for some. A test keeps this true."""
    return (name == "sparsifier" or name.endswith("-pipeline")) and exists(name)


def expansion(name: str) -> tuple[syntax.Element, ...]:
    """What a pipeline consists of with its default options; nothing for a pass."""
    return (syntax.parse(str(PassManager.parse(f"any({name})")))[0].children or ()) if is_pipeline(name) else ()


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
    return ()


def check_options(step: Native) -> None:
    if not step.options:
        return
    try:
        with native_stderr() as captured:
            PassManager.parse(f"any({step})")
    except (ValueError, TypeError) as error:
        reason = re.sub(r"^(<Pass-Options-Parser>)?: ", "", (captured.text + str(error)).strip().splitlines()[0])
        listing = "--list-pipelines" if is_pipeline(step.name) else f"--list-passes {step.name}"
        raise UsageError(f"bad options for '{step.name}': {reason}", help=f"see hclopt {listing}") from None
