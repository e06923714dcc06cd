"""`--load Dialect.td`. Each distinct input costs seconds of compiling, so most tests share two."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import COMMAND, PROJECT, TOOLS, environment, error, hclopt, needs_compiler

from hclopt.extensions import cache
from hclopt.extensions.sources import Sources
from hclopt.support.diagnostics import HcloptError

pytestmark = needs_compiler
FIX = PROJECT / "examples/fix"
GAPS = [f"--load={PROJECT}/test/unit/dialects/{name}" for name in ("Gaps.td", "gaps.cpp")]
HEAD = 'include "mlir/IR/OpBase.td"\ndef D : Dialect { let name = "d"; }\n'


def test_the_example_s_lit_tests():
    done = subprocess.run([TOOLS / "lit", "-v", "-j1", FIX / "test"], env=environment(), capture_output=True, text=True)
    assert done.returncode == 0 and "Passed: 4" in done.stdout, done.stdout


def test_hooks_without_bodies_are_named_and_nothing_is_assumed_of_them():
    text = """func.func @f(%x: i32) -> (i32, i32, i32, !gap.shape<[2, 3], f32, "a">) {
      %s, %t = gap.paint <blue>, <nnan> : !gap.shape<[2, 3], f32, "a">
      %c = "gap.constant"() {value = 1 : i32} : () -> i32
      "gap.write"(%x) : (i32) -> ()
      "gap.loop"() ({^entry:}) : () -> ()
      %y = gap.same *%x : i32
      %zero = arith.remui %x, %x : i32
      return %c, %y, %zero, %s : i32, i32, i32, !gap.shape<[2, 3], f32, "a">
    }"""
    done = hclopt(text, *GAPS, "-canonicalize", "-loop-invariant-code-motion", "-verify-roundtrip")
    kept = ['gap.paint <blue>, <nnan> : !gap.shape<[2, 3], f32, "a">', '"gap.constant"()', '"gap.write"(%arg0)']
    assert [each for each in (*kept, '"gap.loop"', "return %0, %arg0, %c0_i32") if each not in done.stdout] == []
    notes = [
        "Gaps.td:33:1: note: no C++ body for getCost() of gap.paint: no Costed",
        "verify() of !gap.shape, gap.paint: only declared constraints are checked",
        "parse(), print() of gap.constant: the generic form",
        "parseUnwritten() of gap.write: the generic form",
        "getEffects() of gap.write: no MemoryEffectOpInterface",
        "the trait FromTheirHeader of gap.constant",
        "fold() of gap.constant: no folding",
        "madeElsewhere() of a pattern for gap.constant",
        "agrees() of gap.ask: a call of it ends the run",
        "::elsewhere::ElsewhereDialect",
    ]
    assert [each for each in notes if each not in done.stderr] == []
    assert "gap.same" not in done.stderr and "gap.odd" not in done.stderr
    assert hclopt(text, *GAPS, "--quiet").stderr == ""


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ('"gap.odd"() {value = 2 : i32} : () -> ()', "<stdin>:1:1: error: 'gap.odd' op is even"),
        ("func.func @f(%x: i8) { %y = gap.same *%x : i8 return }", "must be word"),
        ('"gap.ask"() : () -> ()', "AskOp::agrees() was called, and has no C++ body"),
        ("func.func private @f(!gap.list<i1>)", "'gap.list' cannot be read without its C++"),
        ("func.func private @f(!other.nothing)", "unknown `nothing` in dialect `other`"),
    ],
)
def test_the_bodies_that_are_there_are_run(text, wanted):
    assert wanted in error(text, *GAPS, "--quiet")


def test_a_pass_on_any_function_reaches_the_dialect_s_own():
    text = """module { "other.func"() <{sym_name = "f", function_type = () -> ()}> ({
      affine.for %i = 0 to 2 { "gap.odd"() {value = 1 : i32} : () -> () }
    }) : () -> () } module {}"""
    assert hclopt(text, *GAPS, "-affine-loop-unroll=unroll-factor=-1").stdout.count("gap.odd") == 2


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (HEAD + "def A : Op<D, 1>;", ["inner.td:3:", "def A : Op<D, 1>;"]),
        (HEAD + 'def A : Op<D, "a"> { let assemblyFormat = "$no attr-dict"; }', ["inner.td:3:5: error", "$no attr"]),
        (HEAD + 'include "absent.td"', ["inner.td:3:9: error", "-I DIR"]),
        (HEAD + 'def A : Op<D, "a">;\ndef B : Op<D, "a">;', ["inner.td:4:1: error: d.a is defined twice"]),
        (HEAD.replace('"d"', '"arith"'), ["inner.td:2:1: error: there is a dialect 'arith' already"]),
        ("class Nothing;", ["outer.td: error: this file defines no dialect"]),
        (HEAD + 'def A : Op<D, "a"> { let extraClassDeclaration = [{\n  int f() { return typo; }\n}]; }', [":4:3: e"]),
    ],
)
def test_an_error_points_into_the_user_s_file(text, wanted, tmp_path):
    (tmp_path / "more files").mkdir()
    (tmp_path / "more files/inner.td").write_text(text)
    (tmp_path / "outer.td").write_text('// include "commented.td"\n\ninclude "inner.td"\n')
    said = error("", "--load=outer.td", "-Imore files", cwd=tmp_path)
    assert [each for each in wanted if each not in said] == [] and "joined" not in said


def test_a_file_is_the_same_however_it_was_saved_or_named(tmp_path):
    (tmp_path / "Fix.td").write_text((FIX / "Fix.td").read_text(), "utf-16", newline="\r\n")
    assert Sources([str(tmp_path / "Fix.td")] * 2, []).text == Sources([str(FIX / "Fix.td")], []).text


def test_includes_are_found_through_the_file_s_own_folders_and_are_part_of_the_key(tmp_path):
    (folder := tmp_path / "include/Calc").mkdir(parents=True)
    (folder / "Ops.td").write_text('include "Calc/Types.td"\n')
    for text in ("def One;", 'include "Ops.td"\ndef Two;'):
        (folder / "Types.td").write_text(text)
        assert Sources([str(folder / "Ops.td")], []).text.strip() == text.splitlines()[-1].encode()


def test_many_runs_build_once_and_a_failed_build_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    script = """import time; from hclopt.extensions import cache
def build(folder): print("built"); time.sleep(0.5); open(folder + "/result", "w").write("whole")
print(open(cache.entry([b"key"], build) + "/result").read())"""
    runs = [subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) for _ in range(6)]
    assert sorted(run.communicate()[0] for run in runs) == ["built\nwhole\n", *["whole\n"] * 5]
    with pytest.raises(ZeroDivisionError):
        cache.entry([b"k", b"ey"], lambda _: 1 / 0)
    [entry] = [each for each in (tmp_path / "hclopt").iterdir() if each.is_dir()]
    os.utime(entry, (0, 0))
    cache.entry([b"new"], lambda _: None)
    assert not entry.exists()


def test_runs_that_wait_for_a_build_share_its_failure(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    builds = []

    def build(_):
        builds.append(time.sleep(0.5))
        raise HcloptError("it is broken")

    def attempt(_):
        with pytest.raises(HcloptError, match="it is broken"):
            cache.entry([b"key"], build)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(attempt, range(4)))
    attempt(None)
    assert len(builds) == 2


def test_nothing_is_loaded_from_a_cache_that_others_can_write_to(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (tmp_path / "hclopt").mkdir()
    (tmp_path / "hclopt").chmod(0o777)
    with pytest.raises(HcloptError, match="others can write"):
        cache.entry([b"key"], lambda _: None)


def test_a_missing_compiler_is_named():
    done = hclopt("", f"--load={FIX}/Fix.td", status=1, env={**os.environ, "CXX": "no-such-c++"})
    assert "'no-such-c++' is not there" in done.stderr


def test_the_api_and_a_server_load_a_dialect(tmp_path):
    script = f"""import hclopt
