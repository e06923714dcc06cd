"""The symbols and the target of compiled output."""

import ctypes
import shutil

import pytest
from support import hclopt

TWICE = "func.func @main(%x: i32) -> i32 { %y = arith.addi %x, %x : i32\n return %y : i32 }"
needs_cc = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")


@needs_cc
def test_a_private_function_is_neither_exported_nor_taken_from_libc(tmp_path):
    text = """func.func private @abs(%x: i32) -> i32 { %y = arith.addi %x, %x : i32\n return %y : i32 }
    func.func private @helper(%x: i32) -> i32 { %y = call @abs(%x) : (i32) -> i32\n return %y : i32 }
    func.func @f(%x: i32) -> i32 { %y = call @helper(%x) : (i32) -> i32\n return %y : i32 }"""
    hclopt(text, "--emit=shared", "-O0", "-o", tmp_path / "f.so")
    library = ctypes.CDLL(tmp_path / "f.so")
    assert library.f(-4) == -8 and not hasattr(library, "helper")


def test_the_triple_is_the_flag_or_else_the_modules():
    module = f'module attributes {{llvm.target_triple = "aarch64-unknown-linux-gnu"}} {{ {TWICE} }}'
    assert 'target triple = "aarch64-unknown-linux-gnu"' in hclopt(module, "--emit=llvm").stdout
    assert 'triple = "aarch64' in hclopt(TWICE, "--emit=llvm", "--target-triple=aarch64-linux-gnu").stdout
