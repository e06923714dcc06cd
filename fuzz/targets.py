"""What is fuzzed. A target may refuse its input with an HcloptError; anything else that escapes is a fault."""

import contextlib
import importlib
import os
import pkgutil
import re
from collections.abc import Iterator
from pathlib import Path

import hclopt.passes.repair
import hclopt.reader
from hclopt.command import flags, hcl_opt, parsing
from hclopt.engine import config, definitions, listing, python_passes, registry, resolve, tree
from hclopt.engine.options import PassRequest
from hclopt.hcl import boundary
from hclopt.ir import printing
from hclopt.ir.context import open_context
from hclopt.native.print_flags import PrintFlags
from hclopt.passes.repair import mending
from hclopt.pipelines import PIPELINES
from hclopt.reader import Source, intake, read
from hclopt.reader.source import BYTECODE_MAGIC
from hclopt.runtime import arguments, entry
from hclopt.support import files
from hclopt.support.diagnostics import HcloptError

PROJECT = Path(__file__).parents[1]
_SIGNATURE = """func.func @main(%a: i8, %b: f16, %c: memref<?x2xi100>, %d: tensor<*xcomplex<f32>>, %e: vector<2xbf16>,
    %f: memref<2x!hcl.Fixed<70, 9>>, %g: memref<i1>) { return }"""

# These are imported late in a real run, which would be too late to instrument them.
for _package in (hclopt.reader, hclopt.hcl, hclopt.passes.repair):
    for _module in pkgutil.walk_packages(_package.__path__, f"{_package.__name__}."):
        importlib.import_module(_module.name)
# Looking through mlir-opt's help and the installed packages for each unknown name would be nearly all of the time.
with open_context(print):
    _NAMES = listing.names()
listing.names = lambda: _NAMES[:20]
python_passes.load_installed = lambda _: None


def reader(data: bytes) -> None:
    """The first byte picks the flags."""
    if not data or data[1:].startswith(BYTECODE_MAGIC):
        return  # Bytecode is MLIR's own to read.
    repair, allow_unregistered, said = bool(data[0] & 1), bool(data[0] & 2), []
    with contextlib.suppress(HcloptError), open_context(said.append, allow_unregistered):
        source = Source(*intake.prepare(files.Input("input.mlir", data[1:])))
        try:
            # The command sets this only after its worker has died, which the fuzzer would not survive.
            source.has_crashed = True
            root = read(source, said.append, lambda root: mending.mend_invalid(root, repair, (), said.append)).operation
            if repair:
                mending.mend_valid(root, (), said.append)
            (boundary if source.has_hcl else printing).text(root, printing.PLAIN)
        except HcloptError as error:
            said += error.diagnostics
        for diagnostic in map(source.locate, said):
            if diagnostic.position:
                source.line_at(diagnostic.position)


def pipeline(data: bytes) -> None:
    """What is accepted must also print as text that reads back the same."""
    kind = ("flag", "pipeline", "pass-pipeline")[data[0] % 3 if data else 0]
    with open_context(lambda _: None):
        try:
            steps = resolve.Resolver(config.Config()).steps(
                [PassRequest(kind, os.fsdecode(data[1:].replace(b"\0", b"")))]
            )
        except HcloptError:
            return
        text = tree.indented_text(steps)
        assert tree.indented_text(resolve.Resolver(config.Config()).steps([PassRequest("pass-pipeline", text)])) == text


def _names_no_file(word: str) -> bool:
    return not (word.startswith("@") or word.strip().endswith(".npy") or "config" in word)


def command_line(data: bytes) -> None:
    words = [word for word in os.fsdecode(data.replace(b"\0", b"")).split("\n") if _names_no_file(word)]
    with contextlib.suppress(HcloptError):
        parsing.request_from(parsing.values_of(words))


with open_context(print):
    _ENTRY = entry.select(read(Source("", _SIGNATURE.encode()), print).operation, None)


