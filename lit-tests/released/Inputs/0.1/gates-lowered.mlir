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
    %18 = math.sqrt %0 : f64
    %19 = arith.divf %18, %cst : f64
    %20 = math.floor %19 : f64
    %21 = arith.mulf %20, %cst : f64
    %22 = arith.subf %18, %21 : f64
    %23 = arith.subf %22, %7 : f64
    %24 = arith.divf %23, %cst : f64
    %25 = math.floor %24 : f64
    %26 = arith.mulf %25, %cst : f64
    %27 = arith.subf %23, %26 : f64
    %cst_2 = arith.constant 2.000000e-01 : f64
    %cst_3 = arith.constant -0.78539816339744828 : f64
    %28 = arith.addf %7, %cst_3 : f64
    %cst_4 = arith.constant 1.500000e+00 : f64
    %29 = arith.mulf %cst_4, %0 : f64
    "qv.h"() {targets = array<i32: 0>} : () -> ()
    "qv.h"() {targets = array<i32: 1>} : () -> ()
    "qv.s"() {targets = array<i32: 0>} : () -> ()
    "qv.t"() {targets = array<i32: 1>} : () -> ()
    "qv.sx"() {targets = array<i32: 0>} : () -> ()
    "qv.rx"(%13) {targets = array<i32: 1>} : (f64) -> ()
    "qv.sdg"() {targets = array<i32: 1>} : () -> ()
    "qv.ry"(%15) {targets = array<i32: 0>} : (f64) -> ()
    "qv.p"(%28) {targets = array<i32: 0>} : (f64) -> ()
    "qv.sxdg"() {targets = array<i32: 1>} : () -> ()
    "qv.gphase"(%29) {targets = array<i32>} : (f64) -> ()
    "qv.u"(%0, %cst_2, %17) {targets = array<i32: 1>} : (f64, f64, f64) -> ()
    "qv.rz"(%27) {targets = array<i32: 0>} : (f64) -> ()
    "qv.y"() {targets = array<i32: 1>} : () -> ()
    "qv.swap"() {targets = array<i32: 0, 1>} : () -> ()
    "qv.h"() {negcontrols = array<i32: 0>, targets = array<i32: 1>} : () -> ()
    "qv.z"() {targets = array<i32: 1>} : () -> ()
    "qv.measure"() {bit = 0 : i64, qubit = 0 : i64} : () -> ()
    %30 = "qv.read_bit"() {bit = 0 : i64} : () -> f64
    %31 = arith.subf %30, %3 : f64
    %32 = "qv.sign"(%31) : (f64) -> f64
    %33 = math.absf %32 : f64
    "qv.begin_if"(%33) : (f64) -> ()
    "qv.x"() {targets = array<i32: 1>} : () -> ()
    "qv.end_if"() : () -> ()
    "qv.reset"() {qubit = 0 : i64} : () -> ()
    "qv.ry"(%0) {targets = array<i32: 0>} : (f64) -> ()
    "qv.x"() {controls = array<i32: 0>, targets = array<i32: 1>} : () -> ()
    "qv.measure"() {bit = 1 : i64, qubit = 1 : i64} : () -> ()
    %34 = "qv.probs"() : () -> tensor<?xf64>
    return %34 : tensor<?xf64>
  }
  func.func @main(%arg0: memref<?x4xf64>) -> memref<?x?xf64> {
    %c0 = arith.constant 0 : index
    %dim = memref.dim %arg0, %c0 : memref<?x4xf64>
    %0 = "qv.columns"() {callee = @circuit} : () -> index
    %alloc = memref.alloc(%dim, %0) : memref<?x?xf64>
    "qv.batch"(%arg0, %alloc) {callee = @circuit} : (memref<?x4xf64>, memref<?x?xf64>) -> ()
    return %alloc : memref<?x?xf64>
  }
}
