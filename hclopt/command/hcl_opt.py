"""hcl-opt's flags, as a table over hclopt's own passes."""

from collections.abc import Collection, Sequence
from typing import Any

from hclopt.engine.options import PassRequest
from hclopt.support.booleans import TRUTH
from hclopt.support.diagnostics import UsageError

# In the order in which hcl-opt runs them, whatever the order of the flags.
_STEPS = (
    ("linalg-to-affine", "convert-linalg-to-affine-loops"),
    ("normalize", "affine-loop-normalize"),
    ("opt", "schedule"),
    ("data-placement", "place-stages"),
    ("memref-dce", "memref-dce"),
    ("lower-composite", "lower-structs"),
    ("fixed-to-integer", "lower-fixed-point"),
    ("lower-print-ops", "lower-prints"),
    ("lower-anywidth-integer", "widen-interface"),
    ("return-to-input", "results-to-arguments"),
    ("lower-bitops", "lower-bits"),
    ("legalize-cast", "widen-cast-operands"),
    ("remove-stride-map", "drop-partitions"),
    ("bufferization", "bufferize"),
    ("normalize", "sccp,normalize-memrefs"),
    ("lower-to-llvm", "lower-llvm"),
    ("jit", "lower-llvm,print-module"),
)
_PASS_FLAGS = tuple(dict(_STEPS))
_ALSO_OURS = "memref-dce"
_UNCHECKED = "unchecked-schedule"
_TRUTH = {"": True, **TRUTH}

FLAGS = (*_PASS_FLAGS, _UNCHECKED)


def adapt(
    typed: Sequence[PassRequest], own_names: Collection[str] = ()
) -> tuple[tuple[PassRequest, ...], dict[str, Any]]:
    """The requests with hcl-opt's flags replaced by what they stand for, and the settings that those imply."""
    theirs = set(FLAGS).difference(own_names)

    def flag_of(request: PassRequest) -> str | None:
        return name if (name := _flag(request)) in theirs else None

    requests = [each for each in typed if flag_of(each) != _UNCHECKED]
    implied: dict[str, Any] = {}
    if any(flag_of(each) not in (None, _ALSO_OURS) for each in requests):
        if not all(map(flag_of, requests)):
            raise _mixed(requests)
        given = {flag_of(each) for each in requests if _is_on(each)}
        requests = [PassRequest("own", passes) for flag, passes in _STEPS if flag in given]
        implied["allow_unregistered_dialect"] = True
        if "jit" in given:
            implied |= {"run": True, "entry": "top"}
    if any(flag_of(each) == _UNCHECKED and _is_on(each) for each in typed):
        requests.insert(0, PassRequest("own", "uncheck-schedule"))
    return tuple(requests), implied


def _flag(request: PassRequest) -> str | None:
    name = request.text.partition("=")[0]
    return name if request.kind == "flag" and name in FLAGS else None


def _is_on(request: PassRequest) -> bool:
    name, _, value = request.text.partition("=")
    if value.lower() not in _TRUTH:
        raise UsageError(f"--{name} takes no value, or true or false, but got '{value}'")
    return _TRUTH[value.lower()]


def _mixed(requests: list[PassRequest]) -> UsageError:
    flags = [_flag(each) for each in requests]
    theirs = next(flag for flag in flags if flag not in (None, _ALSO_OURS))
    text = ",".join(map(_as_pipeline, requests))
    spelling = f"--pipeline='{text}'" if set(text) & set("{( ") else f"--pipeline={text}"
    return UsageError(
        f"--{theirs} is a flag of hcl-opt, whose passes run in a fixed order, so it does not mix with other passes",
        help=f"to run them in the order given, write {spelling}{' --run --entry=top' if 'jit' in flags else ''}",
    )


def _as_pipeline(request: PassRequest) -> str:
    if flag := _flag(request):
        return ",".join(passes for name, passes in _STEPS if name == flag)
    name, _, settings = request.text.partition("=")
    return f"{name}{{{settings}}}" if request.kind == "flag" and settings else request.text
