"""Makes generated classes do without the C++ that their records declare and do not define.

Nothing is made up that a pass could rely on: an op loses an interface that it cannot answer for, and so is treated as
MLIR treats any op that it knows little of.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hclopt.extensions.tablegen import cpp
from hclopt.extensions.tablegen.generated import Code, Part
from hclopt.extensions.tablegen.records import Definition

TRAIT_MARK = "// trait of "
_CONSTANT = "::mlir::OpTrait::ConstantLike"
_UNCHECKED = "only declared constraints are checked"
_CONSEQUENCES = {
    "verify": _UNCHECKED,
    "verifyRegions": _UNCHECKED,
    "fold": "no folding",
    "canonicalize": "no canonicalisation of its own",
    "getCanonicalizationPatterns": "no canonicalisation of its own",
    "materializeConstant": "folding makes no constants",
    "verifyOperationAttribute": "its attributes go unchecked",
    "verifyRegionArgAttribute": "its attributes go unchecked",
    "verifyRegionResultAttribute": "its attributes go unchecked",
}
# Generated code calls these. For any other, MLIR has a default that serves once the declaration is gone.
_BODIES = {"verify": "{ return ::mlir::success(); }", "canonicalize": "{ return ::mlir::failure(); }"}
_PLAIN_SYNTAX = {
    ("type", "parse"): "::mlir::Type {0}::parse(::mlir::AsmParser &p) {{ return ::hclopt::parsePlainly<{0}>(p); }}",
    ("attribute", "parse"): "::mlir::Attribute {0}::parse(::mlir::AsmParser &p, ::mlir::Type) "
    "{{ return ::hclopt::parsePlainly<{0}>(p); }}",
    **dict.fromkeys(
        (("type", "print"), ("attribute", "print")),
        "void {0}::print(::mlir::AsmPrinter &p) const {{ ::hclopt::printPlainly(getImpl(), p); }}",
    ),
}


class Gap(NamedTuple):
    owner: str
    line: int
    lack: str
    consequence: str


@dataclass
class Undeclared:
    """What only the compiler could tell: the names that nothing declares, by what uses them."""

    traits: set[str] = field(default_factory=set)
    dialects: set[str] = field(default_factory=set)
    syntax: dict[str, str] = field(default_factory=dict)
    """By the name of the class."""
    patterns: dict[str, str] = field(default_factory=dict)
    in_members: set[tuple[str, str]] = field(default_factory=set)
    """Each with the name of the class."""
    storage: set[Definition] = field(default_factory=set)
    needs_types_first: bool = False
    """Whether an attribute's class uses that of a type."""


