"""A module that is worked on in slices prints exactly as one that is worked on whole."""

import os
import random

import pytest
from support import hclopt

from hclopt.driver import reading
from hclopt.driver.large import conversion, lowering
from hclopt.driver.task import Task
from hclopt.engine import resolve
from hclopt.engine.executor import Executor
from hclopt.engine.options import Instruments
from hclopt.ir import printing
from hclopt.ir.context import open_context
from hclopt.native.bindings import ir
from hclopt.native.print_flags import PrintFlags
from hclopt.reader import Source
from hclopt.support.files import LARGE_BYTES
from hclopt.support.printer import Printer
from hclopt.support.supervisor import Supervisor

SIGNATURE = "(memref<8xf32>, f32) -> f32"
# Each turns %x into %y, and may use %m.
USUAL = [
    "%c = arith.constant {n}.5 : f32\n%z = arith.constant 1.0 : f32\n%t = arith.mulf %x, %z : f32\n"
    "%y = arith.addf %t, %c : f32",
    "%y = affine.for %i = 0 to 8 iter_args(%s = %x) -> f32 {{ affine.store %s, %m[%i] : memref<8xf32>\n"
    "%v = affine.load %m[%i] : memref<8xf32>\n%e = math.exp %x : f32\n%t = arith.addf %v, %e : f32\n"
    "affine.yield %t : f32 }}",
    "affine.for %i = 1 to 8 step 2 {{ affine.store %x, %m[%i] : memref<8xf32> }}\n%y = math.sqrt %x : f32",
    "linalg.fill ins(%x : f32) outs(%m : memref<8xf32>)\n%y = arith.maximumf %x, %x : f32",
    "%z = complex.create %x, %x : complex<f32>\n%w = complex.mul %z, %z : complex<f32>\n"
    "%y = complex.re %w : complex<f32>",
    "%i = index.constant 0\n%v = vector.transfer_read %m[%i], %x : memref<8xf32>, vector<4xf32>\n"
    "%y = vector.reduction <add>, %v : vector<4xf32> into f32",
    "%b = arith.cmpf olt, %x, %x : f32\n%p = ub.poison : f32\n"
    "%y = scf.if %b -> f32 {{ scf.yield %p : f32 }} else {{ scf.yield %x : f32 }}",
    "%y = func.call @f{other}(%m, %x) : " + SIGNATURE,
    f"%f = func.constant @f{{other}} : {SIGNATURE}\n%y = func.call_indirect %f(%m, %x) : {SIGNATURE}",
    "%g = memref.get_global @g{table} : memref<8xf32>\n%y = affine.load %g[3] : memref<8xf32>",
]
# These have a conversion declare something.
RARE = [
    "%a = memref.alloc() : memref<8xf32>\n%y = func.call @f{other}(%a, %x) : " + SIGNATURE,
    "memref.dealloc %m : memref<8xf32>\n%y = arith.negf %x : f32",
    "%v = memref.subview %m[0][4][2] : memref<8xf32> to memref<4xf32, strided<[2]>>\n"
    "%a = memref.alloca() : memref<4xf32>\nmemref.copy %v, %a : memref<4xf32, strided<[2]>> to memref<4xf32>\n"
    "%y = affine.load %a[1] : memref<4xf32>",
    "%u = func.call @unranked(%m) : (memref<8xf32>) -> memref<*xf32>\n%y = arith.negf %x : f32",
]
UNRANKED = """func.func @unranked(%m: memref<8xf32>) -> memref<*xf32> {
  %u = memref.cast %m : memref<8xf32> to memref<*xf32>
  return %u : memref<*xf32>
}"""
TO_BRANCHES = "convert-linalg-to-loops,convert-vector-to-scf,expand-strided-metadata,lower-affine,convert-scf-to-cf"
CONVERSIONS = sorted(name for name in conversion.PASSES if name.endswith("-to-llvm"))
BEFORE = sorted(conversion.PASSES - {*CONVERSIONS, "convert-scf-to-cf"})
FIRST_SEED = int(os.environ.get("HCLOPT_FIRST_SEED", 0))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("HCLOPT_SEEDS", 24)))


