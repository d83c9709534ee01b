// RUN: qopt %s --qv-scatter-to-slice -o %t
// RUN: FileCheck %s --implicit-check-not=scf.for --implicit-check-not=xindex < %t
// RUN: mlir-opt %t -o /dev/null

func.func private @second(%old: tensor<f64>, %new: tensor<f64>) -> tensor<f64> {
  return %new : tensor<f64>
}

func.func private @sum(%old: f64, %new: f64) -> f64 {
  %sum = arith.addf %old, %new : f64
  return %sum : f64
}

// Catalyst 0.8 passes the elements as tensors.
// CHECK-LABEL: @assignment_is_one_insert_slice(
// CHECK-NEXT: tensor.insert_slice %arg1 into %arg0[1, 0] [1, 4] [1, 1]
// CHECK-NEXT: return
func.func @assignment_is_one_insert_slice(
    %x: tensor<3x4xf64>, %u: tensor<4xf64>) -> tensor<3x4xf64> {
  %c0 = index.constant 0
  %c1 = index.constant 1
  %end = index.constant 4
  %table = arith.constant dense<[[0], [1], [2], [3]]> : tensor<4x1xindex>
  %r = scf.for %i = %c0 to %end step %c1 iter_args(%t = %x) -> tensor<3x4xf64> {
    %row = tensor.extract_slice %table[%i, 0] [1, 1] [1, 1] : tensor<4x1xindex> to tensor<1xindex>
    %j = tensor.extract %row[%c0] : tensor<1xindex>
    %new = tensor.extract %u[%j] : tensor<4xf64>
    %old = tensor.extract %t[%c1, %j] : tensor<3x4xf64>
    %a = tensor.from_elements %old : tensor<f64>
    %b = tensor.from_elements %new : tensor<f64>
    %called = func.call @second(%a, %b) : (tensor<f64>, tensor<f64>) -> tensor<f64>
    %c = tensor.extract %called[] : tensor<f64>
    %next = tensor.insert %c into %t[%c1, %j] : tensor<3x4xf64>
    scf.yield %next : tensor<3x4xf64>
  }
  return %r : tensor<3x4xf64>
}

// Catalyst 0.15 passes them as scalars.
// CHECK-LABEL: @sum_at_an_unknown_start_is_guarded(
// CHECK:      arith.cmpi ule, %{{.*}}, %c5
// CHECK-NEXT: scf.if
// CHECK-NEXT:   tensor.extract_slice %arg0[%{{.*}}] [4] [1]
// CHECK-NEXT:   arith.addf {{.*}} : tensor<4xf64>
// CHECK-NEXT:   tensor.insert_slice
func.func @sum_at_an_unknown_start_is_guarded(
    %x: tensor<9xf64>, %u: tensor<4xf64>, %start: i32) -> tensor<9xf64> {
  %c0 = index.constant 0
  %c1 = index.constant 1
  %end = index.constant 4
  %table = arith.constant dense<[[0], [1], [2], [3]]> : tensor<4x1xindex>
  %r = scf.for %i = %c0 to %end step %c1 iter_args(%t = %x) -> tensor<9xf64> {
    %row = tensor.extract_slice %table[%i, 0] [1, 1] [1, 1] : tensor<4x1xindex> to tensor<1xindex>
    %j = tensor.extract %row[%c0] : tensor<1xindex>
    %narrow = index.casts %j : index to i32
    %sum = arith.addi %start, %narrow : i32
    %at = arith.index_cast %sum : i32 to index
    %new = tensor.extract %u[%j] : tensor<4xf64>
    %old = tensor.extract %t[%at] : tensor<9xf64>
    %c = func.call @sum(%old, %new) : (f64, f64) -> f64
    %next = tensor.insert %c into %t[%at] : tensor<9xf64>
    scf.yield %next : tensor<9xf64>
  }
  return %r : tensor<9xf64>
}

// CHECK-LABEL: @two_columns_are_two_axes(
// CHECK-NEXT: tensor.insert_slice %arg1 into %arg0[0, 1, 0] [2, 1, 3] [1, 1, 1]
func.func @two_columns_are_two_axes(
    %x: tensor<2x5x3xf64>, %u: tensor<2x3xf64>) -> tensor<2x5x3xf64> {
  %c0 = index.constant 0
  %c1 = index.constant 1
  %end = index.constant 6
  %table = arith.constant dense<[[0, 0], [0, 1], [0, 2], [1, 0], [1, 1], [1, 2]]> : tensor<6x2xindex>
  %r = scf.for %i = %c0 to %end step %c1 iter_args(%t = %x) -> tensor<2x5x3xf64> {
    %row = tensor.extract_slice %table[%i, 0] [1, 2] [1, 1] : tensor<6x2xindex> to tensor<2xindex>
    %j = tensor.extract %row[%c0] : tensor<2xindex>
    %k = tensor.extract %row[%c1] : tensor<2xindex>
    %new = tensor.extract %u[%j, %k] : tensor<2x3xf64>
    %next = tensor.insert %new into %t[%j, %c1, %k] : tensor<2x5x3xf64>
    scf.yield %next : tensor<2x5x3xf64>
  }
  return %r : tensor<2x5x3xf64>
}

