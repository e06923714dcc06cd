"""Schedules that must be accepted, those that must be refused, and the form that they leave."""

import re

import pytest
from schedules import assert_keeps_results, nest, program, refusal, results, scheduled, statement
from support import error, hclopt, run


def stage(text, loops=("i 7", "j 5"), name="s", **options):
    return nest(name, loops, statement(text, **options))


def two_stages(producer, consumer, first=("i 7", "j 5"), second=("i 7", "j 5"), between=""):
    stages = stage(producer, first, "p"), between, stage(consumer, second, "c")
    return "\n".join(['%T = memref.alloc() {name = "T"} : !m', *stages])


GEMM_LOOPS = ("i 7", "j 5", "k 3 reduction")
GEMM = stage("C[i, j] = A[i, k] * B[k, j] + C[i, j]", GEMM_LOOPS)
COPY = stage("B[i, j] = A[i, j]")
BLUR = stage("B[i, j] = A[i, j + 3] ~ A[i, j] ~ A[i + 2, j + 1] ~ C[i, j]")
CONVOLUTION = stage("B[i, j] = A[i * 2 + r, j * 2 + q] * C[r, q] + B[i, j]", ("i 7", "j 7", "r 3 reduction", "q 4"))
WAVEFRONT = stage("A[i + 1, j + 1] = A[i, j + 1] ~ A[i + 1, j]")
SKEWED = stage("A[i + 1, j] = A[i, j + 1] ~ A[i + 1, j]")
TRIANGLE = stage("B[i, j] = A[j, i] ~ B[i, j]", ("i 9", "j = affine_map<(d) -> (d)>(%i) to 9"))
TOTAL = "B[0, 0] = A[i, j] + B[0, 0]"
CHAIN = two_stages("T[i, j] = A[i, j] ~ A[j, i]", "B[i, j] = T[i, j] ~ C[i, j]")
STENCIL = two_stages("T[i, j] = A[i, j]", "B[i, j] = T[i, j] ~ T[i + 1, j + 2]", ("i 9", "j 8"))
SCATTER = nest(
    "s",
    ("i 4", "j 4"),
    """%v = affine.load %A[%i, %j] : !m
    %wide = arith.index_cast %v : i32 to index
    %c16 = arith.constant 16 : index
    %at = arith.remui %wide, %c16 : index
    memref.store %v, %B[ROW, %at] : !m""",
)
LARGEST = nest(
    "s",
    ("i 7", "j 5"),
    """%new = affine.load %A[%i, %j] : !m
    %old = affine.load %C[0, 0] : !m
    %wins = arith.cmpi sgt, %new, %old : i32
    %best = arith.select %wins, %new, %old : i32
    affine.store %best, %C[0, 0] : !m""",
)
CALLEE = """func.func private @cell(%X: !m, %i: index, %j: index) {
  STATEMENT
  return
}"""
CALLS = nest("s", ("i 7", "j 5"), "func.call @cell(%A, %i, %j) : (!m, index, index) -> ()")
SWAP = "hcl.reorder($s/j, $s/i)"
TRANSPOSE = "{layout = affine_map<(a, b) -> (b, a)>} -> !m"

