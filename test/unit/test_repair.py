import re

import pytest
from support import PROJECT, error, hclopt, run, run_here

from hclopt.support.diagnostics import HcloptError

T, M = "tensor<2xi32>", "memref<2xi32>"
UNCARRIED = (PROJECT / "examples" / "uncarried.mlir").read_text()
LATE = """#map = affine_map<() -> (1)>
"builtin.module"() ({
  "func.func"() ({
  ^bb0(%arg0: memref<2xi32>):
    %0 = "arith.addi"(%1, %1) : (i32, i32) -> i32
    %1 = "affine.load"(%arg0) {map = #map} : (memref<2xi32>) -> i32
    "func.return"(%0) : (i32) -> ()
  }) {function_type = (memref<2xi32>) -> i32, sym_name = "top"} : () -> ()
}) : () -> ()
"""
TRACEBACK = """Traceback (most recent call last):
  File "build.py", line 3, in <module>
    s = hcl.create_schedule([a], kernel)
MLIRError: Unable to verify:
error: "-":5:10: operand #0 does not dominate this use
 note: "-":5:10: see current operation: %0 = "arith.addi"(%1, %1) : (i32, i32) -> i32
"""


def top(body, result="i32"):
    return f"""func.func @top(%m: {M}, %t: {T}, %x: i32, %c: i1) -> ({result}) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      {body}
    }}"""


def repaired(text):
    return run_here(text, [[3, 4], [5, 6], 7, 0], repair=True)[0]


def refusal(text):
    with pytest.raises(HcloptError) as caught:
        repaired(text)
    return "\n".join(diagnostic.help for diagnostic in caught.value.diagnostics)


@pytest.mark.parametrize(
    "paste",
    [
        TRACEBACK + "// Verification failed, printing generic form\n{}",
        TRACEBACK + "{}Process finished with exit code 1\n",
        "Here is the IR, any idea?\n```mlir\n{}```\nThanks!",
        "```\n" + TRACEBACK + "```\nand then\n```\n{}\n```\n\n  \n",
    ],
)
def test_dumps_as_people_paste_them(paste):
    assert run(paste.format(LATE), [3, 4], flags=["--repair"]) == [8]
    line = paste.format(LATE).splitlines().index('    %0 = "arith.addi"(%1, %1) : (i32, i32) -> i32') + 1
    assert f"<stdin>:{line}:10: error: operand #0 does not dominate this use" in error(paste.format(LATE))


def test_a_typing_error_is_not_taken_for_a_log():
    assert "1:1: error:" in error("fnuc.func @lost() { return }\nfunc.func @kept() { return }")


def test_what_a_dump_lacks_is_named():
    assert "never defines #map" in error(LATE.partition("\n")[2], "--repair")
    assert "5:23: error: MLIR printed <<UNKNOWN SSA VALUE>>" in error(
        LATE.replace("(%1, %1)", "(<<UNKNOWN SSA VALUE>>, %1)")
    )


def test_a_failed_dump_that_reads_as_valid():
    assert "may have been captured" in hclopt("// Verification failed, printing generic form\nmodule {}").stderr


def test_all_faults_are_explained_in_one_run():
    shown = error(
        top("""%a = arith.addi %b, %x : i32
      %b = arith.muli %x, %x : i32
      scf.if %c { %q = arith.divsi %a, %x : i32 }
      return %q : i32""")
    )
    assert re.findall(r"^<stdin>:(\d+):\d+: (\w+)", shown, re.MULTILINE) == [
        ("4", "error"),
        ("5", "note"),
        ("7", "error"),
        ("6", "note"),
        ("6", "note"),
    ]
    assert "--repair can mend this" in shown and "--repair cannot mend this: it needs a division" in shown


def test_several_definitions_that_fit_are_listed():
    shown = error(
        top("""scf.if %c { %v = arith.addi %x, %x : i32 }
      scf.if %c { %v = arith.muli %x, %x : i32 }
      return %v : i32"""),
        "--repair",
    )
    assert "2 definitions of that name and type fit" in shown and shown.count("it could be this one") == 2


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (f"scf.if %c {{ %v = memref.load %m[%c0] : {M} }} memref.store %x, %m[%c1] : {M}", "written in between"),
        (f"scf.if %c {{ %v = memref.load %m[%c0] : {M} }} func.call @other() : () -> i32", "written in between"),
        ("scf.if %c { %v = func.call @other() : () -> i32 }", "side effect"),
        ("scf.if %c { %v = arith.remui %x, %x : i32 }", "must not leave its guard"),
        ("affine.for %i = 0 to 2 { %v = arith.index_cast %i : index to i32 }", "loop's own variable"),
        ("%v = arith.addi %w, %x : i32\n%w = arith.addi %v, %x : i32", "depends on the op that uses it"),
    ],
)
def test_unsafe_repairs_are_refused(body, reason):
    assert reason in refusal(top(f"{body}\nreturn %v : i32") + "\nfunc.func private @other() -> i32")