earlier = hclopt.parse("func.func private @f()")
hclopt.extend("{FIX}/Fix.td", "{FIX}/passes.py")
hclopt.extend("{FIX}/Fix.td")
earlier.run_pipeline("lower-fix")
print(hclopt.read("{FIX}/mean.mlir").run_pipeline("lower-fix").compile("main")(1, 2))"""
    assert hclopt("", "-c", script, command=[sys.executable]).stdout == "2.25\n"
    twice = f"hclopt {FIX}/mean.mlir --load {FIX}/Fix.td | grep -c fix.neg; hclopt {FIX}/mean.mlir"
    done = hclopt("", "--with-server", "sh", "-c", twice, command=COMMAND, status=1, env=environment())
    assert done.stdout == "2\n" and "'fix' is not an upstream dialect" in done.stderr


LOADS = [f"--load={FIX}/Fix.td", f"--load={FIX}/passes.py"]
MEAN = (FIX / "mean.mlir").read_text()


@pytest.mark.parametrize(
    "flags",
    [
        ["-lower-fix"],
        ["--meaning=lower-fix", "--pipeline=optimize", "--check-bounds"],
        ["--meaning=lower-fix,lower-llvm", "-cse", "-canonicalize", "--stop-after=cse"],
        ["--meaning=lower-fix", "--interpret"],
    ],
)
def test_a_function_with_the_dialect_s_types_runs_in_what_they_become(flags):
    assert hclopt(MEAN, *LOADS, *flags, "--run", "-e=mean", "--arg=7", "--arg=11").stdout == "8\n"


def test_without_a_meaning_the_message_asks_for_one():
    assert "--meaning" in error(MEAN, *LOADS, "--run", "-e=mean", "--arg=7", "--arg=11")
    assert "--meaning" in error(MEAN, *LOADS, "--run", "--arg=7", "--arg=11")
    assert "--meaning" in error(MEAN, *LOADS, "-join-halves", "--check-each")
    assert "unknown pass" in error(MEAN, *LOADS, "--meaning=lower-fox", status=2)


def test_a_wrong_rewrite_is_reduced_and_replayed():
    flags = [*LOADS, "--meaning=lower-fix", "--check-each"]
    reduced = hclopt(MEAN, *flags, "-canonicalize", "-join-halves", "--reduce").stdout
    assert "fix.mul" not in reduced and "builtin.module(join-halves)" in reduced
    assert "join-halves changes what" in error(reduced, *flags, "--run-reproducer")
