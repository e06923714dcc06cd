module @nested {
  module @twice {
    func.func @main(%x: i32) -> i32 {
      %bit = "bits.lowest"(%x) : (i32) -> i32
      return %bit : i32
    }
  }
}
