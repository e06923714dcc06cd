"""Random designs keep their results under the repairs for Vitis, and then keep to its rules.

Random graphs, as C++, agree with the interpreter. HCLOPT_SEEDS sets the number of each.
"""

import ctypes
import os
import re
import subprocess
from collections import Counter

import mixed_graphs
import numpy as np
import pytest
import staged_designs
from support import hclopt, needs_headers
from test_hls import simulate

FIRST_SEED = int(os.environ.get("HCLOPT_FIRST_SEED", 0))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("HCLOPT_SEEDS", 3)))
CALLER = """
struct Pointer { void *to; template <class T> operator T *() { return (T *)to; } };
extern "C" void call(void **p) { top(%s); }
"""


def outcome(text, file, *flags):
    done = hclopt(text, "--run", "-O0", "--entry=top", *["--arg=random"] * 4, "--results", file, *flags)
    return {name: values.tolist() for name, values in np.load(file).items()}, done.stderr


def broken_rules(code):
    """By a reading of the C++ that knows nothing of how it was made."""
    functions = {name: text for text, name in re.findall(r"^((?:static )?\w+ (\w+)\(.*?^\})", code, re.M | re.S)}
    for text in (text for text in functions.values() if "HLS dataflow" in text):
        lines = [line.strip() for line in text.partition("HLS dataflow\n")[2].splitlines()]
        calls = [line for line in lines if line.partition("(")[0] in functions]
        declared = {match[1] for line in lines if (match := re.fullmatch(r"\S+ (\w+)[\[\]\d]*;", line))}
        yield from (line for line in lines if not re.fullmatch(r"#.*|\}|\S+ \w+[\[\]\d]*;", line) and line not in calls)
        users = Counter(name for call in calls for name in set(re.findall(r"\w+", call.partition("(")[2])))
        for name, count in users.items():
            is_whole = re.search(rf"\b{name}\[", text) and f"array_partition variable={name} " not in text
            if is_whole and count > 1 + (name in declared):
                yield f"{count} kernels use {name}"


@pytest.mark.parametrize("seed", SEEDS)
def test_repairs_keep_results(seed, tmp_path):
    design = staged_designs.Design(seed)
    wanted, _ = outcome(design.text(has_marks=False), tmp_path / "before.npz")
    repair = "--pipeline=prepare-hls,keep-vitis-rules"
    repaired = hclopt(design.text(), repair).stdout
    got, report = outcome(repaired, tmp_path / "after.npz", "--stream-report")
    assert got == wanted
    assert list(broken_rules(hclopt(design.text(), "--emit=hls").stdout)) == []
    if "hclopt.banks" in repaired and "since both use" in report:
        return  # --run has a kernel wait for a whole array, and the hardware only for its banks.
    # Where a stream grows under --run, the hardware would stall.
    assert "warning" not in report
    depths = dict(re.findall(r'name = "(s\d)"\} : !allo.stream<i32, (\d+)>', repaired))
    peaks = re.findall(r"^(s\d)\S* +\S+ +\d+ +\d+ +(\d+)", report, re.M)
    assert {name for name, _ in peaks} == set(depths)
    assert all(int(peak) <= int(depths[name]) for name, peak in peaks), report


@needs_headers
@pytest.mark.parametrize("seed", SEEDS[::3])
def test_repaired_designs_pass_their_benches(seed, tmp_path):
    simulate(staged_designs.Design(seed).text(), tmp_path, "--quiet")


@pytest.mark.parametrize("seed", SEEDS)
def test_graphs_of_mixed_types(seed, tmp_path):
    graph = mixed_graphs.Graph(seed)
    np.savez(tmp_path / "given.npz", *graph.arrays)
    hclopt(graph.text(), "--run", "--interpret", "--arg", tmp_path / "given.npz", "--results", tmp_path / "wanted.npz")
    ports = [*graph.arrays, *(np.zeros(each.shape, mixed_graphs.DTYPES[each.element]) for each in graph.results)]
    caller = CALLER % ", ".join(f"Pointer{{p[{number}]}}" for number in range(len(ports)))
    (tmp_path / "top.cpp").write_text(hclopt(graph.text(), "--emit=hls").stdout + caller)
    (tmp_path / "hls_math.h").touch()
    command = ["g++", "-std=c++17", "-w", "-ffp-contract=off", "-shared", "-fPIC", "-I.", "top.cpp", "-o", "top.so"]
    subprocess.run(command, cwd=tmp_path, check=True)
    ctypes.CDLL(str(tmp_path / "top.so")).call((ctypes.c_void_p * len(ports))(*(each.ctypes.data for each in ports)))
    for number, got in enumerate(ports[len(graph.arrays) :]):
        np.testing.assert_array_equal(got, np.load(tmp_path / "wanted.npz")[f"result{number}"].astype(got.dtype))
