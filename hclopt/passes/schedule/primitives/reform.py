"""Permutes an array's dimensions: new dimension k is the old one that result k of the layout names."""

from hclopt.passes.schedule.relayout import relayout
from hclopt.passes.schedule.step import Step


def apply(step: Step) -> None:
    old, layout = step.array().type, step.op.attributes["layout"].value
    if layout.n_symbols or layout.n_dims != old.rank or not layout.is_permutation:
        raise step.refusal(f"its layout must be a permutation of the {old.rank} dimensions of {old}")
    order = [result.maybe_downcast().position for result in layout.results]
    relayout(step, [old.shape[d] for d in order], lambda indices: [indices[d] for d in order])
