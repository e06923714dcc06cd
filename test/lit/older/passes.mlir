// A pass or an option with one exact successor runs that. Any other is refused.
// RUN: hclopt %s -convert-scf-to-std -affine-loop-unroll=unroll-full --print-pipeline | FileCheck %s
// RUN: not hclopt %s --pass-pipeline='func.func(buffer-deallocation)' 2>&1 | FileCheck %s --check-prefix=PASS
// RUN: not hclopt %s -one-shot-bufferize=create-deallocs=0 2>&1 | FileCheck %s --check-prefix=OPTION

// CHECK: convert-scf-to-cf
// CHECK: affine-loop-unroll{unroll-factor=-1}
// PASS: replaced by buffer-deallocation-pipeline
// OPTION: 'create-deallocs' was removed
