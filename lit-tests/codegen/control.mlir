// Buffers that pass through branches and loops, and passes in place of the pipeline.

// RUN: qrun %s --entry branch --arg 1 --passes cse | FileCheck %s --check-prefix=FIRST
// RUN: qrun %s --entry branch --arg 0 --passes cse | FileCheck %s --check-prefix=SECOND
// FIRST: [1 1]
// SECOND: [2 2 2]
func.func @branch(%which: i1) -> memref<?xi8> {
  %c2 = arith.constant 2 : index
  %one = arith.constant 1 : i8
  %two = arith.constant 2 : i8
  cf.cond_br %which, ^first, ^second
^first:
  %a = memref.alloc(%c2) : memref<?xi8>
  linalg.fill ins(%one : i8) outs(%a : memref<?xi8>)
  return %a : memref<?xi8>
^second:
  %b = memref.alloca() : memref<3xi8>
  linalg.fill ins(%two : i8) outs(%b : memref<3xi8>)
  %any = memref.cast %b : memref<3xi8> to memref<?xi8>
  return %any : memref<?xi8>
}

// Each turn's small buffer is read in the next, so they cannot share one place on the stack.
// RUN: qrun %s --entry fibonacci --arg 10 --passes cse | FileCheck %s --check-prefix=FIBONACCI
// FIBONACCI: [55 89]
func.func @fibonacci(%n: index) -> memref<2xindex> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %start = memref.alloc() : memref<2xindex>
  memref.store %c0, %start[%c0] : memref<2xindex>
  memref.store %c1, %start[%c1] : memref<2xindex>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%old = %start) -> memref<2xindex> {
    %new = memref.alloc() : memref<2xindex>
    %b = memref.load %old[%c1] : memref<2xindex>
    memref.store %b, %new[%c0] : memref<2xindex>
    %a = memref.load %old[%c0] : memref<2xindex>
    %sum = arith.addi %a, %b : index
    memref.store %sum, %new[%c1] : memref<2xindex>
    scf.yield %new : memref<2xindex>
  }
  return %r : memref<2xindex>
}

// RUN: qrun %s --entry ramp --arg 3 --passes ' cse, one-shot-bufferize{bufferize-function-boundaries}' \
// RUN:   | FileCheck %s --check-prefix=RAMP
// RAMP: [0 1 2 7]
func.func @ramp(%n: index) -> tensor<4xindex> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %sevens = arith.constant dense<7> : tensor<4xindex>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%old = %sevens) -> tensor<4xindex> {
    %new = tensor.insert %i into %old[%i] : tensor<4xindex>
    scf.yield %new : tensor<4xindex>
  }
  return %r : tensor<4xindex>
}
