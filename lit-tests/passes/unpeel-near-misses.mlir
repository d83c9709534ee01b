// Both functions below become one loop from 0. Each edit of the first step is a near miss in both.
// RUN: qopt %s --qv-unpeel | FileCheck %s --check-prefix=JOINS --implicit-check-not="call @"
// JOINS: scf.for %{{.*}} = %c0 to %c5
// JOINS: call @circuit
// JOINS: scf.for %{{.*}} = %c0 to %c2
// JOINS: call @circuit

// DEFINE: %{stays} = qopt --qv-unpeel | FileCheck %s --check-prefix=STAYS --implicit-check-not=scf.for
// STAYS: func @before_a_loop
// STAYS: call @
// STAYS: scf.for %{{.*}} = %c1 to %c5
// STAYS: func @before_its_like

// Another callee, constant, table or op.
// RUN: sed '/^\/\//d; s/%%probs0 = func.call @circuit/%%probs0 = func.call @other/' %s | %{stays}
// RUN: sed '/^\/\//d; s/%%row0, %%two/%%row0, %%three/' %s | %{stays}
// RUN: sed '/^\/\//d; s/%%x\[0, 0/%%y[0, 0/' %s | %{stays}
// RUN: sed '/^\/\//d; s/mulf %%row0/addf %%row0/' %s | %{stays}
// RUN: sed '/^\/\//d; s/%%x\[0, 0\] \[1, 2/%%x[0, 0] [2, 1/' %s | %{stays}

// Another use of the first row's result, or of the tensor with only that row.
// RUN: sed '/^\/\//d; s/return %%all, %%any/return %%all, %%probs0/' %s | %{stays}
// RUN: sed '/^\/\//d; s/return %%all, %%any/return %%first, %%any/' %s | %{stays}

// A callee with an effect, and another effect between the steps.
// RUN: sed '/^\/\//d; s/call @circuit/call @other/; s/^ *%%first =/func.call @log() : () -> ()\n&/' %s | %{stays}

// These miss only the loop: any two rows are a progression.
// DEFINE: %{loop_stays} = qopt --qv-unpeel | FileCheck %s --check-prefix=LOOP
// LOOP: call @circuit
// LOOP: scf.for %{{.*}} = %c1 to %c5

// Another row to read or to write, another step, and an effect that only the loop has.
// RUN: sed '/^\/\//d; s/%%x\[0, 0/%%x[2, 0/' %s | %{loop_stays}
// RUN: sed '/^\/\//d; s/%%old\[0, 0/%%old[2, 0/' %s | %{loop_stays}
// RUN: sed '/^\/\//d; s/step %%c1/step %%c5/' %s | %{loop_stays}
// RUN: sed '/^\/\//d; s/scf.yield/func.call @log() : () -> ()\n&/' %s | %{loop_stays}

!table = tensor<5x2xf64>
!row = tensor<2xf64>
!probs = tensor<4xf64>
!out = tensor<5x4xf64>

func.func private @circuit(%x: !row) -> !probs attributes {qv.circuit} {
  "qv.qubits"() {name = "q", size = 2} : () -> ()
  %probs = "qv.probs"() : () -> !probs
  return %probs : !probs
}
func.func private @other(!row) -> !probs
func.func private @log()

func.func @before_a_loop(%x: !table, %y: !table, %old: !out, %any: !probs) -> (!out, !probs) {
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %two = arith.constant dense<2.0> : !row
  %three = arith.constant dense<3.0> : !row
  %row0 = tensor.extract_slice %x[0, 0] [1, 2] [1, 1] : !table to !row
  %angles0 = arith.mulf %row0, %two : !row
  %probs0 = func.call @circuit(%angles0) : (!row) -> !probs
  %first = tensor.insert_slice %probs0 into %old[0, 0] [1, 4] [1, 1] : !probs into !out
  %all = scf.for %i = %c1 to %c5 step %c1 iter_args(%out = %first) -> !out {
    %row = tensor.extract_slice %x[%i, 0] [1, 2] [1, 1] : !table to !row
    %angles = arith.mulf %row, %two : !row
    %probs = func.call @circuit(%angles) : (!row) -> !probs
    %next = tensor.insert_slice %probs into %out[%i, 0] [1, 4] [1, 1] : !probs into !out
    scf.yield %next : !out
  }
  return %all, %any : !out, !probs
}

func.func @before_its_like(%x: !table, %y: !table, %old: !out, %any: !probs) -> (!out, !probs) {
  %two = arith.constant dense<2.0> : !row
  %three = arith.constant dense<3.0> : !row
  %row0 = tensor.extract_slice %x[0, 0] [1, 2] [1, 1] : !table to !row
  %angles0 = arith.mulf %row0, %two : !row
  %probs0 = func.call @circuit(%angles0) : (!row) -> !probs
  %first = tensor.insert_slice %probs0 into %old[0, 0] [1, 4] [1, 1] : !probs into !out
  %row = tensor.extract_slice %x[1, 0] [1, 2] [1, 1] : !table to !row
  %angles = arith.mulf %row, %two : !row
  %probs = func.call @circuit(%angles) : (!row) -> !probs
  %all = tensor.insert_slice %probs into %first[1, 0] [1, 4] [1, 1] : !probs into !out
  return %all, %any : !out, !probs
}
