# The target qv_mlir: MLIR's C API, with the dialects that qvmap uses.
#
# MLIR's own CMake package would bring in C++ and LLVM's development dependencies, so the libraries
# are named here. They are linked statically, and the linker keeps only what is reached: loading
# and relocating the shared MLIR and LLVM would be most of a small run's time and memory.
find_path(QVMAP_LLVM_ROOT include/mlir-c/IR.h HINTS /usr/lib/llvm-22
          DOC "The prefix of LLVM and MLIR 22")
if(NOT QVMAP_LLVM_ROOT)
  message(FATAL_ERROR "MLIR 22 is missing: install libmlir-22-dev and llvm-22-dev, or set "
                      "QVMAP_LLVM_ROOT. -DQVMAP_RUNTIME_ONLY=ON builds the runtime without it.")
endif()

file(GLOB mlir_archives "${QVMAP_LLVM_ROOT}/lib/libMLIR*.a")
list(FILTER mlir_archives EXCLUDE REGEX "Test")
foreach(name Support Demangle)
  list(APPEND mlir_archives "${QVMAP_LLVM_ROOT}/lib/libLLVM${name}.a")
endforeach()
# A response file keeps several hundred archives out of every link command.
list(JOIN mlir_archives "\"\n\"" mlir_archives)
set(mlir_response "${PROJECT_BINARY_DIR}/mlir-archives.rsp")
file(CONFIGURE OUTPUT "${mlir_response}"
     CONTENT "--start-group\n\"${mlir_archives}\"\n--end-group\n")

add_library(qv_mlir INTERFACE)
target_include_directories(qv_mlir SYSTEM INTERFACE "${QVMAP_LLVM_ROOT}/include")
target_link_libraries(qv_mlir INTERFACE "-Wl,@${mlir_response}" stdc++ m)
target_link_options(qv_mlir INTERFACE LINKER:--gc-sections)

if(EXISTS "${QVMAP_LLVM_ROOT}/bin/ld.lld")
  target_link_options(qv_mlir INTERFACE -fuse-ld=lld "-B${QVMAP_LLVM_ROOT}/bin")
endif()
