"""Reads users' pipelines from TOML. It is data and nothing else: no key can load or run code."""

import os
import re
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from hclopt.support import files
from hclopt.support.diagnostics import HcloptError, Position, UsageError

FORMAT = 1

NAME = r"[A-Za-z][A-Za-z0-9_-]*"
_MOST_BYTES = 1 << 20


class Config(NamedTuple):
    path: str = ""
    text: str = ""
    pipelines: "dict[str, Definition]" = {}  # noqa: RUF012

    def error(self, message: str, *words: str, help: str = "") -> UsageError:
        """Points at the last of the words, each sought after the one before. TOML parsers keep no positions."""
        code = re.sub(r"""("(?:\\.|[^"\\\n])*"|'[^'\n]*')|#.*""", lambda m: m[1] or " " * len(m[0]), self.text)
        offset = 0
        if os.path.basename(self.path) == "pyproject.toml" and (table := re.search(r"\btool\W+hclopt\b", code)):
            offset = table.start()
        start = offset
        for word in words:
            # A word that ends in `=` is a key, which a mere mention of that name must not be taken for.
            after = r"""["']?\s*[=.\]]""" if word.endswith("=") else r"(?![\w-])"
            if match := re.compile(rf"(?<![\w-]){re.escape(word.removesuffix('='))}(?={after})").search(code, offset):
                start, offset = match.span()
        line, column = code.count("\n", 0, start) + 1, start - code.rfind("\n", 0, start)
        return UsageError(message, Position(self.path, line, column), help)


class Definition(NamedTuple):
    steps: tuple[str, ...]
    """Each is `--pipeline` text."""
    description: str


def find(path: str | None) -> Config:
    """That file, or else the nearest in the working directory or above it."""
    candidates = _candidates() if path is None else [path]
    for candidate in candidates:
        data = files.read(candidate).data
        is_optional = path is None and os.path.basename(candidate) == "pyproject.toml"
        if (config := _parse_if_ours(candidate, data) if is_optional else parse(candidate, data)) is not None:
            return config
        if path is not None:
            raise UsageError("this file has no [tool.hclopt]", Position(path))
    return Config()


def _parse_if_ours(path: str, data: bytes) -> Config | None:
    """A broken pyproject.toml is hclopt's business only if it has a line that seems to start hclopt's table."""
    text = data.replace(b"\0", b"")
    if b"hclopt" not in text:
        return None  # Spares importing the parser.
    try:
        return parse(path, data)
    except HcloptError:
        if re.search(rb"(?m)^[\s\[\"']*(tool\W+)?hclopt[\s\"']*([.\]]|=\s*\{)", text) or _is_toml(path, data):
            raise
        return None


def _is_toml(path: str, data: bytes) -> bool:
    try:
        _load(path, data)
    except HcloptError:
        return False
    return True


def _candidates() -> Iterator[str]:
    try:
        folder = os.getcwd()
    except OSError:
        return
    while True:
        paths = (os.path.join(folder, name) for name in ("hclopt.toml", "pyproject.toml"))
        yield from (os.path.relpath(path) for path in paths if os.path.isfile(path))
        if folder == (folder := os.path.dirname(folder)):
            return


def parse(path: str, data: bytes) -> Config | None:
    """None for a pyproject.toml that says nothing of hclopt."""
    if len(data) > _MOST_BYTES:
        raise UsageError(f"a configuration file may have at most {_MOST_BYTES >> 20} MiB", Position(path))
    config, table = _load(path, data)
    if os.path.basename(path) == "pyproject.toml":
        if not isinstance(tools := table.get("tool"), dict) or "hclopt" not in tools:
            return None
        table = _table(config, tools["hclopt"], "hclopt")
    if type(version := table.get("format", FORMAT)) is not int or version != FORMAT:
        raise config.error(f"this hclopt reads format {FORMAT}, not {version!r}", "format=")
    _only(config, table, ("format", "pipelines"))
    pipelines = _table(config, table.get("pipelines", {}), "pipelines")
    return config._replace(pipelines={name: _definition(config, name, each) for name, each in pipelines.items()})


def _load(path: str, data: bytes) -> tuple[Config, dict[str, Any]]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    try:
        text = files.as_utf8(path, data).decode()
        return Config(path, text), tomllib.loads(text)
    except UnicodeDecodeError as error:
        raise UsageError(
            "this line is not UTF-8", Position(path, error.object.count(b"\n", 0, error.start) + 1, 1)
        ) from None
    except RecursionError:
        raise UsageError("this TOML is nested too deeply", Position(path)) from None
    except ValueError as error:
        message, _, place = str(error).rpartition(" (at ")
        numbers = [int(each) for each in re.findall(r"\d+", place)] if message else []
        where = Position(path, *(numbers or (text.rstrip().count("\n") + 1, 1)))
        raise UsageError(f"not valid TOML: {message or error}", where) from None


def _table(config: Config, value: object, *keys: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise config.error(f"'{keys[-1]}' must be a table", *(f"{key}=" for key in keys))
    return value


def _only(config: Config, table: dict[str, Any], known: tuple[str, ...], *within: str) -> None:
    for key in table:
        if key not in known:
            words = (f"{each}=" for each in (*within, key))
            raise config.error(f"unknown key '{key}'", *words, help=f"the keys here: {', '.join(known)}")


def _definition(config: Config, name: str, value: object) -> Definition:
    if not re.fullmatch(NAME, name):
        raise config.error(f"'{name}' cannot name a pipeline", f"{name}=", help="use letters, digits, - and _")
    description = ""
    if isinstance(value, dict):
        _only(config, value, ("description", "passes"), name)
        description, value = value.get("description", ""), value.get("passes")
    if not isinstance(description, str):
        raise config.error("a description must be a string", f"{name}=", "description=")
    if not isinstance(value, str | list):
        raise config.error(f"'{name}' needs its passes, as a string or a list", f"{name}=")
    steps = tuple(_step(config, name, step) for step in ([value] if isinstance(value, str) else value))
    return Definition(steps, description)


def _step(config: Config, pipeline: str, step: object) -> str:
    if isinstance(step, str):
        return step
    if not isinstance(step, dict) or not isinstance(name := step.get("name"), str) or not re.fullmatch(NAME, name):
        help = 'write "cse", or { name = "affine-loop-tile", options = { tile-size = 8 } }'
        raise config.error("a step must be a string, or a table with a pass's name", f"{pipeline}=", help=help)
    _only(config, step, ("name", "options"), pipeline)
    settings = []
    for key, value in _table(config, step.get("options", {}), pipeline, "options").items():
        items = value if isinstance(value, list) else [value]
        text = ",".join(str(item).lower() if isinstance(item, bool) else str(item) for item in items)
        is_plain = all(isinstance(item, str | int | float) for item in items) and not set(text) & set('{}"')
        if not is_plain or not re.fullmatch(NAME, key):
            message = f"option '{key}' must be a number, a boolean, a string without braces or \", or a list of those"
            raise config.error(message, f"{pipeline}=", name, f"{key}=")
        settings.append(f"{key}={text}" if re.fullmatch(r"[^\s']+", text) else f'{key}="{text}"')
    return f"{name}{{{' '.join(settings)}}}"
