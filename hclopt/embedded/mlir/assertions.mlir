// Hands a failure to the caller's hook; see runtime/assertions.py. A caller from C sets no hook.
// Compiled code has no exceptions, so the way out of it is a long jump.
llvm.func @_setjmp(!llvm.ptr) -> i32 attributes {passthrough = ["returns_twice"]}
llvm.func @_longjmp(!llvm.ptr, i32)
// runtime/attachment.py defines these two for each program.
llvm.func @hclopt_attach()
llvm.func @hclopt_detach(i64)

llvm.mlir.global internal @hclopt_way_out(dense<0> : tensor<128xi64>) {alignment = 16} : !llvm.array<128 x i64>
llvm.mlir.global internal @hclopt_hook(0 : i64) : i64

llvm.func internal @hclopt_fail(%message: !llvm.ptr, %site: i64) {
  %holder = llvm.mlir.addressof @hclopt_hook : !llvm.ptr
  %hook = llvm.load %holder : !llvm.ptr -> !llvm.ptr
  %none = llvm.mlir.zero : !llvm.ptr
  %has_hook = llvm.icmp "ne" %hook, %none : !llvm.ptr
  llvm.cond_br %has_hook, ^ask, ^stay
^ask:
  %answer = llvm.call %hook(%message, %site) : !llvm.ptr, (!llvm.ptr, i64) -> i32
  %leaves = llvm.trunc %answer : i32 to i1
  llvm.cond_br %leaves, ^leave, ^stay
^leave:
  %place = llvm.mlir.addressof @hclopt_way_out : !llvm.ptr
  llvm.call @_longjmp(%place, %answer) : (!llvm.ptr, i32) -> ()
  llvm.unreachable
^stay:
  llvm.return
}

llvm.mlir.global internal constant @hclopt_division("integer division by zero, or of the lowest integer by -1\00")
llvm.func internal @hclopt_check_division(%traps: i1, %site: i64) attributes {always_inline} {
  llvm.cond_br %traps weights([1, 100000]), ^fail, ^leave
^fail:
  %message = llvm.mlir.addressof @hclopt_division : !llvm.ptr
  llvm.call @hclopt_fail(%message, %site) : (!llvm.ptr, i64) -> ()
  "llvm.intr.trap"() : () -> ()  // LLVM 19 has no other form.
  llvm.unreachable
^leave:
  llvm.return
}

llvm.func internal @hclopt_guarded(%thunk: !llvm.ptr, %table: !llvm.ptr) attributes {no_inline, optimize_none} {
  %holder = llvm.mlir.addressof @hclopt_hook : !llvm.ptr
  %hook = llvm.load %table : !llvm.ptr -> !llvm.ptr
  llvm.store %hook, %holder : !llvm.ptr, !llvm.ptr
  llvm.call @hclopt_attach() : () -> ()
  %place = llvm.mlir.addressof @hclopt_way_out : !llvm.ptr
  %answer = llvm.call @_setjmp(%place) : (!llvm.ptr) -> i32
  %has_left = llvm.trunc %answer : i32 to i1
  llvm.cond_br %has_left, ^done, ^call
^call:
  llvm.call %thunk(%table) : !llvm.ptr, (!llvm.ptr) -> ()
  llvm.br ^done
^done:
  %none = llvm.mlir.zero : !llvm.ptr
  %has_failed = llvm.zext %answer : i32 to i64
  llvm.call @hclopt_detach(%has_failed) : (i64) -> ()
  llvm.store %none, %holder : !llvm.ptr, !llvm.ptr
  llvm.return
}

// Ends the call after an error of the run-time support.
llvm.func internal @hclopt_stop() {
  %none = llvm.mlir.zero : !llvm.ptr
  %request_to_stop = llvm.mlir.constant(-1 : i64) : i64
  llvm.call @hclopt_fail(%none, %request_to_stop) : (!llvm.ptr, i64) -> ()
  llvm.return
}