def values(data: bytes) -> None:
    """Of `--arg`."""
    if data and _names_no_file(text := os.fsdecode(data[1:])):
        slot = _ENTRY.arguments[data[0] % len(_ENTRY.arguments)]
        with contextlib.suppress(HcloptError):
            slot.element.encode(arguments.read([text], _ENTRY._replace(arguments=(slot,)))[0])


def configuration(data: bytes) -> None:
    with contextlib.suppress(HcloptError), open_context(lambda _: None):
        if parsed := config.parse("pyproject.toml" if b"tool" in data else "hclopt.toml", data):
            definitions.check_names(parsed)
            resolve.Resolver(parsed).steps([PassRequest("flag", name) for name in parsed.pipelines])


TARGETS = {each.__name__.replace("_", "-"): each for each in (reader, pipeline, command_line, values, configuration)}


def _forms(text: bytes) -> Iterator[bytes]:
    """The text, each function of a long one alone, and a dump of a short one with its lines out of order."""
    yield text
    if len(text) > 1500:
        aliases = b"".join(re.findall(rb"(?m)^[#!].*\n", text))
        yield from (aliases + function for function in re.findall(rb"(?ms)^func.*?^}\n", text))
        return
    with contextlib.suppress(HcloptError), open_context(lambda _: None):
        dump = boundary.text(read(Source("", text), lambda _: None).operation, PrintFlags(op_generic=True))
        yield re.sub(rb"( +%.*[^{]\n)( +%.*[^{]\n)", rb"\2\1", dump, count=1)


def seeds(target: str) -> Iterator[bytes]:
    if target == "reader":
        for path in [*PROJECT.glob("examples/*.mlir"), *PROJECT.glob("test/lit/**/*.mlir")]:
            for part in re.sub(rb" *// (?!-----).*\n", b"", path.read_bytes()).split(b"// -----"):
                yield from (b"\x01" + form for form in _forms(part))
    elif target == "configuration":
        yield (text := (PROJECT / "examples/hclopt.toml").read_bytes())
        yield text.replace(b"[pipelines", b"[tool.hclopt.pipelines")
    elif target == "pipeline":
        yield b"\x02builtin.module(func.func(cse,affine-loop-tile{tile-size=8 tile-sizes={1,2}}),any(cleanup))"
        yield b"\x01dynamic{op=gpu.module}(canonicalize{max-iterations=2}),optimize{threads=2},outline{stages='a,b'}"
        yield b"\x00one-shot-bufferize=dialect-filter=a,b bufferize-function-boundaries"
    elif target == "values":
        yield from (bytes([slot]) + text for slot in range(7) for text in (b"-1.5e3", b"0x7f", b"[[1, 2], [3, 4.0]]"))
    else:
        yield b"a.mlir\n--run\n-O3\n--arg\n1\n--rtol=1e-3\n--expect=x\n-j\n2\n--timeout=1\n--jit\n--emit=obj"


def words(target: str) -> list[bytes]:
    """For libFuzzer's dictionary."""
    if target == "reader":
        sources = [*Path(hclopt.reader.__path__[0]).rglob("*.py"), PROJECT / "hclopt/hcl/dialect.py"]
        return sorted({word for path in sources for word in re.findall(rb'"([\w.!#<>%@:-]{2,40})"', path.read_bytes())})
    if target == "command-line":
        return [f"\n--{name}".encode() for name in (*flags.BY_NAME, *hcl_opt.FLAGS, *flags.REFUSED)]
    if target == "values":
        return [b"NaN", b"Infinity", b"random", b"null", b"true", b"1e9999", b"[[", b"{}"]
    options = [f"{option}=" for name in (*registry.PASSES, *PIPELINES) for option in registry.built_in(name).by_name]
    return [
        word.encode()[:60] for word in (*_NAMES, *options, "dynamic{op=", "func.func(", "any(", "options", "format")
    ]
