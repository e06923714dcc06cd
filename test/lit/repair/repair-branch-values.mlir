// RUN: not hclopt %s --split-input-file -repair-branch-values --run --arg '[3, 4]' --arg 7 --arg 0 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=REFUSED < %t

// A load is repeated if nothing may have written its buffer, and a division if its divisor is safe.
// CHECK: 2
func.func @top(%m: memref<2xi32>, %x: i32, %c: i1) -> i32 {
  %other = memref.alloca() : memref<2xi32>
  scf.if %c {
    %two = arith.constant 2 : i32
    %loaded = affine.load %m[1] : memref<2xi32>
    %v = arith.divsi %loaded, %two : i32
  }
  affine.store %x, %other[1] : memref<2xi32>
  return %v : i32
}

// -----

// CHECK: [7, 7]
func.func @top(%m: memref<2xi32>, %x: i32, %c: i1) -> tensor<2xi32> {
  %room = tensor.empty() : tensor<2xi32>
  scf.if %c {
    %v = linalg.fill ins(%x : i32) outs(%room : tensor<2xi32>) -> tensor<2xi32>
  }
  return %v : tensor<2xi32>
}

// -----

// A division that is used under a second guard is computed again under that guard.
// CHECK: 14
func.func @top(%m: memref<2xi32>, %x: i32, %c: i1) -> i32 {
  %zero = arith.constant 0 : i32
  %hundred = arith.constant 100 : i32
  scf.if %c {
    %v = arith.divsi %hundred, %x : i32
  }
  %is_safe = arith.cmpi ne, %x, %zero : i32
  %result = scf.if %is_safe -> i32 {
    scf.yield %v : i32
  } else {
    scf.yield %zero : i32
  }
  return %result : i32
}

// -----

// REFUSED: cannot mend this: it needs a division, which must not leave its guard
func.func @top(%m: memref<2xi32>, %x: i32, %c: i1) -> i32 {
  scf.if %c {
    %v = arith.remui %x, %x : i32
  }
  return %v : i32
}

// -----

// REFUSED: cannot mend this: it needs a load, and the buffer may be written in between
func.func @top(%m: memref<2xi32>, %x: i32, %c: i1) -> i32 {
  scf.if %c {
    %v = affine.load %m[0] : memref<2xi32>
  }
  affine.store %x, %m[1] : memref<2xi32>
  return %v : i32
}

// -----

// REFUSED: cannot mend this: it needs a load, and the buffer may be written in between
func.func private @unknown()
func.func @top(%m: memref<2xi32>, %x: i32, %c: i1) -> i32 {
  scf.if %c {
    %v = affine.load %m[0] : memref<2xi32>
  }
  call @unknown() : () -> ()
  return %v : i32
}

// -----

// REFUSED: cannot mend this: 'func.call' may have a side effect
func.func private @unknown() -> i32
func.func @top(%m: memref<2xi32>, %x: i32, %c: i1) -> i32 {
  scf.if %c {
    %v = func.call @unknown() : () -> i32
  }
  return %v : i32
}
