"""The C++ computes what --run computes. Each case builds a project under the sanitizer, and runs its test bench.

HCLOPT_SEEDS sets the number of programs from each generator.
"""

import os
import random
import re
import subprocess

import loop_nests
import numpy as np
import pytest
import schedules
import test_hcl_model
import test_schedule_property
from hypothesis import settings
from loop_kernels import RealisticProgram
from support import PROJECT, arg_flags, as_hardware, error, hclopt, needs_headers

FIRST_SEED = int(os.environ.get("HCLOPT_FIRST_SEED", 0))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("HCLOPT_SEEDS", 2)))
SANITIZED = "CXXFLAGS=-O0 -fsanitize=undefined"
INTEGER_OPS = "addi subi muli andi ori xori minsi maxsi minui maxui divsi divui remsi remui floordivsi ceildivsi"


def simulate(text, folder, *flags):
    hclopt(text, "--hls-project", folder, "-O0", *flags)
    done = subprocess.run(["make", "-s", SANITIZED], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, f"{done.stdout}{done.stderr[:3000]}\n{text}"
    # The vendor's headers shift negative numbers themselves.
    assert not re.findall(r"kernel.cpp:.*runtime error.*", done.stderr), text
    assert done.stdout.startswith("0 values differ")


def integer_program(rng):
    """Chains of ops at mixed widths. Divisors are kept from 0 and -1, and shifts below the width."""
    widths = [rng.choice([1, 3, 8, 16, 31, 32, 32, 33, 63, 64, 64, 65, 100]) for _ in range(4)]
    lines = [f"%v{n} = affine.load %a{n}[%i] : memref<50xi{width}>" for n, width in enumerate(widths)]
    inputs, outputs = [f"%a{n}: memref<50xi{width}>" for n, width in enumerate(widths)], []
    for n in range(4, 44):
        a, b = (rng.choice([n - 1, rng.randrange(n)]) for _ in "ab")
        width, t = widths[a], f"i{widths[a]}"
        cast = "trunci" if widths[b] > width else rng.choice(["extsi", "extui"])
        lines.append(f"%b{n} = arith.{cast if widths[b] != width else 'bitcast'} %v{b} : i{widths[b]} to {t}")
        if rng.random() < 0.2:
            lines[-1] = f"%b{n} = arith.constant {rng.choice([1, 2**width - 1, rng.getrandbits(width)])} : {t}"
        op = rng.choice([*INTEGER_OPS.split(), "addi", "muli", "subi", "shli", "shrsi", "shrui", "select"])
        op, other = "xori" if width < 3 and ("div" in op or "rem" in op) else op, f"%b{n}"
        if "div" in op or "rem" in op:
            lines += [f"%m{n} = arith.constant -2 : {t}", f"%t{n} = arith.constant 2 : {t}"]
            lines += [f"%e{n} = arith.andi %b{n}, %m{n} : {t}", f"%c{n} = arith.ori %e{n}, %t{n} : {t}"]
        elif op.startswith("sh"):
            lines += [f"%m{n} = arith.constant {width} : {t}", f"%c{n} = arith.remui %b{n}, %m{n} : {t}"]
        other = f"%c{n}" if lines[-1].startswith("%c") else other
        if op == "select":
            lines.append(f"%p{n} = arith.cmpi {rng.choice(['eq', 'slt', 'ult', 'sge', 'ugt'])}, %v{a}, {other} : {t}")
        lines.append(f"%v{n} = arith.{op} {f'%p{n}, ' * (op == 'select')}%v{a}, {other} : {t}")
        widths.append(width)
        if rng.random() < 0.4:
            outputs.append(f"%o{n}: memref<50x{t}>")
            lines.append(f"affine.store %v{n}, %o{n}[%i] : memref<50x{t}>")
    letters, body = "".join(rng.choice("su") for _ in inputs + outputs), "\n".join(lines)
    values = [
        [rng.choice([0, -1, 2 ** (w - 1), rng.getrandbits(w), rng.getrandbits(w)]) % 2**w for _ in range(50)]
        for w in widths[:4]
    ]
    values = [
        [x - (x >> w - 1 << w) * (k == "s" and w > 1) for x in row]
        for row, w, k in zip(values, widths, letters, strict=False)
    ]
    head = f'func.func @top({", ".join(inputs + outputs)}) attributes {{itypes = "{letters}"}}'
    return f"{head} {{ affine.for %i = 0 to 50 {{\n{body}\n}}\nreturn }}", [*values, *["random"] * len(outputs)]


@needs_headers
@pytest.mark.parametrize("seed", SEEDS)
def test_integers(seed, tmp_path):
    text, values = integer_program(random.Random(seed))
    simulate(text, tmp_path, *arg_flags(values))


@needs_headers
@pytest.mark.parametrize("seed", SEEDS)
def test_schedules(seed, tmp_path, monkeypatch):
    def check(body, schedule, **options):
        simulate(schedules.program(body, schedule, **options), tmp_path)

    monkeypatch.setattr(test_schedule_property, "assert_keeps_results", check)
    test_schedule_property.check_random_schedule(random.Random(seed))


@needs_headers
@pytest.mark.parametrize("name", ["fixed_point_arithmetic", "fixed_point_casts", "bits_and_slices"])
def test_fixed_point_and_bits(name, tmp_path, monkeypatch):
    def both(text, _run, _level, *values):
        simulate(text, tmp_path, "--rtol=0", "--atol=0", *values)
        return hclopt(text, "--run", *values)

    test = getattr(test_hcl_model, f"test_{name}")
    monkeypatch.setattr(test_hcl_model, "hclopt", both)
    monkeypatch.setattr(test, "_hypothesis_internal_use_settings", settings(max_examples=len(SEEDS)))
    test()


@needs_headers
@pytest.mark.parametrize("seed", SEEDS)
def test_loops(seed, tmp_path):
    element = random.Random(seed).choice(["i32", "i64", "i16", "f32", "f64"])
    text = loop_nests.module([(RealisticProgram if seed % 2 else loop_nests.Program)(seed, element)])
    symbols, _ = next(loop_nests.inputs(seed))
    simulate(text, tmp_path, "--rtol=0", "--atol=0", *arg_flags([0, *symbols, *["random"] * loop_nests.MATRICES]))


@needs_headers
def test_make_exits_with_1_on_a_difference(tmp_path):
    simulate((PROJECT / "examples/matmul.mlir").read_text(), tmp_path, "--part", "a [exit] $b")
    assert r"set_part a\u0020\u005bexit\u005d\u0020\u0024b" in (tmp_path / "run.tcl").read_text()
    (tmp_path / "bench.cpp").write_text((tmp_path / "bench.cpp").read_text().replace("154.0", "155.0"))
    done = subprocess.run(["make"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and "element 3: 154 instead of 155" in done.stdout


def test_refusals():
    assert "<stdin>:1:18: error: cannot write 'func.call' for HLS: recursion" in error(
        "func.func @f() { call @f() : () -> ()\nreturn }", "--emit=hls"
    )
    assert "not known when compiling" in error("func.func @f(%a: memref<?xi8>) { return }", "--emit-vivado-hls")


@needs_headers
def test_a_counter_stops_at_the_end_of_64_bits(tmp_path):
    text = """func.func @top(%start: i64, %end: i64, %trips: memref<i64>) {
      %seven = arith.constant 7 : i64
      scf.for %i = %start to %end step %seven : i64 {
        memref.store %i, %trips[] : memref<i64>
      }
      return
    }"""
    simulate(text, tmp_path, *arg_flags([2**63 - 10, 2**63 - 1, 0]))


@needs_headers
def test_a_bf16_is_rounded_once(tmp_path):
    text = """func.func @top(%x: f64, %word: i32, %long: i64) -> (bf16, bf16, bf16) {
      %a = arith.truncf %x : f64 to bf16
      %b = arith.sitofp %word : i32 to bf16
      %c = arith.sitofp %long : i64 to bf16
      return %a, %b, %c : bf16, bf16, bf16
    }"""
    just_above_ties = [f"--arg={x}" for x in (1 + 2**-8 + 2**-40, 2**30 + 2**22 + 1, -(2**62) - 2**54 - 1)]
    results = hclopt(text, "--run", *just_above_ties).stdout.split()
    assert list(map(float, results)) == [1 + 2**-7, 2**30 + 2**23, -(2**62) - 2**55]
    simulate(text, tmp_path, *just_above_ties, "--rtol=0", "--atol=0")


@needs_headers
@pytest.mark.parametrize(("real", "factor", "result"), [("f16", 683, 2050), ("bf16", 87, 262)])
def test_a_small_addend_decides_the_tie_of_an_fma(real, factor, result, tmp_path):
    text = f"""func.func @top(%a: {real}, %b: {real}, %c: {real}) -> {real} {{
      %sum = math.fma %a, %b, %c : {real}
      return %sum : {real}
    }}"""
    values = arg_flags([3, factor, 2**-20])
    assert float(hclopt(text, "--run", *values).stdout) == result
    simulate(text, tmp_path, *values, "--rtol=0", "--atol=0")


@needs_headers
def test_zero_less_zero_is_not_negative(tmp_path):
    subtrahends = [
        "arith.sitofp %n : i32 to f64",
        "arith.uitofp %n : i32 to f64",
        "math.absf %x : f64",
        "arith.extf %size : f32 to f64",
        "arith.select %is_zero, %zero, %one : f64",
    ]
    lines = [
        f"%y{k} = {each}\n%d{k} = arith.subf %zero, %y{k} : f64\naffine.store %d{k}, %reals[{k}] : memref<5xf64>"
        for k, each in enumerate(subtrahends)
    ]
    text = f"""func.func @top(%word: memref<i32>, %reals: memref<5xf64>) {{
      %zero = arith.constant 0.0 : f64
      %one = arith.constant 1.0 : f64
      %n = affine.load %word[] : memref<i32>
      %x = affine.load %reals[0] : memref<5xf64>
      %is_zero = arith.cmpf oeq, %x, %zero : f64
      %single = arith.truncf %x : f64 to f32
      %size = math.absf %single : f32
      {" ".join(lines)}
      return
    }}"""
    reals = np.full(5, -0.0)
    as_hardware(text, 2, tmp_path)(np.zeros((), "i4"), reals)
    assert reals.tobytes() == np.zeros(5).tobytes()
