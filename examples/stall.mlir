// The writer sends all its data before the word that the reader waits for.
func.func @writer(%data: !allo.stream<i32, 2>, %count: !allo.stream<i32, 1>) {
  %three = arith.constant 3 : i32
  affine.for %i = 0 to 3 {
    allo.stream_put(%data, [], %three) : !allo.stream<i32, 2> contains i32
  }
  allo.stream_put(%count, [], %three) : !allo.stream<i32, 1> contains i32
  return
}

func.func @reader(%data: !allo.stream<i32, 2>, %count: !allo.stream<i32, 1>) -> i32 {
  %n = allo.stream_get(%count, []) : !allo.stream<i32, 1> -> i32
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %sum = scf.for %i = %zero to %n step %one iter_args(%total = %zero) -> i32 : i32 {
    %x = allo.stream_get(%data, []) : !allo.stream<i32, 2> -> i32
    %next = arith.addi %total, %x : i32
    scf.yield %next : i32
  }
  return %sum : i32
}

func.func @top() -> i32 attributes {dataflow} {
  %data = allo.stream_construct() {name = "data"} : !allo.stream<i32, 2>
  %count = allo.stream_construct() {name = "count"} : !allo.stream<i32, 1>
  call @writer(%data, %count) : (!allo.stream<i32, 2>, !allo.stream<i32, 1>) -> ()
  %sum = call @reader(%data, %count) : (!allo.stream<i32, 2>, !allo.stream<i32, 1>) -> i32
  return %sum : i32
}
