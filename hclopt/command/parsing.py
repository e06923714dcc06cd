"""From the words of a command line to the values of its flags, and from those to a request."""

import itertools
from collections.abc import Collection, Sequence
from typing import Any, TypeVar

import click

from hclopt.command import flags, hcl_opt, rules
from hclopt.command.words import normalise
from hclopt.engine.config import Config
from hclopt.engine.options import PassRequest
from hclopt.process.request import Request
from hclopt.support.diagnostics import UsageError

Group = TypeVar("Group", bound=tuple[Any, ...])

_NO_CONFIG = Config()
_COMMA_LISTS = ("shared_libs", "print_before", "print_after")


def values_of(words: Sequence[str], own_names: Collection[str] = ()) -> dict[str, Any]:
    """The value of each flag that is given, by the name of its field."""
    normalised = list(normalise(words, own_names))
    # click's time grows with the number of its options, so it gets only those in use.
    names = {word[2:].partition("=")[0] for word in itertools.takewhile("--".__ne__, normalised) if word[:2] == "--"}
    in_use = [flags.BY_NAME[name] for name in sorted(names - {"step"})]
    parameters = [*in_use, click.Option(["--step", "steps"], multiple=True), click.Argument(["inputs"], nargs=-1)]
    try:
        return (
            click.Command("hclopt", params=parameters, add_help_option=False).make_context("hclopt", normalised).params
        )
    except click.UsageError as error:
        raise UsageError(error.format_message(), help="see hclopt --help") from None


def request_from(given: dict[str, Any], defined: Config = _NO_CONFIG, own_names: Collection[str] = ()) -> Request:
    requests, implied = hcl_opt.adapt([PassRequest(*step.split(":", 1)) for step in given["steps"]], own_names)
    values = {
        **implied,
        **given,
        "inputs": given["inputs"] or ("-",),
        "requests": requests,
        "config": defined,
        "triple": given.get("target_triple"),
        "cpu": given.get("target_cpu"),
        "known_flags": (*(flag.long_name for flag in flags.BY_NAME.values()), *hcl_opt.FLAGS),
    }
    for name in given.keys() & _COMMA_LISTS:
        values[name] = tuple(item for items in given[name] for item in items.split(",") if item)
    if given.get("emit_bytecode"):
        values["emit"] = "bytecode"
    if (given.get("emit_vivado_hls") or "hls_project" in given) and values.setdefault("emit", "hls") != "hls":
        raise UsageError(f"--emit={values['emit']} does not go with --emit-vivado-hls or --hls-project")
    request = _filled(Request(), values)
    rules.check(request)
    return request


def _filled(group: Group, values: dict[str, Any]) -> Group:
    """Fills a group of options, and the groups within it, each with the values that it has fields for."""
    fields: dict[str, Any] = group._asdict()  # type: ignore[attr-defined]
    for name, default in fields.items():
        if name in values:
            fields[name] = values[name]
        elif hasattr(default, "_fields"):
            fields[name] = _filled(default, values)
    return type(group)(**fields)
