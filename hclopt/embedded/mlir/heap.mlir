// Stands between a program and the C library's allocator, and logs what it takes and frees during a call from Python.
// runtime/heap_log.py has the layout of the log, and reads it. The attributes tell LLVM that these are allocators too.

llvm.func @malloc(i64) -> !llvm.ptr
llvm.func @aligned_alloc(i64, i64) -> !llvm.ptr
llvm.func @realloc(!llvm.ptr, i64) -> !llvm.ptr
llvm.func @free(!llvm.ptr)
llvm.func @pthread_self() -> i64
llvm.mlir.global external @hclopt_heap_log(dense<0> : tensor<1028xi64>) {alignment = 64} : !llvm.array<1028 x i64>

// An entry is the address of a block that was taken, or that plus one if it was freed. Any thread may free.
llvm.func internal @hclopt.heap.note(%block: !llvm.ptr, %is_freed: i1) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %room = llvm.mlir.constant(1024 : i64) : i64
  %null = llvm.mlir.zero : !llvm.ptr
  %drain_at = llvm.mlir.addressof @hclopt_heap_log : !llvm.ptr
  %caller_at = llvm.getelementptr %drain_at[1] : (!llvm.ptr) -> !llvm.ptr, i64
  %lock = llvm.getelementptr %drain_at[2] : (!llvm.ptr) -> !llvm.ptr, i64
  %count_at = llvm.getelementptr %drain_at[3] : (!llvm.ptr) -> !llvm.ptr, i64
  %entries = llvm.getelementptr %drain_at[4] : (!llvm.ptr) -> !llvm.ptr, i64
  %drain = llvm.load volatile %drain_at : !llvm.ptr -> !llvm.ptr
  %is_watched = llvm.icmp "ne" %drain, %null : !llvm.ptr
  llvm.cond_br %is_watched, ^ask, ^leave
^ask:
  %me = llvm.call @pthread_self() : () -> i64
  %caller = llvm.load volatile %caller_at : !llvm.ptr -> i64
  %is_caller = llvm.icmp "eq" %me, %caller : i64
  %counts = llvm.or %is_caller, %is_freed : i1
  llvm.cond_br %counts, ^lock, ^leave
^lock:
  %was = llvm.atomicrmw xchg %lock, %one acquire : !llvm.ptr, i64
  %is_mine = llvm.icmp "eq" %was, %zero : i64
  llvm.cond_br %is_mine, ^compare, ^lock
^compare:
  %address = llvm.ptrtoint %block : !llvm.ptr to i64
  %count = llvm.load %count_at : !llvm.ptr -> i64
  // Of an empty log, this reads the count.
  %fewer = llvm.sub %count, %one : i64
  %last_at = llvm.getelementptr %entries[%fewer] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  %last = llvm.load %last_at : !llvm.ptr -> i64
  %is_last = llvm.icmp "eq" %last, %address : i64
  %is_block = llvm.icmp "ne" %address, %zero : i64
  %cancels = llvm.and %is_last, %is_freed : i1
  %kept = llvm.select %is_block, %fewer, %count : i1, i64
  llvm.cond_br %cancels, ^unlock(%kept : i64), ^append
^append:
  %mark = llvm.zext %is_freed : i1 to i64
  %entry = llvm.or %address, %mark : i64
  %next_at = llvm.getelementptr %entries[%count] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  llvm.store %entry, %next_at : i64, !llvm.ptr
  %more = llvm.add %count, %one : i64
  %is_full = llvm.icmp "eq" %more, %room : i64
  llvm.cond_br %is_full, ^drain, ^unlock(%more : i64)
^drain:
  llvm.call %drain(%more) : !llvm.ptr, (i64) -> ()
  llvm.br ^unlock(%zero : i64)
^unlock(%new_count: i64):
  llvm.store %new_count, %count_at : i64, !llvm.ptr
  llvm.store %zero, %lock atomic release {alignment = 8} : i64, !llvm.ptr
  llvm.br ^leave
^leave:
  llvm.return
}

#own_memory = #llvm.memory_effects<other = none, argMem = readwrite, inaccessibleMem = readwrite, errnoMem = none,
                                   targetMem0 = none, targetMem1 = none>

llvm.func internal @hclopt.heap.malloc(%size: i64) -> (!llvm.ptr {llvm.noalias}) attributes {
    no_inline, no_unwind, will_return, memory_effects = #own_memory,
    passthrough = [["allockind", "9"], ["allocsize", "4294967295"], ["alloc-family", "malloc"]]} {
  %false = llvm.mlir.constant(false) : i1
  %block = llvm.call @malloc(%size) : (i64) -> !llvm.ptr
  llvm.call @hclopt.heap.note(%block, %false) : (!llvm.ptr, i1) -> ()
  llvm.return %block : !llvm.ptr
}

llvm.func internal @hclopt.heap.aligned_alloc(%alignment: i64 {llvm.allocalign}, %size: i64)
    -> (!llvm.ptr {llvm.noalias}) attributes {
    no_inline, no_unwind, will_return, memory_effects = #own_memory,
    passthrough = [["allockind", "41"], ["allocsize", "8589934591"], ["alloc-family", "malloc"]]} {
  %false = llvm.mlir.constant(false) : i1
  %block = llvm.call @aligned_alloc(%alignment, %size) : (i64, i64) -> !llvm.ptr
  llvm.call @hclopt.heap.note(%block, %false) : (!llvm.ptr, i1) -> ()
  llvm.return %block : !llvm.ptr
}

llvm.func internal @hclopt.heap.free(%block: !llvm.ptr {llvm.allocptr}) attributes {
    no_inline, no_unwind, will_return, memory_effects = #own_memory,
    passthrough = [["allockind", "4"], ["alloc-family", "malloc"]]} {
  %true = llvm.mlir.constant(true) : i1
  llvm.call @hclopt.heap.note(%block, %true) : (!llvm.ptr, i1) -> ()
  llvm.call @free(%block) : (!llvm.ptr) -> ()
  llvm.return
}

llvm.func internal @hclopt.heap.realloc(%old: !llvm.ptr, %size: i64) -> !llvm.ptr {
  %true = llvm.mlir.constant(true) : i1
  %false = llvm.mlir.constant(false) : i1
  llvm.call @hclopt.heap.note(%old, %true) : (!llvm.ptr, i1) -> ()
  %block = llvm.call @realloc(%old, %size) : (!llvm.ptr, i64) -> !llvm.ptr
  llvm.call @hclopt.heap.note(%block, %false) : (!llvm.ptr, i1) -> ()
  llvm.return %block : !llvm.ptr
}
