// RUN: qopt %s --split-input-file --verify-diagnostics

func.func @f(%x: tensor<2xi64>) {
  // expected-error @below {{must take tensors of real floats}}
  %v = "qv.variable"(%x) : (tensor<2xi64>) -> tensor<2xi64>
  return
}

// -----

func.func @f(%x: tensor<2xf64>) {
  // expected-error @below {{yields its operand's type}}
  %v = "qv.variable"(%x) : (tensor<2xf64>) -> tensor<3xf64>
  return
}

// -----

func.func @f(%x: tensor<2xf64>) {
  // expected-error @below {{must be a 'qv.variable' of the same block}}
  %g = "qv.pullback"(%x) : (tensor<2xf64>) -> tensor<2xf64>
  return
}

// -----

func.func @f(%x: tensor<2xf64>) {
  %v = "qv.variable"(%x) : (tensor<2xf64>) -> tensor<2xf64>
  // expected-error @below {{a cotangent of each value's type}}
  %g = "qv.pullback"(%v, %v) : (tensor<2xf64>, tensor<2xf64>) -> tensor<2xf64>
  return
}

// -----

func.func @f(%x: tensor<2xf64>) {
  %v = "qv.variable"(%x) : (tensor<2xf64>) -> tensor<2xf64>
  // expected-error @below {{for each element of the values}}
  %g = "qv.derivatives"(%v, %v) : (tensor<2xf64>, tensor<2xf64>) -> tensor<3x2xf64>
  return
}

// -----

func.func @c(%x: tensor<2xf64>) attributes {qv.circuit} {
  "qv.qubits"() {name = "q"} : () -> ()
  // expected-error @below {{must follow a result}}
  %j = "qv.jacobian"(%x) : (tensor<2xf64>) -> tensor<2x2xf64>
  return
}

// -----

func.func @c(%x: tensor<2xf64>) attributes {qv.circuit} {
  "qv.qubits"() {name = "q"} : () -> ()
  %p = "qv.probs"() : () -> tensor<2xf64>
  // expected-error @below {{for each column of the values}}
  %j = "qv.jacobian"(%x) : (tensor<2xf64>) -> tensor<2xf64>
  return
}

// -----

func.func @c(%x: tensor<2xf64>) attributes {qv.circuit} {
  "qv.qubits"() {name = "q"} : () -> ()
  %p = "qv.probs"() : () -> tensor<2xf64>
  // expected-error @below {{an unused cotangent for each value}}
  %g = "qv.vjp"(%x) : (tensor<2xf64>) -> tensor<2xf64>
  return
}

// -----

func.func @c(%x: tensor<2xf64>, %c: tensor<2xf64>) attributes {qv.circuit} {
  "qv.qubits"() {name = "q"} : () -> ()
  %p = "qv.probs"() : () -> tensor<2xf64>
  %j = "qv.jacobian"(%x) : (tensor<2xf64>) -> tensor<2x2xf64>
  // expected-error @below {{of one kind}}
  %g = "qv.vjp"(%x) : (tensor<2xf64>) -> tensor<2xf64>
  return
}

// -----

func.func @c(%x: tensor<2xf64>) attributes {qv.circuit} {
  "qv.qubits"() {name = "q"} : () -> ()
  "qv.shots"() {count = 9} : () -> ()
  %p = "qv.probs"() : () -> tensor<2xf64>
  // expected-error @below {{take no shots}}
  %j = "qv.jacobian"(%x) : (tensor<2xf64>) -> tensor<2x2xf64>
  return
}

// -----

func.func @c(%x: tensor<2xf64>) attributes {qv.circuit} {
  "qv.qubits"() {name = "q"} : () -> ()
  %p = "qv.probs"() : () -> tensor<2xf64>
  %j = "qv.jacobian"(%x) : (tensor<2xf64>) -> tensor<2x2xf64>
  // expected-error @below {{must come before the derivatives}}
  %late = "qv.probs"() : () -> tensor<2xf64>
  return
}

// -----

func.func @c() attributes {qv.circuit} {
  "qv.qubits"() {name = "q"} : () -> ()
  "qv.shots"() {count = 9} : () -> ()
  // expected-error @below {{at most one 'qv.shots'}}
  "qv.shots"() {count = 9} : () -> ()
  return
}

// -----

func.func @c() attributes {qv.circuit} {
  "qv.qubits"() {name = "q"} : () -> ()
  "qv.shots"() {count = 9} : () -> ()
  // expected-error @below {{yields an i64 for each}}
  %s = "qv.samples"() : () -> tensor<8xi64>
  return
}
