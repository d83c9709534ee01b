module {
  func.func private @circuit(%arg0: tensor<4xf64>) -> tensor<?xf64> attributes {qv.circuit} {
    %0 = "qv.input"(%arg0) {name = "a"} : (tensor<4xf64>) -> f64
    %1 = "qv.input"(%arg0) {name = "b", type = "angle"} : (tensor<4xf64>) -> f64
    %2 = "qv.input"(%arg0) {name = "n", type = "uint[2]"} : (tensor<4xf64>) -> f64
    %3 = "qv.input"(%arg0) {name = "flip", type = "bool"} : (tensor<4xf64>) -> f64
    "qv.qubits"() {name = "q", size = 2 : i64} : () -> ()
    "qv.bits"() {name = "c", size = 2 : i64} : () -> ()
    %cst = arith.constant 6.2831853071795862 : f64
    %4 = arith.divf %1, %cst : f64
    %5 = math.floor %4 : f64
    %6 = arith.mulf %5, %cst : f64
    %7 = arith.subf %1, %6 : f64
    %cst_0 = arith.constant 3.000000e+00 : f64
    %8 = arith.subf %cst_0, %2 : f64
    %9 = arith.minimumf %2, %8 : f64
    %10 = math.sqrt %9 : f64
    %cst_1 = arith.constant 0.000000e+00 : f64
    %11 = arith.mulf %10, %cst_1 : f64
    %12 = arith.addf %2, %11 : f64
    %13 = arith.divf %0, %cst_0 : f64
    %14 = math.sin %0 : f64
    %15 = arith.mulf %14, %12 : f64
    %16 = arith.negf %0 : f64
    %17 = math.exp %16 : f64
    %cst_2 = arith.constant 5.000000e-01 : f64
    %18 = arith.mulf %0, %cst_2 : f64
    %19 = math.sqrt %0 : f64
    %20 = arith.divf %19, %cst : f64
    %21 = math.floor %20 : f64
    %22 = arith.mulf %21, %cst : f64
    %23 = arith.subf %19, %22 : f64
    %24 = arith.subf %23, %7 : f64
    %25 = arith.divf %24, %cst : f64
    %26 = math.floor %25 : f64
    %27 = arith.mulf %26, %cst : f64
    %28 = arith.subf %24, %27 : f64
    "qv.h"() {targets = array<i32: 0>} : () -> ()
    "qv.h"() {targets = array<i32: 1>} : () -> ()
    "qv.s"() {targets = array<i32: 0>} : () -> ()
    "qv.t"() {targets = array<i32: 1>} : () -> ()
    "qv.sx"() {targets = array<i32: 0>} : () -> ()
    "qv.rx"(%13) {targets = array<i32: 1>} : (f64) -> ()
    "qv.sdg"() {targets = array<i32: 1>} : () -> ()
    "qv.ry"(%15) {targets = array<i32: 0>} : (f64) -> ()
    "qv.tdg"() {targets = array<i32: 0>} : () -> ()
    "qv.sxdg"() {targets = array<i32: 1>} : () -> ()
    "qv.p"(%7) {targets = array<i32: 0>} : (f64) -> ()
    "qv.gphase"(%18) {targets = array<i32>} : (f64) -> ()
    %cst_3 = arith.constant 2.000000e-01 : f64
    "qv.u"(%0, %cst_3, %17) {targets = array<i32: 1>} : (f64, f64, f64) -> ()
    "qv.rz"(%28) {targets = array<i32: 0>} : (f64) -> ()
    "qv.y"() {targets = array<i32: 1>} : () -> ()
    "qv.swap"() {targets = array<i32: 0, 1>} : () -> ()
    "qv.h"() {negcontrols = array<i32: 0>, targets = array<i32: 1>} : () -> ()
    "qv.z"() {targets = array<i32: 1>} : () -> ()
    "qv.gphase"(%0) {targets = array<i32>} : (f64) -> ()
    "qv.measure"() {bit = 0 : i64, qubit = 0 : i64} : () -> ()
    %29 = "qv.read_bit"() {bit = 0 : i64} : () -> f64
    %30 = arith.subf %29, %3 : f64
    %31 = "qv.sign"(%30) : (f64) -> f64
    %32 = math.absf %31 : f64
    "qv.begin_if"(%32) : (f64) -> ()
    "qv.x"() {targets = array<i32: 1>} : () -> ()
    "qv.end_if"() : () -> ()
    "qv.reset"() {qubit = 0 : i64} : () -> ()
    "qv.ry"(%0) {targets = array<i32: 0>} : (f64) -> ()
    "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>} : () -> ()
    "qv.measure"() {bit = 1 : i64, qubit = 1 : i64} : () -> ()
    %33 = "qv.probs"() : () -> tensor<?xf64>
    return %33 : tensor<?xf64>
  }
  func.func @main(%arg0: tensor<?x4xf64>) -> tensor<?x?xf64> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %dim = tensor.dim %arg0, %c0 : tensor<?x4xf64>
    %0 = "qv.columns"() {callee = @circuit} : () -> index
    %1 = tensor.empty(%dim, %0) : tensor<?x?xf64>
    %2 = scf.for %arg1 = %c0 to %dim step %c1 iter_args(%arg2 = %1) -> (tensor<?x?xf64>) {
      %extracted_slice = tensor.extract_slice %arg0[%arg1, 0] [1, 4] [1, 1] : tensor<?x4xf64> to tensor<4xf64>
      %3 = func.call @circuit(%extracted_slice) : (tensor<4xf64>) -> tensor<?xf64>
      %inserted_slice = tensor.insert_slice %3 into %arg2[%arg1, 0] [1, %0] [1, 1] : tensor<?xf64> into tensor<?x?xf64>
      scf.yield %inserted_slice : tensor<?x?xf64>
    }
    return %2 : tensor<?x?xf64>
  }
}
