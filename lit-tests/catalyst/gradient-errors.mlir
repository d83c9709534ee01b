// RUN: qopt %s --split-input-file --verify-diagnostics

func.func @f(%x: tensor<2xf64>) {
  // expected-error @below {{does not have the type of its callee}}
  "gradient.grad"() {callee = @g, diffArgIndices = dense<0> : tensor<1xi64>} : () -> ()
  return
}
func.func private @g(tensor<2xf64>) -> tensor<2xf64>

// -----

func.func @f(%x: tensor<2xf64>) {
  // expected-error @below {{must list arguments of the callee}}
  "gradient.grad"(%x) {callee = @g, diffArgIndices = dense<1> : tensor<1xi64>} : (tensor<2xf64>) -> ()
  return
}
func.func private @g(tensor<2xf64>) -> tensor<2xf64>

// -----

func.func @f(%x: tensor<?xf64>) {
  // expected-error @below {{real arrays of static shape}}
  "gradient.grad"(%x) {callee = @g, diffArgIndices = dense<0> : tensor<1xi64>} : (tensor<?xf64>) -> ()
  return
}
func.func private @g(tensor<?xf64>) -> tensor<?xf64>

// -----

func.func @f(%x: tensor<2xf64>) {
  // expected-error @below {{cotangents that do not fit}}
  "gradient.vjp"(%x) {callee = @g, diffArgIndices = dense<0> : tensor<1xi64>} : (tensor<2xf64>) -> ()
  return
}
func.func private @g(tensor<2xf64>) -> tensor<2xf64>

// -----

func.func @f(%x: tensor<2xf64>) {
  // expected-error @below {{does not have the results}}
  %j = "gradient.grad"(%x) {callee = @g, diffArgIndices = dense<0> : tensor<1xi64>} : (tensor<2xf64>) -> tensor<2xf64>
  return
}
func.func private @g(tensor<2xf64>) -> tensor<2xf64>