class Completion:
    """One part, edited so that it links."""

    def __init__(self, part: Part, defined: Counter[tuple[str, str]], undeclared: Undeclared) -> None:
        """`defined` counts the bodies of each member function in all the parts."""
        self._part, self._undeclared = part, undeclared
        self._classes = cpp.classes(part.code.declarations)
        self._bodies = cpp.definitions(part.code.definitions)
        self._defined = defined
        self._declaration_edits: dict[cpp.Span, str] = {}
        self._definition_edits: dict[cpp.Span, str] = {}
        self._additions: list[str] = []
        self.gaps: list[Gap] = []

    def code(self, has_patterns: Collection[str], parts: Sequence[Part]) -> Code:
        """`has_patterns` names the ops that a declarative pattern starts from."""
        for member in self._part.members:
            if member.class_name not in self._classes:
                continue
            declarations = self._classes[member.class_name].declarations
            missing = {
                name for name, each in declarations.items() if len(each) > self._defined[member.class_name, name]
            }
            missing |= self._drop_bodies(member, missing)
            if member.kind == "dialect":
                self._complete_dialect(member, missing, parts)
            elif member in self._undeclared.storage:
                self._leave_out(member)
                continue
            else:
                self._drop_traits(member, missing)
                self._replace_syntax(member, missing)
            self._supply_hooks(member, missing, has_patterns)
        declarations_text, definitions_text = self._part.code
        return Code(
            cpp.edited(declarations_text, self._declaration_edits),
            "\n".join([cpp.edited(definitions_text, self._definition_edits), *self._additions]),
        )

    def _note(self, member: Definition, lack: str, consequence: str) -> None:
        self.gaps.append(Gap(member.name, member.line, lack, consequence))

    def _undeclare(self, member: Definition, name: str) -> None:
        self._declaration_edits |= dict.fromkeys(self._classes[member.class_name].declarations.get(name, ()), "")

    def _supply_hooks(self, member: Definition, missing: set[str], has_patterns: Collection[str]) -> None:
        for name in sorted(missing & _CONSEQUENCES.keys()):
            if name not in self._classes[member.class_name].declarations:
                continue
            if name in _BODIES:
                # The generated declaration comes before any of the user's.
                end = self._classes[member.class_name].declarations[name][0].end
                self._declaration_edits[cpp.Span(end - 1, end)] = _BODIES[name]
            else:
                self._undeclare(member, name)
            if not (name == "getCanonicalizationPatterns" and member.name in has_patterns):
                self._note(member, f"{name}()", _CONSEQUENCES[name])

    def _drop_bodies(self, member: Definition, missing: set[str]) -> set[str]:
        """Builders serve C++ alone, and inline code may call on an interface that is gone. Returns the latter."""
        names = sorted(name for owner, name in self._undeclared.in_members if owner == member.class_name)
        if not names:
            return set()
        uses, (declarations, definitions) = re.compile(rf"\b(?:{'|'.join(names)})\b").search, self._part.code
        for span in self._bodies.get((member.class_name, "build"), ()):
            if uses(definitions, *span):
                self._definition_edits[span] = ""
        if not any(trait.methods & missing for trait in member.traits):
            return set()
        lost = {
            span: name for name, span in self._classes[member.class_name].inline_bodies if uses(declarations, *span)
        }
        self._declaration_edits |= dict.fromkeys(lost, ";")
        return set(lost.values())

    def _drop_traits(self, member: Definition, missing: set[str]) -> None:
        text, class_ = self._part.code.declarations, self._classes[member.class_name]
        dropped: set[str] = set()
        for trait in member.traits:
            short = trait.name.removesuffix("::Trait").partition("<")[0].rpartition("::")[2]
            if lacking := sorted(trait.methods & missing):
                self._note(member, ", ".join(f"{name}()" for name in lacking), f"no {short}")
            elif _squeezed(trait.name) in self._undeclared.traits:
                self._note(member, f"the trait {short}", "it is left out")
            elif not ((trait.name == _CONSTANT and "fold" in missing) or dropped.intersection(trait.needs)):
                continue
            dropped.add(trait.name)
        bases, gone = text[class_.bases.start : class_.bases.end], set(map(_squeezed, dropped))
        first, *others = (each for each in cpp.template_arguments(bases) if _squeezed(each) not in gone)
        # Each has a line of its own, so that the compiler's errors tell which it does not know.
        lines = [f"{bases.partition('<')[0]}<{first}", *(f", {each} {TRAIT_MARK}{member.name}" for each in others)]
        self._declaration_edits[class_.bases] = "\n".join([*lines, "> "])
        for name in dropped:
            for using in re.compile(rf"using {re.escape(name)}<.*;").finditer(text, *class_.body):
                self._declaration_edits[cpp.Span(*using.span())] = ""

    def _leave_out(self, member: Definition) -> None:
        for (owner, _), spans in self._bodies.items():
            self._definition_edits |= dict.fromkeys(spans if owner == member.class_name else (), "")
        if "parse" in self._classes[member.class_name].declarations:
            name = member.qualified.lstrip(":")
            self._additions.append(_PLAIN_SYNTAX[member.kind, "parse"].format(name).replace("parsePlainly", "refuse"))
            self._additions.append(f"void {name}::print(::mlir::AsmPrinter &) const {{}}")
        self._note(member, "the storage class", "it cannot be used")

    def _replace_syntax(self, member: Definition, missing: set[str]) -> None:
        bodies = {name: self._bodies.get((member.class_name, name), []) for name in ("parse", "print")}
        text = " ".join(self._part.code.definitions[start:end] for spans in bodies.values() for start, end in spans)
        calls = set(re.findall(r"(?<![.>\w])(\w+)\(", text))
        lacking = sorted(missing & (calls - _CONSEQUENCES.keys() | bodies.keys()))
        if unknown := self._undeclared.syntax.get(member.class_name):
            lacking.append(unknown)
        if not lacking:
            return
        for name in ("print",) if lacking == ["print"] and member.kind == "op" else bodies:
            self._definition_edits |= dict.fromkeys(bodies[name], "")
            if member.kind == "op":
                self._undeclare(member, name)
            else:
                self._additions.append(_PLAIN_SYNTAX[member.kind, name].format(member.qualified.lstrip(":")))
        consequence = "the generic form" if member.kind == "op" else "its parameters are written as <a, b>"
        self._note(member, ", ".join(f"{name}()" for name in lacking), consequence)

    def _complete_dialect(self, dialect: Definition, missing: set[str], parts: Sequence[Part]) -> None:
        class_, name = self._classes[dialect.class_name], dialect.qualified.lstrip(":")
        siblings = [part for part in parts if part.dialect == dialect and part is not self._part]
        for member in missing - _CONSEQUENCES.keys():
            start, end = class_.declarations[member][0]
            is_virtual = "override" in self._part.code.declarations[start:end]
            if is_virtual or member in ("parseType", "printType", "parseAttribute", "printAttribute"):
                self._undeclare(dialect, member)
        additions = []
        for kind in ("Type", "Attribute"):
            suffixes = (re.search(rf"generated{kind}Parser(_\d+)", part.code.definitions) for part in siblings)
            suffix = next(filter(None, suffixes), None)
            if suffix and not self._defined[dialect.class_name, f"parse{kind}"]:
                self._undeclare(dialect, f"parse{kind}")
                self._undeclare(dialect, f"print{kind}")
                additions.append(f"HCLOPT_DECLARE_{kind.upper()}_SYNTAX")
                self._additions.append(f"HCLOPT_DEFINE_{kind.upper()}_SYNTAX({name}, {suffix[1]})")
        self._declaration_edits[cpp.Span(class_.body.end, class_.body.end)] = "\n".join(["\npublic:", *additions, ""])
        adders = {"op": "addOperations", "type": "addTypes", "attribute": "addAttributes"}
        usable = [each for part in siblings for each in part.members if each not in self._undeclared.storage]
        lines = [f"  {adders[each.kind]}<{each.qualified}>();\n" for each in usable]
        if not self._defined[dialect.class_name, "initialize"]:
            self._additions.append(f"void {name}::initialize() {{\n{''.join(lines)}}}")


def _squeezed(name: str) -> str:
    return name.replace(" ", "").lstrip(":")


def trait_on(line: str) -> str | None:
    """The trait that a line of the edited code names, in the spelling that `Undeclared` keeps."""
    name, mark, _ = line.removeprefix(",").partition(TRAIT_MARK)
    return _squeezed(name) if mark else None
