"""Writes flags.md and passes.md from the declarations in the code. Run it after changing a flag or a pass."""

from pathlib import Path

from hclopt.command import flags
from hclopt.engine import registry
from hclopt.pipelines import PIPELINES

NOTICE = "<!-- Written by docs/write_reference.py. -->"


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def flags_page():
    parts = [
        NOTICE,
        "# Flags",
        "One dash works as well as two, and any pass is a flag too. "
        "[The command line](command-line.md) has the rules and the exit statuses.",
    ]
    for title, section in (flags.SECTIONS | flags.FURTHER_SECTIONS).items():
        parts += [f"## {title}", table(["Flag", "Meaning"], [[f"`{flag.usage}`", flag.help] for flag in section])]
    refused = [[f"`--{name}`", reason] for name, reason in flags.REFUSED.items()]
    parts += ["## Refused", table(["Flag of mlir-opt", "Why"], refused)]
    return "\n\n".join(parts) + "\n"


def row(name):
    declared = registry.built_in(name)
    summary = " ".join(declared.help.split("\n\n")[0].split())
    options = [f"`{option}`" for option in declared.by_name]
    return [f"`{name}`", summary, ", ".join(options)]


def passes_page():
    header = ["Name", "What it does", "Options"]
    parts = [
        NOTICE,
        "# Pipelines and passes",
        "These are hclopt's own. Every upstream pass works too: `hclopt --list-passes WORD` searches both kinds "
        "and explains their options. Each name below has a file under `test/lit` that shows it at work.",
        "## Named pipelines",
        table(header, map(row, PIPELINES)),
        "## Passes",
        table(header, map(row, sorted(set(registry.PASSES) - set(PIPELINES)))),
    ]
    return "\n\n".join(parts) + "\n"


PAGES = {"flags.md": flags_page, "passes.md": passes_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (Path(__file__).parent / name).write_text(page())