// CHECK-LABEL: @iota_in_linalg_is_a_stride(
// CHECK-NEXT: tensor.insert_slice %arg1 into %arg0[0] [4] [2]
func.func @iota_in_linalg_is_a_stride(
    %x: tensor<7xf64>, %u: tensor<4xf64>) -> tensor<7xf64> {
  %c0 = index.constant 0
  %c1 = index.constant 1
  %end = index.constant 4
  %table = arith.constant dense<[[0], [1], [2], [3]]> : tensor<4x1xindex>
  %empty = tensor.empty() : tensor<4xindex>
  %even = linalg.generic {indexing_maps = [affine_map<(d) -> (d)>], iterator_types = ["parallel"]}
      outs(%empty : tensor<4xindex>) {
  ^bb0(%out: index):
    %d = linalg.index 0 : index
    %twice = arith.addi %d, %d : index
    linalg.yield %twice : index
  } -> tensor<4xindex>
  %r = scf.for %i = %c0 to %end step %c1 iter_args(%t = %x) -> tensor<7xf64> {
    %row = tensor.extract_slice %table[%i, 0] [1, 1] [1, 1] : tensor<4x1xindex> to tensor<1xindex>
    %j = tensor.extract %row[%c0] : tensor<1xindex>
    %new = tensor.extract %u[%j] : tensor<4xf64>
    %at = tensor.extract %even[%j] : tensor<4xindex>
    %next = tensor.insert %new into %t[%at] : tensor<7xf64>
    scf.yield %next : tensor<7xf64>
  }
  return %r : tensor<7xf64>
}

// CHECK-LABEL: @one_update_for_all_is_spread(
// CHECK:      %[[ALL:.*]] = linalg.fill ins(%arg2 : f64)
// CHECK-NEXT: tensor.insert_slice %[[ALL]]
func.func @one_update_for_all_is_spread(
    %x: tensor<3x4xf64>, %u: tensor<4xf64>, %new: f64) -> tensor<3x4xf64> {
  %c0 = index.constant 0
  %c1 = index.constant 1
  %end = index.constant 4
  %table = arith.constant dense<[[0], [1], [2], [3]]> : tensor<4x1xindex>
  %r = scf.for %i = %c0 to %end step %c1 iter_args(%t = %x) -> tensor<3x4xf64> {
    %row = tensor.extract_slice %table[%i, 0] [1, 1] [1, 1] : tensor<4x1xindex> to tensor<1xindex>
    %j = tensor.extract %row[%c0] : tensor<1xindex>
    %next = tensor.insert %new into %t[%c1, %j] : tensor<3x4xf64>
    scf.yield %next : tensor<3x4xf64>
  }
  return %r : tensor<3x4xf64>
}

// CHECK-LABEL: @one_element_needs_no_table(
// CHECK:      tensor.insert %arg2 into %arg0[
// CHECK-NEXT: return
func.func @one_element_needs_no_table(
    %x: tensor<3x4xf64>, %u: tensor<4xf64>, %new: f64) -> tensor<3x4xf64> {
  %c0 = index.constant 0
  %c1 = index.constant 1
  %end = index.constant 1
  %r = scf.for %i = %c0 to %end step %c1 iter_args(%t = %x) -> tensor<3x4xf64> {
    %next = tensor.insert %new into %t[%c1, %c0] : tensor<3x4xf64>
    scf.yield %next : tensor<3x4xf64>
  }
  return %r : tensor<3x4xf64>
}

// CHECK-LABEL: @index_array_gains_a_guard_and_loses_its_table(
// CHECK:      scf.for %[[I:.*]] = %idx0
// CHECK:        %[[J:.*]] = arith.divui %[[I]], %c3
// CHECK:        %[[K:.*]] = arith.remui %[[I]], %c3
// CHECK-NEXT:   tensor.extract %arg1[%[[J]], %[[K]]]
// CHECK:        %[[FITS:.*]] = arith.cmpi ult, %{{.*}}, %c5
// CHECK-NEXT:   scf.if %[[FITS]]
// CHECK-NEXT:     tensor.insert
func.func @index_array_gains_a_guard_and_loses_its_table(
    %x: tensor<5x3xf64>, %u: tensor<2x3xf64>, %rows: tensor<2xi32>) -> tensor<5x3xf64> {
  %c0 = index.constant 0
  %c1 = index.constant 1
  %end = index.constant 6
  %table = arith.constant dense<[[0, 0], [0, 1], [0, 2], [1, 0], [1, 1], [1, 2]]> : tensor<6x2xindex>
  %r = scf.for %i = %c0 to %end step %c1 iter_args(%t = %x) -> tensor<5x3xf64> {
    %row = tensor.extract_slice %table[%i, 0] [1, 2] [1, 1] : tensor<6x2xindex> to tensor<2xindex>
    %j = tensor.extract %row[%c0] : tensor<2xindex>
    %k = tensor.extract %row[%c1] : tensor<2xindex>
    %new = tensor.extract %u[%j, %k] : tensor<2x3xf64>
    %narrow = tensor.extract %rows[%j] : tensor<2xi32>
    %at = arith.index_cast %narrow : i32 to index
    %next = tensor.insert %new into %t[%at, %k] : tensor<5x3xf64>
    scf.yield %next : tensor<5x3xf64>
  }
  return %r : tensor<5x3xf64>
}
