#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0) -> ()>
module {
  memref.global "private" constant @"__constant_2xcomplex<f64>" : memref<2xcomplex<f64>> = dense<[(6.000000e-01,0.000000e+00), (0.000000e+00,8.000000e-01)]> {alignment = 64 : i64}
  memref.global "private" constant @__constant_2xf64 : memref<2xf64> = dense<[5.000000e-01, 2.000000e+00]> {alignment = 64 : i64}
  func.func private @values(%arg0: tensor<f64>, %arg1: tensor<2xcomplex<f64>>) -> (tensor<f64>, tensor<f64>, tensor<4xcomplex<f64>>, tensor<10xf64>) attributes {qv.circuit} {
    %0 = "qv.element"(%arg0) {index = 0 : i64} : (tensor<f64>) -> f64
    %cst = arith.constant 0.000000e+00 : f64
    %cst_0 = arith.constant 1.000000e+00 : f64
    %1 = "qv.sign"(%0) : (f64) -> f64
    %2 = "qv.less"(%cst, %0) : (f64, f64) -> f64
    %3 = "qv.keep"(%0, %2) : (f64, f64) -> f64
    "qv.physical_qubit"() {number = 2 : i64} : () -> ()
    "qv.physical_qubit"() {number = 5 : i64} : () -> ()
    "qv.prepare"(%arg1) {targets = array<i32: 1>} : (tensor<2xcomplex<f64>>) -> ()
    "qv.rxx"(%0) {targets = array<i32: 0, 1>} : (f64) -> ()
    "qv.rzx"(%1) {targets = array<i32: 0, 1>} : (f64) -> ()
    "qv.rzz"(%3) {targets = array<i32: 0, 1>} : (f64) -> ()
    "qv.ryy"(%cst_0) {targets = array<i32: 0, 1>} : (f64) -> ()
    "qv.matrix"(%cst, %cst, %cst, %cst_0, %cst_0, %cst, %cst, %cst) {targets = array<i32: 0>} : (f64, f64, f64, f64, f64, f64, f64, f64) -> ()
    "qv.term"(%cst_0) {paulis = "ZY", qubits = array<i32: 0, 1>} : (f64) -> ()
    %4 = "qv.expval"() : () -> tensor<f64>
    "qv.term"(%0, %cst_0, %cst, %cst, %cst, %cst, %cst, %cst, %cst) {matrices = array<i32: 1>, paulis = "", qubits = array<i32: 1>} : (f64, f64, f64, f64, f64, f64, f64, f64, f64) -> ()
    %5 = "qv.variance"() : () -> tensor<f64>
    %6 = "qv.state"() : () -> tensor<4xcomplex<f64>>
    %7 = "qv.jacobian"(%arg0) : (tensor<f64>) -> tensor<10xf64>
    return %4, %5, %6, %7 : tensor<f64>, tensor<f64>, tensor<4xcomplex<f64>>, tensor<10xf64>
  }
  func.func private @certain() -> tensor<3xi64> attributes {qv.circuit} {
    "qv.qubits"() {name = "q", size = 2 : i64} : () -> ()
    "qv.bits"() {name = "c", size = 2 : i64} : () -> ()
    "qv.shots"() {count = 3 : i64} : () -> ()
    %cst = arith.constant 1.000000e+00 : f64
    "qv.x"() {targets = array<i32: 1>} : () -> ()
    "qv.measure"() {bit = 0 : i64, qubit = 0 : i64} : () -> ()
    %0 = "qv.outcome"() {qubit = 1 : i64} : () -> f64
    %1 = "qv.equal"(%0, %cst) : (f64, f64) -> f64
    "qv.write_bit"(%1) {bit = 1 : i64} : (f64) -> ()
    %2 = "qv.samples"() : () -> tensor<3xi64>
    return %2 : tensor<3xi64>
  }
  func.func private @turn_jacobian_0(%arg0: tensor<f64>) -> (tensor<2xf64>, tensor<2xf64>) attributes {qv.circuit} {
    "qv.qubits"() {name = "q"} : () -> ()
    %0 = "qv.element"(%arg0) {index = 0 : i64} : (tensor<f64>) -> f64
    "qv.rx"(%0) {targets = array<i32: 0>} : (f64) -> ()
    %1 = "qv.probs"() : () -> tensor<2xf64>
    %2 = "qv.jacobian"(%arg0) : (tensor<f64>) -> tensor<2xf64>
    return %1, %2 : tensor<2xf64>, tensor<2xf64>
  }
  func.func private @turn_vjp_0(%arg0: tensor<f64>, %arg1: tensor<2xf64>) -> tensor<f64> attributes {qv.circuit} {
    "qv.qubits"() {name = "q"} : () -> ()
    %0 = "qv.element"(%arg0) {index = 0 : i64} : (tensor<f64>) -> f64
    "qv.rx"(%0) {targets = array<i32: 0>} : (f64) -> ()
    %1 = "qv.probs"() : () -> tensor<2xf64>
    %2 = "qv.vjp"(%arg0) : (tensor<f64>) -> tensor<f64>
    return %2 : tensor<f64>
  }
  func.func @results(%arg0: memref<f64>) -> memref<9xf64> {
    %cst = arith.constant 0.000000e+00 : f64
    %c8 = arith.constant 8 : index
    %c7 = arith.constant 7 : index
    %c6 = arith.constant 6 : index
    %c5 = arith.constant 5 : index
    %c4 = arith.constant 4 : index
    %c3 = arith.constant 3 : index
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %c0_i64 = arith.constant 0 : i64
    %c1_i64 = arith.constant 1 : i64
    %cst_0 = arith.constant 1.000000e+00 : f64
    %0 = memref.get_global @__constant_2xf64 : memref<2xf64>
    %1 = memref.get_global @"__constant_2xcomplex<f64>" : memref<2xcomplex<f64>>
    %alloca = memref.alloca() : memref<f64>
    %alloca_1 = memref.alloca() : memref<f64>
    %alloca_2 = memref.alloca() : memref<4xcomplex<f64>>
    %alloca_3 = memref.alloca() : memref<10xf64>
    "qv.batch"(%arg0, %1, %alloca, %alloca_1, %alloca_2, %alloca_3) {axes = [array<i32>, array<i32>, array<i32>, array<i32>, array<i32>, array<i32>], callee = @values} : (memref<f64>, memref<2xcomplex<f64>>, memref<f64>, memref<f64>, memref<4xcomplex<f64>>, memref<10xf64>) -> ()
    %alloca_4 = memref.alloca() : memref<3xi64>
    "qv.batch"(%alloca_4) {axes = [array<i32>], callee = @certain} : (memref<3xi64>) -> ()
    %alloca_5 = memref.alloca() : memref<f64>
    "qv.batch"(%arg0, %0, %alloca_5) {axes = [array<i32>, array<i32>, array<i32>], callee = @turn_vjp_0} : (memref<f64>, memref<2xf64>, memref<f64>) -> ()
    %alloca_6 = memref.alloca() : memref<2xf64>
    %alloca_7 = memref.alloca() : memref<2xf64>
    "qv.batch"(%arg0, %alloca_6, %alloca_7) {axes = [array<i32>, array<i32>, array<i32>], callee = @turn_jacobian_0} : (memref<f64>, memref<2xf64>, memref<2xf64>) -> ()
    %alloca_8 = memref.alloca() : memref<2xf64>
    %alloca_9 = memref.alloca() : memref<2xf64>
    %alloca_10 = memref.alloca() : memref<f64>
    scf.for %arg1 = %c0 to %c2 step %c1 {
      linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%alloca_9 : memref<2xf64>) {
      ^bb0(%out: f64):
        %17 = linalg.index 0 : index
        %18 = arith.cmpi eq, %17, %arg1 : index
        %19 = arith.uitofp %18 : i1 to f64
        linalg.yield %19 : f64
      }
      linalg.fill ins(%cst : f64) outs(%alloca_10 : memref<f64>)
      linalg.generic {indexing_maps = [#map, #map, #map1], iterator_types = ["reduction"]} ins(%alloca_7, %alloca_9 : memref<2xf64>, memref<2xf64>) outs(%alloca_10 : memref<f64>) {
      ^bb0(%in: f64, %in_12: f64, %out: f64):
        %17 = arith.mulf %in, %in_12 : f64
        %18 = arith.addf %out, %17 : f64
        linalg.yield %18 : f64
      }
      %16 = memref.load %alloca_10[] : memref<f64>
      memref.store %16, %alloca_8[%arg1] : memref<2xf64>
    }
    %2 = memref.load %arg0[] : memref<f64>
    %3 = arith.fptosi %2 : f64 to i64
    %4 = arith.index_cast %3 : i64 to index
    "qv.tape_begin"(%c1_i64) : (i64) -> ()
    "qv.tape_shots"(%c0_i64) : (i64) -> ()
    "qv.tape_prepare"(%c0_i64, %1) : (i64, memref<2xcomplex<f64>>) -> ()
    "qv.tape_begin_adjoint"() : () -> ()
    scf.for %arg1 = %c0 to %4 step %c1 {
      "qv.tape_gate"(%c0_i64, %2) {gate = "rx"} : (i64, f64) -> ()
    }
    "qv.tape_end_adjoint"() : () -> ()
    "qv.tape_term"(%cst_0, %c0_i64) {paulis = "Z"} : (f64, i64) -> ()
    "qv.tape_result"() {kind = "expval"} : () -> ()
    %alloca_11 = memref.alloca() : memref<f64>
    "qv.tape_run"(%alloca_11) : (memref<f64>) -> ()
    %5 = memref.load %alloca[] : memref<f64>
    %6 = memref.load %alloca_1[] : memref<f64>
    %7 = memref.load %alloca_2[%c1] : memref<4xcomplex<f64>>
    %8 = complex.re %7 : complex<f64>
    %9 = complex.im %7 : complex<f64>
    %10 = memref.load %alloca_3[%c3] : memref<10xf64>
    %11 = memref.load %alloca_4[%c1] : memref<3xi64>
    %12 = arith.sitofp %11 : i64 to f64
    %13 = memref.load %alloca_5[] : memref<f64>
    %14 = memref.load %alloca_8[%c1] : memref<2xf64>
    %15 = memref.load %alloca_11[] : memref<f64>
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<9xf64>
    memref.store %5, %alloc[%c0] : memref<9xf64>
    memref.store %6, %alloc[%c1] : memref<9xf64>
    memref.store %8, %alloc[%c2] : memref<9xf64>
    memref.store %9, %alloc[%c3] : memref<9xf64>
    memref.store %10, %alloc[%c4] : memref<9xf64>
    memref.store %12, %alloc[%c5] : memref<9xf64>
    memref.store %13, %alloc[%c6] : memref<9xf64>
    memref.store %14, %alloc[%c7] : memref<9xf64>
    memref.store %15, %alloc[%c8] : memref<9xf64>
    return %alloc : memref<9xf64>
  }
}
