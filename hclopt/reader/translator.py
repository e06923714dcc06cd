"""Translates hcl syntax and older syntax into text that MLIR 22 parses. Text that is valid today stays as it is."""

from __future__ import annotations

import functools
import re

from hclopt.hcl import DIALECTS, dialect
from hclopt.reader import hcl_ops, hcl_types
from hclopt.reader.older import attributes, custom, generic, linalg, llvm, names, today
from hclopt.reader.scanner import Refusal, Rule, Scanner
from hclopt.syntax import text as syntax
from hclopt.syntax.text import TextError

_RULES = {**attributes.RULES, **custom.RULES, **linalg.RULES, **llvm.RULES}
_KNOWN_WORDS = {*_RULES, *names.RENAMED, *generic.ALSO_CUSTOM, "func.func"}
_HCL_PREFIXES = tuple(f"{name}." for name in DIALECTS)
_ENDS_ATTRIBUTE_NAME = ("=", ",", "}")
_STARTS_OPERANDS = ("%", "^", "@", "private", "public", "nested")
_NUMBER = re.compile(r"-?\d[\w.+\-]*")
# Inside these ops, a word without a prefix may be an op of their own dialect, and not one of the former standard.
_SHADOWING = {
    "emitc.": {"call", "constant", "func", "load", "switch"},
    "async.func": {"call"},
    "shape.function_library": {"func"},
}
_SHADOWING_PREFIXES = tuple(_SHADOWING)


def translate(text: str) -> Translator:
    """Never raises: `failure` tells where the translation stopped, if it did."""
    first = Translator(text).scanned()
    is_decided = first.failure or not first.needs_second_scan or not (first.upgrades or first.has_hcl)
    return first if is_decided else Translator(text, first).scanned()


class Translator(Scanner):
    sites = re.compile(
        rf"{syntax.COMMENT}|{syntax.STRING}|[{{}}]|[!#@](?<![\w$]#){syntax.SIGIL_NAME}|(?<![\w.$%^\-]){syntax.WORD}"
    )

    def __init__(self, text: str, first_scan: Scanner | None = None) -> None:
        super().__init__(text, first_scan)
        self.failure: TextError | None = None
        self.has_stream_spaces = False
        self._function_depth: int | None = None
        self._shadowed: set[str] = set()
        self._left_to_mlir: set[int] = set()

    def scanned(self) -> Translator:
        try:
            self.scan()
        except TextError as error:
            self.failure = error
        return self

    def visit(self, site: str, start: int) -> None:
        try:
            self._visit(site, start)
        except (ValueError, LookupError, ArithmeticError):
            # A rule takes numbers, types and counts for what the old LLVM would have demanded.
            raise Refusal(f"{site} is malformed, in today's syntax and in the older one", start) from None

    def _visit(self, site: str, start: int) -> None:
        first = site[0]
        if first == '"':
            if self.sees("("):
                self._generic(site[1:-1], start)
            elif site.startswith('"stream:'):
                self.has_stream_spaces = True
        elif first in "!#":
            self._type_or_attribute(site, start)
        elif first == "@":
            if site in names.RUNTIME_FUNCTIONS and self.is_older_elsewhere(or_has_hcl=True):
                self._rename(site, names.RUNTIME_FUNCTIONS[site], start)
        elif site.startswith(_HCL_PREFIXES) and (site in dialect.OPS or not self.sees(_ENDS_ATTRIBUTE_NAME)):
            hcl_ops.custom(self, site, start)
        elif rule := self.local_rules.get(site):
            rule(self, start)
        elif site in _KNOWN_WORDS or site.startswith("spv."):
            self._word(site, start)
        elif site.startswith(_SHADOWING_PREFIXES):
            self._shadowed.update(*(words for prefix, words in _SHADOWING.items() if site.startswith(prefix)))

    def _word(self, word: str, start: int) -> None:
        name = names.successor(word) if "." in word or self._is_standard_op(word, start) else word
        if name == "func.func":
            self._function_depth, self._shadowed = self.depth, set()
        if name in generic.ALSO_CUSTOM:
            self._apply(functools.partial(generic.upgrade, word), word, start)
            return
        self._rename(word, "func.constant" if name == "arith.constant" and self.sees("@") else name, start)
        if rule := _RULES.get(name):
            self._apply(rule, word, start)

    def _is_standard_op(self, word: str, start: int) -> bool:
        """An old op without a dialect looks like any keyword."""
        # Directly in a function, the prefix of a call is still optional.
        if word in self._shadowed or (word in ("call", "call_indirect") and self._is_directly_in_function()):
            return False
        if word == "constant" and self.sees("@") and self._is_directly_in_function():
            return False
        return self.result_start(start) is not None or (word in names.WITHOUT_RESULTS and self.sees(_STARTS_OPERANDS))

    def _is_directly_in_function(self) -> bool:
        return self._function_depth in (None, self.depth - 1)

    def _rename(self, old: str, new: str, start: int) -> None:
        if new != old:
            self.replace(start, new)
            self.upgraded(names.description(old))

    def _apply(self, rule: Rule, name: str, start: int) -> None:
        """Text that a rule cannot follow may be in today's syntax, so MLIR judges it, unless it lacks the op."""
        if start in self._left_to_mlir:
            return
        at, edits, depth = self.at, len(self.edits), self.depth
        try:
            rule(self, start)
        except TextError as error:
            is_op = name in names.RENAMED or (name[0].isalpha() and "." in name)
            if isinstance(error, Refusal) or (is_op and not today.has_op(name)):
                raise
            self._left_to_mlir.add(start)
            self.at = at
            del self.edits[edits:], self.scopes[depth:]

    def _generic(self, name: str, start: int) -> None:
        if name.startswith(_HCL_PREFIXES):
            hcl_ops.generic(self, name, start)
        elif rule := self.local_rules.get(f'"{name}"'):
            rule(self, start)
        elif generic.applies_to(name):
            if name in ("func.func", "builtin.func", "func"):
                self._function_depth = self.depth
            self._apply(functools.partial(generic.upgrade, name), name, start)

    def _type_or_attribute(self, site: str, start: int) -> None:
        is_long_form = site[1:] in DIALECTS and self.text.startswith("<", self.at)
        if site[0] == "!" and (is_long_form or site.startswith(_HCL_PREFIXES, 1)):
            self.replace(start, hcl_types.read(self, site, start))
        elif "." not in site and self.depth == 0 and self.sees("="):
            self._alias(site, start)
        elif rule := _RULES.get(site):
            self._apply(rule, site, start)
        elif site.startswith("spv.", 1):
            self._rename(site, f"{site[0]}spirv.{site[5:]}", start)

    def _alias(self, name: str, start: int) -> None:
        """Notes the definition, and leaves it to be scanned like any other text."""
        self.expect("=")
        keyword = self.next_offset()
        if name[0] == "!" and self.accept("type"):
            self.replace(keyword, "")
            self.upgraded("`type` in aliases")
        resume, begin = self.at, self.next_offset()
        try:
            self.aliases[name] = self.resolved(self.rewritten(self._skip_definition))
            self.raw_aliases[name] = self.text[begin : self.at]
        except TextError:
            pass  # The scan, or else the native parser, meets the same fault.
        self.at = resume

    def _skip_definition(self) -> None:
        if self.sees(("[", "{")):
            self.group(self.text[self.next_offset()])
        elif self.sees('"'):
            self.string()
        elif not self.match(_NUMBER):
            self.accept("#")
            self.raw_type()
        if self.accept(":"):
            self.raw_type()
