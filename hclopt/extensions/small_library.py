"""Compiles one file of C++ that needs nothing but MLIR into a library."""

from hclopt.extensions import toolchain, tools
from hclopt.extensions.sources import Sources
from hclopt.support.diagnostics import Diagnostic, HcloptError

_FILE = "source.cpp"


def build(code: str, folder: str, name: str, sources: Sources | None = None) -> None:
    """`sources` are the user's, from which some of the code was taken."""
    tools.write(folder, _FILE, code)
    flags = [*toolchain.plugin_flags(), "-w", "-fvisibility=hidden", _FILE, "-o", name]
    if (done := tools.run([*toolchain.compiler(), *flags], folder)).returncode == 0:
        return
    error = next((match for match in tools.MESSAGE.finditer(done.stderr) if match["kind"] == "error"), None)
    message = f"C++: {error['text']}" if error else f"the C++ compiler has failed: {done.stderr.strip()[-500:]}"
    if sources is None:
        raise HcloptError([Diagnostic(message)])
    quoted = code.split("\n")[int(error["line"]) - 1].strip() if error and error["file"] == _FILE else ""
    place = sources.text.find(quoted.encode()) if quoted else -1
    raise HcloptError([sources.diagnostic(message, sources.text.count(b"\n", 0, place) + 1 if place >= 0 else 0)])
