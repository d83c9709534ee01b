// Functions on memrefs in which no copy may go.
// RUN: qopt %s -o %t
// RUN: qopt %s --qv-bufferize | diff - %t

!all = memref<3x4096xf64>
!slice = memref<4096xf64, strided<[1], offset: ?>>

memref.global "private" @variable : !all = dense<0.0>
func.func private @use(f64)

func.func @old_value_is_read_through_a_view(%x: !all, %v: f64, %n: index) -> !all {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%old = %x) -> !all {
    %view = memref.subview %old[%i, 0] [1, 4096] [1, 1] : !all to !slice
    %new = bufferization.clone %old : !all to !all
    memref.store %v, %new[%i, %c0] : !all
    %before = memref.load %view[%c0] : !slice
    func.call @use(%before) : (f64) -> ()
    scf.yield %new : !all
  }
  return %last : !all
}

func.func @argument_is_written_under_its_carried_name(%x: !all, %v: f64, %n: index) -> !all {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%old = %x) -> !all {
    memref.store %v, %old[%i, %c0] : !all
    %new = bufferization.clone %old : !all to !all
    scf.yield %new : !all
  }
  return %last : !all
}

func.func @call_may_change_a_variable(%v: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %variable = memref.get_global @variable : !all
  %saved = bufferization.clone %variable : !all to !all
  call @use(%v) : (f64) -> ()
  %before = memref.load %saved[%c0, %c0] : !all
  return %before : f64
}

func.func @arguments_may_alias(%x: !all, %y: !all, %v: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %saved = bufferization.clone %x : !all to !all
  memref.store %v, %y[%c0, %c0] : !all
  %before = memref.load %saved[%c0, %c0] : !all
  return %before : f64
}

func.func @unknown_op_may_keep_a_buffer(%x: !all, %v: f64, %n: index) -> !all {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%old = %x) -> !all {
    "other.keep"(%old) : (!all) -> ()
    %new = bufferization.clone %old : !all to !all
    memref.store %v, %new[%i, %c0] : !all
    scf.yield %new : !all
  }
  return %last : !all
}

func.func @swapped_buffers_need_no_copy(%x: !all, %v: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = bufferization.clone %x : !all to !all
  %b = bufferization.clone %x : !all to !all
  %last:2 = scf.for %i = %c0 to %n step %c1 iter_args(%front = %a, %back = %b) -> (!all, !all) {
    memref.store %v, %front[%i, %c0] : !all
    scf.yield %back, %front : !all, !all
  }
  %first = memref.load %last#0[%c0, %c0] : !all
  return %first : f64
}
