"""A kernel gets the same plan however it is spelt, and what cannot be assumed of it is tested."""

import numpy as np
import pytest
from spellings import MATRICES, TABLES, Spelling, Writer, every_spelling

import hclopt
from hclopt.kernels.plan import machine

WIDE = machine.Machine(64, 32, least_masked_bytes=1, shuffles_bytes=True)


@pytest.fixture(autouse=True)
def wide_machine(monkeypatch):
    monkeypatch.setattr(machine, "describe", lambda *_: WIDE)


def recurrences(w, arrays):
    with w.loop(0, w.n) as i:
        state = w.variable(0, "f32")
        with w.loop(0, w.m) as j:
            state.set(state.get() * 0.5 + arrays["A"][i, w.m - 1 - j])
            arrays["B"][i, j] = state.get()


def clamped_stencil(w, arrays):
    with w.loop(0, w.n) as i, w.loop(0, w.m) as j:
        arrays["B"][i, j] = arrays["A"][i, (j - 1).most(0)] + arrays["A"][(i + 1).least(w.n - 1), j]


def best_and_place(w, arrays):
    with w.loop(0, w.n) as i:
        best, place = w.variable(arrays["A"][i, 0]), w.variable(0)
        with w.loop(1, w.m) as j:
            x = arrays["A"][i, j]
            w.branch(x.compare("ogt", best.get()), lambda: (best.set(x), place.set(j)))
        arrays["Y"][i, 0] = place.get()


def halvings(w, arrays):
    with w.loop(0, w.n) as i, w.loop(0, w.m) as j:
        rest, count = w.variable(arrays["X"][i, j]), w.variable(0)
        with w.repeat(lambda: rest.get().compare("ugt", 9)):
            rest.set(rest.get().apply("shrui", 1))
            count.set(count.get() + 1)
        arrays["Y"][i, j] = count.get()


def second_counter(w, arrays):
    with w.loop(0, w.n) as i:
        place = w.variable(0)
        with w.loop(0, w.m.apply("divsi", 2)) as j:
            arrays["Y"][i, j] = arrays["X"][i, place.get()] - arrays["X"][i, place.get() + 1]
            place.set(place.get() + 2)


def written(kernel, spelling):
    writer = Writer(spelling)
    kernel(writer, writer.arrays)
    return writer.text("main")


def steps(module):
    return {step for remark in module.diagnostics for note in remark.notes for step in note.message.split("; ")}


@pytest.mark.parametrize(
    ("kernel", "step"),
    [
        (recurrences, "vectorised across its inner loops"),
        (clamped_stencil, "split, so that only its edges"),
        (best_and_place, "vectorised as a search"),
        (halvings, "vectorised across its inner loops"),
        (second_counter, "vectorised, "),
    ],
)
def test_every_spelling_gets_the_same_plan(kernel, step):
    plans = {
        each: steps(hclopt.parse(written(kernel, each)).run_pipeline("optimize{remarks}")) for each in every_spelling()
    }
    expected = plans[Spelling()]
    assert any(each.startswith(step) for each in expected)
    assert {spelling: plan for spelling, plan in plans.items() if plan != expected} == {}


def agree(text, *all_sizes, shape=(40, 50)):
    plain, fast = (hclopt.parse(text).compile("main", pipeline=each) for each in ("lower-llvm", "optimize{remarks}"))
    numbers = np.random.default_rng(0)
    shapes = [(element, shape) for element in MATRICES.values()] + list(TABLES.values())
    data = [numbers.integers(0, 99, size).astype(f"{element[0]}{int(element[1:]) // 8}") for element, size in shapes]
    for sizes in all_sizes:
        before, after = ([each.copy() for each in data] for _ in range(2))
        plain(*sizes, *before)
        fast(*sizes, *after)
        assert [each.tobytes() for each in before] == [each.tobytes() for each in after], sizes
    return " ".join(remark.message for remark in fast.diagnostics)


def test_subscripts_that_run_into_the_next_row_get_the_original_loops():
    def overlapping_rows(w, arrays):
        with w.loop(0, w.n) as i:
            state = w.variable(0)
            with w.loop(0, w.r) as j:
                state.set(state.get() * 3 + arrays["X"][i, j])
                arrays["X"][i, j] = state.get()

    text = written(overlapping_rows, Spelling("i32", is_flat=True))
    assert "within their rows" in agree(text, (36, 50, 50), (36, 20, 50), (36, 0, 50), (0, -5, 50))


def test_indices_that_wrap_around_get_the_original_loops():
    def wrapping(w, arrays):
        with w.loop(0, w.n) as i, w.loop(0, w.m) as j:
            place = w.value(0, "i32") + j + w.r * i * 4
            arrays["Y"][0, place] = arrays["Y"][0, place] * 3 + i

    # Four times this is zero in 32 bits.
    text = written(wrapping, Spelling("i32", has_nsw=False))
    assert "no index wraps around" in agree(text, (3, 40, 1), (30, 40, 1 << 30))


def test_a_load_under_a_condition_is_not_made_where_it_could_be_out_of_range():
    def guarded(w, arrays):
        with w.loop(0, w.n) as i, w.loop(0, w.m) as j:
            is_wanted, row = arrays["X"][i, j].compare("slt", w.r), i - w.r.least(0) * 100_000_000
            w.branch(is_wanted, lambda: arrays["Y"].__setitem__((i, j), arrays["P"][row, j]))

    agree(written(guarded, Spelling("index")), (40, 50, 60), (40, 50, -1))


REFUSED = """
func.func private @show(%x: i32) {
  %twice = arith.addi %x, %x : i32
  %cell = memref.alloca() : memref<i32>
  memref.atomic_rmw assign %twice, %cell[] : (i32, memref<i32>) -> i32
  return
}
func.func @main(%a: memref<999xi32>) {
  affine.for %i = 0 to 999 {
    %one = arith.constant 1 : i32
    %x = affine.load %a[%i] : memref<999xi32>
    %y = arith.muli %x, %one : i32
    func.call @show(%y) : (i32) -> ()
  }
  OTHER
  return
}"""


def test_a_function_in_which_nothing_gains_stays_exactly_as_it_was():
    text = REFUSED.replace("OTHER", "")
    assert str(hclopt.parse(text).run_pipeline("optimize")) == str(hclopt.parse(text))


def test_a_refused_nest_keeps_its_calls_beside_one_that_gains():
    other = """affine.for %i = 0 to 999 {
      %x = arith.index_cast %i : index to i32
      affine.store %x, %a[%i] : memref<999xi32>
    }"""
    printed = str(hclopt.parse(REFUSED.replace("OTHER", other)).run_pipeline("optimize"))
    assert "vector.store" in printed and "call @show" in printed and "hclopt.nest" not in printed


def test_only_a_sum_of_reals_is_said_to_need_fast_math():
    def chain(element, update):
        def kernel(w, arrays):
            state = w.variable(0, element)
            with w.loop(0, w.m) as j:
                state.set(update(state.get(), arrays["A" if element == "f32" else "X"][0, j]))
            arrays["B" if element == "f32" else "Y"][0, 0] = state.get()

        return " ".join(steps(hclopt.parse(written(kernel, Spelling())).run_pipeline("optimize{remarks}")))

    assert "--fast-math" in chain("f32", lambda total, x: total + x)
    assert "--fast-math" not in chain("f32", lambda state, x: state * 0.5 + x)
    assert "--fast-math" not in chain("i32", lambda state, x: state.apply("shrui", 1) - x)