LEGAL = {
    "uneven split": (SKEWED, "%o, %n = hcl.split($s/j, 3) %p, %q = hcl.split(%n, 2)"),
    "factor beyond the loop": (SKEWED, "hcl.split($s/i, 9)"),
    "split of a stepped loop": (stage("B[i, j] = A[j, i]", ("i = 3 to 14 step 2", "j 5")), "hcl.split($s/i, 4)"),
    "uneven halves swapped": (COPY, "%o, %n = hcl.split($s/i, 3) hcl.reorder(%n, %o)"),
    "uneven halves fused": (SKEWED, "%o, %n = hcl.split($s/i, 3) hcl.fuse(%o, %n, $s/j)"),
    "tiled wavefront": (WAVEFRONT, "hcl.tile($s/i, $s/j, 3, 2)"),
    "swapped wavefront": (WAVEFRONT, SWAP),
    "swapped triangle": (TRIANGLE, SWAP),
    "tiled triangle": (TRIANGLE, "hcl.tile($s/i, $s/j, 4, 2)"),
    "integer sum in any order": (stage(TOTAL), SWAP),
    "maximum in any order": (LARGEST, SWAP),
    "histogram in any order": (
        SCATTER.replace("ROW", "%at").replace(
            "memref.store %v", "%n = memref.load %B[%at, %at] : !m\n%more = arith.addi %n, %v : i32\nmemref.store %more"
        ),
        SWAP,
    ),
    "reduction outermost": (GEMM, "hcl.reorder($s/k, $s/j, $s/i)"),
    "scatter within a row": (SCATTER.replace("ROW", "%i"), SWAP),
    "write buffer keeps contents": (GEMM, "hcl.buffer_at(%C : !m, $s/i) -> !m"),
    "write buffer of one element": (CONVOLUTION, "hcl.buffer_at(%B : !m, $s/j) -> !m"),
    "write buffer of a column": (stage("B[j * 2, i + 1] = A[i, j]"), "hcl.buffer_at(%B : !m, $s/i) -> !m"),
    "write buffer over the edge": (
        stage("B[i, j] = A[i, j]", ("i 16", "j 16")),
        "%t:4 = hcl.tile($s/i, $s/j, 5, 3) hcl.buffer_at(%B : !m, %t#1) -> !m",
    ),
    "window with gaps, in any order": (BLUR, "hcl.reuse_at(%A : !m, $s/j) -> !m"),
    "window in place": (stage("A[i, j] = A[i, j] ~ A[i, j + 1]"), "hcl.reuse_at(%A : !m, $s/j) -> !m"),
    "strided line buffer and window": (
        CONVOLUTION,
        "%l = hcl.reuse_at(%A : !m, $s/i) -> !m %w = hcl.reuse_at(%l : !m, $s/j) -> !m "
        "hcl.partition(%l : !m, CompletePartition, 1) hcl.partition(%w : !m, CompletePartition, 0)",
    ),
    "window in an uneven tile": (BLUR, "%o, %n = hcl.split($s/j, 3) hcl.reuse_at(%A : !m, %n) -> !m"),
    "producer at the inner loop": (CHAIN, "hcl.compute_at($p, $c, $c/j)"),
    "producer at the outer loop": (CHAIN, "hcl.compute_at($p, $c, $c/i)"),
    "producer in a split consumer": (CHAIN, "%o, %n = hcl.split($c/i, 3) hcl.compute_at($p, $c, %o)"),
    "producer of a stencil": (STENCIL + "\nmemref.copy %T, %C : !m to !m", "hcl.compute_at($p, $c, $c/j)"),
    "producer of a diagonal": (
        two_stages("C[i, j] = A[i, j]", "B[i, j] = C[j + 1, j + 1] ~ C[i, i]"),
        "hcl.compute_at($p, $c, $c/i)",
    ),
    "producer that accumulates": (
        two_stages("C[i, j] = A[i, k] + C[i, j]", "B[i, j] = C[i + 1, j] ~ C[i, j]", GEMM_LOOPS),
        "hcl.compute_at($p, $c, $c/j)",
    ),
    "siblings of different sizes": (
        two_stages("C[i, j] = A[i, j]", "B[i, j] = A[j, i]", ("i 9", "j 3")),
        "hcl.compute_at($p, $c, $c/j)",
    ),
    "reshape of an argument": (GEMM, "hcl.reshape %C : !m to memref<2x32x4xi32>"),
    "reform of an argument, twice": (GEMM, f"hcl.reform(%A : !m) {TRANSPOSE} hcl.reshape %A : !m to memref<256xi32>"),
    "reform under a computed index": (SCATTER.replace("ROW", "%i"), f"hcl.reform(%B : !m) {TRANSPOSE}"),
    "replace by the output": (CHAIN, "hcl.replace(%T : !m, %B : !m)"),
    "outline, then go on": (CHAIN, "hcl.outline($p, $c) hcl.split($c/i, 2)"),
    "outline a body": (GEMM, '%o, %n = hcl.split($s/i, 2) hcl.outline($s) {axis = "j"}'),
    "hints": (COPY, "hcl.unroll($s/j) hcl.pipeline($s/i, 2) hcl.host_xcel_to(%A : !m, FPGADevice)"),
}

