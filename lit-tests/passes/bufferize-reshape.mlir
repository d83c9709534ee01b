// RUN: qopt %s --qv-bufferize | FileCheck %s

// The first row's layout is strided<[1]>, and a reshape of that has no layout.
// CHECK-LABEL: @reshaped_first_row
// CHECK: %[[ROW:.*]] = memref.subview %{{.*}}[0, 0] [1, 4] [1, 1]
// CHECK: memref.expand_shape %[[ROW]] {{.*}} into memref<2x2xf64>
// CHECK: math.sin
// CHECK-NOT: memref.copy
func.func @reshaped_first_row(%x: tensor<2x2xf64>, %all: tensor<3x4xf64>) -> tensor<3x4xf64> {
  %square = math.sin %x : tensor<2x2xf64>
  %row = tensor.collapse_shape %square [[0, 1]] : tensor<2x2xf64> into tensor<4xf64>
  %set = tensor.insert_slice %row into %all[0, 0] [1, 4] [1, 1] : tensor<4xf64> into tensor<3x4xf64>
  return %set : tensor<3x4xf64>
}
