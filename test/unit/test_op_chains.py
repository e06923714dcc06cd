"""Chains of ops give what the interpreter gives on special values, in each form. HCLOPT_SEEDS sets their number."""

import os

import numpy as np
import pytest
from op_chains import LANES, SCALAR, TENSOR, Chain, arguments
from support import as_hardware, needs_headers

import hclopt
from hclopt.interpreter.body import Interpreter
from hclopt.interpreter.values import Lanes
from hclopt.ir import ops
from hclopt.ir.context import open_context
from hclopt.native.bindings import ir

FIRST_SEED = int(os.environ.get("HCLOPT_FIRST_SEED", 0))
CHAINS_IN_A_MODULE = 40
STARTS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("HCLOPT_SEEDS", 40)), CHAINS_IN_A_MODULE)
GIVEN = {"a": "i64", "b": "i64", "x": "f64", "y": "f64"}
ARGUMENTS = arguments()


def interpreted(seed):
    chain = Chain(seed, TENSOR)
    parameters = ", ".join(f"%{name}: {chain.type(element)}" for name, element in GIVEN.items())
    type_, body = chain.type(chain.element), "\n".join(chain.lines)
    module = ir.Module.parse(f"func.func @f({parameters}) -> {type_} {{\n{body}\nreturn {chain.result} : {type_} }}")
    interpreter = Interpreter(module.operation)
    interpreter.start(10**8)
    given = [Lanes(array.astype(object) if array.dtype.kind == "i" else array) for array in ARGUMENTS]
    (result,) = interpreter.call(ops.children(module.operation)[0], given)
    return result


def row_of(element):
    return f"memref<{LANES}x{element}>"


def on_scalars(seed):
    chain = Chain(seed, SCALAR)
    loads = [f"%{name} = affine.load %{name}s[%i] : {row_of(element)}" for name, element in GIVEN.items()]
    store = f"affine.store {chain.result}, %out[%i] : {row_of(chain.element)}"
    return [f"affine.for %i = 0 to {LANES} {{", *loads, *chain.lines, store, "}"]


def on_vectors(seed):
    lanes = (1, 2, 3, 5, 10, 17)[seed % 6]
    chain = Chain(seed, f"vector<{lanes}x{{}}>")
    types = {element: f"{row_of(element)}, {chain.type(element)}" for element in GIVEN.values()}
    loads = [f"%{name} = vector.load %{name}s[%i] : {types[element]}" for name, element in GIVEN.items()]
    store = f"vector.store {chain.result}, %out[%i] : {types[chain.element]}"
    return [f"affine.for %i = 0 to {LANES} step {lanes} {{", *loads, *chain.lines, store, "}"]


def on_tensors(seed):
    views = [
        f"%{name} = bufferization.to_tensor %{name}s restrict : {row_of(element)} to {TENSOR.format(element)}"
        for name, element in GIVEN.items()
    ]
    return [*views, *_stored_whole(Chain(seed, TENSOR))]


def on_constants(seed):
    constants = [
        f'%{name} = arith.constant dense<"0x{array.tobytes().hex()}"> : {TENSOR.format(element)}'
        for (name, element), array in zip(GIVEN.items(), ARGUMENTS, strict=True)
    ]
    return [*constants, *_stored_whole(Chain(seed, TENSOR))]


def _stored_whole(chain):
    load = f"%each = tensor.extract {chain.result}[%i] : {chain.type(chain.element)}"
    store = f"affine.store %each, %out[%i] : {row_of(chain.element)}"
    return [*chain.lines, f"affine.for %i = 0 to {LANES} {{", load, store, "}"]


def module_of(seeds, form):
    """Each chain has a function, and an argument of `top` for its result."""
    given = {f"%{name}s": row_of(element) for name, element in GIVEN.items()}
    outputs = {f"%out{seed}": row_of(Chain(seed, SCALAR).element) for seed in seeds}
    lines, calls = [], []
    for seed, (output, type_) in zip(seeds, outputs.items(), strict=True):
        lines += [f"func.func @chain{seed}({_parameters(given)}, %out: {type_}) {{", *form(seed), "return }"]
        calls.append(f"call @chain{seed}({', '.join(given)}, {output}) : ({', '.join(given.values())}, {type_}) -> ()")
    return "\n".join([*lines, f"func.func @top({_parameters(given | outputs)}) {{", *calls, "return }"])


def _parameters(types):
    return ", ".join(f"{name}: {type_}" for name, type_ in types.items())


def faults_of(seeds, call):
    chains = [Chain(seed, SCALAR) for seed in seeds]
    outputs = [np.zeros(LANES, f"{chain.element[0]}8") for chain in chains]
    call(*ARGUMENTS, *outputs)
    with open_context(print), np.errstate(all="ignore"):
        results = [interpreted(seed) for seed in seeds]
    for seed, chain, got, expected in zip(seeds, chains, outputs, results, strict=True):
        wanted = expected.values.astype(got.dtype)
        is_open = (expected.marks != 0) | (np.isnan(got) & np.isnan(wanted))
        for lane in np.flatnonzero((got.view("i8") != wanted.view("i8")) & ~is_open)[:1]:
            given = ", ".join(f"%{name} = {array[lane]}" for name, array in zip(GIVEN, ARGUMENTS, strict=True))
            yield "\n".join([f"chain {seed}: {got[lane]} instead of {wanted[lane]} for {given}", *chain.lines])


ROUTES = [
    (on_scalars, "cleanup", 0),
    (on_scalars, "lower-llvm", 2),
    (on_scalars, "optimize", 3),
    (on_vectors, "lower-llvm", 2),
    (on_tensors, "optimize", 2),
    (on_constants, "cleanup", 0),
    (on_constants, "optimize", 0),
]


@pytest.mark.parametrize(("form", "pipeline", "level"), ROUTES)
@pytest.mark.parametrize("start", STARTS)
def test_on_the_cpu(start, form, pipeline, level):
    seeds = range(start, start + CHAINS_IN_A_MODULE)
    kernel = hclopt.parse(module_of(seeds, form)).compile("top", pipeline=pipeline, opt_level=level)
    faults = list(faults_of(seeds, kernel))
    assert not faults, "\n\n".join(faults)


@needs_headers
@pytest.mark.parametrize("start", STARTS)
def test_as_hardware(start, tmp_path):
    seeds = range(start, start + CHAINS_IN_A_MODULE)
    faults = list(faults_of(seeds, as_hardware(module_of(seeds, on_scalars), len(GIVEN) + len(seeds), tmp_path)))
    assert not faults, "\n\n".join(faults)
