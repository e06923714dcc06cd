"""--estimate, against figures worked out by hand, and its advice, by following it."""

import json
import re

import pytest
from support import PROJECT, error, hclopt, run

ROWS = (PROJECT / "examples/rows.mlir").read_text()
PIPELINED = '{loop_name = "i", op_name = "S", pipeline_ii = 1 : i32}'


def estimate(text, *flags):
    return json.loads(hclopt(text, "--estimate", "--diagnostics=json", "--clock=10", *flags).stdout)


def loop(text, name="i", *flags):
    return next(each for each in estimate(text, *flags)["loops"] if each["name"] == name)


def scheduled(text, schedule):
    handles = "".join(
        f'%{name} = hcl.create_loop_handle %stage, "{name}"\n' for name in re.findall(r'loop_name = "(\w)"', text)
    )
    head, _, tail = text.rpartition("return")
    return f'{head}%stage = hcl.create_op_handle "S"\n{handles}{schedule}\nreturn{tail}'


def test_a_sum_of_floats_and_the_ports_of_its_operands():
    inner = loop(ROWS, "j")
    assert (inner["trips"], inner["ii"], inner["dsp"]) == (32, 16, 5)
    limits = [(each["kind"], each["name"], each["ii"], each["line"]) for each in inner["limits"]]
    assert limits == [("recurrence", "y", 16, 9), ("ports", "A", 2, 5), ("ports", "x", 2, 6)]
    assert loop(ROWS.replace(", unroll = 4 : i32", ""), "j")["ii"] == 3
    assert loop(ROWS.replace(", unroll = 4 : i32", ""), "j", "--clock=3.33")["ii"] == 6


def test_the_advice_for_a_recurrence_lifts_it():
    text = ROWS.replace(", pipeline_ii = 1 : i32, unroll = 4 : i32", "")
    fix = loop(scheduled(text, "hcl.pipeline(%j, 1)"), "j")["limits"][0]["fix"]
    reorder, pipeline = re.findall(r"hcl\.\w+\(.*?\)", fix)
    assert loop(scheduled(text, f"{reorder}\n{pipeline}"))["ii"] == 1


@pytest.mark.parametrize(
    ("places", "interval", "banks"),
    [
        ([f"%i + {a}, %i + {b}" for a in range(3) for b in range(3)], 5, 6),
        ([f"%i, {16 * n}" for n in range(4)], 2, 2),
        ([f"{n}, %i" for n in range(8)], 4, 4),
    ],
)
def test_the_advice_for_ports_lifts_them(places, interval, banks):
    array = "memref<64x64xi32>"
    body = "".join(
        f"%v{n} = affine.load %A[{at}] : {array}\n%s{n + 1} = arith.addi %s{n}, %v{n} : i32\n"
        for n, at in enumerate(places)
    )
    text = f"""func.func @top(%A: {array}, %B: memref<32xi32>, %s0: i32) {{ affine.for %i = 0 to 32 {{
      {body} affine.store %s{len(places)}, %B[%i] : memref<32xi32> }} {PIPELINED}
      return }}"""
    before = loop(text)
    assert before["ii"] == interval
    steps = before["limits"][0]["fix"].split(" and ")
    assert loop(scheduled(text, "\n".join(steps)))["ii"] == 1
    assert banks >= int(steps[0].rstrip(")").rpartition(" ")[2])


@pytest.mark.parametrize(("distance", "interval"), [(1, 7), (2, 4), (7, 1)])
def test_a_recurrence_through_memory_is_spread_over_its_distance(distance, interval):
    text = f"""func.func @top(%A: memref<99xf32>, %x: f32) {{ affine.for %i = 8 to 99 {{
      %a = affine.load %A[%i - {distance}] : memref<99xf32>
      %b = arith.addf %a, %x : f32
      affine.store %b, %A[%i] : memref<99xf32> }} {PIPELINED}
      return }}"""
    assert loop(text)["ii"] == interval