ILLEGAL = {
    "swap": (SKEWED, SWAP, "read-after-write dependence on %arg0"),
    "tile": (SKEWED, "hcl.tile($s/i, $s/j, 2, 2)", "read-after-write"),
    "last write": (stage("B[i + j, 0] = A[i, j]"), SWAP, "write-after-write"),
    "a recurrence is no reduction": (
        stage("B[0, 0] = B[0, 0] ~ A[i, j]", ("i 4 reduction", "j 4 reduction")),
        SWAP,
        "dependence",
    ),
    "a choice that is no maximum": (LARGEST.replace("sgt", "ne"), SWAP, "dependence"),
    "buffer for what is only read": (
        STENCIL,
        "%b = hcl.buffer_at(%A : !m, $p/i) -> !m",
        "no affine.store",
    ),
    "prints": (
        nest("s", ("i 2", "j 2"), "hcl.print(%i) : index"),
        SWAP,
        "dependence on the program's output",
    ),
    "through a view": (
        "%V = memref.subview %A[1, 0] [8, 8] [1, 1] : !m to memref<8x8xi32, strided<[16, 1], offset: 16>>\n"
        + nest(
            "s",
            ("i 7", "j 5"),
            "%v = affine.load %A[%i, %j + 1] : !m\n"
            "affine.store %v, %V[%i, %j] : memref<8x8xi32, strided<[16, 1], offset: 16>>",
        ),
        SWAP,
        "cannot decide",
    ),
    "scatter": (SCATTER.replace("ROW", "%at"), SWAP, "at an index that is not affine"),
    "stale window": (stage("A[i, j + 1] = A[i, j] ~ A[i, j + 2]"), "hcl.reuse_at(%A : !m, $s/j) -> !m", "old value"),
    "no window": (COPY, "hcl.reuse_at(%A : !m, $s/j) -> !m", "nothing to reuse"),
    "buffer that is bypassed": (
        nest("s", ("i 4", "j 4"), statement("B[i, j] = A[i, j]") + "\n%x = memref.load %B[%i, %j] : !m"),
        "hcl.buffer_at(%B : !m, $s/i) -> !m",
        "read-after-write",
    ),
    "buffer at the innermost loop": (COPY, "hcl.buffer_at(%B : !m, $s/j) -> !m", "innermost"),
    "consumer overwrites the input": (
        two_stages("T[i, j] = A[i, j]", "A[i + 1, j] = T[i, j]"),
        "hcl.compute_at($p, $c, $c/j)",
        "write-after-read",
    ),
    "a stage in between": (
        two_stages("T[i, j] = A[i, j]", "B[i, j] = T[i, j]", between=stage("C[i, j] = T[i, j]")),
        "hcl.compute_at($p, $c, $c/j)",
        "cannot move past",
    ),
    "outline past a stage": (
        two_stages("T[i, j] = A[i, j]", "B[i, j] = T[i, j]", between=stage("C[i, j] = T[i, j]")),
        "hcl.outline($p, $c)",
        "cannot move past",
    ),
    "unify different sums": (
        two_stages("T[i, j] = A[i, j] + A[i, j]", "B[i, j] = T[i, j] * T[i, j]"),
        'hcl.outline($p) hcl.outline($c) {unify = "Stage_p"}',
        "compute different things",
    ),
    "stream read out of order": (
        two_stages("T[i, j] = A[i, j]", "B[i, j] = T[j, i]", second=("i 5", "j 7")),
        "hcl.inter_kernel_to(%T : !m, $c)",
        "another order",
    ),
    "stream read twice": (STENCIL, "hcl.inter_kernel_to(%T : !m, $c)", "more than once"),
    "replace what is still needed": (CHAIN, "hcl.replace(%T : !m, %C : !m)", "would see the other's contents"),
    "replace what the caller sees": (
        two_stages("T[i, j] = A[i, j]", "B[i, j] = T[i, j]"),
        "hcl.replace(%T : !m, %C : !m)",
        "the caller would see",
    ),
    "imperfect nest": (nest("s", ("i 4",), statement("C[i, 0] = A[i, 0]") + nest("t", ("j 4",), "")), SWAP, "perfect"),
    "zero factor": (COPY, "hcl.split($s/i, 0)", "at least 1"),
    "loop that is gone": (COPY, "hcl.split($s/i, 2) hcl.unroll($s/i)", "its loops are now: i.outer, i.inner, j"),
    "unknown stage": (COPY, "hcl.unroll($t/i)", "no stage is named 't'"),
    "fuse upside down": (COPY, "hcl.fuse($s/j, $s/i)", "directly in the one before"),
    "reshape to another size": (COPY, "hcl.reshape %A : !m to memref<255xi32>", "the 256 elements"),
    "partition without a factor": (COPY, "hcl.partition(%A : !m, CyclicPartition, 1)", "factor"),
}


