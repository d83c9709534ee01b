// What a @qjit function's .mlir holds cannot be parsed without Catalyst's dialects.
// RUN: not qrun %s 2>&1 | FileCheck %s --implicit-check-not='Available dialects'

func.func @f() {
  // CHECK: custom-form.mlir:[[@LINE+2]]:8: error: {{.*}}'quantum.alloc'
  // CHECK: note: {{.*}}get_asm(print_generic_op_form=True), or use examples/catalyst/export.py
  %r = quantum.alloc(2) : !quantum.reg
  return
}
