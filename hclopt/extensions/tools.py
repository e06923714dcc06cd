"""Runs TableGen, PDLL and the C++ compiler in a folder of hclopt's, and points their errors into the user's files."""

import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence

from hclopt.extensions import toolchain
from hclopt.extensions.sources import Sources
from hclopt.support import libc
from hclopt.support.diagnostics import Diagnostic, HcloptError, Position

MESSAGE = re.compile(
    r"^(?:(?P<file>.*?):(?P<line>\d+):(?P<column>\d+): )?(?:fatal )?(?P<kind>error|warning|note): (?P<text>.*)", re.M
)
_MOST_ERRORS = 5
_NO_INCLUDE = re.compile("could not find include file|unable to open include file", re.I)


def run(command: Sequence[str], folder: str) -> subprocess.CompletedProcess[str]:
    """Messages are in English, since they are taken apart."""
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env={**os.environ, "LC_ALL": "C", "TMPDIR": folder, "LLVM_DISABLE_SYMBOLIZATION": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            preexec_fn=libc.die_with_parent,
            check=False,
        )
    except OSError as error:
        raise HcloptError(f"cannot run {command[0]}: {error.strerror}") from None
    if os.environ.get("HCLOPT_TRACEBACK"):
        sys.stderr.write(done.stderr)
    return done


def write(folder: str, name: str, text: str | bytes) -> None:
    with open(os.path.join(folder, name), "wb") as file:
        file.write(text.encode(errors="surrogateescape") if isinstance(text, str) else text)


def translate(tool: str, arguments: Sequence[str], folder: str, joined: Mapping[str, Sources]) -> str:
    """What one of MLIR's tools makes of the first of the joined texts, which lie in the folder by their names."""
    main, headers = next(iter(joined)), toolchain.mlir_headers()
    done = run([toolchain.tool(tool), main, *arguments, *([f"-I{headers}"] if headers else [])], folder)
    if done.returncode == 0:
        return done.stdout
    said = next((line for line in done.stderr.splitlines() if "Assertion" in line), done.stderr.strip()[:300])
    otherwise = joined[main].diagnostic(f"{tool} has crashed on this: {said}", 0)
    raise HcloptError(_errors(done.stderr, joined)[:_MOST_ERRORS] or [otherwise])


def _errors(output: str, joined: Mapping[str, Sources]) -> list[Diagnostic]:
    groups: list[list[tuple[Diagnostic, bool]]] = [[]]
    for match in MESSAGE.finditer(output):
        if match["kind"] != "note":
            groups.append([])
        if match["kind"] == "error" or groups[-1]:
            groups[-1].append(_located(match, output, joined))
    first = next(iter(joined.values())).first
    errors = [_with_users_position(group, first) for group in groups if group]
    # What follows a missing file is only its consequence.
    if errors and _NO_INCLUDE.search(errors[0].message):
        has_headers = toolchain.mlir_headers() is not None
        help = "-I DIR adds a folder to the search" if has_headers else "for MLIR's own: pip install '.[dialects]'"
        return [errors[0]._replace(help=help)]
    return errors


def _located(match: re.Match[str], output: str, joined: Mapping[str, Sources]) -> tuple[Diagnostic, bool]:
    """The message, and whether it is in one of the user's files."""
    text, name = match["text"], os.path.normpath(match["file"] or "")
    if name in joined:
        return joined[name].diagnostic(text, int(match["line"]), int(match["column"])), True
    if os.path.isabs(name):
        return Diagnostic(text, Position(name, int(match["line"]), int(match["column"]))), False
    # An assembly format is a buffer without a name, of which the tool quotes a line.
    quoted = output[match.end() :].split("\n", 2)[1].strip() if match["line"] else ""
    return Diagnostic(f"{text}, in: {quoted}" if quoted else text), False


def _with_users_position(group: list[tuple[Diagnostic, bool]], first_file: str) -> Diagnostic:
    """An error inside one of MLIR's classes is shown where the user has used that class."""
    error = group[0][0]
    place = next((each for each, is_users in group if is_users), Diagnostic("", Position(first_file)))
    notes = [each._replace(severity="note") for each, _ in group if each is not place and each.position]
    is_pasted = re.search(rb"\xc2\xa0|\xe2\x80[\x98\x99\x9c\x9d]|\x1b", place.source_line or b"")
    help = "this line has a no-break space, a curly quote or a colour code, as pasted text may" if is_pasted else ""
    return place._replace(message=error.message, notes=tuple(notes), help=help)
