// Each function's allocations, copies, fills and deallocations are all listed.
// RUN: qopt %s --split-input-file --qv-bufferize -o %t
// RUN: FileCheck %s < %t --implicit-check-not=memref.alloc --implicit-check-not=memref.copy \
// RUN:   --implicit-check-not=linalg.fill --implicit-check-not=memref.dealloc \
// RUN:   --implicit-check-not=memref.global --implicit-check-not=tensor
// RUN: mlir-opt %t --split-input-file -o /dev/null
// RUN: qopt %t --split-input-file --qv-bufferize | diff - %t

// CHECK-LABEL: func private @square(
// CHECK-SAME: %[[IN:[^:]*]]: memref<4096xf64, strided<[1], offset: ?>>,
// CHECK-SAME: %[[OUT:[^:]*]]: memref<4096xf64, strided<[1], offset: ?>>) {
// CHECK-NEXT: linalg.generic {{.*}} outs(%[[OUT]] :
func.func private @square(%x: tensor<4096xf64>) -> tensor<4096xf64> {
  %y = arith.mulf %x, %x : tensor<4096xf64>
  return %y : tensor<4096xf64>
}

// CHECK-LABEL: @callee_writes_its_row(%arg0: memref<3x4096xf64>) -> memref<3x4096xf64>
// CHECK: %[[RESULT:.*]] = memref.alloc()
// CHECK: scf.for %[[I:[^ ]*]] =
// CHECK-DAG: %[[ROW:.*]] = memref.subview %arg0[%[[I]], 0]
// CHECK-DAG: %[[SLICE:.*]] = memref.subview %[[RESULT]][%[[I]], 0]
// CHECK: call @square(%[[ROW]], %[[SLICE]])
// CHECK: return %[[RESULT]]
func.func @callee_writes_its_row(%x: tensor<3x4096xf64>) -> tensor<3x4096xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zeros = arith.constant dense<0.0> : tensor<3x4096xf64>
  %all = scf.for %i = %c0 to %c3 step %c1 iter_args(%t = %zeros) -> tensor<3x4096xf64> {
    %row = tensor.extract_slice %x[%i, 0] [1, 4096] [1, 1] : tensor<3x4096xf64> to tensor<4096xf64>
    %y = func.call @square(%row) : (tensor<4096xf64>) -> tensor<4096xf64>
    %next = tensor.insert_slice %y into %t[%i, 0] [1, 4096] [1, 1] : tensor<4096xf64> into tensor<3x4096xf64>
    scf.yield %next : tensor<3x4096xf64>
  }
  return %all : tensor<3x4096xf64>
}

// -----

func.func private @external(index) -> tensor<4096xf64>

// CHECK-LABEL: @external_callee_costs_one_copy_a_row
// CHECK: memref.alloc() {{.*}}memref<3x4096xf64>
// CHECK: scf.for
// CHECK-NEXT: %[[ROW:.*]] = func.call @external
// CHECK: memref.copy %[[ROW]], {{.*}} to memref<4096xf64, strided<[1], offset: ?>>
// CHECK-NEXT: memref.dealloc %[[ROW]]
func.func @external_callee_costs_one_copy_a_row() -> tensor<3x4096xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zeros = arith.constant dense<0.0> : tensor<3x4096xf64>
  %all = scf.for %i = %c0 to %c3 step %c1 iter_args(%t = %zeros) -> tensor<3x4096xf64> {
    %y = func.call @external(%i) : (index) -> tensor<4096xf64>
    %next = tensor.insert_slice %y into %t[%i, 0] [1, 4096] [1, 1] : tensor<4096xf64> into tensor<3x4096xf64>
    scf.yield %next : tensor<3x4096xf64>
  }
  return %all : tensor<3x4096xf64>
}

// -----

