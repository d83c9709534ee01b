// 100,000 gates, whose angles come from a tensor that the loop updates. Staging counts its steps and
// gives up long before quadratic work would end, so the circuit is proof of linear work. The last
// angle is a chain of 100,000 sums, which a small stack must survive.
// RUN: ulimit -s 1024 && qopt %s > %t
// RUN: grep -c '"qv.rx"' %t | FileCheck %s --check-prefix=GATES
// RUN: tail -n 6 %t | FileCheck %s

// GATES: 100001
// CHECK: func @long(
// CHECK-NEXT: call @long_circuit(%arg0)
!table = tensor<100001xf64>
func.func @long(%x: !table) -> tensor<2xf64> {
  %q = arith.constant 0 : i64
  %n = arith.constant 1 : i64
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = arith.constant 100000 : index
  %zero = arith.constant 0.0 : f64
  "qv.tape_begin"(%n) : (i64) -> ()
  %last:2 = scf.for %i = %c0 to %end step %c1 iter_args(%t = %x, %sum = %zero) -> (!table, f64) {
    %j = arith.addi %i, %c1 : index
    %a = tensor.extract %t[%i] : !table
    %b = tensor.extract %t[%j] : !table
    %c = arith.mulf %a, %b : f64
    %next = tensor.insert %c into %t[%j] : !table
    %more = arith.addf %sum, %a : f64
    "qv.tape_gate"(%q, %a) {gate = "rx"} : (i64, f64) -> ()
    scf.yield %next, %more : !table, f64
  }
  "qv.tape_gate"(%q, %last#1) {gate = "rx"} : (i64, f64) -> ()
  "qv.tape_result"() {kind = "probs"} : () -> ()
  %e = tensor.empty() : tensor<2xf64>
  %p = "qv.tape_run"(%e) : (tensor<2xf64>) -> tensor<2xf64>
  return %p : tensor<2xf64>
}
