// For any x86-64 CPU. XCR0 can be read only where the operating system has turned it on, which leaf 1 tells.
llvm.func @hclopt_cpuid(%leaf: i32, %subleaf: i32, %answer: !llvm.ptr)
    attributes {target_cpu = "x86-64", target_features = #llvm.target_features<["+sse2"]>} {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %one = llvm.mlir.constant(1 : i32) : i32
  %has_xcr0_bit = llvm.mlir.constant(0x8000000 : i32) : i32
  %registers = llvm.inline_asm has_side_effects "cpuid", "={ax},={bx},={cx},={dx},0,2" %leaf, %subleaf
      : (i32, i32) -> !llvm.struct<(i32, i32, i32, i32)>
  llvm.store %registers, %answer : !llvm.struct<(i32, i32, i32, i32)>, !llvm.ptr
  %basic = llvm.inline_asm has_side_effects "cpuid", "={ax},={bx},={cx},={dx},0,2" %one, %zero
      : (i32, i32) -> !llvm.struct<(i32, i32, i32, i32)>
  %flags = llvm.extractvalue %basic[2] : !llvm.struct<(i32, i32, i32, i32)>
  %flag = llvm.and %flags, %has_xcr0_bit : i32
  %has_xcr0 = llvm.icmp "ne" %flag, %zero : i32
  llvm.cond_br %has_xcr0, ^read, ^leave(%zero : i32)
^read:
  %halves = llvm.inline_asm has_side_effects "xgetbv", "={ax},={dx},{cx}" %zero : (i32) -> !llvm.struct<(i32, i32)>
  %low = llvm.extractvalue %halves[0] : !llvm.struct<(i32, i32)>
  llvm.br ^leave(%low : i32)
^leave(%state: i32):
  %state_at = llvm.getelementptr %answer[4] : (!llvm.ptr) -> !llvm.ptr, i32
  llvm.store %state, %state_at : i32, !llvm.ptr
  llvm.return
}
