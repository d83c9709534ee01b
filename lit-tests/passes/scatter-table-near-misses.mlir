// RUN: qopt %s --qv-scatter-to-slice | FileCheck %s --implicit-check-not=insert_slice

func.func private @log(f64) -> f64

// CHECK-LABEL: @permuted_table_is_left_alone(
// CHECK: arith.constant dense
// CHECK: scf.for
// CHECK:   tensor.extract_slice
func.func @permuted_table_is_left_alone(
    %x: tensor<3x4xf64>, %u: tensor<4xf64>) -> tensor<3x4xf64> {
  %c0 = index.constant 0
  %c1 = index.constant 1
  %end = index.constant 4
  %table = arith.constant dense<[[0], [2], [1], [3]]> : tensor<4x1xindex>
  %r = scf.for %i = %c0 to %end step %c1 iter_args(%t = %x) -> tensor<3x4xf64> {
    %row = tensor.extract_slice %table[%i, 0] [1, 1] [1, 1] : tensor<4x1xindex> to tensor<1xindex>
    %j = tensor.extract %row[%c0] : tensor<1xindex>
    %new = tensor.extract %u[%i] : tensor<4xf64>
    %next = tensor.insert %new into %t[%c1, %j] : tensor<3x4xf64>
    scf.yield %next : tensor<3x4xf64>
  }
  return %r : tensor<3x4xf64>
}

// CHECK-LABEL: @table_with_a_wrong_last_row_is_left_alone(
// CHECK: arith.constant dense
// CHECK: scf.for
// CHECK:   tensor.extract_slice
func.func @table_with_a_wrong_last_row_is_left_alone(
    %x: tensor<3x4xf64>, %u: tensor<4xf64>) -> tensor<3x4xf64> {
  %c0 = index.constant 0
  %c1 = index.constant 1
  %end = index.constant 4
  %table = arith.constant dense<[[0], [1], [2], [2]]> : tensor<4x1xindex>
  %r = scf.for %i = %c0 to %end step %c1 iter_args(%t = %x) -> tensor<3x4xf64> {
    %row = tensor.extract_slice %table[%i, 0] [1, 1] [1, 1] : tensor<4x1xindex> to tensor<1xindex>
    %j = tensor.extract %row[%c0] : tensor<1xindex>
    %new = tensor.extract %u[%j] : tensor<4xf64>
    %next = tensor.insert %new into %t[%c1, %j] : tensor<3x4xf64>
    scf.yield %next : tensor<3x4xf64>
  }
  return %r : tensor<3x4xf64>
}

// CHECK-LABEL: @loop_that_stops_early_is_left_alone(
// CHECK: arith.constant dense
// CHECK: scf.for
// CHECK:   tensor.extract_slice
func.func @loop_that_stops_early_is_left_alone(
    %x: tensor<3x4xf64>, %u: tensor<4xf64>) -> tensor<3x4xf64> {
  %c0 = index.constant 0
  %c1 = index.constant 1
  %end = index.constant 3
  %table = arith.constant dense<[[0], [1], [2], [3]]> : tensor<4x1xindex>
  %r = scf.for %i = %c0 to %end step %c1 iter_args(%t = %x) -> tensor<3x4xf64> {
    %row = tensor.extract_slice %table[%i, 0] [1, 1] [1, 1] : tensor<4x1xindex> to tensor<1xindex>
    %j = tensor.extract %row[%c0] : tensor<1xindex>
    %new = tensor.extract %u[%j] : tensor<4xf64>
    %next = tensor.insert %new into %t[%c1, %j] : tensor<3x4xf64>
    scf.yield %next : tensor<3x4xf64>
  }
  return %r : tensor<3x4xf64>
}

// CHECK-LABEL: @reversed_table_stays_a_loop(
// CHECK: scf.for
func.func @reversed_table_stays_a_loop(
    %x: tensor<3x4xf64>, %u: tensor<4xf64>) -> tensor<3x4xf64> {
  %c0 = index.constant 0
  %c1 = index.constant 1
  %end = index.constant 4
  %table = arith.constant dense<[[3], [2], [1], [0]]> : tensor<4x1xindex>
  %r = scf.for %i = %c0 to %end step %c1 iter_args(%t = %x) -> tensor<3x4xf64> {
    %row = tensor.extract_slice %table[%i, 0] [1, 1] [1, 1] : tensor<4x1xindex> to tensor<1xindex>
    %j = tensor.extract %row[%c0] : tensor<1xindex>
    %new = tensor.extract %u[%i] : tensor<4xf64>
    %next = tensor.insert %new into %t[%c1, %j] : tensor<3x4xf64>
    scf.yield %next : tensor<3x4xf64>
  }
  return %r : tensor<3x4xf64>
}

