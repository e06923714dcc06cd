// The library functions that LLVM calls to round to bf16.

// runtime/bf16.py spells this op out, as it does the program's own. LLVM would make it a call of this very function.
llvm.func weak hidden @__truncsfbf2(%x: f32) -> bf16 {
  %result = llvm.fptrunc %x : f32 to bf16
  llvm.return %result : bf16
}

// The first rounding is to an odd f32, which keeps the second from making a tie of a near tie.
llvm.func weak hidden @__truncdfbf2(%x: f64) -> bf16 {
  %nearest = llvm.fptrunc %x : f64 to f32
  %back = llvm.fpext %nearest : f32 to f64
  %size = llvm.intr.fabs(%x) : (f64) -> f64
  %size_back = llvm.intr.fabs(%back) : (f64) -> f64
  %is_inexact = llvm.fcmp "one" %x, %back : f64
  %has_grown = llvm.fcmp "ogt" %size_back, %size : f64
  %sticky = llvm.zext %is_inexact : i1 to i32
  %excess = llvm.zext %has_grown : i1 to i32
  %bits = llvm.bitcast %nearest : f32 to i32
  %toward_zero = llvm.sub %bits, %excess : i32
  %odd_bits = llvm.or %toward_zero, %sticky : i32
  %odd = llvm.bitcast %odd_bits : i32 to f32
  %result = llvm.call @__truncsfbf2(%odd) : (f32) -> bf16
  llvm.return %result : bf16
}
