import json
import subprocess

import pytest
from support import PROJECT, error, hclopt, run, run_measuring_memory

import hclopt as api

STALL = (PROJECT / "examples/stall.mlir").read_text()
CURED = STALL.replace("<i32, 2>", "<i32, 3>")
S = "!allo.stream<i32, 1>"
POLLING = f"""
func.func @poller(%s: {S}) -> i32 {{
  %r = scf.while : () -> i32 {{
    %x, %ok = allo.stream_try_get(%s, []) : {S} -> i32, i1
    %true = arith.constant true
    %again = arith.xori %ok, %true : i1
    scf.condition(%again) %x : i32
  }} do {{ ^bb0(%x: i32): scf.yield }}
  return %r : i32
}}
func.func @top(%n: i32, %sends: i1) -> i32 attributes {{dataflow}} {{
  %s = allo.stream_construct() {{name = "s"}} : {S}
  %r = call @poller(%s) : ({S}) -> i32
  scf.if %sends {{ allo.stream_put(%s, [], %n) : {S} contains i32 }}
  return %r : i32
}}"""
ARRAY_AND_TENSOR = f"""
func.func @first(%s: {S}, %a: memref<i32>, %t: tensor<?xi32>) -> tensor<?xi32> {{
  %x = allo.stream_get(%s, []) : {S} -> i32
  memref.store %x, %a[] : memref<i32>
  %u = arith.addi %t, %t : tensor<?xi32>
  return %u : tensor<?xi32>
}}
func.func @top(%t: tensor<?xi32>, %n: i32) -> (i32, tensor<?xi32>) attributes {{dataflow}} {{
  %a = memref.alloc() : memref<i32>
  %s = allo.stream_construct() : {S}
  %back = allo.stream_construct() : {S}
  %u = call @first(%s, %a, %t) : ({S}, memref<i32>, tensor<?xi32>) -> tensor<?xi32>
  affine.for %i = 0 to 1 {{ allo.stream_put(%s, [], %n) : {S} contains i32 }}
  affine.for %i = 0 to 1 {{
    %x = memref.load %a[] : memref<i32>
    allo.stream_put(%back, [], %x) : {S} contains i32
  }}
  %v = arith.muli %u, %t : tensor<?xi32>
  memref.dealloc %a : memref<i32>
  %r = allo.stream_get(%back, []) : {S} -> i32
  return %r, %v : i32, tensor<?xi32>
}}"""
REPEATED = """
!block = memref<64x64xi32>
!s = !allo.stream<!block, 2>
func.func @region(%a: !block) attributes {dataflow} {
  %s = allo.stream_construct() : !s
  affine.for %i = 0 to 3 { allo.stream_put(%s, [], %a) : !s contains !block }
  affine.for %i = 0 to 3 { %b = allo.stream_get(%s, []) : !s -> !block }
  return
}
func.func @top(%a: !block, %n: index) { affine.for %i = 0 to %n { func.call @region(%a) : (!block) -> () }
  return }"""


def test_polling_gives_way_and_endless_polling_is_a_deadlock():
    assert run(POLLING, 5, 1) == [5]
    assert "@poller polls 's', which is empty" in error(POLLING, "--run", "--arg=5", "--arg=0")


@pytest.mark.parametrize("flags", [(), ("--pipeline=optimize", "--check-each")])
def test_shared_arrays_and_results_keep_their_order(flags):
    assert run(ARRAY_AND_TENSOR, [1, 2, 3], 9, flags=flags) == [9, [2, 8, 18]]


def test_warnings():
    call = next(line for line in CURED.splitlines() if "call @writer" in line)
    twice = CURED.replace(call, f"{call}\n{call}")
    said = hclopt(twice, "--run", "--unbounded-streams").stderr
    assert "'data' has two writers, @writer#1 and @writer#2" in said and "3 values are left over in 'data'" in said
    hclopt(twice, "--run", "--unbounded-streams", "--werror", status=1)


def test_memory_is_freed(tmp_path):
    (file := tmp_path / "repeated.mlir").write_text(REPEATED)
    few, many = (run_measuring_memory(file, "random", n)[1] for n in (1, 5000))
    assert many < few + 20


def test_the_trace_shows_the_wait_that_never_ends(tmp_path):
    said = error(STALL, "--run", "--stream-report", "--trace", tmp_path / "t.json", "--diagnostics=json")
    assert json.loads(said.splitlines()[0])["streams"][0]["peak"] == 2
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert {"@writer", "waits to put into data", "waits to get from count"} <= {each["name"] for each in events}
    assert [each["args"]["held"] for each in events if each["name"] == "data"] == [1, 2]


def test_compiled_designs(tmp_path):
    (tmp_path / "main.c").write_text("int top(void); int main(void) { return top(); }")
    for text, status in ((CURED, 9), (STALL, 1)):
        hclopt(text, "--emit=obj", "-o", tmp_path / "top.o")
        subprocess.run(["cc", "main.c", "top.o"], cwd=tmp_path, check=True)
        done = subprocess.run([tmp_path / "a.out"], capture_output=True, text=True)
        assert (done.returncode, "<stdin>:26:3: error: deadlock" in done.stderr) == (status, status == 1)
    hclopt(STALL, "--emit=shared", "--header", "-o", tmp_path / "stall.so")
    with pytest.raises(api.Error, match="deadlock"):
        api.load(tmp_path / "stall.so")()


def test_another_architecture_is_refused():
    assert "architecture" in error(CURED, "--emit=llvm", "--target-triple=riscv64-unknown-linux-gnu")


def test_names_stay_text_in_a_drawing():
    assert r'label="a\"];\\\ni32' in hclopt(STALL.replace('"data"', r'"a\"];\\"'), "--emit=dot").stdout


def test_a_kernel_may_take_much_stack_at_run_time():
    text = """func.func private @scratch(%n: index, %s: !allo.stream<i64, 1>) {
      %room = memref.alloca(%n) : memref<?xi64>
      %three = arith.constant 3 : i64
      linalg.fill ins(%three : i64) outs(%room : memref<?xi64>)
      affine.for %i = 0 to 3 {
        %x = affine.load %room[%i] : memref<?xi64>
        allo.stream_put(%s, [], %x) : !allo.stream<i64, 1> contains i64
      }
      return
    }
    func.func private @last(%s: !allo.stream<i64, 1>) -> i64 {
      %first = allo.stream_get(%s, []) : !allo.stream<i64, 1> -> i64
      %second = allo.stream_get(%s, []) : !allo.stream<i64, 1> -> i64
      %third = allo.stream_get(%s, []) : !allo.stream<i64, 1> -> i64
      return %third : i64
    }
    func.func @top(%n: index) -> i64 attributes {dataflow} {
      %s = allo.stream_construct() : !allo.stream<i64, 1>
      call @scratch(%n, %s) : (index, !allo.stream<i64, 1>) -> ()
      %x = call @last(%s) : (!allo.stream<i64, 1>) -> i64
      return %x : i64
    }"""
    assert hclopt(text, "--run", "-O0", "--arg=4000000").stdout == "3\n"
