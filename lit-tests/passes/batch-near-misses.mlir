// The loop below is one batch. Each edit of it is a near miss.
// RUN: qopt %s --qv-batch | FileCheck %s --check-prefix=BATCH --implicit-check-not=scf.for
// BATCH: "qv.batch"(%arg0, %arg1) {callee = @circuit}

// These keep the call in the loop.
// DEFINE: %{stays} = qopt --qv-batch | FileCheck %s --check-prefix=LOOP --implicit-check-not=qv.batch
// LOOP: scf.for
// LOOP: call @

// A row that reads another's place in the destination.
// RUN: sed '/^\/\//d; s/%%table\[%%r\(.*\)!table/%%out[%%c1\1!out/' %s | %{stays}
// RUN: sed '/^\/\//d; s/^ *%%row = \(.*\)%%table\[%%r\(.*\)!table/%%m = arith.subi %%r, %%c1 : index\n%%row = \1%%out[%%m\2!out/' %s | %{stays}
// RUN: sed '/^\/\//d; s/%%table\[%%r, 0\] \[1, 2\]\(.*\)!table/%%out[0, %%r] [2, 1]\1!out/' %s | %{stays}

// A row that reads its own place, which an earlier row has written too.
// RUN: sed '/^\/\//d; s/%%table\[\(.*\)!table/%%out[\1!out/; s/scf.yield %%next/%%last = tensor.insert_slice %%probs into %%next[2, 0] [1, 4] [1, 1] : tensor<4xf64> into !out\nscf.yield %%last/' %s | %{stays}

// A conditional call.
// RUN: sed '/^\/\//d; s/^ *%%probs = \(func.call.*\)/%%probs = scf.if %%flag -> tensor<4xf64> {\n%%p = \1\nscf.yield %%p : tensor<4xf64> } else { scf.yield %%other : tensor<4xf64> }/' %s | %{stays}

// Another effect, in the loop or in a function that it calls.
// RUN: sed '/^\/\//d; s/scf.yield/func.call @log() : () -> ()\n&/' %s | %{stays}
// RUN: sed '/^\/\//d; s/scf.yield/"other.print"() : () -> ()\n&/' %s | %{stays}
// RUN: sed '/^\/\//d; s/scf.yield/"qv.tape_begin_adjoint"() : () -> ()\n&/' %s | %{stays}
// RUN: sed '/^\/\//d; s/%%probs = func.call @circuit/%%probs = func.call @logged/' %s | %{stays}

// A callee that is no circuit, or that calls itself.
// RUN: sed '/^\/\//d; s/func.call @circuit/func.call @classical/' %s | %{stays}
// RUN: sed '/^\/\//d; s/func.call @circuit/func.call @endless/' %s | %{stays}

// These are batched, but a loop still puts the results in their places.
// DEFINE: %{after} = qopt --qv-batch | FileCheck %s --check-prefix=AFTER
// AFTER: "qv.batch"(%arg0, %{{[0-9]+}})
// AFTER: scf.for
// AFTER: tensor.insert_slice

// The same place each time, the rows in another order, and a result that is not carried on.
// RUN: sed '/^\/\//d; s/%%out\[%%r/%%out[%%c1/' %s | %{after}
// RUN: sed '/^\/\//d; s/^ *%%next = \(.*\)%%r/%%m = arith.subi %%c2, %%r : index\n%%next = \1%%m/' %s | %{after}
// RUN: sed '/^\/\//d; s/into %%out/into %%initial/' %s | %{after}

// Rows that pass the destination's end make no slice, which would not verify.
// RUN: sed '/^\/\//d; s/tensor<3x4x/tensor<2x4x/' %s | %{after}

!table = tensor<3x2xf64>
!out = tensor<3x4xf64>

func.func private @circuit(%row: tensor<2xf64>) -> tensor<4xf64> attributes {qv.circuit} {
  %a = "qv.input"(%row) {name = "a"} : (tensor<2xf64>) -> f64
  %b = "qv.input"(%row) {name = "b"} : (tensor<2xf64>) -> f64
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  %probs = "qv.probs"() : () -> tensor<4xf64>
  return %probs : tensor<4xf64>
}

func.func @main(%table: !table, %initial: !out, %flag: i1, %other: tensor<4xf64>) -> !out {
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

func.func private @logged(%row: tensor<2xf64>) -> tensor<4xf64> {
  call @log() : () -> ()
  %result = call @circuit(%row) : (tensor<2xf64>) -> tensor<4xf64>
  return %result : tensor<4xf64>
}

func.func private @endless(%row: tensor<2xf64>) -> tensor<4xf64> {
  %first = call @circuit(%row) : (tensor<2xf64>) -> tensor<4xf64>
  %result = call @endless(%row) : (tensor<2xf64>) -> tensor<4xf64>
  return %result : tensor<4xf64>
}
