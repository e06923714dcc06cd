"""How a program that is run comes to its end."""

import subprocess

from support import COMMAND, error, hclopt

EXITS = """func.func private @exit(i32)
func.func @main(%status: i32) { call @exit(%status) : (i32) -> ()\n return }"""


def test_what_a_program_prints_to_a_full_disk_is_an_error():
    text = "func.func @main() { %x = arith.constant 1 : i32\n vector.print %x : i32\n return }"
    with open("/dev/full", "w") as full:
        done = subprocess.run([*COMMAND, "--run"], input=text, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and "error:" in done.stderr


def test_a_program_may_exit():
    assert hclopt(EXITS, "--run", "--arg=0").stderr == ""
    assert "status 3" in error(EXITS, "--run", "--arg=3")


def test_destructors_run_after_the_entry_in_falling_priority():
    says = """llvm.func @{}() {{
      %x = llvm.mlir.constant({} : i64) : i64
      llvm.call @printI64(%x) : (i64) -> ()
      llvm.return
    }}"""
    functions = "\n".join(says.format(*each) for each in (("main", 1), ("early", 2), ("late", 3)))
    table = """llvm.mlir.global_dtors dtors = [@late, @early], priorities = [5 : i32, 9 : i32],
      data = [#llvm.zero, #llvm.zero]"""
    assert hclopt(f"llvm.func @printI64(i64)\n{table}\n{functions}", "--run").stdout.strip() == "123"
