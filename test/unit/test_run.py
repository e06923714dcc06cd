import ctypes
import math
import platform
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import error, hclopt, run

needs_cc = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")


def identity(*types, attributes=""):
    names, listed = ", ".join(f"%a{n}" for n in range(len(types))), ", ".join(types)
    parameters = ", ".join(f"%a{n}: {type_}" for n, type_ in enumerate(types))
    return f"func.func @main({parameters}) -> ({listed}) {attributes} {{ return {names} : {listed} }}"


@given(st.data(), st.sampled_from([2, 7, 8, 9, 24, 33, 64, 65, 128, 129, 200, 2047]), st.booleans())
def test_integers_of_any_width(data, width, unsigned):
    low = 0 if unsigned else -(2 ** (width - 1))
    numbers = st.sampled_from([low, low + 2**width - 1]) | st.integers(low, low + 2**width - 1)
    x, items = data.draw(numbers), data.draw(st.lists(numbers, min_size=1, max_size=40))
    letters = "uu" if unsigned else "ss"
    text = f"""!m = memref<?xi{width}>
    func.func @main(%x: i{width}, %a: !m) -> (i{width}, !m) attributes {{itypes = "{letters}", otypes = "{letters}"}} {{
      %c0 = arith.constant 0 : index
      %n = memref.dim %a, %c0 : !m
      %out = memref.alloc(%n) : !m
      affine.for %i = 0 to %n {{
        %v = affine.load %a[%i] : !m
        %sum = arith.addi %v, %x : i{width}
        affine.store %sum, %out[%i] : !m
      }}
      return %x, %out : i{width}, !m
    }}"""
    assert run(text, x, items) == [x, [(item + x - low) % 2**width + low for item in items]]


@pytest.mark.parametrize("level", range(4))
def test_every_kind_of_value_survives_a_call(level):
    values = {
        "i1": 1,
        "ui8": 200,
        "index": -5,
        "f16": 0.0999755859375,
        "bf16": -3.015625,
        "f32": 0.1,
        "f64": math.inf,
        "complex<f32>": [1.5, -2],
        "memref<f32>": 2.5,
        "memref<0x3xf32>": [],
        "memref<2xcomplex<f64>>": [[1, 2], [3, 4]],
        "tensor<?x2xi16>": [[1, -2], [3, 4], [5, 6]],
        "memref<*xf32>": [[1, 2], [3, 4]],
        "vector<2x3xf32>": [[1, 2, 3], [4, 5, 6]],
        "vector<11xi1>": [1, 0, 0, 1, 1, 0, 1, 0, 0, 1, 1],
        "vector<3xi5>": [-16, 15, -1],
    }
    assert run(identity(*values), *values.values(), flags=[f"-O{level}"]) == list(values.values())


@pytest.mark.parametrize(
    "layout",
    [
        "strided<[1, 2]>",
        "strided<[?, 2], offset: 7>",
        "strided<[?, ?], offset: ?>",
        "affine_map<(i, j) -> (j, i)>",
        "affine_map<(i, j) -> (i + 2 * j + 1)>",
        "affine_map<(i, j) -> (j floordiv 2, i, j mod 2)>",
    ],
)
def test_arrays_go_by_logical_index(layout):
    text = f"""!m = memref<2x3xi32, {layout}>
    func.func @main(%a: !m) -> (i32, !m, memref<2x3xi32>) {{
      %x = affine.load %a[0, 2] : !m
      affine.store %x, %a[1, 0] : !m
      %plain = memref.alloc() : memref<2x3xi32>
      memref.copy %a, %plain : !m to memref<2x3xi32>
      return %x, %a, %plain : i32, !m, memref<2x3xi32>
    }}"""
    assert run(text, [[1, 2, 3], [4, 5, 6]]) == [3, [[1, 2, 3], [3, 5, 6]], [[1, 2, 3], [3, 5, 6]]]


def test_nan_and_infinity_are_spelt_so():
    done = hclopt(identity("f32", "memref<2xf16>"), "--run", "--arg=NaN", "--arg=[Infinity,-Infinity]")
    assert done.stdout == "NaN\n[Infinity, -Infinity]\n"


@pytest.mark.parametrize(
    ("type_", "text", "message"),
    [
        ("i8", "128", "128 is out of range (-128 to 127)"),
        ("ui8", "-1", "out of range (0 to 255)"),
        ("i32", "1.5", "not a whole number"),
        ("f16", "70000", "out of range for f16"),
        ("f64", "1e999", "out of range"),
        ("f32", "[1]", "expected one number, but got shape 1"),
        ("memref<2x?xf32>", "[[1],[2],[3]]", "expected shape 2x?, but got shape 3x1"),
        ("memref<2x2xf32>", "[[1,2],[3]]", "differ in length"),
        ("memref<2xf32>", "[1,", "at character 4"),
        ("memref<2xf32>", '[1,"2"]', "not a number"),
        ("memref<?xf32>", "random", "needs a static shape"),
        ("memref<2xf32>", "absent.npy", "cannot read absent.npy"),
    ],
)
def test_a_wrong_argument_is_refused_with_the_signature(type_, text, message):
    shown = error(identity(type_), "--run", "--arg", text)
    assert message in shown and f"the signature is @main({type_}) -> ({type_})" in shown


