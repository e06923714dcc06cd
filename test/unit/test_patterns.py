"""Patterns in Python and in PDLL, on dialects that need no compiler."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mlir import ir
from mlir.dialects import arith, func, scf, vector
from support import error, needs_compiler
from support import hclopt as command

import hclopt

TIMES = """func.func @f(%x: i32) -> i32 {
  %c = arith.constant 300 : i32
  %y = arith.muli %x, %c : i32
  return %y : i32
}"""


def rewritten(pattern, root="arith.muli", text=TIMES):
    hclopt.PatternSet("mine").add(root, pattern)
    return hclopt.parse(text).run_pipeline("mine")


def test_patterns_apply_to_what_they_build_by_benefit():
    patterns = hclopt.PatternSet("mine")

    @patterns.add
    def peel(op: arith.MulIOp, rewriter):
        rest = arith.constant(op.result.type, op.rhs.owner.literal_value - 1)
        rewriter.replace_op(op, arith.addi(arith.muli(op.lhs, rest), op.lhs))

    @patterns.add(arith.MulIOp, benefit=2)
    def last(op, rewriter):
        # What is built for nothing goes again, though it has an effect.
        vector.print_(source=op.lhs)
        if op.rhs.owner.literal_value == 1:
            rewriter.replace_op(op, [op.lhs])

    module = hclopt.parse(TIMES).run_pipeline("mine")
    assert (str(module).count("arith.addi"), str(module).count("vector.print")) == (299, 1)


def test_an_op_can_be_changed_in_place_and_others_erased():
    def to_seven(op, rewriter):
        if op.rhs.owner.literal_value != 7:
            rewriter.erase_op(op.rhs.owner)
            with rewriter.modify_op_in_place(op):
                op.operands[1] = arith.constant(op.result.type, 7)

    assert rewritten(to_seven).compile()(6) == 42


def test_only_on_request_does_it_fold():
    hclopt.PatternSet("mine")
    # MLIR folds this to %z, which is wrong where the imaginary part is beyond pi.
    module = hclopt.parse("""func.func @f(%z: complex<f32>) -> complex<f32> {
      %e = complex.exp %z : complex<f32>
      %l = complex.log %e : complex<f32>
      return %l : complex<f32>
    }""")
    assert str(module.run_pipeline("mine")) == str(module) != str(module.run_pipeline("mine{fold}"))


def untold(op, rewriter):
    op.operands[0] = arith.addi(op.lhs, op.lhs)


@pytest.mark.parametrize(
    ("pattern", "wanted"),
    [
        (lambda op, rewriter: 1 / 0, "raised ZeroDivisionError"),
        (lambda op, rewriter: rewriter.erase_op(op), "erases a 'arith.muli' that is still used"),
        (lambda op, rewriter: rewriter.replace_op(op, []), "needs a value for each result"),
        (lambda op, rewriter: rewriter.replace_op(op, op), "its own result"),
        (lambda op, rewriter: arith.addi(op.lhs, op.lhs), "give that to rewriter.replace_op"),
        (lambda op, rewriter: rewriter.replace_op(op, arith.muli(op.lhs, op.rhs)), "does not settle"),
        (untold, "without using the rewriter"),
    ],
)
def test_a_faulty_pattern_is_named_at_its_line(pattern, wanted):
    with pytest.raises(hclopt.Error, match=wanted) as failure:
        rewritten(pattern)
    assert failure.value.diagnostics[0].position.file == __file__


def test_a_misspelt_op_is_refused():
    with pytest.raises(hclopt.Error, match="no op of the dialect 'arith'"):
        rewritten(untold, "arith.mull")


def test_parameters():
    with ir.Context() as context:
        context.allow_unregistered_dialects = True
        type_ = ir.Type.parse('!my.t<width = 8, "a,b", [1, -2], tuple<i1, i8>, red, 1.5>')
        assert hclopt.parameters(type_) == [8, "a,b", [1, -2], ir.Type.parse("tuple<i1, i8>"), "red", 1.5]
        assert hclopt.parameters(ir.Type.parse("!my.t")) == []


def numbers():
    """Lowers an unregistered dialect, in which a !n.num stands for an i32."""
    lower = hclopt.Conversion("lower-n", illegal="n")
    lower.add_type("!n.num", "i32")
    for name in ("n.wrap", "n.unwrap"):
        lower.add(name, lambda op, adaptor, rewriter: rewriter.replace_op(op, adaptor.operands))
    lower.add("n.add", lambda op, adaptor, rewriter: rewriter.replace_op(op, arith.addi(*adaptor.operands)))
    lower.add("n.return", lambda op, adaptor, rewriter: rewriter.replace_op(op, func.ReturnOp(adaptor.operands)))

    @lower.add("n.double")
    def double(op, adaptor, rewriter):
        rewriter.replace_op(op, ir.Operation.create("n.add", [op.result.type], [op.operands[0]] * 2))

    @lower.add("n.thrice")
    def thrice(op, adaptor, rewriter):
        start, end, step = (arith.constant(ir.IndexType.get(), each) for each in (0, 3, 1))
        loop = scf.ForOp(start, end, step, adaptor.operands)
        with ir.InsertionPoint(loop.body):
            scf.YieldOp(rewriter.inline_block(op.regions[0].blocks[0], loop.inner_iter_args))
        rewriter.replace_op(op, loop)

    @lower.add("n.func")
    def function(op, adaptor, rewriter):
        new = func.FuncOp(op.attributes["sym_name"].value, op.attributes["function_type"].value)
        rewriter.move_region(op.regions[0], new.body)
        rewriter.erase_op(op)

    return lower


def converted(text):
    return hclopt.parse(text, allow_unregistered_dialects=True).run_pipeline("lower-n")


# Each takes %in to %out, and goes with what it does to a number. T is the type.
STEPS = {
    '%out = "n.double"(%in) : (T) -> T': lambda x: 2 * x,
    "%out = func.call @same(%in) : (T) -> T": lambda x: x,
    "%f_ = func.constant @same : (T) -> T\n%out = func.call_indirect %f_(%in) : (T) -> T": lambda x: x,
    "%out = arith.select %no, %one, %in : T": lambda x: x,
    "%t_ = tensor.from_elements %one, %in : tensor<2xT>\n%out = tensor.extract %t_[%c1] : tensor<2xT>": lambda x: x,
    """%out = scf.for %i_ = %c0 to %c2 step %c1 iter_args(%a_ = %in) -> T {
      %b_ = "n.add"(%a_, %one) : (T, T) -> T
      scf.yield %b_ : T }""": lambda x: x + 2,
    """%out = affine.for %i_ = 0 to 2 iter_args(%a_ = %one) -> T {
      %b_ = "n.add"(%a_, %in) : (T, T) -> T
      affine.yield %b_ : T }""": lambda x: 2 * x + 1,
    "%out = scf.if %no -> T { scf.yield %one : T } else { scf.yield %in : T }": lambda x: x,
    """%out = scf.while (%a_ = %in) : (T) -> T { scf.condition(%no) %a_ : T }
      do { ^next(%b_: T): scf.yield %b_ : T }""": lambda x: x,
    """%out = "n.thrice"(%in) ({ ^entry(%a_: T):
      %b_ = "n.add"(%a_, %in) : (T, T) -> T
      "n.yield"(%b_) : (T) -> () }) : (T) -> T""": lambda x: 4 * x,
    """%out = scf.execute_region -> T { cf.br ^early
      ^late(%b_: T): %c_ = "n.add"(%a_, %b_) : (T, T) -> T
      scf.yield %c_ : T
      ^early: %a_ = "n.double"(%in) : (T) -> T
      cf.br ^late(%a_ : T) }""": lambda x: 4 * x,
}


@given(st.lists(st.sampled_from(list(STEPS)), max_size=8), st.integers(-100, 100))
def test_a_conversion_carries_types_through_any_structure(steps, value):
    numbers()
    lines = [
        re.sub(r"(%\w)_", rf"\g<1>x{n}", step).replace("%in", f"%v{n}").replace("%out", f"%v{n + 1}")
        for n, step in enumerate(steps)
    ]
    text = f"""func.func private @same(%x: T) -> T {{ return %x : T }}
    "n.func"() ({{ ^entry(%x: T): "n.return"(%x) : (T) -> () }})
      {{sym_name = "own", function_type = (T) -> T}} : () -> ()
    func.func @main(%x: i32) -> i32 {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %no = arith.constant false
      %unit = arith.constant 1 : i32
      %one = "n.wrap"(%unit) : (i32) -> T
      %v0 = "n.wrap"(%x) : (i32) -> T
      {chr(10).join(lines)}
      %y = "n.unwrap"(%v{len(steps)}) : (T) -> i32
      return %y : i32
    }}"""
    module, expected = converted(text.replace("T", "!n.num")), value
    for step in steps:
        expected = STEPS[step](expected)
    assert "n.num" not in str(module) and "func.func @own(%arg0: i32) -> i32" in str(module)
    assert module.compile("main", opt_level=0)(value) == expected


def test_rules_apply_to_what_they_give_in_any_order():
    lower = numbers()
    lower.add_type("!n.pair", "tuple<!n.num>")
    assert "(i32, tuple<i32>)" in str(converted("func.func private @f(!n.num, !n.pair)"))
    lower.add_type("i32", "!n.pair")
    with pytest.raises(hclopt.Error, match="do not settle"):
        converted("func.func private @f(i32)")


def test_upstream_s_types_can_be_converted_within_containers():
    narrow = hclopt.Conversion("lower-n", illegal=())
    narrow.add_type("f64", lambda _: ir.F32Type.get())
    text = (
        "memref.global @g : memref<2xf64, 1>\nfunc.func private @f(tuple<complex<f64>>, vector<[2]xf64>, tensor<*xf64>)"
    )
    assert str(converted(text)) == str(hclopt.parse(text.replace("f64", "f32")))
    with pytest.raises(hclopt.Error, match=r"'arith\.negf' still"):
        converted("func.func @f(%x: f64) -> f64 { %y = arith.negf %x : f64 return %y : f64 }")


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ('"n.odd"() : () -> ()\n"n.odd"() : () -> ()', "2:1: error: 'n.odd' is left after the conversion, with 1 more"),
        ('"other.use"(%x) : (!n.num) -> ()', "2:1: error: 'other.use' still needs !n.num"),
        ('%y = "other.make"() : () -> !n.num', "2:6: error: !n.num is left after the conversion: 'other.make' has no"),
        ("%y = tensor.empty() : tensor<2x!n.big>", "no rule of add_type converts it"),
        ('%y = "n.unwrap"(%x) : (!n.num) -> i64', "a value of i32 cannot replace one of i64"),
    ],
)
def test_a_conversion_names_what_is_left(body, wanted):
    numbers()
    with pytest.raises(hclopt.Error, match=wanted):
        converted(f"func.func @f(%x: !n.num) {{\n{body}\nreturn }}")


def with_rules(tmp_path, rules):
    (tmp_path / "MyRules.pdll").write_text(rules)
    return [f"--load={tmp_path}/MyRules.pdll", "-my-rules"]


def test_pdll_reaches_nested_functions_with_includes_and_literals_of_dialects(tmp_path):
    (tmp_path / "ops.td").write_text('include "mlir/Dialect/Arith/IR/ArithOps.td"')
    (tmp_path / "common.pdll").write_text('#include "ops.td"\n')
    flags = with_rules(
        tmp_path,
        """#include "common.pdll"
        Pattern => replace op<arith.muli>(x: Value, _: Value) {overflowFlags = attr<"#arith.overflow<none>">}
          with op<arith.subi>(x, op<arith.constant> {value = attr<"1 : i32">} -> (type<"i32">));""",
    )
    nested = f"module {{ module {{ {TIMES} }} }}"
    assert command(nested, *flags, "--run", "--arg=5").stdout == "4\n"
    assert "my-rules changes what the program does" in error(nested, *flags, "--check-each")


@needs_compiler
def test_pdll_with_cpp(tmp_path):
    rules = """Constraint IsLarge(a: Attr) [{ return success(cast<IntegerAttr>(a).getInt() > 100); }];
    Pattern { let factor: Attr; IsLarge(factor);
      replace op<arith.muli>(x: Value, op<arith.constant> {value = factor}) with x; }"""
    assert "muli" not in command(TIMES, *with_rules(tmp_path, rules)).stdout
    assert "muli" in command(TIMES.replace("300", "30"), *with_rules(tmp_path, rules)).stdout


@pytest.mark.parametrize(
    ("rules", "wanted"),
    [
        ("\nPattern => erase nothing;", "MyRules.pdll:2:18: error: undefined reference to `nothing`"),
        ("\nPattern => erase op<arith.mull>;", "MyRules.pdll:2:18: error: there is no op 'arith.mull'"),
        ('\nPattern => erase op<arith.muli> -> (type<"i3x">);', "MyRules.pdll:2:1: error: cannot read i3x"),
        ("Constraint Far(op: Op);\nPattern => erase _: [Op<arith.muli>, Far];", "error: 'Far' has no body"),
        ("Pattern => replace op<arith.muli>(a: Value, b: Value) with op<arith.muli>(a, b);", "do not settle"),
        ("// Nothing", "has no pattern"),
    ],
)
def test_a_fault_in_pdll_is_named(rules, wanted, tmp_path):
    assert wanted in error(TIMES, *with_rules(tmp_path, rules))


@pytest.mark.parametrize(
    ("text", "flags", "offers_the_flag"),
    [
        ('"toy.a"() : () -> ()', [], True),
        ("toy.a", [], False),
        ("toy.a", ["--allow-unregistered-dialect"], False),
        ('"toy.a"() : () -> ()', ["--pipeline=lower-llvm"], False),
        ('"toy.a"() : () -> ()', ["--pipeline=lower-llvm", "--allow-unregistered-dialect"], False),
    ],
)
def test_an_unknown_dialect_s_message_offers_what_can_help(text, flags, offers_the_flag):
    said = error(text, *flags)
    assert "--load FILE.td, --load-dialect-plugin" in said
    assert ("allow-unregistered-dialect" in said) == offers_the_flag
