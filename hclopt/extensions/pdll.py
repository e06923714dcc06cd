"""`--load rules.pdll`: a pass that applies the file's patterns, named after the file."""

import ctypes
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from hclopt.engine import python_passes
from hclopt.engine.users_code import Explained
from hclopt.extensions import cache, toolchain
from hclopt.extensions.rewriting import greedy
from hclopt.extensions.sources import Sources
from hclopt.ir import ops
from hclopt.ir.context import collected_errors, position
from hclopt.native import plugins
from hclopt.native.bindings import ir
from hclopt.native.capsules import address_of
from hclopt.support.diagnostics import Diagnostic, HcloptError, Position

_JOINED = "joined.pdll"
_PATTERNS = "patterns.mlir"
_CODE = "patterns.cpp"
_LIBRARY = "patterns.so"
_LITERAL = re.compile(rb'//.*|\[\{(?s:.*?)\}\]|\b(type|attr)[ \t]*<[ \t]*"((?:\\.|[^"\\\n])*)"[ \t]*>')
_REGISTERED = re.compile(r'register(?:Constraint|Rewrite)Function\("(\w+)"')
_NATIVE = ("pdl.apply_native_constraint", "pdl.apply_native_rewrite")
_APPLY = """
extern "C" __attribute__((visibility("default"))) bool
hcloptApply(mlir::Operation *root, long rounds, long rewrites, bool fold) {
  mlir::RewritePatternSet patterns(root->getContext());
  populateGeneratedPDLLPatterns(patterns);
  mlir::GreedyRewriteConfig config;
  config.setMaxIterations(rounds).setMaxNumRewrites(rewrites).setUseTopDownTraversal().enableFolding(fold);
  config.setRegionSimplificationLevel(mlir::GreedySimplifyRegionLevel::Normal);
  return mlir::succeeded(mlir::applyPatternsGreedily(root, std::move(patterns), config));
}
"""


class _Literal(NamedTuple):
    """mlir-pdll knows no dialect, and aborts at a type or an attribute of one. So it is given a stand-in for each."""

    is_type: bool
    text: str
    stand_in: str
    line: int


def load(path: str, include_folders: Sequence[str]) -> None:
    rules = _Rules(Sources([path], include_folders))

    def run(op: ir.OpView, fold: bool = False) -> None:
        rules.apply(op.operation, fold)

    run.__doc__ = f"Apply the patterns of {path}."
    try:
        python_passes.define(run, _pass_name(path), "any")
    except ValueError as error:
        raise HcloptError(f"the pass is named after this file: {error}", Position(path), "rename the file") from None


def _pass_name(path: str) -> str:
    """`MulToAdd.pdll` and `mul_to_add.pdll` give `mul-to-add`."""
    words = re.sub(r"(?<=[a-z\d])(?=[A-Z])", "-", Path(path).stem)
    return re.sub(r"[\W_]+", "-", words).strip("-").lower()


