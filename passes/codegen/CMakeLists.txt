# Apart from qv_passes, since it needs qv_mlir_shared.
add_library(qv_codegen STATIC
  aliases.c
  boundary.c
  bounds.c
  check.c
  codegen.c
  guards.c
  llvm_calls.c
  llvm_dialect.c
  machine.c
  markers.c
  maths.c
  memory.c
  product.c
  prune.c
  quantum.c
  script.c
  site.c
  target.c)
target_include_directories(qv_codegen PRIVATE ..)
target_link_libraries(qv_codegen PUBLIC qv_contract qv_passes)