@pytest.mark.parametrize("case", LEGAL)
def test_legal(case):
    after = assert_keeps_results(*LEGAL[case])
    assert set(re.findall(r"hcl\.(\w+)", after)) <= {"host_xcel_to"}
    assert after != scheduled(program(LEGAL[case][0]))


@pytest.mark.parametrize("case", ILLEGAL)
def test_illegal(case):
    body, schedule, reason = ILLEGAL[case]
    assert reason in refusal(program(body, schedule))


def test_a_refusal_shows_both_accesses_and_where_they_meet():
    text = program(SKEWED, SWAP)
    shown = error(text, "--pipeline=schedule")
    lines = [text.splitlines()[int(number) - 1] for number in re.findall(r"^<stdin>:(\d+):", shown, re.MULTILINE)]
    assert "hcl.reorder" in lines[0] and "affine.store" in lines[1] and "affine.load" in lines[2]
    written, read = re.findall(r"s (%arg0\[.*\]) when i = (\d), j = (\d)", shown)
    assert written[0] == read[0] and (int(read[1]), int(read[2])) == (int(written[1]) + 1, int(written[2]) - 1)


def test_unchecked_applies_what_is_undecided_but_not_what_is_illegal():
    warnings = []
    after = scheduled(program(SCATTER.replace("ROW", "%at"), SWAP), "uncheck-schedule,schedule", warnings)
    assert 'loop_name = "j", op_name = "s"' in after and "without knowing" in warnings[0].message
    assert "would break" in refusal(program(SKEWED, SWAP), "uncheck-schedule,schedule")


def test_a_float_sum_is_reordered_only_if_marked():
    marked = stage(TOTAL, ("i 7 reduction", "j 5 reduction"), element="f32")
    assert_keeps_results(marked, "%o, %n = hcl.split($s/j, 2) hcl.reorder(%o, $s/i)", element="f32")
    assert "rounds differently" in refusal(program(marked.replace(", reduction", "", 1), SWAP, element="f32"))


@pytest.mark.parametrize(("exact", "open_"), [("maximumf", "maxnumf"), ("minimumf", "minnumf")])
def test_an_extreme_of_floats_is_reordered_unmarked_unless_a_zero_s_sign_is_open(exact, open_):
    total = stage(TOTAL, ("i 7", "j 5"), element="f32")
    assert_keeps_results(total.replace("addf", exact), SWAP, element="f32")
    assert "rounds differently" in refusal(program(total.replace("addf", open_), SWAP, element="f32"))


def test_dependences_are_followed_into_callees():
    def callee(text):
        return CALLEE.replace("STATEMENT", statement(text))

    assert_keeps_results(CALLS, SWAP, before=callee("X[i + 1, j + 1] = X[i, j] ~ X[i, j + 1]"))
    assert "would break" in refusal(program(CALLS, SWAP, before=callee("X[i + 1, j] = X[i, j + 1]")))
    assert "cannot decide" in refusal(program(CALLS, SWAP, before="func.func private @cell(!m, index, index)"))


