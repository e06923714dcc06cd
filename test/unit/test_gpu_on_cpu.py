import random

import numpy as np
import pytest
from support import PROJECT, error, hclopt, run

import hclopt as api

RACY = (PROJECT / "examples/reverse.mlir").read_text()
REVERSE = RACY.replace("// gpu.barrier", "gpu.barrier")


def launch(body, blocks=2, x=10, y=7):
    """The body finds its element of %a in %x, at %i, and leaves the new one in %y."""
    return f"""func.func @main(%a: memref<?xi32>) {{
      %one = arith.constant 1 : index  %b = arith.constant {blocks} : index
      %nx = arith.constant {x} : index  %ny = arith.constant {y} : index
      %ready = gpu.wait async
      %done = gpu.launch async [%ready] blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %b)
          threads(%tx, %ty, %tz) in (%sx = %nx, %sy = %ny, %sz = %one) {{
        %i = affine.apply affine_map<(x, y, b) -> (x + y * {x} + b * {x * y})>(%tx, %ty, %bz)
        %x = memref.load %a[%i] : memref<?xi32>
        {body}
        memref.store %y, %a[%i] : memref<?xi32>
        gpu.terminator
      }}
      gpu.wait [%done]
      return
    }}"""


def shuffled(mode, offset):
    def model(lanes):
        sources = [{"xor": n ^ offset, "up": n - offset, "down": n + offset}.get(mode, offset) for n in range(32)]
        return [lanes[s] if 0 <= s < len(lanes) else own for own, s in zip(lanes, sources, strict=False)]

    constants = f"%o = arith.constant {offset} : i32\n%w = arith.constant 32 : i32"
    return f"{constants}\n%y, %v = gpu.shuffle {mode} %x, %o, %w : i32", 32, model


COLLECTIVES = [
    *(shuffled(mode, 5) for mode in ("xor", "up", "down", "idx")),
    ("%y = gpu.all_reduce add %x {} : (i32) -> i32", 70, lambda lanes: [sum(lanes)] * 70),
    (
        "%y = gpu.all_reduce %x { ^bb0(%p: i32, %q: i32): %r = arith.maxsi %p, %q : i32\n"
        "gpu.yield %r : i32 } : (i32) -> i32",
        70,
        lambda lanes: [max(lanes)] * 70,
    ),
    ("%y = gpu.subgroup_reduce minsi %x : (i32) -> i32", 32, lambda lanes: [min(lanes)] * len(lanes)),
    (
        "%y = gpu.subgroup_reduce add %x cluster(size = 4, stride = 2) : (i32) -> i32",
        8,
        lambda lanes: [sum(lanes[n % 2 :: 2]) for n in range(len(lanes))],
    ),
]


@pytest.mark.parametrize(("body", "group", "model"), COLLECTIVES)
def test_collectives(body, group, model):
    given = np.random.default_rng(0).integers(-99, 99, (2, 70), np.int32)
    wanted = [x for block in given.tolist() for n in range(0, 70, group) for x in model(block[n : n + group])]
    api.parse(launch(body)).compile(opt_level=0)(flat := given.ravel())
    assert flat.tolist() == wanted


def test_a_barrier_that_some_threads_miss():
    body = "%first = arith.cmpi ult, %ty, %one : index\nscf.if %first { gpu.barrier }\n%y = arith.addi %x, %x : i32"
    said = error(launch(body), "--run", f"--arg={[0] * 140}")
    assert "only 10 of 70 threads reach this barrier" in said and "thread 10 has ended" in said
    apart = body.replace("{ gpu.barrier }", "{ gpu.barrier } else { gpu.barrier }")
    assert "thread 10 waits at this barrier instead" in error(launch(apart), "--run", f"--arg={[0] * 140}")


