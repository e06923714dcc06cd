"""How embedded code gets into a program, and how the host finds it there."""

import pytest
from support import PROJECT, error, hclopt

from hclopt.embedded import linking
from hclopt.embedded.core import scheduler
from hclopt.embedded.language.words import symbol_name
from hclopt.embedded.streams import kernels
from hclopt.ir import ops
from hclopt.ir.context import open_context
from hclopt.native.bindings import ir
from hclopt.runtime import assertions, notices

FILES = sorted(file.stem for file in linking.FOLDER.glob("*.mlir"))


def names(module):
    return list(map(ops.symbol_name, ops.children(module.operation)))


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_linked_only_once(name):
    with open_context(print):
        module = ir.Module.create()
        linking.link(module.operation, name)
        once = names(module)
        linking.link(module.operation, name)
        assert once and names(module) == once and module.operation.verify()


def test_a_declaration_gives_way_to_a_definition():
    with open_context(print):
        module = ir.Module.parse("llvm.func @omp_get_num_threads() -> i32")
        linking.link(module.operation, "openmp")
        assert module.operation.verify() and not any(map(ops.is_declaration, ops.children(module.operation)))


@pytest.mark.parametrize(
    ("text", "conflicts"),
    [
        ("llvm.func @free(!llvm.ptr)", False),
        ("llvm.func @free(i64)", True),
        ("llvm.func @free(%block: !llvm.ptr) { llvm.return }", True),
    ],
)
def test_only_the_same_declaration_may_share_a_name(text, conflicts):
    with open_context(print):
        module = ir.Module.parse(text)
        assert (linking.conflict(module.operation, "heap") is not None) == conflicts


def test_the_fixed_code_agrees_with_the_host():
    text = (linking.FOLDER / "assertions.mlir").read_text()
    assert (
        f'"{notices.DIVISION}\\00"' in text
        and f"%request_to_stop = llvm.mlir.constant({notices.Request.STOP:d} " in text
    )


def test_a_release_that_a_pass_has_dropped_is_defined_again():
    releases = [symbol_name(kernels.release), symbol_name(scheduler.release)]
    lowered = hclopt("", PROJECT / "examples/stall.mlir", "--pipeline=lower-llvm").stdout
    with open_context(print):
        module = ir.Module.parse(lowered)
        for op in ops.children(module.operation):
            if ops.symbol_name(op) in releases:
                op.erase()
        without = str(module)
        assertions.redirect(module.operation)
        detach = ir.SymbolTable(module.operation)["hclopt_detach"].operation
        assert [ops.string_attribute(call, "callee") for call in ops.walk(detach, ("llvm.call",))] == releases
        assert module.operation.verify()
    assert "deadlock" in error(without, "--run")
