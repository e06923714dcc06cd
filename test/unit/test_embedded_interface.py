"""Lowered IR that an earlier release stored holds these names, layouts and numbers. They may grow, but not change."""

import enum
import importlib
import inspect
from pathlib import Path

from support import PROJECT

from hclopt.embedded.language import words
from hclopt.embedded.language.translation import returns_word
from hclopt.embedded.language.words import symbol_name
from hclopt.embedded.library import Library
from hclopt.ir import ops
from hclopt.ir.context import open_context
from hclopt.native.bindings import ir
from hclopt.runtime.notices import Request

PINNED = Path(__file__).with_name("embedded_interface.txt")
MODULES = [
    f"hclopt.embedded.{file.parent.name}.{file.stem}"
    for folder in ("core", "gpu", "streams")
    for file in (PROJECT / "hclopt/embedded" / folder).glob("*.py")
    if file.stem not in ("__init__", "libc")
]


def described(member):
    if inspect.isfunction(member):
        result = " -> word" if returns_word(member) else ""
        return f"function {symbol_name(member)}({', '.join(inspect.signature(member).parameters)}){result}"
    if issubclass(member, enum.IntEnum):
        return f"numbers {member.__name__}: {' '.join(f'{each.name}={each.value}' for each in member)}"
    return f"record {symbol_name(member)}: {' '.join(words.field_names(member))}"


def members():
    for name in MODULES:
        everything = vars(importlib.import_module(name)).values()
        yield from (each for each in everything if callable(each) and each.__module__ == name)


def interface():
    return sorted(map(described, (Request, *members())))


def test_nothing_has_changed():
    assert interface() == PINNED.read_text().splitlines()


def test_every_function_is_in_the_subset():
    functions = [each for each in members() if inspect.isfunction(each)]
    with open_context(print):
        module = ir.Module.create()
        library = Library(module.operation)
        names = set(map(library.refer, functions))
        library.link()
        assert module.operation.verify() and names <= set(map(ops.symbol_name, ops.children(module.operation)))


def test_no_two_things_have_one_symbol():
    names = [line.split()[1].partition("(")[0].rstrip(":") for line in interface()]
    assert len(set(names)) == len(names)
