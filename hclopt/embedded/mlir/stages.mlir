// Runs stages of work in turn, each in shares, on threads that stay awake from the first stage to the last.
// Waking a thread takes as long as a small stage. So each thread goes through all the stages, claims its own share and
// any that is still unclaimed, and spins until all are done. That is right however few of the threads get to run.
//
// The state is an array of words: the function, its context, the numbers of shares and of stages, and on the next cache
// line the count of finished shares, then for each share the number of stages in which it has been claimed.

llvm.func @sched_yield() -> i32
llvm.func @hclopt.pool.run(!llvm.ptr, !llvm.ptr, i64)

llvm.func internal @hclopt.stages.wait(%finished_at: !llvm.ptr, %wanted: i64) {
  %one = llvm.mlir.constant(1 : i64) : i64
  %patience = llvm.mlir.constant(100000 : i64) : i64
  llvm.br ^look(%one : i64)
^look(%tries: i64):
  %finished = llvm.load %finished_at atomic acquire {alignment = 8} : !llvm.ptr -> i64
  %is_done = llvm.icmp "sge" %finished, %wanted : i64
  %more = llvm.add %tries, %one : i64
  llvm.cond_br %is_done, ^leave, ^idle
^idle:
  %is_long = llvm.icmp "ugt" %tries, %patience : i64
  llvm.cond_br %is_long, ^give_way, ^look(%more : i64)
^give_way:
  %status = llvm.call @sched_yield() : () -> i32
  llvm.br ^look(%more : i64)
^leave:
  llvm.return
}

llvm.func internal @hclopt.stages.go_through(%state: !llvm.ptr, %thread: i64) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %context_at = llvm.getelementptr %state[1] : (!llvm.ptr) -> !llvm.ptr, i64
  %shares_at = llvm.getelementptr %state[2] : (!llvm.ptr) -> !llvm.ptr, i64
  %stages_at = llvm.getelementptr %state[3] : (!llvm.ptr) -> !llvm.ptr, i64
  %finished_at = llvm.getelementptr %state[8] : (!llvm.ptr) -> !llvm.ptr, i64
  %claims = llvm.getelementptr %state[9] : (!llvm.ptr) -> !llvm.ptr, i64
  %function = llvm.load %state : !llvm.ptr -> !llvm.ptr
  %context = llvm.load %context_at : !llvm.ptr -> !llvm.ptr
  %shares = llvm.load %shares_at : !llvm.ptr -> i64
  %stages = llvm.load %stages_at : !llvm.ptr -> i64
  llvm.br ^claim(%zero, %zero, %zero : i64, i64, i64)
^claim(%stage: i64, %turn: i64, %done: i64):
  %next_stage = llvm.add %stage, %one : i64
  %sum = llvm.add %thread, %turn : i64
  %share = llvm.urem %sum, %shares : i64
  %claim_at = llvm.getelementptr %claims[%share] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  %attempt = llvm.cmpxchg %claim_at, %stage, %next_stage monotonic monotonic : !llvm.ptr, i64
  %is_mine = llvm.extractvalue %attempt[1] : !llvm.struct<(i64, i1)>
  llvm.cond_br %is_mine, ^work, ^turned(%done : i64)
^work:
  llvm.call %function(%context, %stage, %share) : !llvm.ptr, (!llvm.ptr, i64, i64) -> ()
  %one_more = llvm.add %done, %one : i64
  llvm.br ^turned(%one_more : i64)
^turned(%mine: i64):
  %next_turn = llvm.add %turn, %one : i64
  %has_turn = llvm.icmp "slt" %next_turn, %shares : i64
  llvm.cond_br %has_turn, ^claim(%stage, %next_turn, %mine : i64, i64, i64), ^report
^report:
  %before = llvm.atomicrmw add %finished_at, %mine release : !llvm.ptr, i64
  %has_stage = llvm.icmp "slt" %next_stage, %stages : i64
  llvm.cond_br %has_stage, ^wait, ^leave
^wait:
  %wanted = llvm.mul %next_stage, %shares : i64
  llvm.call @hclopt.stages.wait(%finished_at, %wanted) : (!llvm.ptr, i64) -> ()
  llvm.br ^claim(%next_stage, %zero, %zero : i64, i64, i64)
^leave:
  llvm.return
}

// Calls function(context, stage, share) for each stage and share, and returns when all have ended.
llvm.func internal @hclopt.stages.run(%function: !llvm.ptr, %context: !llvm.ptr, %shares: i64, %stages: i64) {
  %header = llvm.mlir.constant(9 : i64) : i64
  %word = llvm.mlir.constant(8 : i64) : i64
  %nothing = llvm.mlir.constant(0 : i8) : i8
  %words = llvm.add %shares, %header : i64
  %bytes = llvm.mul %words, %word : i64
  %state = llvm.alloca %words x i64 {alignment = 64} : (i64) -> !llvm.ptr
  "llvm.intr.memset"(%state, %nothing, %bytes) <{isVolatile = false}> : (!llvm.ptr, i8, i64) -> ()
  %context_at = llvm.getelementptr %state[1] : (!llvm.ptr) -> !llvm.ptr, i64
  %shares_at = llvm.getelementptr %state[2] : (!llvm.ptr) -> !llvm.ptr, i64
  %stages_at = llvm.getelementptr %state[3] : (!llvm.ptr) -> !llvm.ptr, i64
  llvm.store %function, %state : !llvm.ptr, !llvm.ptr
  llvm.store %context, %context_at : !llvm.ptr, !llvm.ptr
  llvm.store %shares, %shares_at : i64, !llvm.ptr
  llvm.store %stages, %stages_at : i64, !llvm.ptr
  %go_through = llvm.mlir.addressof @hclopt.stages.go_through : !llvm.ptr
  llvm.call @hclopt.pool.run(%go_through, %state, %shares) : (!llvm.ptr, !llvm.ptr, i64) -> ()
  llvm.return
}