def test_a_buffer_of_each_iteration_carries_no_dependence():
    sum_ = statement("S[0, 0] = A[i, j]") + nest("t", ("k 3",), statement("R[0, 0] = R[0, 0] ~ A[i, k]"))
    body = sum_.replace("%R[", "%S[") + "\n" + statement("B[i, j] = S[0, 0]")
    assert_keeps_results(nest("s", ("i 7", "j 5"), "%S = memref.alloc() : !m\n" + body), SWAP)


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        ("hcl.parallel($s/i) hcl.bind($s/j, ThreadIdxX)", []),
        ("hcl.parallel($s/k)", ["'hcl.parallel' marks loop 'k', which carries"]),
        ("hcl.bind($s/k, BlockIdxY) hcl.outline($s)", ["'hcl.bind' marks loop 'k', which carries"]),
    ],
)
def test_marking_a_loop_that_carries_a_dependence_warns(schedule, expected):
    warnings = []
    assert re.search("parallel = 1|thread_axis = 1", scheduled(program(GEMM, schedule), warnings=warnings))
    assert [each.message.partition(" a ")[0] for each in warnings] == expected


def test_names_and_indices_are_those_of_hcl_opt():
    after = assert_keeps_results(GEMM, "%t:4 = hcl.tile($s/i, $s/j, 4, 5) hcl.fuse(%t#3, $s/k) hcl.unroll(%t#1, 2)")
    assert re.findall(r"\} \{(loop_name.*)\}", after) == [
        'loop_name = "j.inner_k_fused"',
        'loop_name = "j.outer"',
        'loop_name = "i.inner", unroll = 2 : i32',
        'loop_name = "i.outer", op_name = "s"',
    ]
    assert "(d0) -> (d0 * 4)" in after and "(d0, d1) -> (d0 + d1)" in after


def test_an_index_that_is_used_as_data_follows_a_strided_window():
    body = """%x = affine.load %A[%i, %j * 2] : !m
    %y = affine.load %A[%i, %j * 2 + 2] : !m
    %n = arith.index_cast %j : index to i32
    %c5 = arith.constant 5 : i32
    %scaled = arith.muli %n, %c5 : i32
    %sum = arith.addi %x, %scaled : i32
    %all = arith.subi %sum, %y : i32
    affine.store %all, %B[%i, %j] : !m"""
    after = assert_keeps_results(nest("s", ("i 4", "j 7"), body), "hcl.reuse_at(%A : !m, $s/j) -> !m")
    assert "0 to 15" in after and '{name = "s_reuse_1"} : memref<3xi32>' in after


def test_a_long_window_shifts_in_a_loop():
    body = stage("B[i, j] = A[i, j] ~ A[i, j + 70]", ("i 2", "j 9"))
    after = assert_keeps_results(body, "hcl.reuse_at(%A : !m, $s/j) -> !m", shape="2x80")
    assert after.count("affine.store") == 3


def test_a_value_that_is_only_passed_on_loses_its_buffer():
    assert "memref.alloc" not in assert_keeps_results(CHAIN, "hcl.compute_at($p, $c, $c/j)")


def test_a_stream_reaches_outlined_stages():
    after = assert_keeps_results(CHAIN, "hcl.outline($p) hcl.outline($c) hcl.inter_kernel_to(%T : !m, $c, 4)")
    assert len(re.findall(r'func.func private .*"stream:4"', after)) == 2


def test_unify_makes_parameters_of_sizes_and_strides():
    small = "memref<8x9xi32>"
    body = "\n".join(
        [
            f"%T = memref.alloc() : {small}",
            stage("T[i, j] = A[i * 2, j + 1]", ("i 7", "j 5"), "p").replace("%T[%i, %j] : !m", f"%T[%i, %j] : {small}"),
            stage("B[i, j] = T[i * 3, j + 2]", ("i 3", "j 3"), "c").replace("+ 2] : !m", f"+ 2] : {small}"),
            stage("C[i, j] = B[i * 4, j + 3]", ("i 4", "j 6"), "d"),
        ]
    )
    shared = '{unify = "Stage_p"}'
    after = assert_keeps_results(body, f"hcl.outline($p) hcl.outline($c) {shared} hcl.outline($d) {shared}")
    assert after.count("func.func") == 2 and after.count("call @Stage_p") == 3


