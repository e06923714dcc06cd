"""Each rule of Vitis, with its repair or its message; and the project's ports, bench and targets."""

import os
import re
import subprocess

import pytest
from networks import Network
from support import PROJECT, error, hclopt, needs_headers
from test_hls import simulate

FIRST_SEED = int(os.environ.get("HCLOPT_FIRST_SEED", 0))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("HCLOPT_SEEDS", 6)))
STREAM, ARRAY = "!allo.stream<i32, 2>", "memref<8xi32>"
CREATE = f'%s = allo.stream_construct() {{name = "s"}} : {STREAM}'


def puts(count, stream="%s"):
    return f"affine.for %i = 0 to {count} {{ allo.stream_put({stream}, [], %x) : {STREAM} contains i32 }}"


def gets(count, stream="%s"):
    body = f"%v = allo.stream_get({stream}, []) : {STREAM} -> i32\naffine.store %v, %A[%i mod 8] : {ARRAY}"
    return f"affine.for %i = 0 to {count} {{ {body} }}"


def top(*lines, marks=""):
    return "\n".join([f"func.func @top(%A: {ARRAY}, %x: i32, %n: index) attributes {{{marks}}} {{", *lines, "return }"])


def test_stages_that_would_stall_run_side_by_side_whatever_their_length():
    assert "HLS dataflow" not in hclopt(top(CREATE, puts(2), gets(2)), "--emit=hls").stdout
    for count in (3, "%n", 10**9):
        code = hclopt(top(CREATE, puts(count), gets(count)), "--emit=hls").stdout
        assert "HLS dataflow" in code and "depth=2" in code


def test_stages_that_also_share_an_array_need_depth_or_are_refused():
    store = f"affine.store %x, %A[0] : {ARRAY}"
    body = puts("COUNT").replace("{", f"{{ {store}\n")
    done = hclopt(top(CREATE, body.replace("COUNT", "7"), gets(7)), "--emit=hls")
    assert "depth=7" in done.stdout and "at depth 2, so its depth is now 7" in done.stderr
    refused = error(top(CREATE, body.replace("COUNT", "%n"), gets("%n")), "--emit=hls")
    assert "<stdin>:2:6: error: the hardware could stall for ever on 's'" in refused


def test_a_stream_that_runs_dry_is_refused_and_one_with_leftovers_is_emptied():
    assert "3 items are read, and only 2 written" in error(top(CREATE, puts(2), gets(3)), "--emit=hls")
    assert "read before it is written" in error(top(CREATE, gets(2), puts(2)), "--emit=hls")
    done = hclopt(top(CREATE, puts(9), gets(4), marks="dataflow"), "--emit=hls")
    assert "nothing reads the last 5 items of 's'" in done.stderr and "i < 5;" in done.stdout


def test_a_stream_with_two_readers_has_the_number_of_its_message():
    second = gets(4).replace("%A[%i mod 8]", "%B[%i]")
    text = top(CREATE, f"%B = memref.alloc() : {ARRAY}", puts(8), gets(4), second, marks="dataflow")
    assert "read the stream 's', which Vitis refuses (HLS 200-779)" in hclopt(text, "--emit=hls").stderr


def test_an_array_is_split_only_if_its_indices_stay_in_their_rows():
    def design(columns):
        body = "%v = affine.load %M[{}, %i] : memref<4x2xi32>\naffine.store %v, %A[%i + {}] : " + ARRAY
        loops = (f"affine.for %i = 0 to {columns} {{ {body.format(row, 4 * row)} }}" for row in (0, 1))
        return top(*loops, marks="dataflow").replace("%n: index", "%M: memref<4x2xi32>")

    assert "array_partition variable=arg2" in hclopt(design(2), "--emit=hls").stdout
    assert "2 kernels read 'arg2', so each is given a copy" in hclopt(design(3), "--emit=hls").stderr


