import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import PROJECT, hclopt, run

from hclopt import read
from hclopt.engine import listing, registry, resolve, tree, upstream
from hclopt.engine.config import Config
from hclopt.engine.executor import Executor
from hclopt.engine.options import PassRequest
from hclopt.ir import ops, printing
from hclopt.ir.context import open_context
from hclopt.ir.upstream_passes import run_passes
from hclopt.native import private_abi
from hclopt.native.bindings import ir
from hclopt.native.print_flags import PrintFlags
from hclopt.pipelines import PIPELINES
from hclopt.support.diagnostics import HcloptError

CONTAINERS = [
    "builtin.module {{ {} }}",
    "gpu.module @g{n} {{ {} }}",
    '"some.box"() ({{ {} "some.end"() : () -> () }}) : () -> ()',
]
LOOP = """func.func @f{n}(%a: memref<64xf32>, %x: f32) {{ {}
  affine.for %i = 0 to 64 {{ affine.store %x, %a[%i] : memref<64xf32> }} return }}"""
DECLARATION = "func.func private @d{n}(){}"

leaves = st.sampled_from([LOOP, DECLARATION]).map(lambda template: (template, []))
trees = st.recursive(leaves, lambda inner: st.tuples(st.sampled_from(CONTAINERS), st.lists(inner, max_size=3)))


def render(node, numbers):
    template, children = node
    return template.format("\n".join(render(child, numbers) for child in children), n=next(numbers))


@given(st.lists(trees, max_size=4), st.sampled_from(["affine-loop-tile{tile-size=2}", "affine-loop-unroll"]))
def test_a_function_pass_reaches_each_function_exactly_once(nodes, name):
    text = render((CONTAINERS[0], nodes), iter(range(10**6)))
    warnings = []
    with open_context(warnings.append, allow_unregistered=True):
        module, single = ir.Module.parse(text), ir.Module.parse(LOOP.format("", n=0))
        Executor(warnings.append).run(resolve.pipeline(name), module.operation)
        run_passes(single.operation, f"func.func({name})")
        once = [op.name for op in ops.walk(ops.children(single.operation)[0])]
        defined = [op for op in ops.walk(module.operation, ["func.func"]) if not ops.is_declaration(op)]
        assert [[op.name for op in ops.walk(function)] for function in defined] == [once] * text.count("@f")
    assert len(once) > 5 and warnings == []


passes = st.sampled_from(["cse", "canonicalize{top-down=false}", "cleanup"])
nests = st.sampled_from(["func.func", "any", "gpu.module", "dynamic", "dynamic{op=gpu.func,llvm.func}"])
texts = st.recursive(passes, lambda inner: st.builds(lambda a, b: f"{a}( {' , '.join(b)})", nests, st.lists(inner)))


@given(st.lists(texts, max_size=3))
def test_a_tree_prints_as_text_that_parses_back_to_itself(elements):
    with open_context(print):
        steps = as_written(f"builtin.module({','.join(elements)})")
        assert as_written(tree.indented_text(steps)) == steps and len(steps) == len(elements)


def test_every_upstream_name_resolves_and_the_list_of_any_function_passes_is_true():
    refused = set()
    with open_context(print):
        names = [name for name in listing.names() if not registry.is_built_in(name)]
        for name in names:
            assert len(resolve.pipeline(name)) == 1
            if not upstream.is_pipeline(name) and upstream.anchors(name) in ((), ops.FUNCTIONS):
                module = ir.Module.parse("")
                try:
                    run_passes(module.operation, name)
                except HcloptError as error:
                    refused |= {name} if "unable to schedule" in str(error) else set()
        pipelines = set(re.findall(r"(?m)^([a-z-]+)  ", listing.pipelines(Config())))
        assert set(filter(upstream.is_pipeline, names)) == pipelines - set(PIPELINES)
    assert len(names) > 280 and refused == upstream.ON_ANY_FUNCTION


@pytest.mark.parametrize("example", ["matmul", "nested"])
def test_the_printed_pipeline_replays_to_the_same_ir(example):
    file = PROJECT / "examples" / f"{example}.mlir"
    printed = hclopt("", file, "--pipeline=lower-llvm", "--print-pipeline").stdout
    assert "lower-llvm" not in printed and "tosa" not in printed
    assert hclopt("", file, "--pass-pipeline", printed).stdout == hclopt("", file, "--pipeline=lower-llvm").stdout


@pytest.mark.parametrize("pipeline", ["bufferize", "cleanup", "bufferize,cleanup,lower-llvm", "lower-llvm,lower-llvm"])
def test_named_pipelines_keep_results(pipeline):
    text = (PROJECT / "examples" / "matmul.mlir").read_text()
    assert run(text, flags=[f"--pipeline={pipeline}"]) == [[[58, 64], [139, 154]]]


@pytest.mark.skipif(not private_abi.available(), reason="not a build that the fast printer was tested on")
@pytest.mark.parametrize("flag", [None, *PrintFlags._fields])
def test_both_printers_give_the_same_bytes(flag):
    flags = PrintFlags(**{flag: 2 if flag.startswith("elide") else True}) if flag else PrintFlags()
    text = (PROJECT / "examples" / "matmul.mlir").read_text() + (
        'memref.global @"é" : memref<1xi32> = dense_resource<blob>\n'
        '{-# dialect_resources: { builtin: { blob: "0x0400000001000000" } } #-}'
    )
    with open_context(print):
        module = ir.Module.parse(text)
        fast = private_abi.print_verified(module.operation, flags)
        assert fast == printing.print_through_bindings(module.operation, flags) != b""


def as_written(text):
    return resolve.Resolver(Config()).steps([PassRequest("pass-pipeline", text)])


def test_optimize_says_so_where_the_bindings_lack_the_graph_compiler(monkeypatch):
    monkeypatch.setattr("hclopt.native.capabilities.TELLS_INDEXING_MAPS", False)
    module = read(PROJECT / "examples/layer.mlir")
    quiet, said = (module.run_pipeline(text).diagnostics for text in ("optimize", "optimize{remarks}"))
    assert not quiet and "the graph compiler needs newer bindings" in said[0].message
