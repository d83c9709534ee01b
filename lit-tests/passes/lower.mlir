// RUN: qopt %s --emit=program | FileCheck %s --match-full-lines
// CHECK:      input angle θ[0]
// CHECK-NEXT: qubit q[70]
// CHECK-NEXT: bit c
// CHECK-NEXT: v0 = parameter 0
// CHECK-NEXT: v1 = 2
// CHECK-NEXT: v2 = powf v0 v1
// CHECK-NEXT: rx(v2) q0 if q69 !q1 // inner.qasm:7:3
// CHECK-NEXT: measure q69 -> b0

// Only this very shape takes its rows from a table. Each edit leaves a function on arrays.
// DEFINE: %{function} = cat > %t.mlir && not qrun %t.mlir --set 'θ[0]=1' --qubits 0 -o %t.csv
// RUN: qrun %s --set 'θ[0]=1' --qubits 0 -o %t.csv
// RUN: sed '/^\/\//d; s/return %%all/return %%empty/' %s | %{function}
// RUN: sed '/^\/\//d; s/empty(%%rows/empty(%%c0/' %s | %{function}
// RUN: sed '/^\/\//d; s/%%rows, %%columns/%%rows, %%rows/' %s | %{function}
// RUN: sed '/^\/\//d; s/@main(/&%%other: f64, /' %s | %{function}

// RUN: sed '/^\/\//d; $a func.func @second() { return }' %s > %t.mlir
// RUN: not qrun %t.mlir --describe 2>&1 | FileCheck %s --check-prefix=SECOND
// SECOND: error: a second public function; name the one to run (main, second), or make the others private
// RUN: not qrun %t.mlir --describe --entry third 2>&1 | FileCheck %s --check-prefix=THIRD
// THIRD: error: there is no function 'third' to run; the public ones are: main, second

// RUN: sed '/^\/\//d; s/func @main/func private @main/' %s > %t.mlir
// RUN: not qrun %t.mlir --describe 2>&1 | FileCheck %s --check-prefix=NO-ENTRY
// NO-ENTRY: error: nothing to run; the module needs a public function

// Each edit below leaves a valid circuit that is no program, and no half of a listing is printed.
// DEFINE: %{refused} = not qopt --qv-lower-vmap --emit=program 2>&1 \
// DEFINE:   | FileCheck %s --implicit-check-not=parameter --check-prefix

// RUN: sed '/^\/\//d; s/math.powf %%a, %%two/math.tanh %%a/' %s | %{refused} UNKNOWN
// UNKNOWN: <stdin>:{{[0-9]+:[0-9]+}}: error: cannot run 'math.tanh' in a circuit

// RUN: sed '/^\/\//d; s/powf %%a, %%two/powf %%two, %%two/; s/2\.0/1.0e300/' %s | %{refused} NAN
// NAN: inner.qasm:7:3: error: an angle of 'rx' is infinite

// RUN: sed '/^\/\//d; s/size = 70/size = 2000000000/' %s | %{refused} WIDE
// WIDE: <stdin>:{{[0-9]+:[0-9]+}}: error: 2000000000 qubits

func.func private @circuit(%row: tensor<1xf64>) -> tensor<?xf64> attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "\CE\B8[0]", type = "angle"} : (tensor<1xf64>) -> f64
  "qv.qubits"() {name = "q", size = 70} : () -> ()
  "qv.bits"() {name = "c"} : () -> ()
  %two = arith.constant 2.0 : f64
  %angle = math.powf %a, %two : f64
  "qv.rx"(%angle) {controls = array<i32: 69>, negcontrols = array<i32: 1>, targets = array<i32: 0>}
      : (f64) -> () loc("named"(callsite("inner.qasm":7:3 at "outer.qasm":1:1)))
  "qv.measure"() {bit = 0, qubit = 69} : () -> ()
  %probs = "qv.probs"() : () -> tensor<?xf64>
  return %probs : tensor<?xf64>
}

func.func @main(%table: tensor<?x1xf64>) -> tensor<?x?xf64> {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %table, %c0 : tensor<?x1xf64>
  %columns = "qv.columns"() {callee = @circuit} : () -> index
  %empty = tensor.empty(%rows, %columns) : tensor<?x?xf64>
  %all = "qv.batch"(%table, %empty) {callee = @circuit}
      : (tensor<?x1xf64>, tensor<?x?xf64>) -> tensor<?x?xf64>
  return %all : tensor<?x?xf64>
}
