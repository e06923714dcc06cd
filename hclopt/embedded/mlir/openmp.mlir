// An OpenMP runtime with a single thread, for a machine that has no other.
// The functions are hidden: exported, they would take the real runtime's place in a program that links this one.

llvm.func hidden @__kmpc_fork_call(%where: !llvm.ptr, %count: i32, %body: !llvm.ptr, ...) {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %room = llvm.mlir.constant(8 : i32) : i32
  %thread = llvm.alloca %room x i32 : (i32) -> !llvm.ptr
  llvm.store %zero, %thread : i32, !llvm.ptr
  %list = llvm.alloca %room x i64 : (i32) -> !llvm.ptr
  llvm.intr.vastart %list : !llvm.ptr
  %shared = llvm.va_arg %list : (!llvm.ptr) -> !llvm.ptr
  llvm.intr.vaend %list : !llvm.ptr
  %is_empty = llvm.icmp "eq" %count, %zero : i32
  llvm.cond_br %is_empty, ^bare, ^with_shared
^bare:
  llvm.call %body(%thread, %thread) : !llvm.ptr, (!llvm.ptr, !llvm.ptr) -> ()
  llvm.return
^with_shared:
  llvm.call %body(%thread, %thread, %shared) : !llvm.ptr, (!llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
  llvm.return
}

llvm.func hidden @__kmpc_masked(%where: !llvm.ptr, %thread: i32, %wanted: i32) -> i32 {
  %is_wanted = llvm.icmp "eq" %thread, %wanted : i32
  %answer = llvm.zext %is_wanted : i1 to i32
  llvm.return %answer : i32
}

// The one thread gets all of a loop's iterations as one chunk. These are for counters of 32 bits.
llvm.func hidden @__kmpc_for_static_init_4u(%where: !llvm.ptr, %thread: i32, %kind: i32, %last: !llvm.ptr,
    %lower: !llvm.ptr, %upper: !llvm.ptr, %stride: !llvm.ptr, %step: i32, %chunk: i32) {
  %yes = llvm.mlir.constant(1 : i32) : i32
  llvm.store %yes, %last : i32, !llvm.ptr
  %top = llvm.load %upper : !llvm.ptr -> i32
  %count = llvm.add %top, %step : i32
  %none = llvm.mlir.constant(0 : i32) : i32
  %is_empty = llvm.icmp "eq" %count, %none : i32
  %whole = llvm.select %is_empty, %step, %count : i1, i32
  llvm.store %whole, %stride : i32, !llvm.ptr
  llvm.return
}

llvm.mlir.global internal thread_local @hclopt_left_4u(0 : i32) : i32
llvm.func hidden @__kmpc_dispatch_init_4u(%where: !llvm.ptr, %thread: i32, %kind: i32, %lower: i32, %upper: i32,
    %step: i32, %chunk: i32) {
  %left = llvm.mlir.addressof @hclopt_left_4u : !llvm.ptr
  llvm.store %upper, %left : i32, !llvm.ptr
  llvm.return
}

llvm.func hidden @__kmpc_dispatch_next_4u(%where: !llvm.ptr, %thread: i32, %last: !llvm.ptr, %lower: !llvm.ptr,
    %upper: !llvm.ptr, %stride: !llvm.ptr) -> i32 {
  %none = llvm.mlir.constant(0 : i32) : i32
  %one = llvm.mlir.constant(1 : i32) : i32
  %left = llvm.mlir.addressof @hclopt_left_4u : !llvm.ptr
  %count = llvm.load %left : !llvm.ptr -> i32
  llvm.store %none, %left : i32, !llvm.ptr
  llvm.store %one, %lower : i32, !llvm.ptr
  llvm.store %count, %upper : i32, !llvm.ptr
  llvm.store %one, %stride : i32, !llvm.ptr
  %has_some = llvm.icmp "ne" %count, %none : i32
  %answer = llvm.zext %has_some : i1 to i32
  llvm.store %answer, %last : i32, !llvm.ptr
  llvm.return %answer : i32
}

// The one thread gets all of a loop's iterations as one chunk. These are for counters of 64 bits.
llvm.func hidden @__kmpc_for_static_init_8u(%where: !llvm.ptr, %thread: i32, %kind: i32, %last: !llvm.ptr,
    %lower: !llvm.ptr, %upper: !llvm.ptr, %stride: !llvm.ptr, %step: i64, %chunk: i64) {
  %yes = llvm.mlir.constant(1 : i32) : i32
  llvm.store %yes, %last : i32, !llvm.ptr
  %top = llvm.load %upper : !llvm.ptr -> i64
  %count = llvm.add %top, %step : i64
  %none = llvm.mlir.constant(0 : i64) : i64
  %is_empty = llvm.icmp "eq" %count, %none : i64
  %whole = llvm.select %is_empty, %step, %count : i1, i64
  llvm.store %whole, %stride : i64, !llvm.ptr
  llvm.return
}

llvm.mlir.global internal thread_local @hclopt_left_8u(0 : i64) : i64
llvm.func hidden @__kmpc_dispatch_init_8u(%where: !llvm.ptr, %thread: i32, %kind: i32, %lower: i64, %upper: i64,
    %step: i64, %chunk: i64) {
  %left = llvm.mlir.addressof @hclopt_left_8u : !llvm.ptr
  llvm.store %upper, %left : i64, !llvm.ptr
  llvm.return
}

llvm.func hidden @__kmpc_dispatch_next_8u(%where: !llvm.ptr, %thread: i32, %last: !llvm.ptr, %lower: !llvm.ptr,
    %upper: !llvm.ptr, %stride: !llvm.ptr) -> i32 {
  %none = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %left = llvm.mlir.addressof @hclopt_left_8u : !llvm.ptr
  %count = llvm.load %left : !llvm.ptr -> i64
  llvm.store %none, %left : i64, !llvm.ptr
  llvm.store %one, %lower : i64, !llvm.ptr
  llvm.store %count, %upper : i64, !llvm.ptr
  llvm.store %one, %stride : i64, !llvm.ptr
  %has_some = llvm.icmp "ne" %count, %none : i64
  %answer = llvm.zext %has_some : i1 to i32
  llvm.store %answer, %last : i32, !llvm.ptr
  llvm.return %answer : i32
}

// With one thread, these have nothing to do.
llvm.func hidden @__kmpc_barrier(%p0: !llvm.ptr, %p1: i32) { llvm.return }
llvm.func hidden @__kmpc_for_static_fini(%p0: !llvm.ptr, %p1: i32) { llvm.return }
llvm.func hidden @__kmpc_end_single(%p0: !llvm.ptr, %p1: i32) { llvm.return }
llvm.func hidden @__kmpc_end_master(%p0: !llvm.ptr, %p1: i32) { llvm.return }
llvm.func hidden @__kmpc_end_masked(%p0: !llvm.ptr, %p1: i32) { llvm.return }
llvm.func hidden @__kmpc_ordered(%p0: !llvm.ptr, %p1: i32) { llvm.return }
llvm.func hidden @__kmpc_end_ordered(%p0: !llvm.ptr, %p1: i32) { llvm.return }
llvm.func hidden @__kmpc_taskgroup(%p0: !llvm.ptr, %p1: i32) { llvm.return }
llvm.func hidden @__kmpc_end_taskgroup(%p0: !llvm.ptr, %p1: i32) { llvm.return }
llvm.func hidden @__kmpc_serialized_parallel(%p0: !llvm.ptr, %p1: i32) { llvm.return }
llvm.func hidden @__kmpc_end_serialized_parallel(%p0: !llvm.ptr, %p1: i32) { llvm.return }
llvm.func hidden @__kmpc_dispatch_fini_4u(%p0: !llvm.ptr, %p1: i32) { llvm.return }
llvm.func hidden @__kmpc_dispatch_fini_8u(%p0: !llvm.ptr, %p1: i32) { llvm.return }
llvm.func hidden @__kmpc_critical(%p0: !llvm.ptr, %p1: i32, %p2: !llvm.ptr) { llvm.return }
llvm.func hidden @__kmpc_end_critical(%p0: !llvm.ptr, %p1: i32, %p2: !llvm.ptr) { llvm.return }
llvm.func hidden @__kmpc_end_reduce(%p0: !llvm.ptr, %p1: i32, %p2: !llvm.ptr) { llvm.return }
llvm.func hidden @__kmpc_end_reduce_nowait(%p0: !llvm.ptr, %p1: i32, %p2: !llvm.ptr) { llvm.return }
llvm.func hidden @__kmpc_push_num_threads(%p0: !llvm.ptr, %p1: i32, %p2: i32) { llvm.return }
llvm.func hidden @__kmpc_push_proc_bind(%p0: !llvm.ptr, %p1: i32, %p2: i32) { llvm.return }
llvm.func hidden @__kmpc_critical_with_hint(%p0: !llvm.ptr, %p1: i32, %p2: !llvm.ptr, %p3: i32) { llvm.return }
llvm.func hidden @__kmpc_flush(%p0: !llvm.ptr) { llvm.return }

// These always give the same answer.
llvm.func hidden @__kmpc_single(%p0: !llvm.ptr, %p1: i32) -> i32 {
  %answer = llvm.mlir.constant(1 : i32) : i32
  llvm.return %answer : i32
}
llvm.func hidden @__kmpc_master(%p0: !llvm.ptr, %p1: i32) -> i32 {
  %answer = llvm.mlir.constant(1 : i32) : i32
  llvm.return %answer : i32
}
llvm.func hidden @__kmpc_reduce(%p0: !llvm.ptr, %p1: i32, %p2: i32, %p3: i64,
    %p4: !llvm.ptr, %p5: !llvm.ptr, %p6: !llvm.ptr) -> i32 {
  %answer = llvm.mlir.constant(1 : i32) : i32
  llvm.return %answer : i32
}
llvm.func hidden @__kmpc_reduce_nowait(%p0: !llvm.ptr, %p1: i32, %p2: i32, %p3: i64,
    %p4: !llvm.ptr, %p5: !llvm.ptr, %p6: !llvm.ptr) -> i32 {
  %answer = llvm.mlir.constant(1 : i32) : i32
  llvm.return %answer : i32
}
llvm.func hidden @__kmpc_global_thread_num(%p0: !llvm.ptr) -> i32 {
  %answer = llvm.mlir.constant(0 : i32) : i32
  llvm.return %answer : i32
}
llvm.func hidden @__kmpc_omp_taskwait(%p0: !llvm.ptr, %p1: i32) -> i32 {
  %answer = llvm.mlir.constant(0 : i32) : i32
  llvm.return %answer : i32
}
llvm.func hidden @__kmpc_omp_taskyield(%p0: !llvm.ptr, %p1: i32, %p2: i32) -> i32 {
  %answer = llvm.mlir.constant(0 : i32) : i32
  llvm.return %answer : i32
}

// The program itself may call these.
llvm.func hidden @omp_get_thread_num() -> i32 {
  %answer = llvm.mlir.constant(0 : i32) : i32
  llvm.return %answer : i32
}
llvm.func hidden @omp_get_num_threads() -> i32 {
  %answer = llvm.mlir.constant(1 : i32) : i32
  llvm.return %answer : i32
}
llvm.func hidden @omp_get_max_threads() -> i32 {
  %answer = llvm.mlir.constant(1 : i32) : i32
  llvm.return %answer : i32
}
llvm.func hidden @omp_in_parallel() -> i32 {
  %answer = llvm.mlir.constant(0 : i32) : i32
  llvm.return %answer : i32
}
