"""The passes and pipelines that are written in Python, by name. Each is imported only when it is used."""

import importlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hclopt.engine.syntax import parse_options
from hclopt.passes import Pass, bufferize, fast_math, gpu, hcl, lowering, optimize, repair
from hclopt.pipelines import Pipeline
from hclopt.support.booleans import TRUTH
from hclopt.support.diagnostics import UsageError


class Option(NamedTuple):
    field: str
    default: object
    help: str


class Kind(NamedTuple):
    create: Callable[..., Pass | Pipeline]
    options: Sequence[Option]
    help: str

    @property
    def by_name(self) -> dict[str, Option]:
        return {option.field.replace("_", "-"): option for option in self.options}


PIPELINES = {
    "lower-llvm": "pipelines.lower_llvm:LowerLlvm",
    "lower-hcl": "pipelines.lower_hcl:LowerHcl",
    "schedule": "pipelines.schedule:Schedule",
    "bufferize": "pipelines.bufferize:Bufferize",
    "lower-nvvm": "pipelines.lower_nvvm:LowerNvvm",
    "optimize": "pipelines.optimize:Optimize",
    "outline": "passes.outline:Outline",
    "cleanup": "pipelines.cleanup:Cleanup",
}

PASSES = {
    **bufferize.PASSES,
    **lowering.PASSES,
    **hcl.PASSES,
    **repair.PASSES,
    **optimize.PASSES,
    **fast_math.PASSES,
    **gpu.PASSES,
    "memref-dce": "passes.memref_dce:MemrefDce",
}


USERS: dict[str, Kind] = {}


def knows(name: str) -> bool:
    return name in PASSES or name in PIPELINES or name in USERS


def load(name: str) -> Kind:
    if name in USERS:
        return USERS[name]

    import dataclasses

    module, _, class_name = (PASSES.get(name) or PIPELINES[name]).partition(":")
    found = getattr(importlib.import_module(f"hclopt.{module}"), class_name)
    options = [Option(each.name, each.default, each.metadata["help"]) for each in dataclasses.fields(found)]
    return Kind(found, options, found.__doc__ or "")


def create(name: str, options: str) -> Pass | Pipeline:
    kind = load(name)
    fields = kind.by_name
    values = {}
    for key, text in parse_options(options).items():
        if key not in fields:
            offered = f"its options: {', '.join(fields)}" if fields else "it takes no options"
            raise UsageError(f"'{name}' has no option '{key}'", help=offered)
        try:
            values[fields[key].field] = _convert(text, fields[key].default)
        except (KeyError, ValueError):
            raise UsageError(f"'{text}' is not a valid value for option '{key}' of '{name}'") from None
    return kind.create(**values)


def _convert(text: str, default: object) -> object:
    """An option has the type of its default."""
    if isinstance(default, bool):
        return TRUTH[text.lower()]
    if isinstance(default, int | float):
        return type(default)(text)
    return tuple(filter(None, text.split(","))) if isinstance(default, tuple) else text