def test_an_index_from_data_may_be_the_last_one():
    text = f"""func.func @top(%A: memref<99xi8>, %H: memref<256xi32>, %one: i32) {{ affine.for %i = 0 to 99 {{
      %a = affine.load %A[%i] : memref<99xi8>
      %k = arith.index_castui %a : i8 to index
      %h = memref.load %H[%k] : memref<256xi32>
      %n = arith.addi %h, %one : i32
      memref.store %n, %H[%k] : memref<256xi32> }} {PIPELINED}
      return }}"""
    (limit,) = loop(text)["limits"]
    assert (limit["name"], limit["ii"]) == ("H", 2)
    assert loop(scheduled(text, limit["fix"].partition(", since")[0]))["ii"] == 1


def test_trips_that_vary():
    text = """func.func @top(%A: memref<100x100xi32>, %n: index, %x: i32) {
      affine.for %i = 0 to BOUND { affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
        affine.store %x, %A[%i, %j] : memref<100x100xi32> } {loop_name = "j"} } {loop_name = "i"}
      return }"""
    triangle = estimate(text.replace("BOUND", "100"))
    assert [each["trips"] for each in triangle["loops"]] == [100, 49.5]
    assert 4950 < triangle["cycles"] < 4950 + 100 * 6
    unknown = estimate(text.replace("BOUND", "%n"))
    assert unknown["cycles"] is None and unknown["loops"][1]["ii"] == 1
    assert "? cycles" in hclopt(text.replace("BOUND", "%n"), "--estimate").stdout


def bypass(depth, items=1000):
    """One way from the source to the sink is longer than the other."""
    s = f"!allo.stream<f32, {depth}>"

    def kernel(name, streams, body):
        parameters = ", ".join(f"%{each}: {s}" for each in streams)
        head = f"func.func @{name}(%out: memref<f32>, {parameters}) {{ %one = arith.constant 1.0 : f32"
        return f"{head}\naffine.for %i = 0 to {items} {{ {body} }} {PIPELINED}\nreturn }}"

    get, put = (
        f"allo.stream_get(%{{}}, []) : {s} -> f32".format,
        f"allo.stream_put(%{{}}, [], %{{}}) : {s} contains f32".format,
    )
    keep = "memref.store %z, %out[] : memref<f32>"
    kernels = {
        "source": (("a", "short"), f"{put('a', 'one')}\n{put('short', 'one')}"),
        "middle": (("a", "b"), f"%x = {get('a')}\n%y = arith.divf %one, %x : f32\n{put('b', 'y')}"),
        "sink": (
            ("b", "short"),
            f"%x = {get('b')}\n%y = {get('short')}\n%z = arith.addf %x, %y : f32\n{keep}",
        ),
    }
    lines = [kernel(name, *parts) for name, parts in kernels.items()]
    lines += ["func.func @top() -> memref<f32> attributes {dataflow} { %out = memref.alloc() : memref<f32>"]
    lines += [f'%{name} = allo.stream_construct() {{name = "{name}"}} : {s}' for name in ("a", "b", "short")]
    lines += [
        f"call @{name}(%out, %{a}, %{b}) : (memref<f32>, {s}, {s}) -> ()" for name, ((a, b), _) in kernels.items()
    ]
    return "\n".join([*lines, "return %out : memref<f32> }"])


def test_a_shallow_stream_is_named_and_sized():
    slow = estimate(bypass(2))
    assert slow["cycles"] > 4000 and slow["regions"][0]["limit"]["name"] == "short"
    sized = hclopt(bypass(2), "--size-streams", "--clock=10").stdout
    depths = dict(re.findall(r'name = "(\w+)"\} : !allo.stream<f32, (\d+)>', sized))
    assert (depths["a"], depths["b"]) == ("2", "2") and 10 <= int(depths["short"]) <= 16
    assert estimate(sized)["cycles"] < 1050
    assert run(sized) == run(bypass(2)) == [2.0]


def test_a_long_run_is_timed_like_a_short_one():
    short, longer, long = (estimate(bypass(2, items))["cycles"] for items in (300, 600, 900_000))
    assert long == short + (longer - short) * 2999


def test_refusals():
    assert "not known when compiling" in error("func.func @f(%a: memref<?xi8>) { return }", "--estimate")
    assert "cannot estimate 'func.call'" in error("func.func @f() { call @f() : () -> ()\nreturn }", "--estimate")
    assert "--estimate does not go with --run" in error(ROWS, "--estimate", "--run", status=2)