def test_a_channel_that_carries_values_stays_outside_its_loop():
    def design(written):
        return top(
            f'%t = memref.alloc() {{name = "t"}} : {ARRAY}',
            f"affine.for %k = 0 to 4 {{ affine.for %i = 0 to {written} {{ affine.store %x, %t[%i] : {ARRAY} }}",
            f"affine.for %i = 0 to 8 {{ %v = affine.load %t[%i] : {ARRAY}\naffine.store %v, %A[%i] : {ARRAY} }}",
            "} {dataflow, pipeline_ii = 1}",
        )

    whole, partly = (hclopt(design(written), "--emit=hls") for written in (8, 7))
    assert "\n    int32_t t[8];" in whole.stdout and "HLS pipeline" not in whole.stdout
    assert "(HLS 214-113), so @top_kernel and @top_kernel_1 run in turn" in partly.stderr


@pytest.mark.parametrize(
    "bounds", ["%i to 6", "0 to affine_map<(i) -> (i)>(%i)", "%i to min affine_map<(i) -> (i + 3, 7)>(%i) step 2"]
)
def test_a_guarded_loop_computes_the_same(bounds):
    text = f"""func.func @top(%x: i64) -> i64 {{
      %r = affine.for %i = 0 to 8 iter_args(%a = %x) -> i64 {{
        %s = affine.for %j = {bounds.replace("%i to", "affine_map<(i) -> (i)>(%i) to")} iter_args(%b = %a) -> i64 {{
          %k = arith.index_cast %j : index to i64
          %m = arith.muli %b, %x : i64
          %c = arith.addi %m, %k : i64
          affine.yield %c : i64 }}
        affine.yield %s : i64 }} {{pipeline_ii = 1}}
      return %r : i64 }}"""
    repaired = hclopt(text, "-keep-vitis-rules").stdout
    assert re.search(r"affine.for %arg3 = 0 to \d ", repaired)
    assert hclopt(repaired, "--run", "--arg=3").stdout == hclopt(text, "--run", "--arg=3").stdout


def test_a_loop_of_unknown_length_in_a_pipeline():
    inner = f"affine.for %i = 0 to %n {{ affine.store %x, %A[%k] : {ARRAY} }}"
    text = top(f"affine.for %k = 0 to 8 {{ {inner} }} {{pipeline_ii = 1}}")
    assert "(HLS 214-187)" in hclopt(text, "--emit=hls").stderr


@pytest.mark.parametrize("seed", SEEDS)
def test_networks_are_deepened_or_refused_as_their_model_says(seed):
    network = Network(seed)
    can_run = network.run([1000] * len(network.depths)) is not None
    done = hclopt(network.text(), "--emit=hls", "--entry=top", status=int(not can_run))
    if not can_run:
        assert "the hardware would stall for ever, at any depth" in done.stderr
        return
    written = dict(re.findall(r"stream variable=s(\d) depth=(\d+)", done.stdout))
    depths = [int(written.get(str(number), depth)) for number, depth in enumerate(network.depths)]
    assert network.run(depths) and (depths == network.depths) == bool(network.run(network.depths))


@needs_headers
def test_feedback_runs_on_threads_and_flushes(tmp_path):
    network = Network(0)
    network.kernels = [[(False, 0, 2), (True, 1, 2)], [(True, 0, 2), (False, 1, 2)]]
    network.depths, network.nested, network.is_global = [2, 2], [], [False, True]
    simulate(network.text(), tmp_path, "--entry=top")
    code = (tmp_path / "kernel.cpp").read_text()
    assert "HCLOPT_KERNEL(" in code and "style=flp" in code
    for_vitis = subprocess.run(
        ["g++", "-E", "-P", "-D__SYNTHESIS__", "-"],
        input=re.sub("#include.*", "", code),
        capture_output=True,
        text=True,
    )
    assert "k0(" in for_vitis.stdout and "hclopt" not in for_vitis.stdout.lower()