// CHECK-LABEL: @store_stays(
// CHECK: scf.for
// CHECK:   memref.store
func.func @store_stays(
    %x: tensor<3x4xf64>, %u: tensor<4xf64>, %last: memref<f64>) -> tensor<3x4xf64> {
  %c0 = index.constant 0
  %c1 = index.constant 1
  %end = index.constant 4
  %table = arith.constant dense<[[0], [1], [2], [3]]> : tensor<4x1xindex>
  %r = scf.for %i = %c0 to %end step %c1 iter_args(%t = %x) -> tensor<3x4xf64> {
    %row = tensor.extract_slice %table[%i, 0] [1, 1] [1, 1] : tensor<4x1xindex> to tensor<1xindex>
    %j = tensor.extract %row[%c0] : tensor<1xindex>
    %new = tensor.extract %u[%j] : tensor<4xf64>
    memref.store %new, %last[] : memref<f64>
    %next = tensor.insert %new into %t[%c1, %j] : tensor<3x4xf64>
    scf.yield %next : tensor<3x4xf64>
  }
  return %r : tensor<3x4xf64>
}

// CHECK-LABEL: @call_with_unknown_effects_stays(
// CHECK: scf.for
// CHECK:   call @log
func.func @call_with_unknown_effects_stays(
    %x: tensor<3x4xf64>, %u: tensor<4xf64>) -> tensor<3x4xf64> {
  %c0 = index.constant 0
  %c1 = index.constant 1
  %end = index.constant 4
  %table = arith.constant dense<[[0], [1], [2], [3]]> : tensor<4x1xindex>
  %r = scf.for %i = %c0 to %end step %c1 iter_args(%t = %x) -> tensor<3x4xf64> {
    %row = tensor.extract_slice %table[%i, 0] [1, 1] [1, 1] : tensor<4x1xindex> to tensor<1xindex>
    %j = tensor.extract %row[%c0] : tensor<1xindex>
    %new = tensor.extract %u[%j] : tensor<4xf64>
    %c = func.call @log(%new) : (f64) -> f64
    %next = tensor.insert %c into %t[%c1, %j] : tensor<3x4xf64>
    scf.yield %next : tensor<3x4xf64>
  }
  return %r : tensor<3x4xf64>
}

// CHECK-LABEL: @step_that_reads_another_element_stays_a_loop(
// CHECK: scf.for
func.func @step_that_reads_another_element_stays_a_loop(
    %x: tensor<3x4xf64>, %u: tensor<4xf64>) -> tensor<3x4xf64> {
  %c0 = index.constant 0
  %c1 = index.constant 1
  %end = index.constant 4
  %table = arith.constant dense<[[0], [1], [2], [3]]> : tensor<4x1xindex>
  %r = scf.for %i = %c0 to %end step %c1 iter_args(%t = %x) -> tensor<3x4xf64> {
    %row = tensor.extract_slice %table[%i, 0] [1, 1] [1, 1] : tensor<4x1xindex> to tensor<1xindex>
    %j = tensor.extract %row[%c0] : tensor<1xindex>
    %new = tensor.extract %u[%j] : tensor<4xf64>
    %old = tensor.extract %t[%c1, %c0] : tensor<3x4xf64>
    %c = arith.addf %old, %new : f64
    %next = tensor.insert %c into %t[%c1, %j] : tensor<3x4xf64>
    scf.yield %next : tensor<3x4xf64>
  }
  return %r : tensor<3x4xf64>
}

// CHECK-LABEL: @steps_that_share_an_element_stay_a_loop(
// CHECK: scf.for
func.func @steps_that_share_an_element_stay_a_loop(
    %x: tensor<3x4xf64>, %u: tensor<4xf64>) -> tensor<3x4xf64> {
  %c0 = index.constant 0
  %c1 = index.constant 1
  %end = index.constant 4
  %table = arith.constant dense<[[0], [1], [2], [3]]> : tensor<4x1xindex>
  %r = scf.for %i = %c0 to %end step %c1 iter_args(%t = %x) -> tensor<3x4xf64> {
    %row = tensor.extract_slice %table[%i, 0] [1, 1] [1, 1] : tensor<4x1xindex> to tensor<1xindex>
    %j = tensor.extract %row[%c0] : tensor<1xindex>
    %new = tensor.extract %u[%j] : tensor<4xf64>
    %next = tensor.insert %new into %t[%c1, %c0] : tensor<3x4xf64>
    scf.yield %next : tensor<3x4xf64>
  }
  return %r : tensor<3x4xf64>
}