SHARED = """
memref.global "private" @table : memref<2x3xTYPE> = dense<[[1, 2, 3], [4, 5, 6]]>
func.func private @corner(%X: memref<2x3xTYPE>) -> (TYPE, memref<2x3xTYPE>) {
  %v = affine.load %X[1, 0] : memref<2x3xTYPE>
  SCHEDULE
  return %v, %X : TYPE, memref<2x3xTYPE>
}
func.func @top(%A: memref<2x3xTYPE>) -> (TYPE, TYPE, memref<2x3xTYPE>) attributes {keep_signature} {
  %table = memref.get_global @table : memref<2x3xTYPE>
  %a, %same = call @corner(%A) : (memref<2x3xTYPE>) -> (TYPE, memref<2x3xTYPE>)
  %b, %again = call @corner(%table) : (memref<2x3xTYPE>) -> (TYPE, memref<2x3xTYPE>)
  affine.store %b, %same[0, 2] : memref<2x3xTYPE>
  return %a, %b, %again : TYPE, TYPE, memref<2x3xTYPE>
}""".replace("TYPE", "i8")


@pytest.mark.parametrize(
    ("schedule", "new"),
    [
        ("hcl.partition(%X : memref<2x3xi8>, BlockPartition, 2, 2)", "memref<2x3xi8, #map>"),
        ("hcl.reshape %X : memref<2x3xi8> to memref<6xi8>", "memref<6xi8>"),
        ("hcl.reform(%X : memref<2x3xi8>) {layout = affine_map<(a, b) -> (b, a)>} -> memref<3x2xi8>", "memref<3x2xi8>"),
    ],
)
def test_a_new_type_reaches_callers_callees_and_globals(schedule, new):
    after = scheduled(SHARED.replace("SCHEDULE", schedule))
    assert f"@table : {new}" in after and f"@corner(%arg0: {new}) -> (i8, {new})" in after
    assert [each.tolist() for each in results(after)] == [e.tolist() for e in results(SHARED.replace("SCHEDULE", ""))]


def test_a_new_shape_becomes_the_signature_unless_that_is_kept():
    text = program(COPY, "hcl.reshape %A : !m to memref<256xi32>")
    assert "@top(%arg0: memref<256xi32>" in scheduled(text.replace("attributes {keep_signature}", ""))
    assert "@top(%arg0: memref<16x16xi32>" in scheduled(text)


TEMPLATE = """hcl.customization @halve(%l: !hcl.LoopHandle) {
  %o, %n = hcl.split(%l, 2)
  hcl.unroll(%n)
  BODY
  hcl.end
}"""


def test_a_template_serves_several_loops():
    uses = "hcl.apply @halve($p/i) : (!hcl.LoopHandle) -> () hcl.apply @halve($c/j) : (!hcl.LoopHandle) -> ()"
    after = assert_keeps_results(CHAIN, uses, before=TEMPLATE.replace("BODY", ""))
    assert re.findall(r'"(\S+)", unroll', after) == ["i.inner", "j.inner"] and "customization" not in after
    endless = TEMPLATE.replace("BODY", "hcl.apply @halve(%o) : (!hcl.LoopHandle) -> ()")
    assert "without end" in refusal(program(CHAIN, uses, before=endless))


def test_split_carries_iter_args_and_takes_bounds_that_are_not_constant():
    text = """func.func @top(%n: index) -> index {
      %zero = arith.constant 0 : index
      %sum = affine.for %i = 2 to %n step 3 iter_args(%so_far = %zero) -> index {
        %next = arith.addi %so_far, %i : index
        affine.yield %next : index
      } {loop_name = "i", op_name = "s"}
      %s = allo.create_op_handle "s"
      %i = allo.create_loop_handle %s, "i"
      %o, %in = allo.split(%i, 4)
      return %sum : index
    }"""
    assert "i.inner" in hclopt(text, "--pipeline=schedule").stdout
    assert run(text, 21) == [sum(range(2, 21, 3))]
