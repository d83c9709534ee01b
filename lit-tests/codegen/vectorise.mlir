// Loops over arrays use the processor's vectors, with no test for overlap and no fast-math.

// RUN: qopt %s --emit=llvm --entry scale | FileCheck %s --check-prefix=SCALE \
// RUN:   --implicit-check-not=memcheck --implicit-check-not=fmuladd
// SCALE: define void @qv_entry(ptr
// SCALE: fmul <{{.*}} x double>
// SCALE: fadd <{{.*}} x double>
func.func @scale(%a: tensor<?x1000xf64>, %b: tensor<?x1000xf64>) -> tensor<?x1000xf64> {
  %product = arith.mulf %a, %b : tensor<?x1000xf64>
  %sum = arith.addf %product, %b : tensor<?x1000xf64>
  return %sum : tensor<?x1000xf64>
}

// RUN: qopt %s --emit=llvm --entry accumulate | FileCheck %s --check-prefix=SLICE \
// RUN:   --implicit-check-not=memcheck
// SLICE: fadd <{{.*}} x double>
func.func @accumulate(%all: tensor<8x4096xf64>, %row: tensor<4096xf64>, %i: index)
    -> tensor<8x4096xf64> {
  %old = tensor.extract_slice %all[%i, 0] [1, 4096] [1, 1] : tensor<8x4096xf64> to tensor<4096xf64>
  %new = arith.addf %old, %row : tensor<4096xf64>
  %r = tensor.insert_slice %new into %all[%i, 0] [1, 4096] [1, 1]
      : tensor<4096xf64> into tensor<8x4096xf64>
  return %r : tensor<8x4096xf64>
}

// The check of the index is proved, and leaves the loop.
// RUN: qopt %s --emit=llvm --entry difference | FileCheck %s --check-prefix=PROVED \
// RUN:   --implicit-check-not=unreachable
// PROVED: fsub <{{.*}} x double>
func.func @difference(%a: tensor<1001xf64>) -> tensor<1000xf64> {
  %c1 = arith.constant 1 : index
  %r = tensor.generate {
  ^bb0(%i: index):
    %next = arith.addi %i, %c1 : index
    %x = tensor.extract %a[%next] : tensor<1001xf64>
    %y = tensor.extract %a[%i] : tensor<1001xf64>
    %d = arith.subf %x, %y : f64
    tensor.yield %d : f64
  } : tensor<1000xf64>
  return %r : tensor<1000xf64>
}

// RUN: qopt %s --emit=llvm --entry zeros | FileCheck %s --check-prefix=ZEROS
// ZEROS: @llvm.memset{{.*}} i64 8000000,
func.func @zeros() -> tensor<1000x1000xf64> {
  %zero = arith.constant 0.0 : f64
  %empty = tensor.empty() : tensor<1000x1000xf64>
  %r = linalg.fill ins(%zero : f64) outs(%empty : tensor<1000x1000xf64>) -> tensor<1000x1000xf64>
  return %r : tensor<1000x1000xf64>
}
