// What would trap, or leave an array, fails the call at its place.

// RUN: qrun %s --entry divide --arg 7 --arg 2 | FileCheck %s --check-prefix=QUOTIENT
// RUN: status 1 qrun %s --entry divide --arg 7 --arg 0 | FileCheck %s --check-prefix=ZERO
// RUN: status 1 qrun %s --entry divide --arg=-2147483648 --arg=-1 | FileCheck %s --check-prefix=LEAST
// QUOTIENT: {{^}}3{{$}}
func.func @divide(%a: i32, %b: i32) -> i32 {
  // ZERO: guards.mlir:[[@LINE+2]]:8: error: an integer is divided by zero
  // LEAST: error: the least integer is divided by -1
  %q = arith.divsi %a, %b : i32
  return %q : i32
}

// RUN: qrun %s --entry insist --arg 1
// RUN: status 1 qrun %s --entry insist --arg 0 | FileCheck %s --check-prefix=ASSERT
func.func @insist(%holds: i1) -> i1 {
  // ASSERT: guards.mlir:[[@LINE+1]]:3: error: 100% wrong
  cf.assert %holds, "100% wrong"
  return %holds : i1
}

// RUN: qrun %s --entry pick --arg 2 | FileCheck %s --check-prefix=PICKED
// RUN: status 1 qrun %s --entry pick --arg=-1 | FileCheck %s --check-prefix=PICK
// PICKED: {{^}}30{{$}}
func.func @pick(%i: index) -> i64 {
  %table = arith.constant dense<[10, 20, 30]> : tensor<3xi64>
  // PICK: guards.mlir:[[@LINE+1]]:8: error: 'memref.load' reaches index -1 of an axis of 3 elements
  %x = tensor.extract %table[%i] : tensor<3xi64>
  return %x : i64
}

// RUN: qrun %s --entry clear --arg 3
// RUN: status 1 qrun %s --entry clear --arg 4 | FileCheck %s --check-prefix=CLEAR
func.func @clear(%n: index) -> memref<6xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %r = memref.alloc() : memref<6xf64>
  scf.for %i = %c0 to %n step %c1 {
    // CLEAR: guards.mlir:[[@LINE+1]]:10: error: 'memref.subview' reaches index 6 of an axis of 6
    %s = memref.subview %r[%i] [2] [3] : memref<6xf64> to memref<2xf64, strided<[3], offset: ?>>
    linalg.fill ins(%zero : f64) outs(%s : memref<2xf64, strided<[3], offset: ?>>)
  }
  return %r : memref<6xf64>
}

// RUN: status 1 qrun %s --entry negate --arg 3 --arg 4 | FileCheck %s --check-prefix=NEGATE
func.func @negate(%m: index, %n: index) -> memref<?xf64> {
  %a = memref.alloc(%m) : memref<?xf64>
  %b = memref.alloc(%n) : memref<?xf64>
  // NEGATE: guards.mlir:[[@LINE+1]]:3: error: the arrays of 'linalg.negf' have extents that differ: 3 and 4
  linalg.negf ins(%a : memref<?xf64>) outs(%b : memref<?xf64>)
  return %b : memref<?xf64>
}

// A function may have the name of one of libm's.
// RUN: qrun %s --entry sin --arg 1 | FileCheck %s --check-prefix=SINE
// SINE: {{^}}0.841470
func.func @sin(%x: f64) -> f64 {
  %y = math.sin %x : f64
  return %y : f64
}