// The callee would overwrite the row that it reads, whenever j is i.
// CHECK-LABEL: @aliasing_row_goes_through_one_hoisted_temporary
// CHECK: %[[RESULT:.*]] = memref.alloc() {{.*}}memref<3x4096xf64>
// CHECK: memref.copy %arg0, %[[RESULT]]
// CHECK: %[[ROW:.*]] = memref.alloc() : memref<4096xf64>
// CHECK: scf.for
// CHECK: memref.copy %[[ROW]]
// CHECK-NEXT: }
// CHECK-NEXT: memref.dealloc %[[ROW]]
func.func @aliasing_row_goes_through_one_hoisted_temporary(%x: tensor<3x4096xf64>, %j: index) -> tensor<3x4096xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %all = scf.for %i = %c0 to %c3 step %c1 iter_args(%t = %x) -> tensor<3x4096xf64> {
    %row = tensor.extract_slice %t[%j, 0] [1, 4096] [1, 1] : tensor<3x4096xf64> to tensor<4096xf64>
    %y = func.call @square(%row) : (tensor<4096xf64>) -> tensor<4096xf64>
    %next = tensor.insert_slice %y into %t[%i, 0] [1, 4096] [1, 1] : tensor<4096xf64> into tensor<3x4096xf64>
    scf.yield %next : tensor<3x4096xf64>
  }
  return %all : tensor<3x4096xf64>
}
func.func private @square(%x: tensor<4096xf64>) -> tensor<4096xf64> {
  %y = arith.mulf %x, %x : tensor<4096xf64>
  return %y : tensor<4096xf64>
}

// -----

// CHECK-LABEL: @guarded_update_is_in_place
// CHECK: %[[RESULT:.*]] = memref.alloc() {{.*}}memref<3x4096xf64>
// CHECK: memref.copy %arg0, %[[RESULT]]
// CHECK: scf.if %{{[^ ]*}} {
// CHECK-NEXT: %[[ROW:.*]] = memref.subview %[[RESULT]]
// CHECK-NEXT: linalg.generic {{.*}} ins(%[[ROW]], %arg2 : {{.*}} outs(%[[ROW]] :
// CHECK: return %[[RESULT]]
func.func @guarded_update_is_in_place(%x: tensor<3x4096xf64>, %i: index, %u: tensor<4096xf64>, %fits: i1) -> tensor<3x4096xf64> {
  %sum = scf.if %fits -> tensor<3x4096xf64> {
    %old = tensor.extract_slice %x[%i, 0] [1, 4096] [1, 1] : tensor<3x4096xf64> to tensor<4096xf64>
    %new = arith.addf %old, %u : tensor<4096xf64>
    %next = tensor.insert_slice %new into %x[%i, 0] [1, 4096] [1, 1] : tensor<4096xf64> into tensor<3x4096xf64>
    scf.yield %next : tensor<3x4096xf64>
  } else {
    scf.yield %x : tensor<3x4096xf64>
  }
  return %sum : tensor<3x4096xf64>
}

// CHECK-LABEL: @results_alias_nothing
// CHECK-DAG: %[[A:.*]] = memref.alloc()
// CHECK-DAG: memref.copy %arg0, %[[A]] :
// CHECK: %[[B:.*]] = memref.alloc()
// CHECK: memref.copy %arg0, %[[B]] :
// CHECK: return %[[A]], %[[B]]
func.func @results_alias_nothing(%x: tensor<4xf64>) -> (tensor<4xf64>, tensor<4xf64>) {
  return %x, %x : tensor<4xf64>, tensor<4xf64>
}

// CHECK-LABEL: @splats_become_fills
// CHECK-DAG: arith.constant -56 : i8
// CHECK-DAG: complex.constant [1.0{{.*}}, 2.0
// CHECK: memref.alloc()
// CHECK: linalg.fill
// CHECK: memref.alloc()
// CHECK: linalg.fill
func.func @splats_become_fills() -> (tensor<268435456xui8>, tensor<268435456xcomplex<f64>>) {
  %a = arith.constant dense<200> : tensor<268435456xui8>
  %b = arith.constant dense<(1.0, 2.0)> : tensor<268435456xcomplex<f64>>
  return %a, %b : tensor<268435456xui8>, tensor<268435456xcomplex<f64>>
}

// CHECK-LABEL: @reshaped_update_is_written_in_place
// CHECK: memref.alloc()
// CHECK: memref.copy %arg0
// CHECK: %[[ROW:.*]] = memref.expand_shape
// CHECK: linalg.generic {{.*}} outs(%[[ROW]] :
func.func @reshaped_update_is_written_in_place(%x: tensor<3x4096xf64>, %u: tensor<64x64xf64>) -> tensor<3x4096xf64> {
  %y = math.sin %u : tensor<64x64xf64>
  %flat = tensor.collapse_shape %y [[0, 1]] : tensor<64x64xf64> into tensor<4096xf64>
  %set = tensor.insert_slice %flat into %x[1, 0] [1, 4096] [1, 1] : tensor<4096xf64> into tensor<3x4096xf64>
  return %set : tensor<3x4096xf64>
}

