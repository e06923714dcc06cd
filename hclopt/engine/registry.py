"""The passes and pipelines that are written in Python, by name. Each is imported only when it is used."""

import dataclasses
import importlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hclopt.dynamic import Dynamic
from hclopt.engine.pipeline_text import parse_options
from hclopt.passes import (
    Pass,
    bufferize,
    dataflow,
    fast_math,
    gpu,
    graph,
    hardware,
    hcl,
    lowering,
    optimize,
    repair,
    workarounds,
)
from hclopt.pipelines import PIPELINES, Pipeline
from hclopt.support.booleans import TRUTH
from hclopt.support.diagnostics import UsageError

PASSES = {
    "dynamic": "dynamic:Dynamic",
    **bufferize.PASSES,
    **lowering.PASSES,
    **hcl.PASSES,
    **dataflow.PASSES,
    **hardware.PASSES,
    **repair.PASSES,
    **graph.PASSES,
    **optimize.PASSES,
    **fast_math.PASSES,
    **gpu.PASSES,
    **workarounds.PASSES,
    "memref-dce": "passes.memref_dce:MemrefDce",
}


class Option(NamedTuple):
    field: str
    default: object
    help: str


class PassInfo(NamedTuple):
    name: str
    factory: Callable[..., Pass | Pipeline | Dynamic]
    options: Sequence[Option]
    help: str

    @property
    def by_name(self) -> dict[str, Option]:
        return {option.field.replace("_", "-"): option for option in self.options}

    def create(self, options: str) -> Pass | Pipeline | Dynamic:
        """`options` is the text between the braces."""
        known, values = self.by_name, {}
        for key, text in parse_options(options).items():
            if key not in known:
                offered = f"its options: {', '.join(known)}" if known else "it takes no options"
                raise UsageError(f"'{self.name}' has no option '{key}'", help=offered)
            try:
                values[known[key].field] = _convert(text, known[key].default)
            except (KeyError, ValueError):
                raise UsageError(f"'{text}' is not a valid value for option '{key}' of '{self.name}'") from None
        return self.factory(**values)


USERS: dict[str, PassInfo] = {}
"""Users' passes. Like upstream's registry it is one for the process, because `@define_pass` runs at import."""


def is_built_in(name: str) -> bool:
    return name in PASSES or name in PIPELINES


def built_in(name: str) -> PassInfo:
    module, _, class_name = (PASSES.get(name) or PIPELINES[name]).partition(":")
    class_ = getattr(importlib.import_module(f"hclopt.{module}"), class_name)
    options = [Option(each.name, each.default, each.metadata["help"]) for each in dataclasses.fields(class_)]
    return PassInfo(name, class_, options, class_.__doc__ or "")


def _convert(text: str, default: object) -> object:
    """An option has the type of its default."""
    if isinstance(default, bool):
        return TRUTH[text.lower()]
    if isinstance(default, int | float):
        return type(default)(text)
    return tuple(filter(None, text.split(","))) if isinstance(default, tuple) else text
