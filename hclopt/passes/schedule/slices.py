"""Builds the loops that run some of a stage's iterations: those in an integer set."""

from collections.abc import Mapping, Sequence

import islpy as isl

from hclopt.ir.builder import Builder
from hclopt.native.bindings import ir
from hclopt.passes.schedule import indices, loops, nests
from hclopt.passes.schedule.indices import Constraint, Space, constant, floor_div


def pieces(iterations: isl.Set, context: isl.Set) -> list[isl.BasicSet]:
    """Convex sets that do not overlap, without the constraints that hold anyway."""
    disjoint = iterations.coalesce().compute_divs().make_disjoint().get_basic_sets()
    simplified = (isl.Set.from_basic_set(each).gist(context) for each in disjoint if not each.is_empty())
    return [piece for each in simplified for piece in each.compute_divs().make_disjoint().get_basic_sets()]


def emit(
    build: Builder,
    stage: ir.Operation,
    piece: isl.BasicSet,
    parameters: Mapping[str, ir.Value],
    outer: Sequence[ir.Value],
) -> None:
    """The set's dimensions are `outer`, and then the indices of the stage's outermost loops, which have step 1."""
    copy, space = stage.clone(build.point).operation, Space()
    nest = loops.perfect_nest(copy)[: piece.dim(isl.dim_type.set) - len(outer)]
    own = [loops.index(loop) for loop in nest]
    pending = [
        Constraint(_expression(space, each.get_aff(), parameters, [*outer, *own]), each.is_equality())
        for each in piece.get_constraints()
    ]

    def take(unknown: Sequence[ir.Value]) -> list[Constraint]:
        """The constraints that mention none of these."""
        ready = [each for each in pending if not set(space.values(each.expression)) & set(unknown)]
        pending[:] = [each for each in pending if each not in ready]
        return ready

    build, guards, replacements = loops.when(build, space, take(own)), [], []
    for number, loop in enumerate(nest):
        range_, only, others = _solve(space, own[number], take(own[number + 1 :]))
        if only is None:
            original = loops.range_of(space, loop)
            range_ = loops.Range(range_.lower or original.lower, range_.upper or original.upper)
            labels = {key: value for key, value in loops.labels(loop).items() if key != "op_name"}
            made = loops.create(build, space, range_, labels)
            build, index = loops.inside(made), loops.index(made)
        else:
            index = space.apply(build, only)
        replacements.append(index)
        guards += others
    loops.move(nests.payload(nest), loops.when(build, space, guards))
    # Innermost first, since an index may have been replaced by an outer one.
    for old, new in zip(reversed(own), reversed(replacements), strict=True):
        old.replace_all_uses_with(new)
    copy.erase()


def _solve(
    space: Space, index: ir.Value, constraints: Sequence[Constraint]
) -> tuple[loops.Range, ir.AffineExpr | None, list[Constraint]]:
    """Bounds on an index, or its only value; and the constraints that these do not express."""
    bounds, others = loops.Range([], []), []
    for each in constraints:
        rest = space.simplify(space.substitute(each.expression, index, constant(0)))
        following = space.substitute(each.expression, index, space.of(index) + 1)
        factor = indices.as_constant(space.simplify(following - each.expression))
        if not factor or any(_divides(space, term, index) for term in indices.terms(each.expression)):
            others.append(each)
        elif each.is_equality and abs(factor) == 1:
            return bounds, space.simplify(rest * -factor), [other for other in constraints if other is not each]
        else:
            signs = (1, -1) if each.is_equality else (1,)
            for sign in signs:
                if sign * factor > 0:
                    bounds.lower.append(space.simplify(indices.ceil_div(rest * -sign, sign * factor)))
                else:
                    bounds.upper.append(space.simplify(floor_div(rest * sign, -sign * factor) + 1))
    return bounds, None, others


def _divides(space: Space, term: ir.AffineExpr, index: ir.Value) -> bool:
    """Whether the term has the index under a division."""
    inner = term.lhs.maybe_downcast() if isinstance(term, ir.AffineMulExpr) else term
    return indices.is_binary(inner) and index in space.values(term)


def _expression(
    space: Space, affine: isl.Aff, parameters: Mapping[str, ir.Value], dimensions: Sequence[ir.Value]
) -> ir.AffineExpr:
    """isl's expression as MLIR's, rounded down."""
    denominator = affine.get_denominator_val()
    whole = affine.scale_val(denominator)
    total = constant(whole.get_constant_val().to_python())
    for kind in (isl.dim_type.in_, isl.dim_type.param, isl.dim_type.div):
        for number in range(whole.dim(kind)):
            if not (factor := whole.get_coefficient_val(kind, number).to_python()):
                continue
            if kind == isl.dim_type.div:
                total += _expression(space, whole.get_div(number), parameters, dimensions) * factor
            elif kind == isl.dim_type.param:
                total += space.of(parameters[whole.get_dim_name(kind, number)]) * factor
            else:
                total += space.of(dimensions[number]) * factor
    return floor_div(total, denominator.to_python())
