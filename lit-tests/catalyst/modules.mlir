// RUN: qopt %s | FileCheck %s --implicit-check-not=quantum --implicit-check-not=transform \
// RUN:     --implicit-check-not=llvm --implicit-check-not=setup --implicit-check-not=@inner
// Nested modules dissolve, and the classical code outside circuits stays as it was.

// CHECK:      func.func public @jit_main(
// CHECK-NEXT:   "stablehlo.negate"
// CHECK-NEXT:   call @helper(
// CHECK-NEXT:   call @kernel(
// CHECK:      func.func private @helper(
// CHECK-NEXT:   "stablehlo.sine"
// CHECK:      func.func private @kernel(
// CHECK-NEXT:   call @helper_1(
// CHECK:      func.func private @helper_1(
// CHECK-NEXT:   "stablehlo.cosine"
module @main {
  func.func public @jit_main(%x: tensor<f64>) -> tensor<f64> attributes {llvm.emit_c_interface} {
    %0 = "stablehlo.negate"(%x) : (tensor<f64>) -> tensor<f64>
    %1 = call @helper(%0) : (tensor<f64>) -> tensor<f64>
    %2 = "catalyst.launch_kernel"(%1) {callee = @inner::@kernel} : (tensor<f64>) -> tensor<f64>
    return %2 : tensor<f64>
  }
  func.func @helper(%x: tensor<f64>) -> tensor<f64> {
    %0 = "stablehlo.sine"(%x) : (tensor<f64>) -> tensor<f64>
    return %0 : tensor<f64>
  }
  module @inner {
    module attributes {transform.with_named_sequence} {
      transform.named_sequence @__transform_main(%m: !transform.any_op) {
        %0 = transform.apply_registered_pass "cancel-inverses" to %m
            : (!transform.any_op) -> !transform.any_op
        transform.yield
      }
    }
    func.func public @kernel(%x: tensor<f64>) -> tensor<f64>
        attributes {llvm.linkage = #llvm.linkage<internal>, quantum.node} {
      %0 = call @helper(%x) : (tensor<f64>) -> tensor<f64>
      return %0 : tensor<f64>
    }
    func.func private @helper(%x: tensor<f64>) -> tensor<f64> {
      %0 = "stablehlo.cosine"(%x) : (tensor<f64>) -> tensor<f64>
      return %0 : tensor<f64>
    }
  }
  func.func @setup() {
    "quantum.init"() : () -> ()
    return
  }
}