@needs_headers
@pytest.mark.parametrize("is_counted", [True, False])
def test_stream_ports(is_counted, tmp_path):
    wide, blocks = "!allo.stream<i16, 2>", "!allo.stream<memref<2xi16>, 2>"
    text = f"""func.func @top(%in: {wide}, %out: {blocks}) -> i16 {{
      %zero = arith.constant 0 : i16
      %pair = memref.alloc() : memref<2xi16>
      affine.for %i = 0 to 6 {{
        %v = allo.stream_get(%in, []) : {wide} -> i16
        affine.store %v, %pair[0] : memref<2xi16>
        affine.store %zero, %pair[1] : memref<2xi16>
        %is_kept = arith.cmpi sgt, %v, %zero : i16
        {"" if is_counted else "scf.if %is_kept {"}
        allo.stream_put(%out, [], %pair) : {blocks} contains memref<2xi16>
        {"" if is_counted else "}"}
      }}
      return %zero : i16 }}"""
    simulate(text, tmp_path, *([] if is_counted else ["--arg=[1,-2,3,4,-5,6]", "--arg=zeros"]))
    code = (tmp_path / "kernel.cpp").read_text()
    assert "interface axis port=arg1" in code
    (tmp_path / "kernel.cpp").write_text(code.replace("i < 6", "i < 5"))
    assert (
        "the length of arg1"
        in subprocess.run(["make", "CXXFLAGS=-O0"], cwd=tmp_path, capture_output=True, text=True).stdout
    )


@pytest.mark.parametrize("by_stream", [False, True])
def test_the_bench_spares_only_an_index_the_whole_range(by_stream, tmp_path):
    passing = f"{CREATE}\n{puts(1)}\n%y = allo.stream_get(%s, []) : {STREAM} -> i32"
    text = f"""func.func @top(%table: memref<4xi32>, %at: memref<8xi32>) -> i32 attributes {{dataflow}} {{
      %x = affine.load %at[5] : memref<8xi32>
      {passing if by_stream else ""}
      %k = arith.index_cast {"%y" if by_stream else "%x"} : i32 to index
      %v = memref.load %table[%k] : memref<4xi32>
      return %v : i32 }}"""
    hclopt(text, "--hls-project", tmp_path)
    bench = (tmp_path / "bench.cpp").read_text()
    table, at = (
        list(map(int, re.findall(r"-?\d+", re.search(rf" arg{n}\S* =(.*?);", bench, re.S)[1]))) for n in (0, 1)
    )
    assert min(table) < -(2**30) and max(table) > 2**29
    assert len(at) == 24 and set(at[5::8]) <= {0, 1, 2, 3} and not set(at) <= {1, 2}


def test_the_targets_for_vitis(tmp_path):
    hclopt((PROJECT / "examples/matmul.mlir").read_text(), "--hls-project", tmp_path, "--clock=5", "--part=a\nb")
    assert "part=a b\n" in (settings := (tmp_path / "hls_config.cfg").read_text()) and "clock=5.0ns" in settings
    for tool in ("v++", "vitis-run"):
        (tmp_path / tool).write_text(f'#!/bin/sh\necho {tool} "$1"\n')
        (tmp_path / tool).chmod(0o755)
    environment = {**os.environ, "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    for target, last in (("cosim", "--cosim"), ("export", "--package")):
        done = subprocess.run(["make", "-s", target], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert (done.returncode, done.stdout) == (0, f"v++ --compile\nvitis-run {last}\n")


@pytest.mark.parametrize(
    ("width", "name", "limit"), [(900, "addi", None), (512, "muli", "2048"), (2000, "muli", "4096")]
)
def test_the_limit_on_widths_is_raised_only_as_far_as_needed(width, name, limit):
    text = f"func.func @top(%a: i{width}) -> i{width} {{ %b = arith.{name} %a, %a : i{width}\nreturn %b : i{width} }}"
    assert re.findall(r"AP_INT_MAX_W (\d+)", hclopt(text, "--emit=hls").stdout) == ([limit] if limit else [])
