"""Translates hcl syntax and older syntax into text that MLIR 22 parses."""

import re

from hclopt.hcl import DIALECTS, dialect
from hclopt.reader import hcl_ops, hcl_types
from hclopt.reader.older import attributes, custom, generic, llvm, names
from hclopt.reader.scanner import Scanner
from hclopt.syntax import text as syntax
from hclopt.syntax.text import TextError

_WORD_RULES = {**attributes.RULES, **custom.RULES, **llvm.RULES}
_KNOWN_WORDS = {*_WORD_RULES, *names.RENAMED, *generic.ALSO_CUSTOM}
_HCL_PREFIXES = tuple(f"{name}." for name in DIALECTS)
_ENDS_ATTRIBUTE_NAME = ("=", ",", "}")
_STARTS_OPERANDS = ("%", "^", "@", "private", "public", "nested")


class Translator(Scanner):
    sites = re.compile(rf"{syntax.COMMENT}|{syntax.STRING}|[{{}}]|[!#@]{syntax.WORD}|(?<![\w.$%^\-]){syntax.WORD}")

    def visit(self, site: str, start: int) -> None:
        try:
            self._visit(site, start)
        except (ValueError, LookupError, ArithmeticError):
            # A rule takes numbers, types and counts for what the old LLVM would have demanded.
            raise TextError(f"{site} is malformed, in today's syntax and in the older one", start) from None

    def _visit(self, site: str, start: int) -> None:
        first = site[0]
        if first == '"':
            if self.sees("("):
                self._generic(site[1:-1], start)
        elif first in "!#":
            self._type_or_attribute(site, start)
        elif first == "@":
            self._rename(site, names.RUNTIME_FUNCTIONS.get(site, site), start)
        elif site.startswith(_HCL_PREFIXES) and (site in dialect.OPS or not self.sees(_ENDS_ATTRIBUTE_NAME)):
            hcl_ops.custom(self, site, start)
        elif rule := self.local_rules.get(site):
            rule(self, start)
        elif site in _KNOWN_WORDS or site.startswith("spv."):
            self._word(site, start)

    def _word(self, word: str, start: int) -> None:
        name = names.successor(word)
        if name != word and "." not in word and not self._starts_op(word, start):
            name = word
        if word == "call" and self.function_depth in (None, self.depth - 1):
            name = word  # Directly in a function, the prefix is still optional.
        if rule := _WORD_RULES.get(name):
            self._rename(word, name, start)
            rule(self, start)
        elif name in generic.ALSO_CUSTOM:
            generic.upgrade(self, name, start)
        elif name != word:
            self._rename(word, "func.constant" if name == "arith.constant" and self.sees("@") else name, start)

    def _starts_op(self, word: str, start: int) -> bool:
        """An old op without a dialect looks like any keyword."""
        return self.result_start(start) is not None or (word in names.WITHOUT_RESULTS and self.sees(_STARTS_OPERANDS))

    def _rename(self, old: str, new: str, start: int) -> None:
        if new != old:
            self.replace(start, new)
            self.upgraded(names.description(old), start)

    def _generic(self, name: str, start: int) -> None:
        if name.startswith(_HCL_PREFIXES):
            hcl_ops.generic(self, name, start)
        elif rule := self.local_rules.get(f'"{name}"'):
            rule(self, start)
        elif generic.applies_to(name):
            generic.upgrade(self, name, start)

    def _type_or_attribute(self, site: str, start: int) -> None:
        if site[0] == "!" and site.startswith(_HCL_PREFIXES, 1):
            self.replace(start, hcl_types.read(self, site, start))
        elif "." not in site and self.depth == 0 and self.sees("="):
            self._alias(site, start)
        elif rule := _WORD_RULES.get(site):
            rule(self, start)
        elif site.startswith("spv.", 1):
            self._rename(site, f"{site[0]}spirv.{site[5:]}", start)

    def _alias(self, name: str, start: int) -> None:
        """Notes the definition, and leaves it to be scanned like any other text."""
        self.expect("=")
        keyword = self.next_offset()
        if name[0] == "!" and self.accept("type"):
            self.replace(keyword, "")
            self.upgraded("`type` in aliases", start)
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
        elif not self.match(re.compile(r"-?\d[\w.+\-]*")):
            self.accept("#")
            self.raw_type()
        if self.accept(":"):
            self.raw_type()