def test_safe_loads_and_divisions_are_rebuilt():
    body = f"""%other = memref.alloca() : {M}
      scf.if %c {{
        %two = arith.constant 2 : i32
        %loaded = memref.load %m[%c1] : {M}
        %v = arith.divsi %loaded, %two : i32
      }}
      memref.store %x, %other[%c1] : {M}
      return %v : i32"""
    assert repaired(top(body)) == [2]


def test_a_tensor_filled_in_a_branch_is_filled_again():
    body = f"""%room = tensor.empty() : {T}
      scf.if %c {{ %v = linalg.fill ins(%x : i32) outs(%room : {T}) -> {T} }}
      return %v : {T}"""
    assert repaired(top(body, T)) == [[7, 7]]


def test_slices_and_linalg_updates_are_carried():
    body = f"""%u = tensor.splat %x : {T}
      affine.for %i = 0 to 2 {{
        %sum = linalg.add ins(%t, %u : {T}, {T}) outs(%t : {T}) -> {T}
        %first = tensor.extract_slice %t[0] [1] [1] : {T} to tensor<1xi32>
        %unused = tensor.insert_slice %first into %u[%i] [1] [1] : tensor<1xi32> into {T}
      }} {{loop_name = "i"}}
      return %sum, %u : {T}, {T}"""
    assert repaired(top(body, f"{T}, {T}")) == [[24, 20], [12, 24]]
    assert 'loop_name = "i"' in hclopt(top(body, f"{T}, {T}"), "--repair").stdout


def test_an_inner_loop_that_does_carry_its_tensor():
    body = f"""affine.for %i = 0 to 3 {{
        %inner = affine.for %j = 0 to 2 iter_args(%it = %t) -> {T} {{
          %old = tensor.extract %it[%j] : {T}
          %new = arith.addi %old, %x : i32
          %next = tensor.insert %new into %it[%j] : {T}
          affine.yield %next : {T}
        }}
      }}
      return %inner : {T}"""
    assert repaired(top(body, T)) == [[26, 27]]


@pytest.mark.parametrize(
    ("labels", "returned"), [(["", ""], "%a, %b"), (['{to = "A"}', '{to = "B"}'], "%t, %b"), (["", ""], "%t, %a")]
)
def test_one_variable_or_two(labels, returned):
    body = f"""affine.for %i = 0 to 1 {{ %a = tensor.insert %x into %t[%c0] {labels[0]} : {T} }}
      affine.for %i = 0 to 1 {{ %b = tensor.insert %x into %t[%c1] {labels[1]} : {T} }}
      return {returned} : {T}, {T}"""
    assert "one variable or of two" in refusal(top(body, f"{T}, {T}"))


def test_a_valid_program_is_left_alone_unless_the_pass_is_named():
    valid = UNCARRIED.replace("return %updated", "return %t")
    done = hclopt(valid, "--repair")
    assert done.stdout == hclopt(valid).stdout and "8:16: warning: this tensor update is thrown away" in done.stderr
    assert run(valid, [1, 2, 3, 4], flags=["-repair-tensor-updates"]) == [[1, 3, 6, 10]]


def test_a_named_pass_mends_only_its_own_kind():
    assert run(UNCARRIED, [1, 2, 3, 4], flags=["-repair-tensor-updates"]) == [[1, 3, 6, 10]]
    assert "--repair can mend this" in error(UNCARRIED, "-repair-order")


def generic_function(name, arguments, body, results="", attributes=""):
    types = ", ".join(re.findall(r"%\w+: ((?:[^,<]|<.*?>>?(?=,|$))+)", arguments))
    return f""""func.func"() ({{ ^bb0({arguments}):\n{body}
    }}) {{sym_name = "{name}", function_type = ({types}) -> ({results}) {attributes}}} : () -> ()\n"""


