"""hclopt's own passes and pipelines by name. Each is imported only when it is used."""

import importlib
from typing import TYPE_CHECKING, Any

from hclopt.diagnostics import UsageError
from hclopt.passes import Pass, hcl, lowering, optimize, repair
from hclopt.pipelines.syntax import parse_options
from hclopt.pipelines.tree import Pipeline

if TYPE_CHECKING:
    from dataclasses import Field

PIPELINES = {
    "lower-llvm": "pipelines.lower_llvm:LowerLlvm",
    **hcl.PIPELINES,
    "bufferize": "pipelines.bufferize:Bufferize",
    "optimize": "pipelines.optimize:Optimize",
    "outline": "passes.outline:Outline",
    "cleanup": "pipelines.cleanup:Cleanup",
}

PASSES = {
    **lowering.PASSES,
    **hcl.PASSES,
    **repair.PASSES,
    **optimize.PASSES,
    "memref-dce": "passes.memref_dce:MemrefDce",
}

_TRUTH = {"true": True, "1": True, "false": False, "0": False}


def knows(name: str) -> bool:
    return name in PASSES or name in PIPELINES


def load(name: str) -> Any:
    module, _, class_name = (PASSES.get(name) or PIPELINES[name]).partition(":")
    return getattr(importlib.import_module(f"hclopt.{module}"), class_name)


def option_fields(name: str) -> "dict[str, Field[Any]]":
    import dataclasses

    return {field.name.replace("_", "-"): field for field in dataclasses.fields(load(name))}


def create(name: str, options: str) -> Pass | Pipeline:
    fields = option_fields(name)
    values = {}
    for key, text in parse_options(options).items():
        if key not in fields:
            offered = f"its options: {', '.join(fields)}" if fields else "it takes no options"
            raise UsageError(f"'{name}' has no option '{key}'", help=offered)
        try:
            values[fields[key].name] = _convert(text, fields[key].default)
        except (KeyError, ValueError):
            raise UsageError(f"'{text}' is not a valid value for option '{key}' of '{name}'") from None
    created: Pass | Pipeline = load(name)(**values)
    return created


def _convert(text: str, default: object) -> object:
    """An option has the type of its default."""
    if isinstance(default, bool):
        return _TRUTH[text.lower()]
    if isinstance(default, int):
        return int(text)
    return tuple(filter(None, text.split(","))) if isinstance(default, tuple) else text
