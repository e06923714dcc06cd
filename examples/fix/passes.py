"""Gives the fix dialect its meaning, and optimises it: once rightly, and once with a fault."""

from mlir import ir
from mlir.dialects import arith, fix

import hclopt

lower = hclopt.Conversion("lower-fix", illegal="fix", help="Lower fixed-point numbers to integers.")
lower.add_type("!fix.q", "i32")


def integer(value, width=32):
    return arith.constant(ir.IntegerType.get_signless(width), value)


def fraction_of(value):
    [bits] = hclopt.parameters(value.type)
    return bits


@lower.add
def from_int(op: fix.FromIntOp, adaptor, rewriter):
    rewriter.replace_op(op, arith.shli(adaptor.input, integer(fraction_of(op.result))))


@lower.add
def to_real(op: fix.ToRealOp, adaptor, rewriter):
    unit = arith.constant(op.result.type, 0.5 ** fraction_of(op.input))
    rewriter.replace_op(op, arith.mulf(arith.sitofp(op.result.type, adaptor.input), unit))


@lower.add
def neg(op: fix.NegOp, adaptor, rewriter):
    rewriter.replace_op(op, arith.subi(integer(0), adaptor.input))


@lower.add
def half(op: fix.HalfOp, adaptor, rewriter):
    rewriter.replace_op(op, arith.shrsi(adaptor.input, integer(1)))


@lower.add
def add(op: fix.AddOp, adaptor, rewriter):
    rewriter.replace_op(op, arith.addi(adaptor.lhs, adaptor.rhs))


@lower.add
def mul(op: fix.MulOp, adaptor, rewriter):
    shift = integer(fraction_of(op.result), 64)
    product = arith.muli(*(arith.extsi(shift.type, each) for each in adaptor.operands))
    rewriter.replace_op(op, arith.trunci(adaptor.lhs.type, arith.shrsi(product, shift)))


def source_of(value, kind):
    """The operand of the op that made the value, if that op is of this kind."""
    return value.owner.input if isinstance(value.owner, kind) else None


simplify = hclopt.PatternSet("simplify-fix", help="Write (-a) + (-b) as -(a + b).")


@simplify.add
def add_negations(op: fix.AddOp, rewriter):
    a, b = source_of(op.lhs, fix.NegOp), source_of(op.rhs, fix.NegOp)
    if a and b:
        rewriter.replace_op(op, fix.neg(fix.add(a, b)))


faulty = hclopt.PatternSet("join-halves", help="Write a/2 + b/2 as (a + b)/2. That is wrong: each half is rounded.")


@faulty.add
def join_halves(op: fix.AddOp, rewriter):
    a, b = source_of(op.lhs, fix.HalfOp), source_of(op.rhs, fix.HalfOp)
    if a and b:
        rewriter.replace_op(op, fix.half(fix.add(a, b)))
