"""Coverage-guided fuzzing of hclopt's own parsers: python -m fuzz TARGET CORPUS_FOLDER [libFuzzer's flags]"""

import os
import random
import re
import sys
from pathlib import Path

import atheris

# The bindings come first, so that they are not instrumented.
import hclopt.native.bindings  # noqa: F401

with atheris.instrument_imports(include=["hclopt"], enable_loader_override=False):
    from fuzz import targets


def mutate(data: bytes, most: int, seed: int) -> bytes:
    """Half of the time by whole tokens or lines, which gets further into a parser than bytes do."""
    chosen = random.Random(seed)
    pieces = re.findall(rb"[%#!@^]?[\w.]+|[^\w.]" if chosen.random() < 0.7 else rb"[^\n]*\n", data[1:])
    if not pieces or chosen.random() < 0.5:
        return atheris.Mutate(data, most)
    at, other = chosen.randrange(len(pieces)), chosen.choice(pieces)
    alike = chosen.choice([each for each in pieces if each[:1] == pieces[at][:1]])
    pieces[at] = chosen.choice([b"", other, alike, alike, other + pieces[at], b"0", b"-1", b"9" * 20])
    return (data[:1] + b"".join(pieces))[:most]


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
    atheris.Setup([sys.argv[0], os.fspath(corpus), *flags, *sys.argv[3:]], targets.TARGETS[name], custom_mutator=mutate)
    atheris.Fuzz()


main()
