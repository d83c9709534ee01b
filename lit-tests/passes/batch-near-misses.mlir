// The loop below is batched. Each edit of it is a near miss, and stays a loop.
// RUN: qopt %s --qv-batch | FileCheck %s --check-prefix=BATCH --implicit-check-not=scf.for
// DEFINE: %{stays} = qopt --qv-batch | FileCheck %s --check-prefix=LOOP --implicit-check-not=qv.batch
// BATCH: "qv.batch"(%arg0, %arg1) {callee = @circuit}
// LOOP:  scf.for

// Other bounds, or another step.
// RUN: sed '/^\/\//d; s/= %%c0 to/= %%c1 to/' %s | %{stays}
// RUN: sed '/^\/\//d; s/to %%c3/to %%c2/' %s | %{stays}
// RUN: sed '/^\/\//d; s/step %%c1/step %%c2/' %s | %{stays}

// Rows of the table or of the destination that the loop does not reach.
// RUN: sed '/^\/\//d; s/tensor<3x2x/tensor<5x2x/' %s | %{stays}
// RUN: sed '/^\/\//d; s/tensor<3x4x/tensor<5x4x/' %s | %{stays}
// RUN: sed '/^\/\//d; s/tensor<3x2x/tensor<?x2x/' %s | %{stays}

// The same row each time, or the rows in another order.
// RUN: sed '/^\/\//d; s/%%table\[%%r/%%table[%%c1/' %s | %{stays}
// RUN: sed '/^\/\//d; s/%%out\[%%r/%%out[%%c1/' %s | %{stays}
// RUN: sed '/^\/\//d; s/^ *%%next = \(.*\)%%r/%%m = arith.subi %%c2, %%r : index\n%%next = \1%%m/' %s | %{stays}

// Part of a row.
// RUN: sed '/^\/\//d; s/tensor<3x2x/tensor<3x3x/' %s | %{stays}
// RUN: sed '/^\/\//d; s/tensor<3x2x/tensor<3x3x/; s/%%table\[%%r, 0/%%table[%%r, 1/' %s | %{stays}
// RUN: sed '/^\/\//d; s/tensor<3x2x/tensor<3x3x/; s/\[1, 2\] \[1, 1/[1, 2] [1, 2/' %s | %{stays}
// RUN: sed '/^\/\//d; s/tensor<3x4x/tensor<3x5x/' %s | %{stays}
// RUN: sed '/^\/\//d; s/%%table\[%%r, 0\] \[1, 2/%%table[0, %%r] [2, 1/' %s | %{stays}

// A result that is not carried on.
// RUN: sed '/^\/\//d; s/into %%out/into %%initial/' %s | %{stays}
// RUN: sed '/^\/\//d; s/yield %%next/yield %%out/' %s | %{stays}

// A row that reads what earlier ones wrote.
// RUN: sed '/^\/\//d; s/%%table\[\(.*\)!table/%%out[\1!out/' %s | %{stays}
// RUN: sed '/^\/\//d; s/^ *%%row = tensor.extract_slice %%table/%%t = tensor.extract_slice %%out[0, 0] [3, 2] [1, 1] : !out to !table\n%%row = tensor.extract_slice %%t/' %s | %{stays}

// Another effect, in the loop or in the circuit.
// RUN: sed '/^\/\//d; s/scf.yield/func.call @log() : () -> ()\n&/' %s | %{stays}
// RUN: sed '/^\/\//d; s/%%probs = "qv/func.call @log() : () -> ()\n&/' %s | %{stays}

// A callee that is no circuit.
// RUN: sed '/^\/\//d; s/call @circuit/call @classical/' %s | %{stays}

!table = tensor<3x2xf64>
!out = tensor<3x4xf64>

func.func private @circuit(%row: tensor<2xf64>) -> tensor<4xf64> attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<2xf64>) -> f64
  %b = "qv.input"(%row) {name = "b"} : (tensor<2xf64>) -> f64
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  %probs = "qv.probs"() : () -> tensor<4xf64>
  return %probs : tensor<4xf64>
}

func.func @main(%table: !table, %initial: !out) -> !out {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %all = scf.for %r = %c0 to %c3 step %c1 iter_args(%out = %initial) -> !out {
    %row = tensor.extract_slice %table[%r, 0] [1, 2] [1, 1] : !table to tensor<2xf64>
    %probs = func.call @circuit(%row) : (tensor<2xf64>) -> tensor<4xf64>
    %next = tensor.insert_slice %probs into %out[%r, 0] [1, 4] [1, 1] : tensor<4xf64> into !out
    scf.yield %next : !out
  }
  return %all : !out
}

func.func private @log()
func.func private @classical(tensor<2xf64>) -> tensor<4xf64>
