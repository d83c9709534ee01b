// RUN: qopt %s --split-input-file | FileCheck %s

// One element is followed through tensors of 2^40, so none of them can have been visited whole.
// CHECK-LABEL: func private @layouts_circuit(%arg0: tensor<6xf64>, %arg1: tensor<f64>)
// CHECK-DAG: %[[X:.*]] = "qv.element"(%arg0) {index = 5 : i64}
// CHECK-DAG: %[[Y:.*]] = "qv.element"(%arg1) {index = 0 : i64}
// CHECK: %[[SUM:.*]] = arith.addf %[[X]], %[[Y]]
// CHECK-NEXT: "qv.rz"(%[[SUM]])
// CHECK-LABEL: func @layouts(
// CHECK-NEXT: call @layouts_circuit(%arg0, %arg1)
!huge = tensor<1099511627776xf64>
func.func @layouts(%x: tensor<6xf64>, %y: tensor<f64>) -> tensor<2xf64> {
  %q = arith.constant 0 : i64
  %n = arith.constant 1 : i64
  %at = arith.constant 1008 : index
  %wide = tensor.expand_shape %x [[0, 1]] output_shape [2, 3] : tensor<6xf64> into tensor<2x3xf64>
  %e0 = tensor.empty() : tensor<3x2xf64>
  %tall = linalg.transpose ins(%wide : tensor<2x3xf64>) outs(%e0 : tensor<3x2xf64>) permutation = [1, 0]
  %column = tensor.extract_slice %tall[0, 1] [3, 1] [1, 1] : tensor<3x2xf64> to tensor<3xf64>
  %both = tensor.concat dim(0) %x, %column : (tensor<6xf64>, tensor<3xf64>) -> tensor<9xf64>
  %e1 = tensor.empty() : !huge
  %ys = linalg.broadcast ins(%y : tensor<f64>) outs(%e1 : !huge) dimensions = [0]
  %mixed = tensor.insert_slice %both into %ys[1000] [9] [1] : tensor<9xf64> into !huge
  %sum = arith.addf %mixed, %ys : !huge
  %a = tensor.extract %sum[%at] : !huge
  "qv.tape_begin"(%n) : (i64) -> ()
  "qv.tape_gate"(%q, %a) {gate = "rz"} : (i64, f64) -> ()
  "qv.tape_result"() {kind = "probs"} : () -> ()
  %e = tensor.empty() : tensor<2xf64>
  %p = "qv.tape_run"(%e) : (tensor<2xf64>) -> tensor<2xf64>
  return %p : tensor<2xf64>
}

// -----

// What has no operator is done once, on the whole tensor. What follows it still sinks.
// CHECK-LABEL: func private @whole_circuit(%arg0: tensor<40xf64>)
// CHECK-COUNT-40: arith.negf
// CHECK-LABEL: func @whole(
// CHECK-NEXT: %[[TANH:.*]] = math.tanh %arg0 : tensor<40xf32>
// CHECK-NEXT: %[[WIDE:.*]] = arith.extf %[[TANH]] : tensor<40xf32> to tensor<40xf64>
// CHECK-NEXT: call @whole_circuit(%[[WIDE]])
func.func @whole(%x: tensor<40xf32>) -> tensor<2xf64> {
  %q = arith.constant 0 : i64
  %n = arith.constant 1 : i64
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = arith.constant 40 : index
  "qv.tape_begin"(%n) : (i64) -> ()
  scf.for %i = %c0 to %end step %c1 {
    %0 = tensor.extract %x[%i] : tensor<40xf32>
    %1 = math.tanh %0 : f32
    %2 = arith.extf %1 : f32 to f64
    %3 = arith.negf %2 : f64
    "qv.tape_gate"(%q, %3) {gate = "rx"} : (i64, f64) -> ()
  }
  "qv.tape_result"() {kind = "probs"} : () -> ()
  %e = tensor.empty() : tensor<2xf64>
  %p = "qv.tape_run"(%e) : (tensor<2xf64>) -> tensor<2xf64>
  return %p : tensor<2xf64>
}

// -----

// A small product sinks. A large one, and amplitudes, stay classical.
// CHECK-LABEL: func private @products_circuit(
// CHECK-COUNT-2: arith.mulf
// CHECK-NOT: arith.mulf
// CHECK: "qv.prepare"(%arg1) {targets = array<i32: 0>}
// CHECK-LABEL: func @products(
// CHECK-NOT: tensor<2xf64>, tensor<2xf64>
// CHECK: %[[STATE:.*]] = linalg.generic
// CHECK: %[[LARGE:.*]] = linalg.dot ins(%arg1, %arg1
// CHECK-NEXT: call @products_circuit(%arg0, %[[STATE]], %[[LARGE]])
#same = affine_map<(i) -> (i)>
!state = tensor<2xcomplex<f64>>
func.func @products(%x: tensor<2xf64>, %y: tensor<500xf64>) -> tensor<2xf64> {
  %q = arith.constant 0 : i64
  %n = arith.constant 1 : i64
  %zero = arith.constant dense<0.0> : tensor<f64>
  %e0 = tensor.empty() : !state
  %state = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%x : tensor<2xf64>) outs(%e0 : !state) {
  ^bb0(%in: f64, %out: complex<f64>):
    %z = complex.create %in, %in : complex<f64>
    linalg.yield %z : complex<f64>
  } -> !state
  %small = linalg.dot ins(%x, %x : tensor<2xf64>, tensor<2xf64>) outs(%zero : tensor<f64>) -> tensor<f64>
  %large = linalg.dot ins(%y, %y : tensor<500xf64>, tensor<500xf64>) outs(%zero : tensor<f64>) -> tensor<f64>
  %a = tensor.extract %small[] : tensor<f64>
  %b = tensor.extract %large[] : tensor<f64>
  "qv.tape_begin"(%n) : (i64) -> ()
  "qv.tape_prepare"(%q, %state) : (i64, !state) -> ()
  "qv.tape_gate"(%q, %a) {gate = "rx"} : (i64, f64) -> ()
  "qv.tape_gate"(%q, %b) {gate = "ry"} : (i64, f64) -> ()
  "qv.tape_result"() {kind = "probs"} : () -> ()
  %e = tensor.empty() : tensor<2xf64>
  %p = "qv.tape_run"(%e) : (tensor<2xf64>) -> tensor<2xf64>
  return %p : tensor<2xf64>
}
