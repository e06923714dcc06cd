from dataclasses import dataclass

from hclopt.ir.upstream_passes import run_passes
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report

# A list of the patterns that miscompile would never be complete, so these are the ones that the pipelines need. MLIR
# ignores a name that it does not know: test/unit/test_workarounds.py shows that each takes effect.
PATTERNS = (
    # Branches and loops.
    "AlwaysTrueOrFalseIf",
    "ConvertTrivialIfToSelect",
    "FoldConstantCase",
    "MakeRegionBranchOpSuccessorInputsDead",
    "RemoveDeadRegionBranchOpSuccessorInputs",
    "RemoveEmptyElseBranch",
    "RemoveStaticCondition",
    "SimplifyConstCondBranchPred",
    "SimplifyDeadElse",
    "SingleBlockExecuteInliner",
    # Buffers.
    "SimplifyAllocConst<mlir::memref::AllocOp>",
    "SimplifyAllocConst<mlir::memref::AllocaOp>",
    "SimplifyClones",
    "SimplifyDeadAlloc<mlir::memref::AllocOp>",
    "SimplifyDeadAlloc<mlir::memref::AllocaOp>",
    "FoldSelfCopy",
    # Extents.
    "AssumingWithTrue",
    "ChainedTensorCast",
    "DimOfDestStyleOp",
    "FoldEmptyTensorWithDimOp",
)
# A pattern goes by its C++ name, whose namespace gcc and clang spell differently.
_NAMESPACES = ("", "{anonymous}::", "(anonymous namespace)::")


def canonicalize_with(patterns: tuple[str, ...]) -> str:
    names = ",".join(namespace + pattern for pattern in patterns for namespace in _NAMESPACES)
    return f"canonicalize{{enable-patterns={{{names}}}}}"


SIMPLIFY = canonicalize_with(PATTERNS)


@dataclass(frozen=True)
class Simplify(Pass):
    """Fold, and remove dead code, as canonicalize does, but with only those of its patterns that are known to be right.

    The pipelines run this in its place, after work-around has fenced off the folds that are wrong.
    """

    anchor = "any"

    def run(self, root: ir.Operation, report: Report) -> None:
        run_passes(root, SIMPLIFY, verify=False)
