// Lets a failure leave an OpenMP loop; see runtime/parallel_failures.py. assertions.mlir has the first four symbols.
llvm.func @_setjmp(!llvm.ptr) -> i32
llvm.func @_longjmp(!llvm.ptr, i32)
llvm.func @hclopt_fail(!llvm.ptr, i64)
llvm.mlir.global external @hclopt_hook() : i64

// The way out of the iteration that this thread is in, or null.
llvm.mlir.global internal thread_local @hclopt_iteration(0 : i64) : i64
llvm.mlir.global internal @hclopt_loop_has_failed(0 : i32) : i32

// Returns the way out that the new one hides.
llvm.func internal @hclopt_set_iteration(%way_out: !llvm.ptr) -> !llvm.ptr {
  %holder = llvm.mlir.addressof @hclopt_iteration : !llvm.ptr
  %outer = llvm.load %holder : !llvm.ptr -> !llvm.ptr
  llvm.store %way_out, %holder : !llvm.ptr, !llvm.ptr
  llvm.return %outer : !llvm.ptr
}

llvm.func internal @hclopt_must_skip(%has_jumped: i32) -> i1 {
  %flag = llvm.mlir.addressof @hclopt_loop_has_failed : !llvm.ptr
  %has_failed = llvm.load %flag atomic monotonic {alignment = 4} : !llvm.ptr -> i32
  %either = llvm.or %has_failed, %has_jumped : i32
  %answer = llvm.trunc %either : i32 to i1
  llvm.return %answer : i1
}

llvm.func internal @hclopt_fail_in_loop(%message: !llvm.ptr, %site: i64) {
  %null = llvm.mlir.zero : !llvm.ptr
  %one = llvm.mlir.constant(1 : i32) : i32
  %flag = llvm.mlir.addressof @hclopt_loop_has_failed : !llvm.ptr
  %holder = llvm.mlir.addressof @hclopt_iteration : !llvm.ptr
  %hook_at = llvm.mlir.addressof @hclopt_hook : !llvm.ptr
  %way_out = llvm.load %holder : !llvm.ptr -> !llvm.ptr
  %hook = llvm.load %hook_at : !llvm.ptr -> !llvm.ptr
  %is_in_loop = llvm.icmp "ne" %way_out, %null : !llvm.ptr
  %has_hook = llvm.icmp "ne" %hook, %null : !llvm.ptr
  %may_skip = llvm.and %is_in_loop, %has_hook : i1
  llvm.cond_br %may_skip, ^note, ^outside
^note:
  %earlier = llvm.atomicrmw xchg %flag, %one seq_cst : !llvm.ptr, i32
  %is_first = llvm.icmp "ne" %earlier, %one : i32
  llvm.cond_br %is_first, ^tell, ^skip
^tell:
  %answer = llvm.call %hook(%message, %site) : !llvm.ptr, (!llvm.ptr, i64) -> i32
  llvm.br ^skip
^skip:
  llvm.call @_longjmp(%way_out, %one) : (!llvm.ptr, i32) -> ()
  llvm.unreachable
^outside:
  %zero = llvm.mlir.constant(0 : i32) : i32
  llvm.store %zero, %flag atomic seq_cst {alignment = 4} : i32, !llvm.ptr
  llvm.call @hclopt_fail(%message, %site) : (!llvm.ptr, i64) -> ()
  llvm.return
}

llvm.func internal @hclopt_after_region(%request: i64) {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %has_failed = llvm.call @hclopt_must_skip(%zero) : (i32) -> i1
  llvm.cond_br %has_failed, ^fail, ^leave
^fail:
  %null = llvm.mlir.zero : !llvm.ptr
  llvm.call @hclopt_fail_in_loop(%null, %request) : (!llvm.ptr, i64) -> ()
  llvm.br ^leave
^leave:
  llvm.return
}