def test_a_label_exposes_a_captured_name_and_the_value_passes_down_the_chain():
    allocate = (
        f'"memref.alloc"() {{name = "NAME", unsigned, operand_segment_sizes = dense<0> : vector<2xi32>}} : () -> {M}'
    )
    text = generic_function(
        "top",
        "%x: i32",
        f""""func.call"(%x) {{callee = @middle}} : (i32) -> ()
        %0 = {allocate.replace("NAME", "out")}
        %1 = "affine.load"(%0) {{map = affine_map<() -> (1)>}} : ({M}) -> i32
        "func.return"(%1) : (i32) -> ()""",
        "i32",
    )
    text += generic_function(
        "middle", "%x: i32", '"func.call"(%x) {callee = @leaf} : (i32) -> ()\n"func.return"() : () -> ()'
    )
    text += generic_function(
        "leaf",
        "%x: i32",
        f"""%0 = {allocate.replace("NAME", "scratch")}
        %2 = "arith.addi"(%x, %x) : (i32, i32) -> i32
        %1 = "arith.addi"(%2, %2) : (i32, i32) -> i32
        "affine.store"(%1, %0) {{map = affine_map<() -> (1)>, to = "out"}} : (i32, {M}) -> ()
        "func.return"() : () -> ()""",
        attributes=', itypes = "s"',
    )
    text = "// Verification failed, printing generic form\n" + text
    assert run(text, 5, flags=["--repair"]) == [20]
    assert 'itypes = "su"' in hclopt(text, "--repair").stdout


def test_a_view_on_one_side_of_a_call():
    view = "memref<2xi32, strided<[1], offset: 2>>"
    text = generic_function(
        "first",
        f"%m: {M}",
        f"""%0 = "affine.load"(%m) {{map = affine_map<() -> (0)>}} : ({M}) -> i32
        "func.return"(%0) : (i32) -> ()""",
        "i32",
    )
    text += generic_function(
        "top",
        f"%all: memref<4xi32>, %m: {M}",
        f"""%0 = "memref.subview"(%all) {{static_offsets = [2],
          static_sizes = [2], static_strides = [1],
          operand_segment_sizes = array<i32: 1, 0, 0, 0>}} : (memref<4xi32>) -> {view}
        %1 = "func.call"(%0) {{callee = @first}} : ({view}) -> i32
        %2 = "func.call"(%m) {{callee = @first}} : ({M}) -> i32
        "func.return"(%1, %2) : (i32, i32) -> ()""",
        "i32, i32",
    )
    assert run(text, [1, 2, 3, 4], [5, 6], flags=["--repair"]) == [3, 5]


def test_signedness_with_two_meanings_is_refused():
    def widen(op):
        return generic_function(
            "top", "%x: ui8", f'%0 = "arith.{op}"(%x) : (ui8) -> i32\n"func.return"(%0) : (i32) -> ()', "i32"
        )

    assert run(widen("extui"), 200, flags=["--repair"]) == [200]
    assert "takes its operand as signed, but it is ui8" in error(widen("extsi"), "--repair")


def test_a_loop_with_a_bound_that_is_not_affine():
    bounds = "lower_bound = affine_map<() -> (0)>, step = 1, upper_bound = affine_map<()[s] -> (s, 2)>"
    text = generic_function(
        "top",
        "%m: memref<2xindex>",
        f""""affine.for"() ({{ ^bb0(%i: index):
          %n = "affine.load"(%m, %i) {{map = affine_map<(i) -> (i)>}} : (memref<2xindex>, index) -> index
          "affine.for"(%n) ({{ ^bb0(%j: index):
            "affine.if"(%j) ({{
              "affine.store"(%j, %m, %j) {{map = affine_map<(j) -> (j)>}} : (index, memref<2xindex>, index) -> ()
              "affine.yield"() : () -> ()
            }}, {{}}) {{condition = affine_set<(j) : (j - 1 == 0)>}} : (index) -> ()
            "affine.yield"() : () -> ()
          }}) {{{bounds}}} : (index) -> ()
          "affine.yield"() : () -> ()
        }}) {{{bounds.replace("[s] -> (s, 2)", " -> (1)")}}} : () -> ()
        "func.return"(%m) : (memref<2xindex>) -> ()""",
        "memref<2xindex>",
    )
    assert [run(text, [n, 9], flags=["--repair"]) for n in (1, 5)] == [[[1, 9]], [[5, 1]]]


def test_affine_operands_in_custom_syntax():
    body = f"""scf.for %i = %c0 to %c1 step %c1 {{
        %old = affine.load %m[%i + 1] : {M}
        affine.for %j = 0 to %i {{ }}
        affine.store %old, %m[%i] : {M}
      }}
      return %m : {M}"""
    assert repaired(top(body, M)) == [[4, 4]]


def test_casts_of_half_lowered_ir_are_kept():
    text = (
        "func.func @f(%x: i64) -> index { %0 = builtin.unrealized_conversion_cast %x : i64 to index return %0 : index }"
    )
    assert hclopt(text, "--repair").stdout == hclopt(text).stdout != ""
