// Memory for the temporaries of graphs, kept from call to call so that its pages are faulted in only once. For Linux.
// It serves one thread at a time, and any other is turned away. A graph calls nothing, so a thread that finds itself
// the user has jumped out of a failed assertion, and may go on. After each store, a fork would find the state sound.

llvm.func @pthread_self() -> i64
llvm.func @mmap(!llvm.ptr, i64, i32, i32, i32, i64) -> !llvm.ptr
llvm.func @munmap(!llvm.ptr, i64) -> i32
llvm.func @madvise(!llvm.ptr, i64, i32) -> i32

llvm.mlir.global internal @hclopt.arena.user(0 : i64) : i64
llvm.mlir.global internal @hclopt.arena.start(0 : i64) : i64
llvm.mlir.global internal @hclopt.arena.size(0 : i64) : i64

// Only for its user, or when nothing runs.
llvm.func internal @hclopt.arena.release() {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %start_at = llvm.mlir.addressof @hclopt.arena.start : !llvm.ptr
  %size_at = llvm.mlir.addressof @hclopt.arena.size : !llvm.ptr
  %size = llvm.load volatile %size_at : !llvm.ptr -> i64
  %has_any = llvm.icmp "ne" %size, %zero : i64
  llvm.cond_br %has_any, ^unmap, ^leave
^unmap:
  llvm.store volatile %zero, %size_at : i64, !llvm.ptr
  %start = llvm.load volatile %start_at : !llvm.ptr -> !llvm.ptr
  %status = llvm.call @munmap(%start, %size) : (!llvm.ptr, i64) -> i32
  llvm.br ^leave
^leave:
  llvm.return
}

// Null if it is in use, or cannot grow. `leave` follows either way.
llvm.func internal @hclopt.arena.take(%wanted: i64) -> !llvm.ptr {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %null = llvm.mlir.zero : !llvm.ptr
  %user = llvm.mlir.addressof @hclopt.arena.user : !llvm.ptr
  %start_at = llvm.mlir.addressof @hclopt.arena.start : !llvm.ptr
  %size_at = llvm.mlir.addressof @hclopt.arena.size : !llvm.ptr
  %me = llvm.call @pthread_self() : () -> i64
  %attempt = llvm.cmpxchg %user, %zero, %me acquire monotonic : !llvm.ptr, i64
  %earlier = llvm.extractvalue %attempt[0] : !llvm.struct<(i64, i1)>
  %was_free = llvm.extractvalue %attempt[1] : !llvm.struct<(i64, i1)>
  %was_mine = llvm.icmp "eq" %earlier, %me : i64
  %is_mine = llvm.or %was_free, %was_mine : i1
  llvm.cond_br %is_mine, ^measure, ^leave(%null : !llvm.ptr)
^measure:
  %start = llvm.load volatile %start_at : !llvm.ptr -> !llvm.ptr
  %size = llvm.load volatile %size_at : !llvm.ptr -> i64
  %fits = llvm.icmp "ult" %wanted, %size : i64
  llvm.cond_br %fits, ^leave(%start : !llvm.ptr), ^grow
^grow:
  llvm.call @hclopt.arena.release() : () -> ()
  // Whole huge pages, and a quarter to spare, since a cache of keys grows with each call.
  %two = llvm.mlir.constant(2 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %below_page = llvm.mlir.constant(0x1fffff : i64) : i64
  %spare = llvm.lshr %wanted, %two : i64
  %roomy = llvm.add %wanted, %spare : i64
  %last = llvm.or %roomy, %below_page : i64
  %new_size = llvm.add %last, %one : i64
  %read_write = llvm.mlir.constant(3 : i32) : i32
  %private_anonymous = llvm.mlir.constant(0x22 : i32) : i32
  %no_file = llvm.mlir.constant(-1 : i32) : i32
  %new = llvm.call @mmap(%null, %new_size, %read_write, %private_anonymous, %no_file, %zero)
      : (!llvm.ptr, i64, i32, i32, i32, i64) -> !llvm.ptr
  %address = llvm.ptrtoint %new : !llvm.ptr to i64
  %failure = llvm.mlir.constant(-1 : i64) : i64
  %has_failed = llvm.icmp "eq" %address, %failure : i64
  llvm.cond_br %has_failed, ^leave(%null : !llvm.ptr), ^note
^note:
  %huge_pages = llvm.mlir.constant(14 : i32) : i32
  %status = llvm.call @madvise(%new, %new_size, %huge_pages) : (!llvm.ptr, i64, i32) -> i32
  llvm.store volatile %new, %start_at : !llvm.ptr, !llvm.ptr
  llvm.store volatile %new_size, %size_at : i64, !llvm.ptr
  llvm.br ^leave(%new : !llvm.ptr)
^leave(%taken: !llvm.ptr):
  llvm.return %taken : !llvm.ptr
}

llvm.func internal @hclopt.arena.leave() {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %user = llvm.mlir.addressof @hclopt.arena.user : !llvm.ptr
  %me = llvm.call @pthread_self() : () -> i64
  %attempt = llvm.cmpxchg %user, %me, %zero release monotonic : !llvm.ptr, i64
  llvm.return
}
