"""Reads an mlir-opt style command line.

click would take `-canonicalize` for `-c -a -n -o nicalize`, and it forgets the order of different options. So it
only checks the values of flags.
"""

import re
from collections.abc import Sequence
from typing import Any, Literal

from hclopt.flags import BARE_VALUES, BY_NAME, REFUSED, Flag
from hclopt.support.booleans import TRUTH
from hclopt.support.diagnostics import UsageError

_ALIASES = {"o": "output", "h": "help", "p": "pass-pipeline", "j": "jobs", "help-hidden": "help-all"}
_JOINED = {"O": "opt-level", "j": "jobs"}
_MOST_RESPONSE_FILES = 1000


class CommandLine:
    def __init__(self) -> None:
        self.files: list[str] = []
        self.values: dict[str, Any] = {}
        """By field."""
        self.requests: list[tuple[Literal["flag", "pipeline", "pass-pipeline"], str]] = []
        """The passes, in the order given."""

    def set(self, flag: Flag, value: Any) -> None:
        if flag.field:
            self.values[flag.field] = (*self.values.get(flag.field, ()), value) if flag.is_repeatable else value


def read(argv: Sequence[str]) -> CommandLine:
    line = CommandLine()
    pending = list(reversed(_expand_response_files(argv, (), [])))
    while pending:
        word = pending.pop()
        if word == "--":
            line.files += reversed(pending)
            break
        if word == "-" or not word.startswith("-"):
            line.files.append(word)
            continue
        spelt = word[2:] if word.startswith("--") else word[1:]
        if spelt[:1] in _JOINED and (joined := re.fullmatch(r"([Oj])(\d+)", spelt)):
            spelt = f"{_JOINED[joined[1]]}={joined[2]}"
        name, equals, value = spelt.partition("=")
        name = _ALIASES.get(name, name)
        if name in REFUSED:
            raise UsageError(f"mlir-opt's -{name} is not supported: MLIR's Python bindings cannot serve it")
        if (flag := BY_NAME.get(name)) is None:
            line.requests.append(("flag", spelt))
        elif not flag.metavar:
            if equals and value.lower() not in TRUTH:
                raise UsageError(f"--{name} takes no value, or true or false, but got '{value}'")
            if not equals or TRUTH[value.lower()]:
                line.set(flag, True)
        else:
            value = value or BARE_VALUES.get(name, "") if equals else _next_value(name, pending)
            if name == "pipeline":
                line.requests.append(("pipeline", value))
            elif name == "pass-pipeline":
                line.requests.append(("pass-pipeline", value))
            else:
                line.set(flag, _converted(flag, value))
    return line


def _converted(flag: Flag, text: str) -> Any:
    # Importing click takes a fifth of a small run, so the plainest values do without it.
    if flag.kind is str and (not flag.choices or text in flag.choices):
        return text
    if flag.kind is int and len(text) == 1 and "0" <= text <= "9" and flag.least <= int(text) <= (flag.most or 9):
        return int(text)

    import click

    kinds: dict[type, Any] = {
        str: click.Choice(flag.choices),
        bool: click.BOOL,
        int: click.IntRange(int(flag.least), None if flag.most is None else int(flag.most)),
        float: click.FloatRange(flag.least, flag.most),
    }
    try:
        value = kinds[flag.kind].convert(text, click.Option([f"--{flag.name}"]), None)
    except click.BadParameter as error:
        raise UsageError(error.format_message(), help="see hclopt --help") from None
    if value != value:
        raise UsageError(f"Invalid value for '--{flag.name}': it is not a number.")
    return value


def _next_value(name: str, pending: list[str]) -> str:
    if name == "list-passes" and pending and not pending[-1].startswith("-"):
        return pending.pop()
    if name in BARE_VALUES:
        return BARE_VALUES[name]
    if not pending:
        raise UsageError(f"--{name} needs a value")
    return pending.pop()


def _expand_response_files(argv: Sequence[str], open_files: tuple[str, ...], seen: list[str]) -> list[str]:
    """As in LLVM, an `@name` that is no file stays as it is: it may be a symbol."""
    words = []
    for word in argv:
        if not word.startswith("@"):
            words.append(word)
            continue
        if word in open_files:
            raise UsageError(f"the response file {word[1:]} includes itself")
        seen.append(word)
        if len(seen) > _MOST_RESPONSE_FILES or len(open_files) > 50:
            raise UsageError("too many response files")

        import shlex

        try:
            with open(word[1:], encoding="utf-8-sig") as stream:
                words += _expand_response_files(shlex.split(stream.read()), (*open_files, word), seen)
        except FileNotFoundError:
            words.append(word)
        except (OSError, ValueError) as error:
            raise UsageError(f"cannot read the response file {word[1:]}: {error}") from None
    return words
