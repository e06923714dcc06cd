"""The text of `--list-passes` and `--list-pipelines`."""

import inspect
import re
import shutil
import subprocess
import textwrap
from dataclasses import dataclass, field

from hclopt.diagnostics import HcloptError
from hclopt.ir.bindings import installed_file
from hclopt.pipelines import registry, upstream

_NAME_WIDTH = 44
_HELP_LINE = re.compile(r"( +)--([\w-]+)(=\S+)? *- +(.*)")
_NO_TOOL = "(upstream's are available too, but describing them takes mlir-opt, which was not found)\n"


@dataclass
class _Entry:
    name: str
    summary: str
    options: list[tuple[str, str]] = field(default_factory=list)

    def render(self, with_options: bool) -> str:
        rows = [(self.name, self.summary), *((f"    {name}", text) for name, text in self.options if with_options)]
        return "".join(f"{name:<{_NAME_WIDTH}} {text}".rstrip() + "\n" for name, text in rows)


def names() -> list[str]:
    native = _upstream_entries() or {}
    return [*registry.PIPELINES, *registry.PASSES, *(entry.name for section in native.values() for entry in section)]


def pipelines() -> str:
    native = _upstream_entries()
    entries = [*map(_own_entry, registry.PIPELINES), *(native or {}).get("Pass Pipelines", [])]
    return "".join(entry.render(with_options=True) for entry in entries) + ("" if native else _NO_TOOL)


def passes(word: str) -> str:
    native = _upstream_entries()
    entries = sorted([*map(_own_entry, registry.PASSES), *(native or {}).get("Passes", [])], key=lambda e: e.name)
    matching = [entry for entry in entries if word.lower() in f"{entry.name} {entry.summary}".lower()]
    if not matching:
        raise HcloptError(f"no pass has '{word}' in its name or description")
    return "".join(entry.render(with_options=bool(word)) for entry in matching) + ("" if native else _NO_TOOL)


def _own_entry(name: str) -> _Entry:
    summary = textwrap.shorten((inspect.getdoc(registry.load(name)) or "").partition("\n\n")[0], 300)
    options = [(key, option.metadata["help"]) for key, option in registry.option_fields(name).items()]
    return _Entry(name, summary, options)


def _upstream_entries() -> dict[str, list[_Entry]] | None:
    """Descriptions exist only in mlir-opt's help, where passes are indented six columns and their options eight."""
    tool = installed_file("bin", "mlir-opt") or shutil.which("mlir-opt")
    if tool is None:
        return None
    text = subprocess.run([tool, "--help"], capture_output=True, text=True, check=False).stdout
    sections: dict[str, list[_Entry]] = {}
    entries: list[_Entry] = []
    for line in text.splitlines():
        if line.strip() in ("Passes:", "Pass Pipelines:"):
            entries = sections.setdefault(line.strip(" :"), [])
        elif (found := _HELP_LINE.match(line)) and len(found[1]) == 6:
            entries.append(_Entry(found[2], found[4]))
        elif found and len(found[1]) == 8 and entries:
            entries[-1].options.append((found[2] + (found[3] or ""), found[4]))
    # That mlir-opt may be of another build than the bindings.
    return {title: [e for e in found if upstream.exists(e.name)] for title, found in sections.items()}