def test_wrong_argument_count():
    assert "takes 2 arguments, but got 1" in error(identity("i8", "f32"), "--run", "--arg=1")


def test_results_file_and_random_arguments(tmp_path):
    text = """func.func @main(%m: memref<2xf32>, %t: tensor<2xf32>, %wide: i100) -> tensor<2xf32> {
      %c0 = arith.constant 0 : index
      %x = arith.constant 9.0 : f32
      memref.store %x, %m[%c0] : memref<2xf32>
      %r = tensor.insert %x into %t[%c0] : tensor<2xf32>
      return %r : tensor<2xf32>
    }"""
    np.save(tmp_path / "t.npy", np.array([1, 2], "f4"))
    for name in ("a.npz", "b.npz"):
        flags = ["--arg=random", "--arg", tmp_path / "t.npy", f"--arg={2**90}", "--results", tmp_path / name]
        assert hclopt(text, "--run", *flags).stdout == ""
    saved = np.load(tmp_path / "a.npz")
    assert saved["result0"].tolist() == [9, 2] and saved["arg1"].tolist() == [1, 2] and int(saved["arg2"]) == 2**90
    assert saved["arg0"][0] == 9 and 0 < saved["arg0"][1] < 1
    assert (tmp_path / "a.npz").read_bytes() == (tmp_path / "b.npz").read_bytes()


def constant(name, number, visibility=""):
    return f"func.func {visibility} @{name}() -> i32 {{ %c = arith.constant {number} : i32\nreturn %c : i32 }}\n"


def test_choice_of_entry():
    assert run(constant("top", 1) + constant("main", 2)) == [2]
    assert run(constant("top", 1) + constant("other", 2)) == [1]
    assert run(constant("helper", 1, "private") + constant("only", 2)) == [2]
    assert run(constant("hidden", 1, "private"), flags=["--entry=hidden", "-symbol-dce"]) == [1]
    twins = f"module @a {{ {constant('f', 1)} }} module @b {{ {constant('f', 2)} }}"
    assert run(twins, flags=["--entry=b::f"]) == [2]
    assert "--entry: a::f, b::f" in error(twins, "--run")
    assert "no function named 'g'" in error(twins, "--run", "--entry=g")
    assert "defined in more than one module" in error(twins, "--emit=llvm")


def test_a_changed_signature_is_refused():
    text = (
        "func.func private @main() -> memref<2xf32> { %m = memref.alloc() : memref<2xf32>\nreturn %m : memref<2xf32> }"
    )
    flag = "-buffer-results-to-out-params=modify-public-functions"
    assert "changed how @main is called" in error(text, flag, "--run")


def test_failures_of_the_program():
    text = """func.func @main(%a: i32, %b: i32) -> i32 {
      vector.print %a : i32
      %differ = arith.cmpi ne, %a, %b : i32
      cf.assert %differ, "they must differ"
      %address = llvm.inttoptr %a : i32 to !llvm.ptr
      %x = llvm.load volatile %address : !llvm.ptr -> i32
      return %x : i32
    }"""
    done = hclopt(text, "--run", "--arg=8", "--arg=8", status=1)
    assert done.stdout == "8\n" and done.stderr.startswith("<stdin>:4:7: error: assertion failed: they must differ\n")
    assert "crashed" not in done.stderr
    done = hclopt(text, "--run", "--arg=8", "--arg=9", status=1)
    assert done.stdout == "8\n" and "crashed while running @main: segmentation fault" in done.stderr


CALLS_OUT = """func.func private @triple(i32) -> i32
func.func @main(%x: i32) -> i32 { %y = call @triple(%x) : (i32) -> i32\nreturn %y : i32 }"""


def test_an_undefined_function_is_named():
    assert "<stdin>:1:1: error: @triple is declared, but nothing defines it" in error(CALLS_OUT, "--run", "--arg=1")
    assert "cannot load" in error(CALLS_OUT, "--run", "--arg=1", "--shared-libs=./absent.so")


@needs_cc
def test_shared_libraries_in_and_out(tmp_path):
    source = "int triple(int x) { return 3 * x; }"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "in.so"], input=source, text=True, check=True
    )
    libraries = f"--shared-libs={tmp_path}/in.so"
    assert run(CALLS_OUT, 14, flags=[libraries]) == [42]
    hclopt(CALLS_OUT, "--emit=shared", libraries, "-o", tmp_path / "out.so")
    assert ctypes.CDLL(tmp_path / "out.so").main(5) == 15


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names x86 CPUs")
def test_target_cpu_decides_the_instructions():
    text = """func.func @main(%a: memref<1024xf32>) {
      affine.for %i = 0 to 1024 {
        %x = affine.load %a[%i] : memref<1024xf32>
        %y = arith.addf %x, %x : f32
        affine.store %y, %a[%i] : memref<1024xf32>
      }
      return
    }"""
    old, new = (hclopt(text, "--emit=llvm", "-O3", f"--target-cpu={cpu}").stdout for cpu in ("x86-64", "x86-64-v3"))
    assert "<4 x float>" in old and "<8 x float>" not in old and "<8 x float>" in new
    assert run(identity("f32"), 1.5, flags=["--target-cpu=x86-64"]) == [1.5]
