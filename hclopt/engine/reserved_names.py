"""The names that a user's pipeline or pass cannot have.

The list never grows. If hclopt gains a pass or a pipeline with a name that a user has taken, the user's stays in force,
so that their files keep working.
"""

from hclopt.engine import upstream

_NAMES = frozenset(
    """
    allow-fast-math allow-unregistered-dialect any apply-schedule arg atol bound-stack bufferization bufferize
    check-accesses check-bounds check-each check-hcl-lowered check-lowerable check-lowered check-nvvm-lowered cleanup
    completion config copy-shared-tensors data-placement decompose-pack decompose-softmax diagnostics diff
    drop-partitions drop-schedule-hints drop-transform-scripts dump-pass-pipeline dynamic embed-ptx emit emit-bytecode
    emit-bytecode-version entry expand-expm1 expand-strided-copies expand-wide-floor-division expect fast-math
    fixed-to-integer free-temporaries h header help help-all inline-boolean-weights irdl-file j jit jobs
    launch-parallel-loops legalize-cast linalg-to-affine list-passes list-pipelines load lower-anywidth-integer
    lower-bitops lower-bits lower-composite lower-fixed-point lower-hcl lower-layouts lower-llvm lower-logic
    lower-ml-program lower-nvvm lower-print-ops lower-prints lower-streams lower-structs lower-to-llvm
    lower-transform-layout lower-vector-scan mark-user-buffers memref-dce mlir-diagnostic-verbosity-level
    mlir-disable-diagnostic-notes mlir-disable-threading mlir-elide-elementsattrs-if-larger
    mlir-elide-resource-strings-if-larger mlir-generate-reproducer mlir-pass-pipeline-crash-reproducer
    mlir-pass-statistics mlir-pass-statistics-display mlir-pretty-debuginfo mlir-print-assume-verified
    mlir-print-debuginfo mlir-print-ir-after mlir-print-ir-after-all mlir-print-ir-after-change
    mlir-print-ir-after-failure mlir-print-ir-before mlir-print-ir-before-all mlir-print-ir-module-scope
    mlir-print-ir-tree-dir mlir-print-local-scope mlir-print-op-generic mlir-print-op-on-diagnostic
    mlir-print-skip-regions mlir-timing mlir-use-nameloc-as-prefix no-implicit-module normalize o opt opt-level optimize
    optimize-loops outline output output-dir output-split-marker p pass-pipeline pipeline place-stages print-module
    print-pipeline quiet reduce remarks remove-stride-map repair repair-affine-operands repair-branch-values
    repair-call-layouts repair-caller-values repair-index-casts repair-order repair-signedness repair-tensor-updates
    repeat results results-to-arguments return-to-input rtol run run-reproducer save-temps schedule shared-libs
    show-dialects split-input-file start-at stop-after target-cpu threads timeout timing uncheck-schedule
    unchecked-schedule unwrap-gpu-modules verify-diagnostics verify-each verify-roundtrip version werror
    widen-cast-operands widen-interface wrap-gpu-modules
    """.split()  # noqa: SIM905
)


def is_reserved(name: str) -> bool:
    """Upstream's names are reserved too."""
    return name in _NAMES or upstream.exists(name)