class _Rules:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._literals: list[_Literal] = []
        self._text = _LITERAL.sub(self._standing_in, sources.text)
        included = [each.text for each in sources.others.values()]
        self._entry = Path(cache.entry([b"pdll", sources.text, *included], self._translate))
        self._library, self._with_bodies = None, []
        if (code := self._entry / _CODE).exists():
            self._with_bodies = _REGISTERED.findall(code.read_text("utf-8", "replace"))
            entry = cache.entry([code.read_bytes(), *cache.compiler_stamps()], self._compile)
            self._library = plugins.open_library(os.path.join(entry, _LIBRARY), ctypes.RTLD_LOCAL)

    def _standing_in(self, match: re.Match[bytes]) -> bytes:
        if not match[1]:
            return match[0]
        is_type, number = match[1] == b"type", len(self._literals) + 1
        stand_in = f"vector<{number}x987654321xi1>" if is_type else f"@hclopt_literal_{number}_"
        text = re.sub(r'\\(["\\])', r"\1", match[2].decode(errors="replace"))
        self._literals.append(_Literal(is_type, text, stand_in, match.string.count(b"\n", 0, match.start()) + 1))
        return b'%s<"%s">' % (match[1], stand_in.encode())

    def _translate(self, folder: str) -> None:
        from hclopt.extensions import tools

        def translated(form: str) -> str:
            text = tools.translate("mlir-pdll", ["-x", form], folder, {_JOINED: self._sources, **self._sources.others})
            for literal in self._literals:
                text = text.replace(literal.stand_in, literal.text)
            return text

        tools.write(folder, _JOINED, self._text)
        for name, included in self._sources.others.items():
            tools.write(folder, name, included.text)
        tools.write(folder, _PATTERNS, patterns := translated("mlir"))
        if "pdl.pattern" not in patterns:
            raise HcloptError("this file has no pattern", Position(self._sources.first))
        if "apply_native_" in patterns and _REGISTERED.search(code := translated("cpp")):
            tools.write(folder, _CODE, code)

    def _compile(self, folder: str) -> None:
        from hclopt.extensions import small_library
        from hclopt.extensions.tablegen import headers

        code = (self._entry / _CODE).read_text("utf-8", "replace")
        wanted = headers.needed(Path(toolchain.include_folders()[0]), [], code)
        wanted += ["mlir/Dialect/PDL/IR/PDL.h", "mlir/Parser/Parser.h", "mlir/Transforms/GreedyPatternRewriteDriver.h"]
        lines = [*(f'#include "{header}"' for header in wanted), "using namespace mlir;", code, _APPLY]
        small_library.build("\n".join(lines), folder, _LIBRARY, self._sources)

    def apply(self, root: ir.Operation, fold: bool) -> None:
        module = self._parsed()
        if self._library is None:
            has_settled = greedy.settles(root, greedy.bindings().PDLModule(module).freeze(), fold)
        else:
            prototype = ctypes.PYFUNCTYPE(ctypes.c_bool, ctypes.c_void_p, ctypes.c_long, ctypes.c_long, ctypes.c_bool)
            limits = greedy.MOST_ROUNDS, greedy.most_rewrites(root)
            has_settled = prototype(("hcloptApply", self._library))(address_of(root), *limits, fold)
        if not has_settled:
            help = "a pattern has to leave alone what it, or another, has made"
            raise Explained("these patterns do not settle", Position(self._sources.first), help)

    def _parsed(self) -> ir.Module:
        """Only now are all dialects known, those of --irdl-file among them."""
        for literal in self._literals:
            with collected_errors() as errors:
                try:
                    (ir.Type if literal.is_type else ir.Attribute).parse(literal.text)
                except ir.MLIRError as error:
                    reason = next((each.message for each in (*errors, *error.error_diagnostics)), "")
                    problem = f"cannot read {literal.text}: {reason.partition('. If this is intended')[0]}"
                    raise Explained([self._sources.diagnostic(problem, literal.line)]) from None
        module = ir.Module.parse((self._entry / _PATTERNS).read_bytes())
        if problems := list(dict.fromkeys(filter(None, map(self._problem, ops.walk(module.operation))))):
            raise Explained(problems)
        return module

    def _problem(self, op: ir.Operation) -> Diagnostic | None:
        """MLIR would abort at these, or never match."""
        context, message, help = op.context, "", ""
        if op.name in _NATIVE:
            if (name := ops.string_attribute(op, "name")) not in self._with_bodies:
                message, help = f"'{name}' has no body", "give it one in PDLL, or in C++ between [{ and }]"
        elif op.name == "pdl.operation" and (name := ops.string_attribute(op, "opName")):
            is_known = context.is_registered_operation(name) or context.allow_unregistered_dialects
            if not is_known:
                message, help = f"there is no op '{name}'", "a dialect of your own has to be loaded too"
        _, line, column = position(op.location) or ("", 0, 1)
        return self._sources.diagnostic(message, line, column)._replace(help=help) if message else None
