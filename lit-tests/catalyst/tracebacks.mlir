// An error names the innermost frame outside Python's libraries, with columns counted from 1.
// RUN: not qopt %s --split-input-file 2>&1 | FileCheck %s --implicit-check-not=tracer.py:

// CHECK: model.py:7:5: error: 'quantum.alloc_qb' is not supported
func.func @f() {
  "quantum.alloc_qb"() : () -> () loc("measure"(callsite(
      "bind"("venv/lib/python3.11/site-packages/catalyst/tracer.py":544:28)
      at callsite("circuit"("model.py":7:4) at "main"("model.py":20:0)))))
  return
}

// -----

// Without one, it names the circuit's call.
// CHECK: model.py:20:9: error: 'quantum.dealloc_qb' is not supported
func.func @f() {
  "catalyst.launch_kernel"() {callee = @inner::@circuit} : () -> () loc(callsite(
      "/usr/lib/python3/dist-packages/catalyst/tracer.py":315:19 at "model.py":20:8))
  return
}
module @inner {
  func.func @circuit() {
    "quantum.dealloc_qb"() : () -> () loc("/usr/lib/python3/dist-packages/catalyst/tracer.py":886:21)
    return
  } loc(unknown)
}
