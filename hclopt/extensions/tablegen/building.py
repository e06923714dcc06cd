"""Fills a cache entry from TableGen: the plugin, the ops' Python classes, and notes on what is missing."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from hclopt.extensions import toolchain, tools
from hclopt.extensions.sources import Sources
from hclopt.extensions.tablegen import LIBRARY, NOTES, OP_CLASSES, Inputs, complaints, generated
from hclopt.extensions.tablegen.glue import Glue
from hclopt.extensions.tablegen.hooks import Gap
from hclopt.extensions.tablegen.records import JOINED, Records
from hclopt.native import plugins
from hclopt.support.diagnostics import HcloptError

_MOST_NAMED = 8
# -O1 takes half as long again to build, and parses and rewrites a large file two to four times as fast.
_COMPILING = ("-c", "-O1", "-w", "-pipe", "-fvisibility=hidden", "-fvisibility-inlines-hidden", "-ffunction-sections")
_LINKING = ("-Wl,-dead_strip",) if sys.platform == "darwin" else ("-Wl,--gc-sections", "-s")
_TRAP = """extern "C" __attribute__((visibility("hidden"))) void trap{number}() __asm__("{symbol}");
void trap{number}() {{ fputs("hclopt: error: {name} was called, and has no C++ body\\n", stderr); _Exit(1); }}
"""


def build(inputs: Inputs, folder: str) -> None:
    sources = inputs.tables

    def generate(*flags: str) -> str:
        return tools.translate("mlir-tblgen", flags, folder, {JOINED: sources})

    root = Path(toolchain.include_folders()[0])
    tools.write(folder, JOINED, sources.text)
    arguments = ["--dump-json", "-o", "records.json", "-d", "included.txt"]
    tools.translate("llvm-tblgen", arguments, folder, {JOINED: sources})
    records = Records(Path(folder, "records.json").read_text("utf-8", "replace"))
    _check(records, sources)
    names = re.findall(r"/mlir/(?:(?!mlir/)[\w/])+\.td", Path(folder, "included.txt").read_text("utf-8", "replace"))
    glue = Glue(inputs, records, generate, root, [root / name[1:] for name in names])
    for name, written in glue.handwritten.items():
        tools.write(folder, name, written.text)
    gaps = [*_compile(glue, sources, folder), *_link(glue, sources, folder)]
    tools.write(folder, NOTES, "".join(_notes(gaps)))
    os.mkdir(python := os.path.join(folder, OP_CLASSES))
    for dialect in records.dialects():
        tools.write(python, f"{dialect.name}.py", generated.op_classes(records, dialect.name, generate))
    for name in set(os.listdir(folder)) - {LIBRARY, NOTES, OP_CLASSES}:
        os.unlink(os.path.join(folder, name))


def _check(records: Records, sources: Sources) -> None:
    def error(message: str, line: int, help: str = "") -> HcloptError:
        return HcloptError([sources.diagnostic(message, line)._replace(help=help)])

    dialects, names = records.dialects(), set[str]()
    if not dialects and not records.own("Pattern"):
        raise error("this file defines no dialect and no pattern", 0, "give --load the file that has your ops")
    for dialect in dialects:
        if not re.fullmatch(r"[A-Za-z_]\w*", dialect.name, re.ASCII):
            raise error(f"'{dialect.name}' cannot name a dialect", dialect.line, "use letters, digits and _")
        if plugins.has_dialect(dialect.name) or dialect.name in names:
            raise error(f"there is a dialect '{dialect.name}' already", dialect.line, "give this one another name")
        names.add(dialect.name)
    seen: set[str] = set()
    for owner, member in (*records.ops(), *records.types_and_attributes()):
        if owner not in names:
            raise error(f"{member.name} extends MLIR's dialect '{owner}'", member.line, "that needs a plugin")
        if member.name in seen:
            raise error(f"{member.name} is defined twice", member.line)
        seen.add(member.name)
    # The cache would not know when that file changes.
    if include := re.search(rb'(?m)^\s*#\s*include\s*["<](/|\.\.)', sources.text):
        line = sources.text.count(b"\n", 0, include.end()) + 1
        raise error("the C++ in a .td file cannot include a file of yours", line, "give that file to --load")


def _compile(glue: Glue, sources: Sources, folder: str) -> list[Gap]:
    """Tries again for as long as the errors tell of more C++ that the glue can do without."""
    command = [*toolchain.compiler(), *toolchain.plugin_flags(), *_COMPILING, complaints.FILE, "-o", "glue.o"]
    if "clang" in tools.run([*toolchain.compiler(), "--version"], folder).stdout:
        command.append("-ferror-limit=0")
    while True:
        text, gaps = glue.text()
        tools.write(folder, complaints.FILE, text)
        if (done := tools.run(command, folder)).returncode == 0:
            return gaps
        errors = list(complaints.read(done.stderr, text))
        complaints.learn(errors, glue)
        if glue.text()[0] == text:
            raise HcloptError(complaints.explained(errors, glue, sources) or _failure(done.stderr, sources).diagnostics)


def _link(glue: Glue, sources: Sources, folder: str) -> list[Gap]:
    """A function that is called and defined nowhere gets a body that says so."""

    def link(*more: str) -> None:
        flags = [*toolchain.plugin_flags(), *_LINKING, "glue.o", *more, "-o", LIBRARY]
        if (done := tools.run([*toolchain.compiler(), *flags], folder)).returncode:
            raise _failure(done.stderr, sources)

    link()
    listed = tools.run([toolchain.tool("llvm-nm"), "--dynamic", "--undefined-only", LIBRARY], folder).stdout
    # A symbol with a version is the system's.
    wanted = re.findall(r"(?m)^\s+U ([\w.$]+)$", listed)
    missing = {each: plugins.demangled(each) for each in wanted if not plugins.is_defined(each)}
    if missing:
        traps = (_TRAP.format(number=n, symbol=each, name=missing[each]) for n, each in enumerate(missing))
        tools.write(folder, "traps.cpp", "".join(["#include <stdio.h>\n#include <stdlib.h>\n", *traps]))
        link("traps.cpp")
    return [_trapped(name, glue) for name in missing.values()]


def _trapped(signature: str, glue: Glue) -> Gap:
    class_name, _, name = signature.partition("(")[0].rpartition("::")
    owner = next((each for each in glue.members if each.qualified == f"::{class_name}"), None)
    place = (owner.name, owner.line) if owner else (class_name or "this dialect", 0)
    return Gap(*place, f"{name}()", "a call of it ends the run")


def _failure(output: str, sources: Sources) -> HcloptError:
    said = output.strip()[-500:] or "it gave no reason"
    return HcloptError([sources.diagnostic(f"the C++ compiler has failed on the glue for this: {said}", 0)])


def _notes(gaps: Iterable[Gap]) -> Iterator[str]:
    """One for each kind of gap, however many ops have it."""
    groups: dict[tuple[str, str], list[Gap]] = {}
    for gap in sorted(set(gaps), key=lambda gap: (gap.line, gap)):
        groups.setdefault((gap.lack, gap.consequence), []).append(gap)
    for (lack, consequence), group in groups.items():
        owners = ", ".join(each.owner for each in group[:_MOST_NAMED])
        others = f" and {len(group) - _MOST_NAMED} more" if len(group) > _MOST_NAMED else ""
        yield f"{group[0].line} no C++ body for {lack} of {owners}{others}: {consequence}\n"
