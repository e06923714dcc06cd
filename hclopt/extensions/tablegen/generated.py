"""Has mlir-tblgen write the C++ and the Python for what the user's files define, and for nothing of MLIR's own."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from hclopt.extensions.tablegen.records import Definition, Kind, Records, line_of

Generate = Callable[..., str]
"""Takes the flags of mlir-tblgen."""

_GENERATORS: dict[Kind, tuple[str, str]] = {
    "attribute": ("attrdef", "--attrdefs-dialect={}"),
    "type": ("typedef", "--typedefs-dialect={}"),
    "op": ("op", r"--op-include-regex=^{}\."),
}
_ENUM_DECLARATION = re.compile(r"^(?:namespace [\w:]+ \{\s*)*(?://.*\n)*enum class (\w+)", re.M)
_ENUM_DEFINITION = re.compile(r"^(?:namespace [\w:]+ \{\s*)*\S+ stringify(\w+)\(", re.M)
_OWN_DETAIL = re.compile(r"(?<=namespace )detail\b|(?<!\w::)\bdetail(?=::\w+(?:Storage|AdaptorBase)\b)")
_PATTERN = re.compile(r"^/\* Generated from:\n((?s:.*?))\*/\nstruct (\w+) (?s:.*?)^\};\n", re.M)


class Code(NamedTuple):
    declarations: str
    definitions: str


class Part(NamedTuple):
    """The classes of one kind in one dialect."""

    dialect: Definition
    members: list[Definition]
    code: Code


class Pattern(NamedTuple):
    name: str
    root: str
    line: int
    text: str


def parts(records: Records, generate: Generate) -> Iterator[Part]:
    dialects, members = records.dialects(), [*records.types_and_attributes(), *records.ops()]
    for dialect in dialects:
        yield Part(dialect, [dialect], _both(generate, "dialect", f"--dialect={dialect.name}"))
    for kind, (generator, choice) in _GENERATORS.items():
        for number, dialect in enumerate(dialects):
            if chosen := [each for owner, each in members if owner == dialect.name and each.kind == kind]:
                code = _both(generate, generator, choice.format(dialect.name))
                if not dialect.namespace.strip(":"):
                    code = Code(*map(at_global_scope, code))
                yield Part(dialect, chosen, Code(*(_standing_alone(text, number) for text in code)))


def at_global_scope(text: str) -> str:
    """There, a namespace `detail` could not be told from MLIR's."""
    return _OWN_DETAIL.sub("own_detail", text)


def _both(generate: Generate, generator: str, *flags: str) -> Code:
    return Code(generate(f"--gen-{generator}-decls", *flags), generate(f"--gen-{generator}-defs", *flags))


def _standing_alone(text: str, number: int) -> str:
    """With its classes switched on, and names for its static functions that no other dialect in the file has."""
    text = re.sub(r"(?m)^#ifdef GET_\w+_CLASSES$", "#if 1", text)
    return re.sub(r"\b(generated(?:Type|Attribute)(?:Parser|Printer)|__mlir_ods_local_\w+)", rf"\1_{number}", text)


def enums(records: Records, generate: Generate) -> Code:
    """mlir-tblgen writes those of included files too, one after another."""
    if not records.own("EnumInfo"):
        return Code("", "")
    is_wanted = [bool(line_of(each)) for each in records.every("EnumInfo")]

    def own(text: str, start: re.Pattern[str]) -> str:
        names = [each["className"] for each in records.every("EnumInfo")]
        starts = [match.start() for match in start.finditer(text) if start is _ENUM_DECLARATION or match[1] in names]
        pieces = zip(starts, [*starts[1:], len(text)], is_wanted, strict=True)
        # Two records may describe one enum.
        return "".join(dict.fromkeys(text[first:end] for first, end, is_own in pieces if is_own))

    code = _both(generate, "enum")
    return code if all(is_wanted) else Code(*map(own, code, (_ENUM_DECLARATION, _ENUM_DEFINITION)))


def interfaces(records: Records, generate: Generate, *kinds: str) -> list[Code]:
    """With the constraints that are functions of their own. mlir-tblgen writes those of the main file alone."""
    codes = []
    for kind in kinds:
        if any(each.get("cppFunctionName") for each in records.own(f"{kind}Constraint")):
            codes.append(_both(generate, f"{kind.lower()}-constraint"))
        if any("DeclareInterfaceMethods" not in each["!superclasses"] for each in records.own(f"{kind}Interface")):
            code = _both(generate, f"{kind.lower()}-interface")
            home = next((each.namespace.lstrip(":") for each in records.dialects()), "")
            # Interfaces without a namespace are by custom included inside that of the dialect.
            is_homeless = home and not re.search(r"(?m)^namespace (?!detail\b)", code.declarations)
            codes.append(
                code._replace(declarations=f"namespace {home} {{\n{code.declarations}}}\n") if is_homeless else code
            )
    return codes


def patterns(records: Records, generate: Generate) -> tuple[str, list[Pattern]]:
    """The functions that they share, and the user's patterns."""
    if not records.own("Pattern"):
        return "", []
    text = generate("--gen-rewriters")
    matches, own = list(_PATTERN.finditer(text)), []
    for match in matches:
        line, root = re.search(r"joined\.td:(\d+)", match[1]), re.search(r'RewritePattern\("(.*?)"', match[0])
        if line and root:
            own.append(Pattern(match[2], root[1], int(line[1]), match[0]))
    return text[: matches[0].start()], own


def op_classes(records: Records, dialect: str, generate: Generate) -> str:
    """A module such as those in `mlir.dialects`."""
    text = generate("--gen-python-op-bindings", f"--bind-dialect={dialect}")
    if not (names := {each["className"] for each in records.own("EnumInfo")}):
        return text
    head, *pieces = re.split(r"(?m)^(?=class |@)", generate("--gen-python-enum-bindings", f"--bind-dialect={dialect}"))
    return "\n".join([text, head, *_own_python_enums(pieces, names, records)])


def _own_python_enums(pieces: Sequence[str], class_names: set[str], records: Records) -> Iterator[str]:
    for piece in pieces:
        if builder := re.match(r'@register_attribute_builder\("(\w+)"', piece):
            if records.is_own(builder[1]):
                yield f"{builder[0]}, replace=True{piece[builder.end() :]}"
        elif piece.removeprefix("class ").partition("(")[0] in class_names:
            yield piece
