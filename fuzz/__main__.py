"""Coverage-guided fuzzing of hclopt's own parsers: python -m fuzz TARGET CORPUS_FOLDER [libFuzzer's flags]"""

import os
import sys
from pathlib import Path

import atheris

# The bindings come first, so that they are not instrumented.
import hclopt.ir.bindings  # noqa: F401

with atheris.instrument_imports(include=["hclopt"], enable_loader_override=False):
    from fuzz import targets


def main() -> None:
    if len(sys.argv) < 3 or sys.argv[1] not in targets.TARGETS:
        sys.exit(f"{__doc__}\nTARGET is one of: {', '.join(targets.TARGETS)}")
    name, corpus = sys.argv[1], Path(sys.argv[2])
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(targets.seeds(name)):
        (corpus / f"seed-{number}").write_bytes(seed)
    words = corpus.with_suffix(".dict")
    words.write_text("".join('"' + "".join(f"\\x{byte:02x}" for byte in word) + '"\n' for word in targets.words(name)))
    # As in the command's own worker.
    sys.setrecursionlimit(100_000)
    sys.set_int_max_str_digits(0)
    flags = [f"-dict={words}", f"-artifact_prefix={corpus}-", "-max_len=3000", "-timeout=10", "-rss_limit_mb=4000"]
    atheris.Setup([sys.argv[0], os.fspath(corpus), *flags, *sys.argv[3:]], targets.TARGETS[name])
    atheris.Fuzz()


main()
