"""The texts that say what exists: lists of passes, pipelines and dialects, and completion scripts."""

import re
import shutil
import subprocess
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from hclopt.engine import installed, python_passes, registry, tree, upstream
from hclopt.engine.config import Config
from hclopt.ir.context import native_errors
from hclopt.native.bindings import PassManager, ir
from hclopt.native.installation import installed_file
from hclopt.pipelines import PIPELINES
from hclopt.support.diagnostics import HcloptError

_NAME_WIDTH = 44
_HELP_LINE = re.compile(r"( +)--([\w-]+)(=\S+)? *- +(.*)")
_ZSH_PRELUDE = "autoload -U +X bashcompinit && bashcompinit\n"
_BASH_COMPLETION = """\
_hclopt() {
  local word=${COMP_WORDS[COMP_CWORD]} offered=
  case "${COMP_LINE:0:COMP_POINT}" in
    *-pipeline[=\\ ]"$word") offered="NAMES" ;;
    *) [[ $word == -* ]] && offered="FLAGS" ;;
  esac
  COMPREPLY=($(compgen -W "$offered" -- "$word"))
}
complete -o default -F _hclopt hclopt
"""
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
    return [
        *PIPELINES,
        *registry.PASSES,
        *registry.USERS,
        *installed.names(),
        *(entry.name for section in native.values() for entry in section),
    ]


def pipelines(config: Config) -> str:
    native = _upstream_entries()
    defined = [
        _Entry(name, " ".join(f"{each.description or ','.join(each.steps)} (from {config.path})".split()))
        for name, each in config.pipelines.items()
    ]
    ours = [*(_entry(registry.built_in(name)) for name in PIPELINES), *defined]
    text = "".join(entry.render(with_options=True) for entry in ours)
    if native is None:
        return text + _NO_TOOL
    text += "\nUpstream's (--list-passes NAME shows the options of one):\n"
    return text + "".join(entry.render(with_options=False) for entry in native.get("Pass Pipelines", []))


def passes(word: str) -> str:
    native = _upstream_entries()
    for name in installed.names():
        if name not in registry.USERS:
            python_passes.load_installed(name)
    ours = {name: registry.built_in(name) for name in registry.PASSES} | registry.USERS
    entries = [*map(_entry, ours.values()), *(native or {}).get("Passes", [])]
    entries += [entry for entry in (native or {}).get("Pass Pipelines", []) if entry.name == word]
    entries.sort(key=lambda entry: entry.name)
    matching = [entry for entry in entries if word.lower() in f"{entry.name} {entry.summary}".lower()]
    if not matching:
        raise HcloptError(f"no pass has '{word}' in its name or description")
    return "".join(entry.render(with_options=bool(word)) for entry in matching) + ("" if native else _NO_TOOL)


def dialects() -> str:
    """The bindings have no list, but the parser gives one when it meets an unknown dialect."""
    try:
        with native_errors("the parser named no dialects"):
            ir.Module.parse("no_such.op")
    except HcloptError as error:
        for attached in error.diagnostics[0].notes:
            if match := re.match(r"(?:Available|Registered) dialects: ([\w, ]+)", attached.message):
                return f"Available Dialects: {match[1].replace(' ', '')}\n"
    raise HcloptError("this build of MLIR does not name its dialects")


def completion(shell: str, flags: Sequence[str]) -> str:
    words = sorted({*flags, *names()})
    if shell == "fish":
        return "".join(f"complete -c hclopt -l {word} -o {word}\n" for word in words)
    offered = " ".join(f"--{word} -{word}" for word in words)
    script = _BASH_COMPLETION.replace("FLAGS", offered).replace("NAMES", " ".join(names()))
    return _ZSH_PRELUDE + script if shell == "zsh" else script


def dump(steps: Sequence[tree.Step], root: str) -> str:
    """The text of mlir-opt's -dump-pass-pipeline: one pass to a line, with every option."""
    lines = "".join(_dump_lines(steps, "  "))
    return f"Pass Manager with {len(steps)} passes:\n{root}(\n{lines})\n"


def _dump_lines(steps: Sequence[tree.Step], indent: str) -> Iterator[str]:
    for number, step in enumerate(steps):
        end = ",\n" if number < len(steps) - 1 else "\n"
        if isinstance(step, tree.Nest | tree.DynamicNest):
            yield f"{indent}{str(step._replace(steps=()))[:-1]}\n"
            yield from _dump_lines(step.steps, indent + "  ")
            yield f"{indent}){end}"
        else:
            spelt = str(PassManager.parse(f"any({step})"))[4:-1] if isinstance(step, tree.NativePass) else step
            yield f"{indent}{spelt}{end}"


def _entry(info: registry.PassInfo) -> _Entry:
    summary = textwrap.shorten(info.help.partition("\n\n")[0], 300)
    options = [(key, option.help) for key, option in info.by_name.items()]
    return _Entry(info.name, summary, options)


def _upstream_entries() -> dict[str, list[_Entry]] | None:
    """Descriptions exist only in mlir-opt's help, where passes are indented six columns and their options eight."""
    tool = installed_file("bin", "mlir-opt") or shutil.which("mlir-opt")
    if tool is None:
        return None
    sections = _sections(subprocess.run([tool, "--help"], capture_output=True, text=True, check=False).stdout)
    if upstream.has_plugins():
        sections["Passes"] = _sections(textwrap.indent(_registered_passes(), "    ")).get("Passes", [])
    # That mlir-opt may be of another build than the bindings.
    return {title: [e for e in listed if upstream.exists(e.name)] for title, listed in sections.items()}


def _registered_passes() -> str:
    from hclopt.native import plugins
    from hclopt.support.forks import Fork

    def say() -> bytes:
        plugins.print_passes()
        return b""

    return Fork(say).wait().noise.decode(errors="replace")


def _sections(text: str) -> dict[str, list[_Entry]]:
    sections: dict[str, list[_Entry]] = {}
    entries: list[_Entry] = []
    for line in text.splitlines():
        if line.strip() in ("Passes:", "Pass Pipelines:"):
            entries = sections.setdefault(line.strip(" :"), [])
        elif (match := _HELP_LINE.match(line)) and len(match[1]) == 6:
            entries.append(_Entry(match[2], match[4]))
        elif match and len(match[1]) == 8 and entries:
            entries[-1].options.append((match[2] + (match[3] or ""), match[4]))
    return sections