// CHECK-LABEL: @parts_of_a_concatenation_are_written_in_place
// CHECK: memref.alloc() {{.*}}memref<8192xf64>
func.func @parts_of_a_concatenation_are_written_in_place(%x: tensor<4096xf64>) -> tensor<8192xf64> {
  %a = math.sin %x : tensor<4096xf64>
  %b = math.cos %x : tensor<4096xf64>
  %both = tensor.concat dim(0) %a, %b : (tensor<4096xf64>, tensor<4096xf64>) -> tensor<8192xf64>
  return %both : tensor<8192xf64>
}

// CHECK-LABEL: @replaced_tensor_keeps_one_buffer
// CHECK: %[[RESULT:.*]] = memref.alloc(
// CHECK: memref.copy %arg0, %[[RESULT]]
// CHECK: scf.while : () -> () {
// CHECK: linalg.generic {{.*}} outs(%[[RESULT]] :
func.func @replaced_tensor_keeps_one_buffer(%x: tensor<?xf64>) -> tensor<?xf64> {
  %c0 = arith.constant 0 : index
  %limit = arith.constant 9.0 : f64
  %last = scf.while (%t = %x) : (tensor<?xf64>) -> tensor<?xf64> {
    %first = tensor.extract %t[%c0] : tensor<?xf64>
    %goes_on = arith.cmpf olt, %first, %limit : f64
    scf.condition(%goes_on) %t : tensor<?xf64>
  } do {
  ^body(%t: tensor<?xf64>):
    %next = math.exp %t : tensor<?xf64>
    scf.yield %next : tensor<?xf64>
  }
  return %last : tensor<?xf64>
}

// CHECK-LABEL: @growing_tensor_is_owned_by_its_loop
// CHECK: %[[FIRST:.*]] = memref.alloc(
// CHECK: memref.copy %arg0, %[[FIRST]]
// CHECK: %[[LAST:.*]] = scf.for {{.*}} iter_args(%[[OLD:.*]] = %[[FIRST]])
// CHECK: %[[NEW:.*]] = memref.alloc(
// CHECK-COUNT-2: memref.copy %[[OLD]]
// CHECK: memref.dealloc %[[OLD]]
// CHECK: scf.yield %[[NEW]]
// CHECK: return %[[LAST]]
func.func @growing_tensor_is_owned_by_its_loop(%x: tensor<?xf64>, %n: index) -> tensor<?xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> tensor<?xf64> {
    %twice = tensor.concat dim(0) %t, %t : (tensor<?xf64>, tensor<?xf64>) -> tensor<?xf64>
    scf.yield %twice : tensor<?xf64>
  }
  return %last : tensor<?xf64>
}

// CHECK-LABEL: @only_small_temporaries_are_on_the_stack
// CHECK: memref.alloca() : memref<128xf64>
// CHECK: memref.alloc() {{.*}}memref<129xf64>
// CHECK: scf.for
// CHECK: memref.copy %arg0
// CHECK: scf.yield
// CHECK: memref.dealloc
func.func @only_small_temporaries_are_on_the_stack(%x: tensor<128xf64>, %y: tensor<129xf64>, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%s = %zero) -> f64 {
    %u = tensor.insert %s into %x[%i] : tensor<128xf64>
    %a = tensor.extract %u[%c1] : tensor<128xf64>
    %v = math.sin %y : tensor<129xf64>
    %b = tensor.extract %v[%i] : tensor<129xf64>
    %next = arith.addf %a, %b : f64
    scf.yield %next : f64
  }
  return %sum : f64
}

// -----

// CHECK-LABEL: @updating_callee_is_inlined
// CHECK: memref.alloc()
// CHECK: memref.copy %arg0
// CHECK: scf.for
// CHECK-NEXT: memref.store
// CHECK-NOT: @set
func.func @updating_callee_is_inlined(%x: tensor<4096xf64>, %v: f64, %n: index) -> tensor<4096xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> tensor<4096xf64> {
    %next = func.call @set(%t, %i, %v) : (tensor<4096xf64>, index, f64) -> tensor<4096xf64>
    scf.yield %next : tensor<4096xf64>
  }
  return %last : tensor<4096xf64>
}
func.func private @set(%x: tensor<4096xf64>, %i: index, %v: f64) -> tensor<4096xf64> {
  %y = tensor.insert %v into %x[%i] : tensor<4096xf64>
  return %y : tensor<4096xf64>
}