def members(chosen, count, may_nest=True):
    texts = [UNRANKED, *(f'memref.global "private" constant @g{n} : memref<8xf32> = dense<{n}.0>' for n in range(3))]
    for n in range(count):
        wrapped = " attributes {llvm.emit_c_interface}" * (chosen.random() < 0.2)
        body = chosen.choice(RARE if chosen.random() < 0.04 else USUAL)
        body = body.format(n=n, other=chosen.randrange(count), table=chosen.randrange(3))
        if chosen.random() < 0.1:
            texts.append(f"func.func private @f{n}{SIGNATURE}{wrapped}")
        else:
            texts.append(f"func.func @f{n}(%m: memref<8xf32>, %x: f32) -> f32{wrapped} {{\n{body}\nreturn %y : f32 }}")
        if may_nest and chosen.random() < 0.03:
            texts.append(f"module @inner{n} {{ {members(chosen, 4, may_nest=False)} }}")
    chosen.shuffle(texts)
    return "\n".join(texts)


def both_ways(text, passes):
    with open_context(lambda _: None):
        module, steps = ir.Module.parse(text), resolve.pipeline(passes)
        in_slices = conversion.text_after(steps, module.operation, Instruments())
        Executor(print).run(steps, module.operation)
        return in_slices, printing.text(module.operation)


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(3), raising=False)


@pytest.mark.parametrize("seed", SEEDS)
def test_generated_modules(seed):
    chosen = random.Random(seed)
    text = f"module @top attributes {{a.b = {seed}}} {{ {members(chosen, chosen.randint(64, 200))} }}"
    before = [BEFORE[seed % len(BEFORE)], *chosen.sample(BEFORE, 3)]
    conversions = chosen.sample(CONVERSIONS, chosen.randint(1, len(CONVERSIONS)))
    after = chosen.sample(["reconcile-unrealized-casts", "canonicalize", "cse"], chosen.randint(0, 3))
    in_slices, whole = both_ways(text, ",".join([*before, TO_BRANCHES, *conversions, *after]))
    assert in_slices == whole


FILLING = "".join(f"func.func @f{n}() {{ return }}\n" for n in range(70))
ALLOCATES = "func.func @allocates() { %a = memref.alloc() : memref<8xf32>\nreturn }"


@pytest.mark.parametrize(
    ("first", "last"),
    [
        ("", "func.func private @m() attributes {a = affine_map<(i) -> (i)>}"),
        ("func.func private @m() attributes {a = distinct[0]<>}", ""),
        ("", 'func.func @checks(%c: i1) { cf.assert %c, "no"\nreturn }'),
        ("func.call @f0() : () -> ()", ""),
        ("module attributes {hclopt.marker} {}", ""),
    ],
    ids=["alias", "distinct", "string", "op at the top", "marker"],
)
def test_what_spans_the_module_is_left_to_the_ordinary_way(first, last):
    assert both_ways(f"{first}\n{FILLING}{last}", "convert-to-llvm")[0] is None


@pytest.mark.parametrize(
    ("first", "last", "status"),
    [
        ("func.func private @malloc(f32)", ALLOCATES, 0),
        ("func.func @w() attributes {llvm.emit_c_interface} { return }", "func.func @_mlir_ciface_w() { return }", 1),
    ],
    ids=["declaration", "wrapper"],
)
def test_a_name_that_another_slice_has_is_reported_as_ever(first, last, status):
    text = f"{first}\n{FILLING}{last}\n// {'.' * LARGE_BYTES}\n"
    ours, serial = (
        hclopt(text, "-convert-to-llvm", *more, status=status) for more in ([], ["-mlir-disable-threading"])
    )
    assert (ours.stdout, ours.stderr) == (serial.stdout, serial.stderr) and "redefinition" in ours.stderr


def test_the_command_after_passes_that_see_the_whole():
    text = f"{members(random.Random(0), 100)}\n// {'.' * LARGE_BYTES}\n"
    passes = f"--pipeline=inline,symbol-dce,{TO_BRANCHES},convert-to-llvm,reconcile-unrealized-casts"
    ours, serial = hclopt(text, passes), hclopt(text, passes, "-mlir-disable-threading")
    assert (ours.stdout, ours.stderr) == (serial.stdout, serial.stderr) and "llvm.func @f" in ours.stdout


