"""The parts of a split file give their memory back, where that is safe."""

from support import PROJECT, hclopt, measuring_memory

PART = (PROJECT / "examples" / "matmul.mlir").read_text()
HOARDER = """import hclopt
kept = []
@hclopt.define_pass
def hoard(function):
    "Keep a copy of each op."
    kept.extend(op.operation.clone(ip=False) for op in function.regions[0].blocks[0].operations)
"""


def test_memory_does_not_grow_with_the_number_of_parts(tmp_path):
    peaks = []
    for parts in (10, 400):
        (file := tmp_path / "parts.mlir").write_text("// -----\n".join([PART] * parts))
        lines, peak = measuring_memory(file, "-split-input-file", "-cse")
        assert lines.count("// -----") == parts - 1
        peaks.append(peak)
    assert peaks[1] - peaks[0] < 25


def test_a_pass_may_keep_ops_that_use_the_values_of_a_part(tmp_path):
    (plugin := tmp_path / "hoarder.py").write_text(HOARDER)
    text = f"{PART}// -----\n{PART}"
    assert (
        hclopt(text, "-split-input-file", "--load", plugin, "-hoard").stdout == hclopt(text, "-split-input-file").stdout
    )
