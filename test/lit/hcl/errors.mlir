// Each error points at its line and column, and spells types as the user did.
// RUN: not hclopt %s --split-input-file --pipeline=lower-llvm 2>&1 | FileCheck %s --implicit-check-not='ptr{{[.]}}ptr'

func.func @f(%x: i8, %i: index) {
  // CHECK: :[[#@LINE+1]]:23: error: {{.*}}expected ':'
  %0 = hcl.get_bit(%x i8, %i) -> i1
  return
}

// -----

func.func @f(%x: i8) {
  // CHECK: :[[#@LINE+1]]:29: error: {{.*}}undeclared SSA value
  %0 = hcl.get_bit(%x : i8, %j) -> i1
  return
}

// -----

func.func @f(%x: i8, %i: index) {
  // CHECK: :[[#@LINE+1]]:20: error: {{.*}}expects different type
  %0 = hcl.get_bit(%x : i9, %i) -> i1
  return
}

// -----

func.func @f(%x: i8, %i: index) {
  // CHECK: :[[#@LINE+2]]:8: error: unknown op 'hcl.get_bt'
  // CHECK: did you mean hcl.get_bit
  %0 = hcl.get_bt(%x : i8, %i) -> i1
  return
}

// -----

func.func @f(%x: i8, %i: index) {
  // CHECK: :[[#@LINE+1]]:8: error: {{.*}}result #0 must be i1
  %0 = hcl.get_bit(%x : i8, %i) -> i8
  return
}

// -----

func.func @f(%q: !hcl.Fixed<8, 4>) {
  // CHECK: :[[#@LINE+1]]:44: error: {{.*}}expected ','
  %0 = hcl.fixed_to_int(%q) : !hcl.Fixed<8 4> -> i8
  return
}

// -----

func.func @f(%q: !hcl.Fixed<8, 4>) {
  // CHECK: :[[#@LINE+1]]:42: error: {{.*}}width must be
  %0 = hcl.fixed_to_int(%q) : !hcl.Fixed<0, 4> -> i8
  return
}

// -----

func.func @f(%q: !hcl.Fixed<8, 4>) {
  // CHECK: :[[#@LINE+1]]:31: error: {{.*}}no type 'Fixt'
  %0 = hcl.fixed_to_int(%q) : !hcl.Fixt<8, 4> -> i8
  return
}

// -----

func.func @f(%q: !hcl.Fixed<8, 4>) {
  // CHECK: :[[#@LINE+1]]:25: error: {{.*}}'!hcl.Fixed<8, 3>' vs '!hcl.Fixed<8, 4>'
  %0 = hcl.fixed_to_int(%q) : !hcl.Fixed<8, 3> -> i8
  return
}

// -----

func.func @f(%q: !hcl.Fixed<8, 4>) {
  // CHECK: :[[#@LINE+1]]:22: error: {{.*}}expected one of eq, ne
  %0 = hcl.cmp_fixed less, %q, %q : !hcl.Fixed<8, 4>
  return
}

// -----

func.func @f(%q: !hcl.Fixed<8, 4>) {
  // CHECK: :[[#@LINE+1]]:8: error: {{.*}}no custom syntax
  %0 = hcl.add_fixed(%q, %q)
  return
}

// -----

func.func @f(%s: !hcl.struct<i8, i4>) {
  // CHECK: :[[#@LINE+1]]:8: error: {{.*}}index 2 is out of range: !hcl.struct<i8, i4> has 2 fields
  %0 = hcl.struct_get %s[2] : <i8, i4> -> i8
  return
}

// -----

func.func @f(%s: !hcl.struct<i8, i4>) {
  // CHECK: :[[#@LINE+1]]:8: error: {{.*}}field 1 is i4
  %0 = hcl.struct_get %s[1] : <i8, i4> -> i8
  return
}

// -----

func.func @f(%x: i8) {
  // CHECK: :[[#@LINE+1]]:8: error: {{.*}}has 1 operand, but
  %0 = hcl.struct_construct(%x) : i8 -> <i8, i8>
  return
}

// -----

func.func @f(%x: i8) {
  // CHECK: :[[#@LINE+1]]:8: error: {{.*}}needs 9 bits
  %0 = hcl.int_to_struct(%x) : i8 -> <i8, i1>
  return
}

// -----

func.func @f(%x: i8, %i: index) {
  // CHECK: :[[#@LINE+1]]:8: error: {{.*}}needs 3 operands
  %0 = "hcl.get_slice"(%x, %i) : (i8, index) -> i1
  return
}

// -----

func.func @f(%s: !hcl.struct<i8, i4>) {
  // CHECK: :[[#@LINE+1]]:8: error: {{.*}}needs the attribute 'index'
  %0 = "hcl.struct_get"(%s) : (!hcl.struct<i8, i4>) -> i8
  return
}

// -----

func.func @f(%x: i8) {
  %c = arith.constant 8 : index
  // CHECK: :[[#@LINE+1]]:8: error: {{.*}}position 8 is out of range
  %0 = hcl.get_bit(%x : i8, %c) -> i1
  return
}

// -----

func.func @f(%q: !hcl.Fixed<8, 4>) {
  // CHECK: :[[#@LINE+1]]:8: error: {{.*}}but got '!hcl.Fixed<8, 4>'
  %0 = arith.addi %q, %q : !hcl.Fixed<8, 4>
  return
}

// -----

func.func @f() {
  // CHECK: :[[#@LINE+1]]:13: error: {{.*}}unregistered dialect
  "other.op"() : () -> ()
  return
}

// -----

func.func @f(%x: i8) {
  // CHECK: :[[#@LINE+1]]:3: error: {{.*}}'%s' in this format cannot print a number
  hcl.print(%x) {format = "%s"} : i8
  return
}

// -----

func.func @f(%x: i8) {
  // CHECK: :[[#@LINE+1]]:3: error: {{.*}}needs more than the 1 operand
  hcl.print(%x) {format = "%d %d"} : i8
  return
}

// -----

func.func @f(%m: memref<4xi8>) {
  // CHECK: :[[#@LINE+1]]:3: error: {{.*}}has no dimension 2
  hcl.partition(%m : memref<4xi8>, CompletePartition, 2)
  return
}

// -----

func.func @f(%m: memref<4xi8>) {
  // CHECK: :[[#@LINE+1]]:3: error: {{.*}}cannot lower 'allo.grid_map'
  allo.grid_map(%m) sharding = [[0]] grid = [2] { allo.yield } : memref<4xi8>
  return
}

// -----

func.func @f() {
  // CHECK: :[[#@LINE+1]]:8: error: {{.*}}!hcl.struct<i8, tensor<?xi8>>
  %0 = memref.alloc() : memref<2x!hcl.struct<i8, tensor<?xi8>>>
  return
}

// -----

func.func @f(%m: memref<4xi8>) {
  %f = memref.alloc() : memref<4xi8, "stream:2">
  // CHECK: :[[#@LINE+1]]:3: error: {{.*}}on a stream
  memref.copy %m, %f : memref<4xi8> to memref<4xi8, "stream:2">
  return
}
