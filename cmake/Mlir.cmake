# MLIR's C API, as four targets:
#
#   qv_mlir         The headers. Libraries use this, and leave the choice below to what links them.
#   qv_mlir_static  For the way of an OpenQASM circuit. The linker keeps only what is reached:
#                   loading the shared MLIR and LLVM would be most of a small run's time and memory.
#   qv_mlir_shared  All of MLIR and LLVM, for what should be small and quick to link.
#   qv_mlir_whole   The same, statically: 170 MB, which load in a third of the time.
#
# MLIR's own CMake package would bring in C++ and LLVM's development dependencies, so the libraries
# are named here.
foreach(library z zstd)
  find_library(QVMAP_LIB${library} ${library})
  if(NOT QVMAP_LIB${library})
    qv_fail_for_missing(lib${library})
  endif()
endforeach()
set(lib "${QVMAP_LLVM_ROOT}/lib")

add_library(qv_mlir INTERFACE)
target_include_directories(qv_mlir SYSTEM INTERFACE "${QVMAP_LLVM_ROOT}/include")
target_link_options(qv_mlir INTERFACE LINKER:--gc-sections)
if(EXISTS "${QVMAP_LLVM_ROOT}/bin/ld.lld")
  target_link_options(qv_mlir INTERFACE -fuse-ld=lld "-B${QVMAP_LLVM_ROOT}/bin")
endif()

# A response file keeps several hundred archives out of every link command.
function(qv_add_mlir_link name archives)
  list(JOIN archives "\"\n\"" archives)
  set(response "${PROJECT_BINARY_DIR}/${name}.rsp")
  file(CONFIGURE OUTPUT "${response}" CONTENT "--start-group\n\"${archives}\"\n--end-group\n")
  add_library(${name} INTERFACE)
  target_link_libraries(${name} INTERFACE qv_mlir "-Wl,@${response}" ${ARGN} stdc++ m)
endfunction()

file(GLOB archives "${lib}/libMLIR*.a")
list(FILTER archives EXCLUDE REGEX "Test")
list(APPEND archives "${lib}/libLLVMSupport.a" "${lib}/libLLVMDemangle.a")
qv_add_mlir_link(qv_mlir_static "${archives}")

# The shared MLIR has neither the C API nor the execution engine.
file(GLOB archives "${lib}/libMLIRCAPI*.a" "${lib}/libMLIRExecutionEngine*.a")
qv_add_mlir_link(qv_mlir_shared "${archives}" "${lib}/libMLIR.so" "${lib}/libLLVM.so")

file(GLOB archives "${lib}/libMLIR*.a" "${lib}/libLLVM*.a")
list(FILTER archives EXCLUDE REGEX "Test")
qv_add_mlir_link(qv_mlir_whole "${archives}" z zstd)
target_link_options(qv_mlir_whole INTERFACE LINKER:--strip-all)
# A C library that knows packed relocations reads far fewer pages to load it.
include(CheckSymbolExists)
check_symbol_exists(DT_RELR elf.h QV_HAS_PACKED_RELOCATIONS)
if(QV_HAS_PACKED_RELOCATIONS)
  target_link_options(qv_mlir_whole INTERFACE LINKER:-z,pack-relative-relocs)
endif()
