func.func @mean(%a: !fix.q<8>, %b: !fix.q<8>) -> !fix.q<8> {
  %half_a = fix.half %a : !fix.q<8>
  %half_b = fix.half %b : !fix.q<8>
  %mean = fix.add %half_a + %half_b : !fix.q<8>
  return %mean : !fix.q<8>
}

func.func @main(%m: i32, %n: i32) -> f64 {
  %a = fix.from_int %m : !fix.q<8>
  %b = fix.from_int %n : !fix.q<8>
  %minus_b = fix.neg %b : !fix.q<8>
  %b_again = fix.neg %minus_b : !fix.q<8>
  %mean = call @mean(%a, %b_again) : (!fix.q<8>, !fix.q<8>) -> !fix.q<8>
  %square = fix.mul %mean * %mean : !fix.q<8>
  %real = fix.to_real %square : !fix.q<8>
  return %real : f64
}
