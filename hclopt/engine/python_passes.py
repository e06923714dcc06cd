"""Users' passes: Python functions, from a file or from an installed package."""

import functools
import importlib.machinery
import importlib.util
import inspect
import os
import re
import sys
import types
from collections.abc import Callable

from hclopt.engine import config, installed, own_names, registry
from hclopt.engine.users_code import users_code
from hclopt.ir import ops
from hclopt.ir.context import collected_errors, open_context, position
from hclopt.native.bindings import ir, use_op_classes
from hclopt.passes import Pass
from hclopt.support import files
from hclopt.support.diagnostics import HcloptError, Position, Report, note

_OPTION_TYPES = (bool, int, float, str, tuple)


def define(function: Callable[..., object], name: str | None, anchor: str) -> None:
    name = name or function.__name__.replace("_", "-")
    if not re.fullmatch(config.NAME, name) or ("." not in anchor and anchor != "any"):
        raise ValueError(
            f"a pass needs a name such as my-pass and an anchor such as func.func, not {name} and {anchor}"
        )
    with open_context(lambda _: None):
        objection = own_names.objection(name)
    if objection:
        raise ValueError(objection)
    parameters = list(inspect.signature(function).parameters.values())
    if not parameters:
        raise TypeError("a pass takes the op that it runs on")
    for option in parameters[1:]:
        if not isinstance(option.default, _OPTION_TYPES):
            raise TypeError(f"option '{option.name}' needs a default: a bool, int, float, str or tuple of strings")
    options = [registry.Option(each.name, each.default, f"Default: {each.default!r}") for each in parameters[1:]]
    use_op_classes()
    create = functools.partial(_UsersPass, name, anchor, function)
    registry.USERS[name] = registry.PassInfo(name, create, options, inspect.getdoc(function) or "")


class _UsersPass(Pass):
    def __init__(self, name: str, anchor: str, function: Callable[..., object], /, **options: object) -> None:
        self._name, self._function, self._options = name, function, options
        vars(self)["anchor"] = anchor

    def run(self, root: ir.Operation, report: Report) -> None:
        # Building an op of a dialect that is not loaded aborts.
        root.context.load_all_available_dialects()
        place = position(root.location)
        where = note(f"while running on {ops.symbol_path(root) or root.name}", place if place and place.line else None)
        with collected_errors() as errors, users_code(f"the pass '{self._name}'", where, errors):
            self._function(root.opview, **self._options)
        if errors:
            raise HcloptError(errors)


class _Loader(importlib.machinery.SourceFileLoader):
    """Takes any suffix and UTF-16, and neither writes nor trusts cached bytecode beside the user's file."""

    def get_code(self, fullname: str) -> types.CodeType:
        return self.source_to_code(files.as_utf8(self.path, self.get_data(self.path)), self.path)


@functools.cache
def load_file(path: str) -> None:
    files.read(path)  # For the message, if it cannot be read.
    name = f"hclopt_loaded_{len(sys.modules)}"
    spec = importlib.util.spec_from_file_location(name, path, loader=_Loader(name, path))
    assert spec and spec.loader
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    # As when it is run as a script, it can import its neighbours.
    sys.path.append(os.path.dirname(os.path.abspath(path)))
    before = dict(registry.USERS)
    with users_code(f"loading {path}"):
        spec.loader.exec_module(module)
    if before == registry.USERS:
        help = "decorate a function with @hclopt.define_pass, or make a hclopt.PatternSet or hclopt.Conversion"
        raise HcloptError("this file defines no pass", Position(path), help)


def load_installed(name: str) -> None:
    """A package's code runs only once its pass is asked for."""
    import importlib.metadata

    for point in importlib.metadata.entry_points(group=installed.GROUP, name=name):
        with users_code(f"loading {point.value}"):
            loaded = point.load()
            if name not in registry.USERS and inspect.isfunction(loaded):
                define(loaded, name, "func.func")
        if name not in registry.USERS:
            raise HcloptError(f"the entry point {point.value} defines no pass '{name}'")