FIXED, PAIR = "!hcl.Fixed<12, 4>", "!hcl.struct<!hcl.Fixed<12, 4>, i8>"
# Each turns %x into %y.
ON_VALUES = [
    '%y = "hcl.mul_fixed"(%x, %x) : (FIXED, FIXED) -> FIXED',
    "%y = func.call @h{other}(%x) : (FIXED) -> FIXED",
    "%i = hcl.fixed_to_int(%x) : FIXED -> i8\n%r = hcl.bit_reverse(%i : i8)\n%y = hcl.int_to_fixed(%r) : i8 -> FIXED",
    "%i = arith.constant {n} : i8\n%s = hcl.struct_construct(%x, %i) : FIXED, i8 -> PAIR\n"
    "%y = hcl.struct_get %s[0] : PAIR -> FIXED",
    "%g = hcl.get_global_fixed @table : memref<2xFIXED>\n%y = affine.load %g[1] : memref<2xFIXED>",
    "%g = memref.get_global @cell : memref<FIXED>\n%y = affine.load %g[] : memref<FIXED>",
    'hcl.print(%x) {{format = "%f {n}"}} : FIXED\n%y = "hcl.add_fixed"(%x, %x) : (FIXED, FIXED) -> FIXED',
    "%b = hcl.cmp_fixed slt, %x, %x : FIXED\n%y = arith.select %b, %x, %x : FIXED",
]


def design(chosen, count, more=""):
    texts = ['memref.global "private" @table : memref<2xi64> = dense<3>', "memref.global @cell : memref<FIXED>"]
    for n in range(count):
        body = chosen.choice(ON_VALUES).format(n=n, other=chosen.randrange(count))
        texts.append(f"func.func @h{n}(%x: FIXED) -> FIXED {{\n{body}\nreturn %y : FIXED }}")
    chosen.shuffle(texts)
    return "\n".join([*texts, more]).replace("FIXED", FIXED).replace("PAIR", PAIR)


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_hcl_lowered_in_slices(seed):
    chosen, texts, answers = random.Random(seed), [], []
    source = design(chosen, chosen.randint(24, 80)).encode()

    def shortcut(steps, inventory):
        answers.append(lowering.run(unit, Supervisor(Printer()), steps, inventory))
        return answers[-1]

    for way in (shortcut, None):
        with open_context(print):
            unit, _ = reading.load(Source("a.mlir", source), Task(), print, compiles=False)
            Executor(print, shortcut=way).run(resolve.pipeline("lower-hcl"), unit.root)
            texts.append(printing.text(unit.root, PrintFlags(debuginfo=True)))
    assert texts[0] == texts[1] and answers.count(True) == 1


@pytest.mark.parametrize(
    ("more", "status", "said"),
    [
        ("", 0, ""),
        ("%i = arith.constant 1 : index\n%j = arith.constant 3 : index\n"
         "%s = hcl.get_slice(%w : i8, %i, %j) -> i2", 0, "empty"),
        ("%s = hcl.struct_construct(%t) : tensor<?xFIXED> -> !hcl.struct<tensor<?xFIXED>>", 1, "no fixed size"),
        ("%m = memref.alloc() : memref<!hcl.struct<tensor<?xFIXED>>>", 1, "cannot lower the type"),
    ],
    ids=["nothing", "warning", "error", "type made in a slice"],
)  # fmt: skip
def test_what_is_said_of_the_last_slice(more, status, said):
    last = f"func.func @last(%w: i8, %t: tensor<?xFIXED>) {{\n{more}\nreturn }}\n// {'.' * LARGE_BYTES}\n"
    text, flags = design(random.Random(0), 40, last), ([], ["-mlir-disable-threading"])
    ours, serial = (hclopt(text, "--pipeline=lower-hcl", *each, status=status) for each in flags)
    assert (ours.stdout, ours.stderr) == (serial.stdout, serial.stderr) and said in ours.stderr
