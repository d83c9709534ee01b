// The ops that OpenQASM does not yield. The function packs all that they give into one array.
!c = complex<f64>
func.func private @values(%x: tensor<f64>, %start: tensor<2x!c>)
    -> (tensor<f64>, tensor<f64>, tensor<4x!c>, tensor<10xf64>) attributes {qv.circuit} {
  %a = "qv.element"(%x) {index = 0} : (tensor<f64>) -> f64
  %0 = arith.constant 0.0 : f64
  %1 = arith.constant 1.0 : f64
  %sign = "qv.sign"(%a) : (f64) -> f64
  %less = "qv.less"(%0, %a) : (f64, f64) -> f64
  %kept = "qv.keep"(%a, %less) : (f64, f64) -> f64
  "qv.physical_qubit"() {number = 2} : () -> ()
  "qv.physical_qubit"() {number = 5} : () -> ()
  "qv.prepare"(%start) {targets = array<i32: 1>} : (tensor<2x!c>) -> ()
  "qv.rxx"(%a) {targets = array<i32: 0, 1>} : (f64) -> ()
  "qv.rzx"(%sign) {targets = array<i32: 0, 1>} : (f64) -> ()
  "qv.rzz"(%kept) {targets = array<i32: 0, 1>} : (f64) -> ()
  "qv.ryy"(%1) {targets = array<i32: 0, 1>} : (f64) -> ()
  "qv.matrix"(%0, %0, %0, %1, %1, %0, %0, %0) {targets = array<i32: 0>}
      : (f64, f64, f64, f64, f64, f64, f64, f64) -> ()
  "qv.term"(%1) {qubits = array<i32: 0, 1>, paulis = "ZY"} : (f64) -> ()
  %mean = "qv.expval"() : () -> tensor<f64>
  "qv.term"(%a, %1, %0, %0, %0, %0, %0, %0, %0)
      {qubits = array<i32: 1>, paulis = "", matrices = array<i32: 1>}
      : (f64, f64, f64, f64, f64, f64, f64, f64, f64) -> ()
  %variance = "qv.variance"() : () -> tensor<f64>
  %state = "qv.state"() : () -> tensor<4x!c>
  %slopes = "qv.jacobian"(%x) : (tensor<f64>) -> tensor<10xf64>
  return %mean, %variance, %state, %slopes : tensor<f64>, tensor<f64>, tensor<4x!c>, tensor<10xf64>
}

func.func private @certain() -> tensor<3xi64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  "qv.bits"() {name = "c", size = 2} : () -> ()
  "qv.shots"() {count = 3} : () -> ()
  "qv.x"() {targets = array<i32: 1>} : () -> ()
  "qv.measure"() {qubit = 0, bit = 0} : () -> ()
  %outcome = "qv.outcome"() {qubit = 1} : () -> f64
  %1 = arith.constant 1.0 : f64
  %is_one = "qv.equal"(%outcome, %1) : (f64, f64) -> f64
  "qv.write_bit"(%is_one) {bit = 1} : (f64) -> ()
  %samples = "qv.samples"() : () -> tensor<3xi64>
  return %samples : tensor<3xi64>
}

func.func private @turn(%x: tensor<f64>) -> tensor<2xf64> attributes {qv.circuit} {
  "qv.qubits"() {name = "q"} : () -> ()
  %a = "qv.element"(%x) {index = 0} : (tensor<f64>) -> f64
  "qv.rx"(%a) {targets = array<i32: 0>} : (f64) -> ()
  %probs = "qv.probs"() : () -> tensor<2xf64>
  return %probs : tensor<2xf64>
}

func.func @results(%x: tensor<f64>) -> tensor<9xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %start = arith.constant dense<[(0.6, 0.0), (0.0, 0.8)]> : tensor<2x!c>
  %values:4 = func.call @values(%x, %start)
      : (tensor<f64>, tensor<2x!c>) -> (tensor<f64>, tensor<f64>, tensor<4x!c>, tensor<10xf64>)
  %samples = func.call @certain() : () -> tensor<3xi64>

  %weights = arith.constant dense<[0.5, 2.0]> : tensor<2xf64>
  %v = "qv.variable"(%x) : (tensor<f64>) -> tensor<f64>
  %p = func.call @turn(%v) : (tensor<f64>) -> tensor<2xf64>
  %pulled = "qv.pullback"(%v, %p, %weights) : (tensor<f64>, tensor<2xf64>, tensor<2xf64>) -> tensor<f64>
  %w = "qv.variable"(%x) : (tensor<f64>) -> tensor<f64>
  %r = func.call @turn(%w) : (tensor<f64>) -> tensor<2xf64>
  %slopes = "qv.derivatives"(%w, %r) : (tensor<f64>, tensor<2xf64>) -> tensor<2xf64>

  %a = tensor.extract %x[] : tensor<f64>
  %none = arith.constant 0 : i64
  %width = arith.constant 1 : i64
  %one = arith.constant 1.0 : f64
  %floor = arith.fptosi %a : f64 to i64
  %turns = arith.index_cast %floor : i64 to index
  "qv.tape_begin"(%width) : (i64) -> ()
  "qv.tape_shots"(%none) : (i64) -> ()
  "qv.tape_prepare"(%none, %start) : (i64, tensor<2x!c>) -> ()
  "qv.tape_begin_adjoint"() : () -> ()
  scf.for %i = %c0 to %turns step %c1 {
    "qv.tape_gate"(%none, %a) {gate = "rx"} : (i64, f64) -> ()
  }
  "qv.tape_end_adjoint"() : () -> ()
  "qv.tape_term"(%one, %none) {paulis = "Z"} : (f64, i64) -> ()
  "qv.tape_result"() {kind = "expval"} : () -> ()
  %room = tensor.empty() : tensor<f64>
  %z = "qv.tape_run"(%room) : (tensor<f64>) -> tensor<f64>

  %0 = tensor.extract %values#0[] : tensor<f64>
  %1 = tensor.extract %values#1[] : tensor<f64>
  %amplitude = tensor.extract %values#2[%c1] : tensor<4x!c>
  %2 = complex.re %amplitude : !c
  %3 = complex.im %amplitude : !c
  %4 = tensor.extract %values#3[%c3] : tensor<10xf64>
  %sample = tensor.extract %samples[%c1] : tensor<3xi64>
  %5 = arith.sitofp %sample : i64 to f64
  %6 = tensor.extract %pulled[] : tensor<f64>
  %7 = tensor.extract %slopes[%c1] : tensor<2xf64>
  %8 = tensor.extract %z[] : tensor<f64>
  %all = tensor.from_elements %0, %1, %2, %3, %4, %5, %6, %7, %8 : tensor<9xf64>
  return %all : tensor<9xf64>
}
