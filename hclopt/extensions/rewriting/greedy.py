"""Applies patterns until none matches, through MLIR's own driver, which also erases what is dead.

It folds only on request: some of MLIR's folders are wrong, and the user's pass would get the blame.
"""

from collections.abc import Sequence
from typing import Any

from hclopt.engine.users_code import Explained
from hclopt.extensions.rewriting.matching import MOST_IN_A_ROW, Editor, Matcher, Pattern
from hclopt.ir.context import collected_errors
from hclopt.ir.inventory import count_ops
from hclopt.native import installation
from hclopt.native.bindings import IS_OLDER, ir

MOST_ROUNDS = 20
_REWRITES_PER_OP = 10
_LEAST_REWRITES = 10_000


def most_rewrites(root: ir.Operation) -> int:
    """In one round. Without a limit, MLIR's driver never ends on patterns that undo each other."""
    try:
        with collected_errors():
            return _LEAST_REWRITES + _REWRITES_PER_OP * count_ops(root).total()
    except ir.MLIRError:
        raise TypeError(f"patterns apply to a function or a module, and not to a '{root.name}'") from None


def require_bindings() -> None:
    if IS_OLDER:
        raise Explained(installation.too_old_for("a set of patterns").diagnostics)


def bindings() -> Any:
    require_bindings()

    from mlir import rewrite

    return rewrite


def settles(root: ir.Operation, frozen: object, fold: bool) -> bool:
    rewrite = bindings()
    config = rewrite.GreedyRewriteConfig()
    config.max_iterations, config.max_num_rewrites = MOST_ROUNDS, most_rewrites(root)
    config.use_top_down_traversal, config.enable_folding = True, fold
    config.region_simplification_level = rewrite.GreedySimplifyRegionLevel.NORMAL
    try:
        rewrite.apply_patterns_and_fold_greedily(root, frozen, config)
    except RuntimeError:
        return False
    return True


def apply(root: ir.Operation, patterns: Sequence[Pattern], fold: bool) -> None:
    native, matcher = bindings().RewritePatternSet(), Matcher(patterns)
    failures: list[BaseException] = []

    def has_failed_to_match(op: ir.OpView, editor: Editor) -> bool:
        # No exception gets through MLIR's driver.
        try:
            return bool(failures) or not _rewrite_with_sequels(op.operation, matcher, editor)
        except BaseException as error:
            failures.append(error)
            return True

    for name in matcher.by_root:
        native.add(name, has_failed_to_match)
    has_settled = settles(root, native.freeze(), fold)
    if failures:
        raise failures.pop()
    if not has_settled and matcher.matches:
        raise matcher.endless()


def _rewrite_with_sequels(op: ir.Operation, matcher: Matcher, editor: Editor) -> bool:
    """MLIR's driver does not hear of the ops that Python builds, and would meet them only in its next round."""
    matcher.forget_erased()
    if (waiting := matcher.rewrite(op, editor)) is None:
        return False
    rewrites = 0
    while waiting:
        if not matcher.is_erased(sequel := waiting.pop()) and (built := matcher.rewrite(sequel, editor)) is not None:
            waiting += built
            if (rewrites := rewrites + 1) > MOST_IN_A_ROW:
                raise matcher.endless()
    return True
