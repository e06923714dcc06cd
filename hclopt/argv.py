"""Rewrites an mlir-opt style command line into one that click reads correctly.

click would take `-canonicalize` for `-c -a -n -o nicalize`, and it forgets the order of different options.
"""

import re
import shlex
from collections.abc import Mapping, Sequence

from hclopt.diagnostics import UsageError
from hclopt.flags import BARE_VALUES, REFUSED
from hclopt.options import PipelineRequest

_ALIASES = {"o": "output", "h": "help", "p": "pass-pipeline", "j": "jobs", "help-hidden": "help-all"}
_JOINED = {"O": "opt-level", "j": "jobs"}
_TRUTH = {"true": True, "1": True, "false": False, "0": False}


def split(argv: Sequence[str], takes_value: Mapping[str, bool]) -> tuple[list[str], list[PipelineRequest]]:
    """Returns the driver's own arguments with long names, and the passes in the order given."""
    options: list[str] = []
    files: list[str] = []
    requests: list[PipelineRequest] = []
    pending = list(reversed(_expand_response_files(argv, ())))
    while pending:
        word = pending.pop()
        if word == "--":
            files += reversed(pending)
            break
        if word == "-" or not word.startswith("-"):
            files.append(word)
            continue
        spelt = word[2:] if word.startswith("--") else word[1:]
        if joined := re.fullmatch(r"([Oj])(\d+)", spelt):
            spelt = f"{_JOINED[joined[1]]}={joined[2]}"
        name, equals, value = spelt.partition("=")
        name = _ALIASES.get(name, name)
        if name in REFUSED:
            raise UsageError(f"mlir-opt's -{name} is not supported: MLIR's Python bindings cannot serve it")
        if name not in takes_value:
            requests.append(PipelineRequest("flag", spelt))
        elif not takes_value[name]:
            if equals and value.lower() not in _TRUTH:
                raise UsageError(f"--{name} takes no value, or true or false, but got '{value}'")
            if not equals or _TRUTH[value.lower()]:
                options.append(f"--{name}")
        else:
            value = value or BARE_VALUES.get(name, "") if equals else _next_value(name, pending)
            if name == "pipeline":
                requests.append(PipelineRequest("pipeline", value))
            elif name == "pass-pipeline":
                requests.append(PipelineRequest("pass-pipeline", value))
            else:
                options += [f"--{name}", value]
    return [*options, "--", *files], requests


def _next_value(name: str, pending: list[str]) -> str:
    if name == "list-passes" and pending and not pending[-1].startswith("-"):
        return pending.pop()
    if name in BARE_VALUES:
        return BARE_VALUES[name]
    if not pending:
        raise UsageError(f"--{name} needs a value")
    return pending.pop()


def _expand_response_files(argv: Sequence[str], open_files: tuple[str, ...]) -> list[str]:
    """As in LLVM, an `@name` that is no file stays as it is: it may be a symbol."""
    words = []
    for word in argv:
        if not word.startswith("@"):
            words.append(word)
            continue
        if word in open_files:
            raise UsageError(f"the response file {word[1:]} includes itself")
        try:
            with open(word[1:], encoding="utf-8-sig") as stream:
                words += _expand_response_files(shlex.split(stream.read()), (*open_files, word))
        except FileNotFoundError:
            words.append(word)
        except (OSError, ValueError) as error:
            raise UsageError(f"cannot read the response file {word[1:]}: {error}") from None
    return words