// CHECK-LABEL: @value_that_depends_on_the_step_stays_a_loop(
// CHECK: scf.for
func.func @value_that_depends_on_the_step_stays_a_loop(
    %x: tensor<3x4xf64>, %u: tensor<4xf64>) -> tensor<3x4xf64> {
  %c0 = index.constant 0
  %c1 = index.constant 1
  %end = index.constant 4
  %table = arith.constant dense<[[0], [1], [2], [3]]> : tensor<4x1xindex>
  %r = scf.for %i = %c0 to %end step %c1 iter_args(%t = %x) -> tensor<3x4xf64> {
    %row = tensor.extract_slice %table[%i, 0] [1, 1] [1, 1] : tensor<4x1xindex> to tensor<1xindex>
    %j = tensor.extract %row[%c0] : tensor<1xindex>
    %number = arith.index_cast %i : index to i64
    %new = arith.sitofp %number : i64 to f64
    %next = tensor.insert %new into %t[%c1, %j] : tensor<3x4xf64>
    scf.yield %next : tensor<3x4xf64>
  }
  return %r : tensor<3x4xf64>
}

// CHECK-LABEL: @step_that_forgets_the_earlier_ones_stays_a_loop(
// CHECK: scf.for
func.func @step_that_forgets_the_earlier_ones_stays_a_loop(
    %x: tensor<3x4xf64>, %u: tensor<4xf64>) -> tensor<3x4xf64> {
  %c0 = index.constant 0
  %c1 = index.constant 1
  %end = index.constant 4
  %table = arith.constant dense<[[0], [1], [2], [3]]> : tensor<4x1xindex>
  %r = scf.for %i = %c0 to %end step %c1 iter_args(%t = %x) -> tensor<3x4xf64> {
    %row = tensor.extract_slice %table[%i, 0] [1, 1] [1, 1] : tensor<4x1xindex> to tensor<1xindex>
    %j = tensor.extract %row[%c0] : tensor<1xindex>
    %new = tensor.extract %u[%j] : tensor<4xf64>
    %next = tensor.insert %new into %x[%c1, %j] : tensor<3x4xf64>
    scf.yield %next : tensor<3x4xf64>
  }
  return %r : tensor<3x4xf64>
}

// CHECK-LABEL: @diagonal_stays_a_loop(
// CHECK: scf.for
func.func @diagonal_stays_a_loop(
    %x: tensor<4x4xf64>, %u: tensor<4xf64>) -> tensor<4x4xf64> {
  %c0 = index.constant 0
  %c1 = index.constant 1
  %end = index.constant 4
  %table = arith.constant dense<[[0], [1], [2], [3]]> : tensor<4x1xindex>
  %r = scf.for %i = %c0 to %end step %c1 iter_args(%t = %x) -> tensor<4x4xf64> {
    %row = tensor.extract_slice %table[%i, 0] [1, 1] [1, 1] : tensor<4x1xindex> to tensor<1xindex>
    %j = tensor.extract %row[%c0] : tensor<1xindex>
    %new = tensor.extract %u[%j] : tensor<4xf64>
    %next = tensor.insert %new into %t[%j, %j] : tensor<4x4xf64>
    scf.yield %next : tensor<4x4xf64>
  }
  return %r : tensor<4x4xf64>
}

// The start changes with the coordinate, so this is no window of 4: each element may fit alone.
// CHECK-LABEL: @moving_start_is_guarded_by_element(
// CHECK: scf.for
// CHECK:   %[[AT:.*]] = arith.addi
// CHECK:   arith.cmpi ult, %[[AT]], %c9
func.func @moving_start_is_guarded_by_element(
    %x: tensor<9xf64>, %new: f64, %starts: tensor<4xindex>) -> tensor<9xf64> {
  %c0 = index.constant 0
  %c1 = index.constant 1
  %end = index.constant 4
  %table = arith.constant dense<[0, 1, 2, 3]> : tensor<4xindex>
  %r = scf.for %i = %c0 to %end step %c1 iter_args(%t = %x) -> tensor<9xf64> {
    %j = tensor.extract %table[%i] : tensor<4xindex>
    %start = tensor.extract %starts[%j] : tensor<4xindex>
    %at = arith.addi %start, %j : index
    %next = tensor.insert %new into %t[%at] : tensor<9xf64>
    scf.yield %next : tensor<9xf64>
  }
  return %r : tensor<9xf64>
}
