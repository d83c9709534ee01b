// The source of samples/sites_1.qve: a function without machine code, with most kinds of site and step.
!window = memref<?x2xf64, strided<[2, 1]>>
memref.global "private" constant @weights : memref<2x1xf64> = dense<[[0.5], [0.25]]>
memref.global "private" constant @start : memref<2xcomplex<f64>> = dense<[(0.0, 0.0), (1.0, 0.0)]>

func.func private @circuit(%row: tensor<1xf64>) -> tensor<2xf64> attributes {qv.circuit} {
  %angle = "qv.element"(%row) {index = 0} : (tensor<1xf64>) -> f64
  "qv.qubits"() {name = "q"} : () -> ()
  "qv.ry"(%angle) {targets = array<i32: 0>} : (f64) -> ()
  %probs = "qv.probs"() : () -> tensor<2xf64>
  return %probs : tensor<2xf64>
}

// angles += x @ weights; then RY of each angle, and <Z> after RX(-x[0, 0]) from |1>.
func.func @sites(%x: memref<?x2xf64>, %angles: memref<?x1xf64>) -> (memref<?x2xf64>, memref<f64>) {
  %c0 = arith.constant 0 : index
  %rows = memref.dim %x, %c0 : memref<?x2xf64>
  %weights = memref.get_global @weights : memref<2x1xf64>
  linalg.matmul ins(%x, %weights : memref<?x2xf64>, memref<2x1xf64>) outs(%angles : memref<?x1xf64>)
  %twice = arith.addi %rows, %rows : index
  %c2 = arith.constant 2 : index
  %half = arith.divsi %twice, %c2 : index
  %room = memref.alloc(%twice) : memref<?x2xf64>
  %work = memref.subview %room[0, 0] [%half, 2] [1, 1] : memref<?x2xf64> to !window
  "qv.batch"(%angles, %work) {callee = @circuit} : (memref<?x1xf64>, !window) -> ()
  %probs = memref.alloc(%rows) : memref<?x2xf64>
  memref.copy %work, %probs : !window to memref<?x2xf64>

  %qubit = arith.constant 0 : i64
  %width = arith.constant 1 : i64
  %none = arith.constant 0 : i64
  %one = arith.constant 1.0 : f64
  %angle = memref.load %x[%c0, %c0] : memref<?x2xf64>
  %start = memref.get_global @start : memref<2xcomplex<f64>>
  %z = memref.alloc() : memref<f64>
  "qv.tape_begin"(%width) : (i64) -> ()
  "qv.tape_shots"(%none) : (i64) -> ()
  "qv.tape_prepare"(%qubit, %start) : (i64, memref<2xcomplex<f64>>) -> ()
  "qv.tape_begin_adjoint"() : () -> ()
  "qv.tape_gate"(%qubit, %angle) {gate = "rx"} : (i64, f64) -> ()
  "qv.tape_end_adjoint"() : () -> ()
  "qv.tape_term"(%one, %qubit) {paulis = "Z"} : (f64, i64) -> ()
  "qv.tape_result"() {kind = "expval"} : () -> ()
  "qv.tape_run"(%z) : (memref<f64>) -> ()
  memref.dealloc %room : memref<?x2xf64>
  return %probs, %z : memref<?x2xf64>, memref<f64>
}
