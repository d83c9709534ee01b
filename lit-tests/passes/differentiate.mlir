// RUN: qopt %s --split-input-file --qv-differentiate --verify-diagnostics | FileCheck %s

// A lone value's Jacobian comes from the forward batch, and only by what varies.
// CHECK-LABEL: func.func @lone_value
// CHECK: "qv.batch"{{.*}} callee = @circuit_jacobian_0}{{.*}} -> (tensor<5xf64>, tensor<5x1x2xf64>)
// CHECK-NOT: "qv.batch"
// CHECK-NOT: scf.for
// CHECK: return
func.func @lone_value(%w: tensor<2xf64>, %x: tensor<5xf64>, %c: tensor<5xf64>)
    -> (tensor<5xf64>, tensor<2xf64>) {
  %v = "qv.variable"(%w) : (tensor<2xf64>) -> tensor<2xf64>
  %y = "qv.batch"(%v, %x, %x) {callee = @circuit,
      axes = [array<i32: -1>, array<i32: 0>, array<i32: 0>]}
      : (tensor<2xf64>, tensor<5xf64>, tensor<5xf64>) -> tensor<5xf64>
  %g = "qv.pullback"(%v, %y, %c) : (tensor<2xf64>, tensor<5xf64>, tensor<5xf64>) -> tensor<2xf64>
  return %y, %g : tensor<5xf64>, tensor<2xf64>
}
func.func private @circuit(%w: tensor<2xf64>, %x: tensor<f64>) -> tensor<f64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q"} : () -> ()
  %e = "qv.expval"() : () -> tensor<f64>
  return %e : tensor<f64>
}

// -----

// A forward batch that nothing reads goes, and rows that share nothing need no sum.
// CHECK-LABEL: func.func @product
// CHECK-NEXT: tensor.empty
// CHECK-NEXT: %[[G:.*]] = "qv.batch"(%arg0, %arg1, %{{.*}}) {callee = @circuit_vjp_0}
// CHECK-NEXT: return %[[G]]
// CHECK-NOT: @circuit(
func.func @product(%x: tensor<5xf64>, %c: tensor<5x2xf64>) -> tensor<5xf64> {
  %v = "qv.variable"(%x) : (tensor<5xf64>) -> tensor<5xf64>
  %y = "qv.batch"(%v, %c) {callee = @circuit} : (tensor<5xf64>, tensor<5x2xf64>) -> tensor<5x2xf64>
  %g = "qv.pullback"(%v, %y, %c) : (tensor<5xf64>, tensor<5x2xf64>, tensor<5x2xf64>) -> tensor<5xf64>
  return %g : tensor<5xf64>
}
func.func private @circuit(%x: tensor<f64>) -> tensor<2xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q"} : () -> ()
  %p = "qv.probs"() : () -> tensor<2xf64>
  return %p : tensor<2xf64>
}

// -----

// A sum saves nothing for its reverse loop.
// CHECK-LABEL: func.func @sum
// CHECK: scf.for
// CHECK-NOT: scf.for
// CHECK: math.cos
// CHECK-NOT: scf.for
// CHECK: return
func.func @sum(%x: tensor<9xf64>) -> tensor<1x9xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %zero = arith.constant 0.0 : f64
  %v = "qv.variable"(%x) : (tensor<9xf64>) -> tensor<9xf64>
  %total = scf.for %i = %c0 to %c9 step %c1 iter_args(%sum = %zero) -> f64 {
    %element = tensor.extract %v[%i] : tensor<9xf64>
    %sine = math.sin %element : f64
    %next = arith.addf %sum, %sine : f64
    scf.yield %next : f64
  }
  %y = tensor.from_elements %total : tensor<f64>
  %g = "qv.derivatives"(%v, %y) : (tensor<9xf64>, tensor<f64>) -> tensor<1x9xf64>
  return %g : tensor<1x9xf64>
}

// -----

func.func private @outside(tensor<f64>) -> tensor<f64>
func.func @f(%x: tensor<f64>) -> tensor<f64> {
  %v = "qv.variable"(%x) : (tensor<f64>) -> tensor<f64>
  // expected-error @below {{cannot differentiate 'func.call'}}
  %y = call @outside(%v) : (tensor<f64>) -> tensor<f64>
  %g = "qv.pullback"(%v, %y, %x) : (tensor<f64>, tensor<f64>, tensor<f64>) -> tensor<f64>
  return %g : tensor<f64>
}

// -----

func.func private @again(%x: tensor<f64>) -> tensor<f64> {
  // expected-error @below {{calls that are recursive}}
  %y = call @again(%x) : (tensor<f64>) -> tensor<f64>
  return %y : tensor<f64>
}
func.func @f(%x: tensor<f64>) -> tensor<f64> {
  %v = "qv.variable"(%x) : (tensor<f64>) -> tensor<f64>
  %y = call @again(%v) : (tensor<f64>) -> tensor<f64>
  %g = "qv.pullback"(%v, %y, %x) : (tensor<f64>, tensor<f64>, tensor<f64>) -> tensor<f64>
  return %g : tensor<f64>
}

// -----

// The second derivative of classical code: -sin.
// CHECK-LABEL: func.func @twice
// CHECK: math.sin
// CHECK: arith.negf
func.func @twice(%x: tensor<f64>, %c: tensor<f64>) -> tensor<f64> {
  %outer = "qv.variable"(%x) : (tensor<f64>) -> tensor<f64>
  %inner = "qv.variable"(%outer) : (tensor<f64>) -> tensor<f64>
  %y = math.sin %inner : tensor<f64>
  %g = "qv.pullback"(%inner, %y, %c) : (tensor<f64>, tensor<f64>, tensor<f64>) -> tensor<f64>
  %h = "qv.pullback"(%outer, %g, %c) : (tensor<f64>, tensor<f64>, tensor<f64>) -> tensor<f64>
  return %h : tensor<f64>
}

// -----

func.func @f(%x: tensor<f64>) -> tensor<f64> {
  %outer = "qv.variable"(%x) : (tensor<f64>) -> tensor<f64>
  %inner = "qv.variable"(%outer) : (tensor<f64>) -> tensor<f64>
  // expected-error @below {{a circuit has no second derivatives}}
  %y = call @circuit(%inner) : (tensor<f64>) -> tensor<f64>
  %g = "qv.pullback"(%inner, %y, %x) : (tensor<f64>, tensor<f64>, tensor<f64>) -> tensor<f64>
  %h = "qv.pullback"(%outer, %g, %x) : (tensor<f64>, tensor<f64>, tensor<f64>) -> tensor<f64>
  return %h : tensor<f64>
}
func.func private @circuit(%x: tensor<f64>) -> tensor<f64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q"} : () -> ()
  %e = "qv.expval"() : () -> tensor<f64>
  return %e : tensor<f64>
}
