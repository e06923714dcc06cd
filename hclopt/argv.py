"""Rewrites an mlir-opt style command line into one that click reads correctly.

click would take `-canonicalize` for `-c -a -n -o nicalize`, and it forgets the order of different options.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

from hclopt.diagnostics import UsageError
from hclopt.options import PipelineRequest

Arity = Literal["none", "one", "optional"]

_ALIASES = {"o": "output", "h": "help"}
_TRUTH = {"true": True, "1": True, "false": False, "0": False}


def split(argv: Sequence[str], flags: Mapping[str, Arity]) -> tuple[list[str], list[PipelineRequest]]:
    """Returns the driver's own arguments with long names, and the passes in the order given."""
    options: list[str] = []
    files: list[str] = []
    requests: list[PipelineRequest] = []
    pending = list(reversed(argv))
    while pending:
        word = pending.pop()
        if word == "--":
            files += reversed(pending)
            break
        if word == "-" or not word.startswith("-"):
            files.append(word)
            continue
        spelt = word[2:] if word.startswith("--") else word[1:]
        if level := re.fullmatch(r"O(\d+)", spelt):
            spelt = f"opt-level={level[1]}"
        name, equals, value = spelt.partition("=")
        name = _ALIASES.get(name, name)
        if name not in flags:
            requests.append(PipelineRequest("flag", spelt))
        elif flags[name] == "none":
            if equals and value.lower() not in _TRUTH:
                raise UsageError(f"--{name} takes no value, or true or false, but got '{value}'")
            if not equals or _TRUTH[value.lower()]:
                options.append(f"--{name}")
        else:
            value = value if equals else _next_value(name, flags[name], pending)
            if name == "pipeline":
                requests.append(PipelineRequest("pipeline", value))
            elif name == "pass-pipeline":
                requests.append(PipelineRequest("pass-pipeline", value))
            else:
                options += [f"--{name}", value]
    return [*options, "--", *files], requests


def _next_value(name: str, arity: Arity, pending: list[str]) -> str:
    if arity == "optional":
        return pending.pop() if pending and not pending[-1].startswith("-") else ""
    if not pending:
        raise UsageError(f"--{name} needs a value")
    return pending.pop()
