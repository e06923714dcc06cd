"""Turns LLVM's style of command line into click's.

Left to itself, click would take `-canonicalize` for `-c -a -n -o nicalize`, and would forget the order of different
options. So each flag becomes `--name=value`, and each pass or pipeline the one repeated `--step=KIND:TEXT`.
"""

import itertools
import os
import re
from collections.abc import Collection, Iterator, Sequence

from hclopt.command import hcl_opt
from hclopt.command.flags import BY_NAME, REFUSED, Flag
from hclopt.support import files
from hclopt.support.diagnostics import HcloptError, UsageError

_ALIASES = {"help-hidden": "help-all", "entry-point": "entry"}
_JOINED = {"O": "opt-level", "j": "jobs"}
_MOST_RESPONSE_FILES, _MOST_DEPTH = 1000, 50
_TYPOGRAPHY = {
    r"^-?[\u2010-\u2015\u2212]": ("a long dash", "type - or -- in its place"),
    r"(^|=)[\u2018\u2019\u201c\u201d]": ("a curly quote", "type ' or \" in its place"),
    r"^-[\w-]+\u00a0": ("a no-break space", "type a space in its place"),
}


def normalise(words: Sequence[str], own_names: Collection[str] = ()) -> Iterator[str]:
    """`own_names` are those of the user's pipelines and passes, which win over flags."""
    pending = list(reversed(words))
    while pending:
        word = pending.pop()
        if word == "--":
            yield from (word, *reversed(pending))
            return
        _refuse_typography(word)
        if word == "-" or not word.startswith("-"):
            yield word
            continue
        spelt = word.removeprefix("-").removeprefix("-")
        if spelt.partition("=")[0] in own_names:
            yield f"--step=flag:{spelt}"
            continue
        if joined := re.fullmatch(r"([Oj])=?(\d+)", spelt):
            spelt = f"{_JOINED[joined[1]]}={joined[2]}"
        if _is_joined_folder(word):
            spelt = f"I={spelt[1:]}"
        name, equals, value = spelt.partition("=")
        if name in REFUSED:
            raise UsageError(f"mlir-opt's -{name} is not supported: {REFUSED[name]}")
        if (flag := BY_NAME.get(_ALIASES.get(name, name))) is None:
            yield f"--step=flag:{spelt}"
            continue
        value = (value or flag.bare or "") if equals else _next_value(flag, pending)
        is_step = flag.long_name in ("pipeline", "pass-pipeline")
        yield f"--step={flag.long_name}:{value}" if is_step else f"--{flag.long_name}={value}"


def _is_joined_folder(word: str) -> bool:
    return word.startswith("-I") and word[2:3] not in ("", "=")


def values_given(words: Sequence[str], name: str) -> list[str]:
    """The values of a flag that has to be known before the others can be told from the user's own names."""
    before_files = list(itertools.takewhile("--".__ne__, words))
    values = []
    for word, following in itertools.zip_longest(before_files, before_files[1:]):
        flag, equals, value = ("-I", "=", word[2:]) if _is_joined_folder(word) else word.partition("=")
        if flag in (f"-{name}", *BY_NAME[name].opts) and (equals or following is not None):
            values.append(value if equals else following)
    return values


def flags_typed(words: Sequence[str]) -> set[str]:
    """The names of hclopt's flags among the words."""
    names = {word.lstrip("-").partition("=")[0] for word in words if word.startswith("-")}
    return names & {*BY_NAME, *_ALIASES, *REFUSED, *hcl_opt.FLAGS}


def _next_value(flag: Flag, pending: list[str]) -> str:
    may_follow = flag.metavar == "[WORD]" and pending and not pending[-1].startswith("-")
    if flag.bare is not None and not may_follow:
        return flag.bare
    if not pending:
        raise UsageError(f"--{flag.long_name} needs a value")
    _refuse_typography(pending[-1])
    return pending.pop()


def _refuse_typography(word: str) -> None:
    """Web pages and word processors change dashes and quotes, and the shell passes the result on."""
    if word.isascii():
        return
    for pattern, (what, help) in _TYPOGRAPHY.items():
        if re.search(pattern, word) and not os.path.exists(word):
            raise UsageError(f"'{word}' has {what}, as text pasted from a web page may", help=help)


def expand_response_files(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The words, and the files. As in LLVM, an `@name` that is no file stays as it is: it may be a symbol."""
    opened: list[str] = []

    def expanded(inner: Sequence[str], within: tuple[str, ...]) -> Iterator[str]:
        for word in inner:
            if not (word.startswith("@") and os.path.exists(word[1:])):
                yield word
                continue
            if word in within:
                raise UsageError(f"the response file {word[1:]} includes itself")
            opened.append(word[1:])
            if len(opened) > _MOST_RESPONSE_FILES or len(within) > _MOST_DEPTH:
                raise UsageError("too many response files")
            yield from expanded(_words_in(word[1:]), (*within, word))

    return list(expanded(words, ())), opened


def _words_in(path: str) -> list[str]:
    import shlex

    try:
        if "\0" in (text := files.as_utf8(path, files.read(path).data).decode()):
            raise ValueError("it has zero bytes")
        return shlex.split(text)
    except (HcloptError, ValueError) as error:
        reason = error.diagnostics[0].message if isinstance(error, HcloptError) else error
        raise UsageError(f"cannot read the response file {path}: {reason}") from None


def diagnostics_form(words: Sequence[str]) -> str:
    """Is asked before parsing, so that a usage error comes in that form too."""
    forms = re.findall(r"\0--?diagnostics[=\0](text|json|github)(?=\0)", "\0".join(["", *words, ""]))
    return str(forms[-1]) if forms else "text"
