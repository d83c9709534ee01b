// An allocator that counts, and that spoils a block both when it is new and when it is freed. A block
// has its size ahead of it, or -1 once it is freed; the memory is never reused.
llvm.func @malloc(i64) -> !llvm.ptr
func.func private @printMemrefI64(memref<*xi64>) attributes {llvm.emit_c_interface}

// Live blocks, and frees of a freed block.
memref.global "private" @balance : memref<2xi64> = dense<0>

func.func @count(%which: index, %change: i64) {
  %balance = memref.get_global @balance : memref<2xi64>
  %old = memref.load %balance[%which] : memref<2xi64>
  %new = arith.addi %old, %change : i64
  memref.store %new, %balance[%which] : memref<2xi64>
  return
}

func.func @print_balance() {
  %balance = memref.get_global @balance : memref<2xi64>
  %any = memref.cast %balance : memref<2xi64> to memref<*xi64>
  call @printMemrefI64(%any) : (memref<*xi64>) -> ()
  %zero = arith.constant 0 : i64
  linalg.fill ins(%zero : i64) outs(%balance : memref<2xi64>)
  return
}

llvm.func @_mlir_memref_to_llvm_alloc(%size: i64) -> !llvm.ptr {
  %live = arith.constant 0 : index
  %one = arith.constant 1 : i64
  %header = arith.constant 16 : i64
  %junk = arith.constant 85 : i8
  %total = arith.addi %size, %header : i64
  %start = llvm.call @malloc(%total) : (i64) -> !llvm.ptr
  llvm.store %size, %start : i64, !llvm.ptr
  %block = llvm.getelementptr %start[2] : (!llvm.ptr) -> !llvm.ptr, i64
  "llvm.intr.memset"(%block, %junk, %size) <{isVolatile = true}> : (!llvm.ptr, i8, i64) -> ()
  func.call @count(%live, %one) : (index, i64) -> ()
  llvm.return %block : !llvm.ptr
}

llvm.func @_mlir_memref_to_llvm_free(%block: !llvm.ptr) {
  %live = arith.constant 0 : index
  %bad = arith.constant 1 : index
  %freed = arith.constant -1 : i64
  %junk = arith.constant 102 : i8
  %start = llvm.getelementptr %block[-2] : (!llvm.ptr) -> !llvm.ptr, i64
  %size = llvm.load %start : !llvm.ptr -> i64
  %is_freed = arith.cmpi eq, %size, %freed : i64
  llvm.cond_br %is_freed, ^again, ^first
^again:
  %one = arith.constant 1 : i64
  func.call @count(%bad, %one) : (index, i64) -> ()
  llvm.return
^first:
  llvm.store %freed, %start : i64, !llvm.ptr
  "llvm.intr.memset"(%block, %junk, %size) <{isVolatile = true}> : (!llvm.ptr, i8, i64) -> ()
  func.call @count(%live, %freed) : (index, i64) -> ()
  llvm.return
}
