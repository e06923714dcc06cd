"""Puts all the generated C++ into one file, which is a dialect plugin."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from hclopt.extensions.tablegen import Inputs, cpp, generated, headers
from hclopt.extensions.tablegen.generated import Code, Generate, Pattern
from hclopt.extensions.tablegen.hooks import Completion, Gap, Undeclared
from hclopt.extensions.tablegen.records import Definition, Records

# `canonicalize` asks each loaded dialect for patterns. This one has nothing else, and every context loads it.
_PATTERNS = """
struct HcloptPatterns : ::mlir::Dialect {{
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(HcloptPatterns)
  static constexpr ::llvm::StringLiteral getDialectNamespace() {{ return "hclopt_patterns_{tag}"; }}
  explicit HcloptPatterns(::mlir::MLIRContext *context)
      : Dialect(getDialectNamespace(), context, ::mlir::TypeID::get<HcloptPatterns>()) {{
{loads}  }}
  void getCanonicalizationPatterns(::mlir::RewritePatternSet &patterns) const override {{
{adds}  }}
}};
"""
_LOAD_PATTERNS = """    registry->addExtension(
        +[](::mlir::MLIRContext *context, ::mlir::BuiltinDialect *) { context->loadDialect<HcloptPatterns>(); });
"""
_ENTRY = """
extern "C" __attribute__((visibility("default"))) ::mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {{
  return {{MLIR_PLUGIN_API_VERSION, "hclopt", LLVM_VERSION_STRING, [](::mlir::DialectRegistry *registry) {{
{}  }}}};
}}
"""
_DECLARATIONS, _BODIES = "yours.h", "yours.cpp"
_DEPENDENCY = re.compile(r"getContext\(\)->loadDialect<\s*([\w:]+)\s*>\(\);")


class Glue:
    def __init__(
        self, inputs: Inputs, records: Records, generate: Generate, root: Path, included: Iterable[Path]
    ) -> None:
        """`root` has MLIR's headers, and `included` are the files that TableGen has read."""
        self._records, self._tag = records, hashlib.sha1(inputs.tables.text).hexdigest()
        self.handwritten = {_DECLARATIONS: inputs.declarations, _BODIES: inputs.bodies}
        """By the names that the glue includes them under."""
        self._parts = list(generated.parts(records, generate))
        self._early = [generated.enums(records, generate), *generated.interfaces(records, generate, "Attr", "Type")]
        self._late = generated.interfaces(records, generate, "Op")
        self._pattern_helpers, self.patterns = generated.patterns(records, generate)
        self.members = [member for part in self._parts for member in part.members]
        written = Code(*(each.text.decode(errors="replace") for each in self.handwritten.values()))
        codes = [*self._early, *self._late, *(part.code for part in self._parts), written]
        self._defined = Counter[tuple[str, str]]()
        for code in codes:
            self._defined.update({name: len(spans) for name, spans in cpp.definitions(code.definitions).items()})
        everything = "".join([*(text for code in codes for text in code), *(each.text for each in self.patterns)])
        self._headers = headers.needed(root, included, everything)
        stored = (each for each in self.members if each.storage)
        self.undeclared = Undeclared(
            storage={each for each in stored if each.storage.rpartition("::")[2] not in "".join(written)}
        )
        """Grows as the compiler finds more."""

    def text(self) -> tuple[str, list[Gap]]:
        patterns = [each for each in self.patterns if each.name not in self.undeclared.patterns]
        roots, gaps, codes = (
            {each.root for each in patterns},
            list(self._dropped_patterns()),
            defaultdict[str, list[Code]](list),
        )
        for part in self._parts:
            completion = Completion(part, self._defined, self.undeclared)
            code = completion.code(roots, self._parts)
            is_dialect = part.members[0].kind == "dialect"
            definitions = (
                self._with_dependencies(code.definitions, part.dialect, gaps) if is_dialect else code.definitions
            )
            codes[part.members[0].kind].append(Code(code.declarations, definitions))
            gaps += completion.gaps
        data = ("type", "attribute") if self.undeclared.needs_types_first else ("attribute", "type")
        middle = [*codes[data[0]], *codes[data[1]], *self._late, *codes["op"]]
        registrations = "".join(f"    registry->insert<{each.qualified}>();\n" for each in self._records.dialects())
        pieces = [
            *(f'#include "{header}"' for header in self._headers),
            f'#include "{Path(__file__).with_name("support.h")}"',
            *map(_announced, self.members),
            f'#include "{_DECLARATIONS}"',
            *(code.declarations for code in (*codes["dialect"], *self._early, *middle)),
            f'#include "{_BODIES}"',
            # A dialect can register only what has been defined.
            *(code.definitions for kind in (*data, "op", "dialect") for code in codes[kind]),
            self._patterns_text(patterns) if patterns else "",
            # The methods of interfaces are defined outside their namespace, with the types as their author spelt them.
            *(f"using namespace ::{name};" for name in dict.fromkeys(filter(None, map(_namespace, self.members)))),
            *(code.definitions for code in (*self._early, *self._late)),
            _ENTRY.format(registrations + (_LOAD_PATTERNS if patterns else "")),
        ]
        return "\n".join(pieces), gaps

    def _dropped_patterns(self) -> Iterator[Gap]:
        for pattern in self.patterns:
            if lack := self.undeclared.patterns.get(pattern.name):
                yield Gap(f"a pattern for {pattern.root}", pattern.line, f"{lack}()", "the pattern is left out")

    def _with_dependencies(self, definitions: str, dialect: Definition, gaps: list[Gap]) -> str:
        """It loads the dialects beside it, whose types it may build, and none that these files do not define."""

        def kept(match: re.Match[str]) -> str:
            if match[1].rpartition("::")[2] not in self.undeclared.dialects:
                return match[0]
            gaps.append(Gap(dialect.name, dialect.line, f"the dependency {match[1]}", "it is not loaded"))
            return ""

        loads = "".join(
            f"  getContext()->loadDialect<{each.qualified}>();\n"
            for each in self._records.dialects()
            if each != dialect
        )
        return _DEPENDENCY.sub(kept, definitions).replace("  initialize();\n", f"  initialize();\n{loads}", 1)

    def _patterns_text(self, patterns: Sequence[Pattern]) -> str:
        code = "".join(each.text for each in patterns)
        names = [each["name"] for each in self._records.every("Dialect")]
        loads = "".join(f'    context->getOrLoadDialect("{name}");\n' for name in names if f'"{name}.' in code)
        adds = "".join(f"    patterns.add<{each.name}>(getContext());\n" for each in patterns)
        # Their author would have put them into the dialect's namespace.
        namespace = next(map(_namespace, self._records.dialects()), "")
        dialect = _PATTERNS.format(tag=self._tag, loads=loads, adds=adds)
        inside = f"namespace {{\n{self._pattern_helpers}{code}{dialect}}}\n"
        return f"namespace {namespace} {{\n{inside}}}\nusing ::{namespace}::HcloptPatterns;" if namespace else inside


def _namespace(member: Definition) -> str:
    return member.qualified.rpartition("::")[0].lstrip(":")


def _announced(member: Definition) -> str:
    """So that classes can name each other in any order."""
    namespace, declaration = _namespace(member), f"class {member.class_name};"
    if member.storage:
        declaration += " namespace {} {{ struct {}; }}".format(*member.storage.rsplit("::", 1))
    return f"namespace {namespace} {{ {declaration} }}" if namespace else generated.at_global_scope(declaration)
