// RUN: qopt %s --qv-bufferize -o %t
// RUN: FileCheck %s < %t --implicit-check-not=memref.alloc --implicit-check-not=memref.copy \
// RUN:   --implicit-check-not=linalg.fill --implicit-check-not=memref.dealloc \
// RUN:   --implicit-check-not=memref.global --implicit-check-not=bufferization
// RUN: qopt %t --qv-bufferize | diff - %t

!all = memref<3x4096xf64>
!row = memref<4096xf64>
!slice = memref<4096xf64, strided<[1], offset: ?>>

memref.global "private" constant @zeros : !all = dense<0.0>
func.func private @external(index) -> !row

// CHECK-LABEL: func private @internal(%arg0: f64, %arg1: memref<4096xf64, strided<[1], offset: ?>>) {
// CHECK-NEXT: linalg.fill {{.*}} outs(%arg1 :
func.func private @internal(%v: f64) -> !row {
  %row = memref.alloc() : !row
  linalg.fill ins(%v : f64) outs(%row : !row)
  return %row : !row
}

// As Catalyst 0.8 has it, down to the test for a global before the return.
// CHECK-LABEL: @with_deallocations
// CHECK: %[[RESULT:.*]] = memref.alloc()
// CHECK-NEXT: scf.for
// CHECK-NEXT: %[[ROW:.*]] = func.call @external
// CHECK-NEXT: %[[SLICE:.*]] = memref.subview %[[RESULT]]
// CHECK-NEXT: memref.copy %[[ROW]], %[[SLICE]]
// CHECK-NEXT: memref.dealloc %[[ROW]]
// CHECK-NEXT: }
// CHECK-NEXT: return %[[RESULT]]
func.func @with_deallocations() -> !all {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zeros = memref.get_global @zeros : !all
  %first = memref.alloc() : !all
  memref.copy %zeros, %first : !all to !all
  %last = scf.for %i = %c0 to %c3 step %c1 iter_args(%old = %first) -> !all {
    %row = func.call @external(%i) : (index) -> !row
    %work = memref.alloc() : !all
    memref.copy %old, %work : !all to !all
    memref.dealloc %old : !all
    %slice = memref.subview %work[%i, 0] [1, 4096] [1, 1] : !all to !slice
    memref.copy %row, %slice : !row to !slice
    memref.dealloc %row : !row
    %new = memref.alloc() : !all
    memref.copy %work, %new : !all to !all
    memref.dealloc %work : !all
    scf.yield %new : !all
  }
  %marker = llvm.mlir.constant(3735928559 : index) : i64
  %fields = builtin.unrealized_conversion_cast %last : !all to !llvm.struct<(ptr, ptr, i64, array<2 x i64>, array<2 x i64>)>
  %pointer = llvm.extractvalue %fields[0] : !llvm.struct<(ptr, ptr, i64, array<2 x i64>, array<2 x i64>)>
  %address = llvm.ptrtoint %pointer : !llvm.ptr to i64
  %is_global = llvm.icmp "eq" %marker, %address : i64
  %owned = scf.if %is_global -> !all {
    %copy = memref.alloc() : !all
    memref.copy %last, %copy : !all to !all
    scf.yield %copy : !all
  } else {
    scf.yield %last : !all
  }
  return %owned : !all
}

// CHECK-LABEL: @with_clones_and_a_private_callee
// CHECK: %[[RESULT:.*]] = memref.alloc()
// CHECK-NEXT: scf.for
// CHECK-NEXT: %[[SLICE:.*]] = memref.subview %[[RESULT]]
// CHECK-NEXT: call @internal(%arg0, %[[SLICE]])
// CHECK-NEXT: }
func.func @with_clones_and_a_private_callee(%v: f64) -> !all {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zeros = memref.get_global @zeros : !all
  %last = scf.for %i = %c0 to %c3 step %c1 iter_args(%old = %zeros) -> !all {
    %row = func.call @internal(%v) : (f64) -> !row
    %work = bufferization.clone %old : !all to !all
    %slice = memref.subview %work[%i, 0] [1, 4096] [1, 1] : !all to !slice
    memref.copy %row, %slice : !row to !slice
    %new = bufferization.clone %work : !all to !all
    scf.yield %new : !all
  }
  return %last : !all
}

// CHECK-LABEL: @with_ownership_flags_from_an_argument
// CHECK: %[[RESULT:.*]] = memref.alloc()
// CHECK-NEXT: memref.copy %arg0, %[[RESULT]]
// CHECK-NEXT: scf.for
// CHECK-NEXT: %[[SLICE:.*]] = memref.subview %[[RESULT]]
// CHECK-NEXT: memref.copy %arg1, %[[SLICE]]
// CHECK-NEXT: }
// CHECK-NEXT: return %[[RESULT]]
func.func @with_ownership_flags_from_an_argument(%x: !all, %row: !row, %n: index) -> !all {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %false = arith.constant false
  %true = arith.constant true
  %last:2 = scf.for %i = %c0 to %n step %c1 iter_args(%old = %x, %owns = %false) -> (!all, i1) {
    %work = bufferization.clone %old : !all to !all
    %slice = memref.subview %work[%i, 0] [1, 4096] [1, 1] : !all to !slice
    memref.copy %row, %slice : !row to !slice
    %new = bufferization.clone %work : !all to !all
    %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %old : !all -> memref<f64>, index, index, index, index, index
    %kept = bufferization.dealloc (%base, %work, %new : memref<f64>, !all, !all) if (%owns, %true, %true) retain (%new : !all)
    scf.yield %new, %kept : !all, i1
  }
  %owned = scf.if %last#1 -> !all {
    scf.yield %last#0 : !all
  } else {
    %copy = bufferization.clone %last#0 : !all to !all
    scf.yield %copy : !all
  }
  return %owned : !all
}

// CHECK-LABEL: @start_is_read_after_the_loop
// CHECK: %[[FIRST:.*]] = memref.alloc()
// CHECK: linalg.fill {{.*}} outs(%[[FIRST]] :
// CHECK: %[[VIEW:.*]] = memref.subview %[[FIRST]]
// CHECK: %[[RESULT:.*]] = memref.alloc()
// CHECK-NEXT: memref.copy %[[FIRST]], %[[RESULT]]
// CHECK: memref.store %{{.*}}, %[[RESULT]]
// CHECK: memref.load %[[VIEW]]
// CHECK-NEXT: memref.dealloc %[[FIRST]]
func.func @start_is_read_after_the_loop(%v: f64, %w: f64, %n: index) -> (!all, f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = memref.alloc() : !all
  linalg.fill ins(%v : f64) outs(%first : !all)
  %view = memref.subview %first[%n, 0] [1, 4096] [1, 1] : !all to !slice
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%old = %first) -> !all {
    %work = bufferization.clone %old : !all to !all
    memref.store %w, %work[%i, %c0] : !all
    %new = bufferization.clone %work : !all to !all
    scf.yield %new : !all
  }
  %before = memref.load %view[%c0] : !slice
  return %last, %before : !all, f64
}