@pytest.mark.parametrize("seed", range(12))
def test_races_are_those_of_a_model(seed):
    chosen, lines, accesses, phase = random.Random(seed), ["%y = arith.addi %x, %x : i32"], [], 0
    blocks = chosen.choice([1, 1, 2])
    for n in range(3):
        kind, scale, offset = chosen.choice("rwwa"), chosen.choice([0, 1, 1, 1]), chosen.choice([0, 0, 1])
        lines.append(f"%at{n} = affine.apply affine_map<(i) -> (i * {scale} + {offset + 10})>(%i)")
        op = {"r": f"%v{n} = memref.load", "w": "memref.store %x,", "a": f"%v{n} = memref.atomic_rmw addi %x,"}[kind]
        lines.append(f"{op} %a[%at{n}] : {'(i32, memref<?xi32>) -> i32' if kind == 'a' else 'memref<?xi32>'}")
        accesses += [(t, t * scale + offset, kind, phase) for t in range(3 * blocks)]
        if chosen.random() < 0.6:
            lines.append("gpu.barrier")
            phase += 1
    is_racy = any(
        t != u and at == to and (k != m or k == "w") and (p == q or t // 3 != u // 3)
        for t, at, k, p in accesses
        for u, to, m, q in accesses
    )
    kernel = api.parse(launch("\n".join(lines), blocks, 3, 1)).compile(pipeline="gpu-on-cpu{check-races}", opt_level=0)
    try:
        said = str(kernel(np.zeros(20, np.int32)))
    except api.Error as failure:
        said = str(failure)
    assert ("race:" in said) == is_racy


def test_checks_reach_kernels():
    assert run(REVERSE, [1, 2, 3, 4], flags=["--check-races", "--pipeline=lower-llvm"]) == [[4, 3, 2, 1]]
    hclopt(REVERSE, "--check-each", "--pipeline=lower-nvvm", "--stop-after=kernels")
    outside = REVERSE.replace("subi %c3", "subi %c4")
    assert "<stdin>:13:10: error" in error(outside, "--run", "--arg=random", "--check-bounds")
    assert "gpu-on-cpu" in error(REVERSE, "--pipeline=lower-llvm")


def test_the_copies_of_lower_nvvm_are_those_needed():
    moved = hclopt(REVERSE, "--pipeline=lower-nvvm", "--stop-after=kernels").stdout
    assert run(moved, [1, 2, 3, 4]) == [[4, 3, 2, 1]]
    assert run("\n".join(line for line in moved.splitlines() if "memcpy  %arg0" not in line), [1, 2, 3, 4]) == [
        [1, 2, 3, 4]
    ]
    assert b"mgpuMemcpy" in hclopt(REVERSE, "--pipeline=lower-nvvm", "--emit=llvm").stdout.encode()


LANES = """func.func @main() -> memref<6xi32> {
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %results = memref.alloc() : memref<6xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c6, %sy = %c1, %sz = %c1) {
    %lane = arith.index_cast %tx : index to i32
    %one = arith.constant 1 : i32
    %two = arith.constant 2 : i32
    %none = arith.constant -1 : i32
    gpu.barrier
    %takes_part = arith.cmpi PREDICATE, %lane, %two : i32
    %result = scf.if %takes_part -> i32 {
      COLLECTIVE
      scf.yield %r : i32
    } else {
      scf.yield %none : i32
    }
    memref.store %result, %results[%tx] : memref<6xi32>
    gpu.terminator
  }
  return %results : memref<6xi32>
}"""
NARROW_SHUFFLE = "%x, %valid = gpu.shuffle xor %lane, %one, %two : i32\n%r = arith.select %valid, %x, %two : i32"


@pytest.mark.parametrize(
    ("predicate", "collective", "expected"),
    [
        ("ugt", "%r = gpu.subgroup_broadcast %lane, first_active_lane : i32", [-1, -1, -1, 3, 3, 3]),
        ("ne", "%r = gpu.subgroup_reduce add %lane : (i32) -> i32", [13, 13, -1, 13, 13, 13]),
        ("ult", NARROW_SHUFFLE, [1, 0, -1, -1, -1, -1]),
        ("ne", NARROW_SHUFFLE, [1, 0, -1, 2, 2, 2]),
    ],
)
def test_a_collective_takes_in_the_lanes_that_are_active_and_within_its_width(predicate, collective, expected):
    assert run(LANES.replace("PREDICATE", predicate).replace("COLLECTIVE", collective)) == [expected]
