// RUN: qopt %s --qv-scatter-to-slice | FileCheck %s

// CHECK-LABEL: @unknown_op_runs_once_for_each_element(
// CHECK:      scf.for
// CHECK:        %[[OLD:.*]] = tensor.from_elements
// CHECK-NEXT:   %[[SINE:.*]] = "other.sine"(%[[OLD]])
// CHECK-NEXT:   %[[NEW:.*]] = tensor.extract %[[SINE]][]
// CHECK:        tensor.insert %[[NEW]]
func.func @unknown_op_runs_once_for_each_element(
    %x: tensor<3x4xf64>, %u: tensor<4xf64>) -> tensor<3x4xf64> {
  %at = "stablehlo.constant"() <{value = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %r = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>}> ({
  ^bb0(%old: tensor<f64>, %new: tensor<f64>):
    %c = "other.sine"(%old) : (tensor<f64>) -> tensor<f64>
    "stablehlo.return"(%c) : (tensor<f64>) -> ()
  }) : (tensor<3x4xf64>, tensor<1xi32>, tensor<4xf64>) -> tensor<3x4xf64>
  return %r : tensor<3x4xf64>
}
