// Runs the shares of a piece of work on threads. The caller takes every share that no helper has taken, so it never
// waits for a thread to start: that holds in a forked child, inside an async task, and where no thread can be made.
// A helper ends when it has been idle for a millisecond or so.

llvm.func @getpid() -> i32
llvm.func @sched_yield() -> i32
llvm.func @pthread_create(!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
llvm.func @pthread_detach(!llvm.ptr) -> i32

// The process whose work is under way, or 0. After a fork it may be the parent, which then counts as 0.
llvm.mlir.global internal @hclopt.pool.user(0 : i32) : i32
// The process that the helpers belong to, and how many of them there are.
llvm.mlir.global internal @hclopt.pool.process(0 : i32) : i32
llvm.mlir.global internal @hclopt.pool.helpers(0 : i64) : i64
llvm.mlir.global internal @hclopt.pool.function(0 : i64) : i64
llvm.mlir.global internal @hclopt.pool.context(0 : i64) : i64
llvm.mlir.global internal @hclopt.pool.untaken(0 : i64) {alignment = 64} : i64
llvm.mlir.global internal @hclopt.pool.unfinished(0 : i64) {alignment = 64} : i64

// Runs one share, if any is left.
llvm.func internal @hclopt.pool.take() -> i1 {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %untaken = llvm.mlir.addressof @hclopt.pool.untaken : !llvm.ptr
  llvm.br ^look
^look:
  %share = llvm.load %untaken atomic monotonic {alignment = 8} : !llvm.ptr -> i64
  %is_left = llvm.icmp "sgt" %share, %zero : i64
  llvm.cond_br %is_left, ^try, ^leave
^try:
  %fewer = llvm.sub %share, %one : i64
  %attempt = llvm.cmpxchg %untaken, %share, %fewer acquire monotonic : !llvm.ptr, i64
  %is_mine = llvm.extractvalue %attempt[1] : !llvm.struct<(i64, i1)>
  llvm.cond_br %is_mine, ^run, ^look
^run:
  %function_at = llvm.mlir.addressof @hclopt.pool.function : !llvm.ptr
  %context_at = llvm.mlir.addressof @hclopt.pool.context : !llvm.ptr
  %unfinished = llvm.mlir.addressof @hclopt.pool.unfinished : !llvm.ptr
  %function = llvm.load %function_at : !llvm.ptr -> !llvm.ptr
  %context = llvm.load %context_at : !llvm.ptr -> !llvm.ptr
  llvm.call %function(%context, %share) : !llvm.ptr, (!llvm.ptr, i64) -> ()
  %before = llvm.atomicrmw sub %unfinished, %one release : !llvm.ptr, i64
  llvm.br ^leave
^leave:
  llvm.return %is_left : i1
}

llvm.func internal @hclopt.pool.help(%nothing: !llvm.ptr) -> !llvm.ptr {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %patience = llvm.mlir.constant(4000 : i64) : i64
  llvm.br ^look(%patience : i64)
^look(%tries: i64):
  %has_worked = llvm.call @hclopt.pool.take() : () -> i1
  llvm.cond_br %has_worked, ^look(%patience : i64), ^idle
^idle:
  %status = llvm.call @sched_yield() : () -> i32
  %fewer = llvm.sub %tries, %one : i64
  %is_patient = llvm.icmp "sgt" %fewer, %zero : i64
  llvm.cond_br %is_patient, ^look(%fewer : i64), ^end
^end:
  %helpers = llvm.mlir.addressof @hclopt.pool.helpers : !llvm.ptr
  %before = llvm.atomicrmw sub %helpers, %one monotonic : !llvm.ptr, i64
  llvm.return %nothing : !llvm.ptr
}

llvm.func internal @hclopt.pool.hire(%wanted: i64) {
  %one = llvm.mlir.constant(1 : i64) : i64
  %success = llvm.mlir.constant(0 : i32) : i32
  %null = llvm.mlir.zero : !llvm.ptr
  %helpers = llvm.mlir.addressof @hclopt.pool.helpers : !llvm.ptr
  %help = llvm.mlir.addressof @hclopt.pool.help : !llvm.ptr
  %handle_at = llvm.alloca %one x i64 : (i64) -> !llvm.ptr
  %present = llvm.load %helpers atomic monotonic {alignment = 8} : !llvm.ptr -> i64
  llvm.br ^count(%present : i64)
^count(%so_far: i64):
  %is_short = llvm.icmp "slt" %so_far, %wanted : i64
  llvm.cond_br %is_short, ^start, ^leave
^start:
  %status = llvm.call @pthread_create(%handle_at, %null, %help, %null)
      : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
  %has_started = llvm.icmp "eq" %status, %success : i32
  llvm.cond_br %has_started, ^note, ^leave
^note:
  %handle = llvm.load %handle_at : !llvm.ptr -> !llvm.ptr
  %detached = llvm.call @pthread_detach(%handle) : (!llvm.ptr) -> i32
  %before = llvm.atomicrmw add %helpers, %one monotonic : !llvm.ptr, i64
  %more = llvm.add %so_far, %one : i64
  llvm.br ^count(%more : i64)
^leave:
  llvm.return
}

// Calls function(context, share) for each share below the count, and returns when all have ended.
llvm.func internal @hclopt.pool.run(%function: !llvm.ptr, %context: !llvm.ptr, %count: i64) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %user = llvm.mlir.addressof @hclopt.pool.user : !llvm.ptr
  %process_at = llvm.mlir.addressof @hclopt.pool.process : !llvm.ptr
  %helpers = llvm.mlir.addressof @hclopt.pool.helpers : !llvm.ptr
  %untaken = llvm.mlir.addressof @hclopt.pool.untaken : !llvm.ptr
  %unfinished = llvm.mlir.addressof @hclopt.pool.unfinished : !llvm.ptr
  %me = llvm.call @getpid() : () -> i32
  %earlier = llvm.atomicrmw xchg %user, %me acquire : !llvm.ptr, i32
  %is_busy = llvm.icmp "eq" %earlier, %me : i32
  llvm.cond_br %is_busy, ^alone(%zero : i64), ^check
^alone(%share: i64):
  llvm.call %function(%context, %share) : !llvm.ptr, (!llvm.ptr, i64) -> ()
  %next = llvm.add %share, %one : i64
  %has_next = llvm.icmp "slt" %next, %count : i64
  llvm.cond_br %has_next, ^alone(%next : i64), ^leave
^check:
  %process = llvm.load %process_at : !llvm.ptr -> i32
  %is_same = llvm.icmp "eq" %process, %me : i32
  llvm.cond_br %is_same, ^post, ^adopt
^adopt:
  llvm.store %me, %process_at : i32, !llvm.ptr
  llvm.store %zero, %helpers atomic monotonic {alignment = 8} : i64, !llvm.ptr
  llvm.br ^post
^post:
  %others = llvm.sub %count, %one : i64
  %function_at = llvm.mlir.addressof @hclopt.pool.function : !llvm.ptr
  %context_at = llvm.mlir.addressof @hclopt.pool.context : !llvm.ptr
  llvm.store %function, %function_at : !llvm.ptr, !llvm.ptr
  llvm.store %context, %context_at : !llvm.ptr, !llvm.ptr
  llvm.store %others, %unfinished atomic monotonic {alignment = 8} : i64, !llvm.ptr
  llvm.store %others, %untaken atomic release {alignment = 8} : i64, !llvm.ptr
  llvm.call @hclopt.pool.hire(%others) : (i64) -> ()
  llvm.call %function(%context, %zero) : !llvm.ptr, (!llvm.ptr, i64) -> ()
  llvm.br ^take
^take:
  %has_worked = llvm.call @hclopt.pool.take() : () -> i1
  llvm.cond_br %has_worked, ^take, ^look
^look:
  %running = llvm.load %unfinished atomic acquire {alignment = 8} : !llvm.ptr -> i64
  %is_done = llvm.icmp "eq" %running, %zero : i64
  llvm.cond_br %is_done, ^release, ^wait
^wait:
  %status = llvm.call @sched_yield() : () -> i32
  llvm.br ^look
^release:
  %nobody = llvm.mlir.constant(0 : i32) : i32
  llvm.store %nobody, %user atomic release {alignment = 4} : i32, !llvm.ptr
  llvm.br ^leave
^leave:
  llvm.return
}
