"""Users' passes: Python functions, from a file or from an installed package."""

import contextlib
import functools
import importlib.machinery
import importlib.metadata
import importlib.util
import inspect
import os
import re
import sys
import traceback
import types
from collections.abc import Callable, Iterator

from hclopt.engine import config, installed, own_names, registry
from hclopt.ir import ops
from hclopt.ir.context import collected_errors, open_context, position
from hclopt.native import installation
from hclopt.native.bindings import ir, use_op_classes
from hclopt.passes import Pass
from hclopt.support import files
from hclopt.support.diagnostics import Diagnostic, HcloptError, Position, Report, note

_OPTION_TYPES = (bool, int, float, str, tuple)
_MOST_FRAMES = 10
_RAISED_IN_WALK = re.compile(r"Exception raised in callback: Traceback.*\n((?:  File .*\n)+)([\w.]+):? ?((?s:.*))")
_FRAME = re.compile(r'File "(.*)", line (\d+), in (.*)')


def define(function: Callable[..., object], name: str | None, anchor: str) -> None:
    name = name or function.__name__.replace("_", "-")
    if not re.fullmatch(config.NAME, name) or "." not in anchor:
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
        where = note(f"while running on {ops.symbol_path(root) or root.name}", position(root.location))
        with collected_errors() as errors, _users_code(f"the pass '{self._name}'", where, errors):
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
    with _users_code(f"loading {path}"):
        spec.loader.exec_module(module)
    if before == registry.USERS:
        raise HcloptError("this file defines no pass", Position(path), "decorate a function with @hclopt.define_pass")


def load_installed(name: str) -> None:
    """A package's code runs only once its pass is asked for."""
    for point in importlib.metadata.entry_points(group=installed.GROUP, name=name):
        with _users_code(f"loading {point.value}"):
            loaded = point.load()
            if name not in registry.USERS and inspect.isfunction(loaded):
                define(loaded, name, "func.func")
        if name not in registry.USERS:
            raise HcloptError(f"the entry point {point.value} defines no pass '{name}'")


@contextlib.contextmanager
def _users_code(
    activity: str, where: Diagnostic | None = None, earlier: list[Diagnostic] | None = None
) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        ours = tuple(
            folder + os.sep for folder in (os.path.dirname(os.path.dirname(__file__)), installation.package() or "<")
        )
        foreign = (*ours, "<frozen", contextlib.__file__, os.path.dirname(importlib.__file__))
        frames, kind, text = _details(error)
        frames = [frame for frame in frames if not frame.filename.startswith(foreign)]
        calls = [
            note(f"in {frame.name}: {frame.line}", Position(frame.filename, frame.lineno or 0, 1))
            for frame in frames[::-1][:_MOST_FRAMES]
        ]
        place = calls[0].position if calls else None
        if isinstance(error, SyntaxError) and error.filename:
            place, text = Position(error.filename, error.lineno or 1, error.offset or 1), error.msg
        problem = Diagnostic(f"{activity} raised {kind}: {text}", place, notes=(*calls, *filter(None, [where])))
        raise HcloptError([*(earlier or ()), problem]) from error


def _details(error: BaseException) -> tuple[list[traceback.FrameSummary], str, str]:
    """Its frames, type and message. Of an exception inside `op.walk`, the bindings keep only the printed form."""
    frames = list(traceback.extract_tb(error.__traceback__))
    if not (inner := _RAISED_IN_WALK.match(str(error))):
        return frames, type(error).__name__, str(error)
    printed = [traceback.FrameSummary(file, int(line), name) for file, line, name in _FRAME.findall(inner[1])]
    ours = max((number for number, frame in enumerate(printed) if frame.filename == __file__), default=-1)
    return printed[ours + 1 :], inner[2], inner[3].strip()
