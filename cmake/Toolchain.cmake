# Finds LLVM and chooses the C compiler. A build through pip has no ./dev to do it.

# qv_fail_for_missing(WHAT): ends the configuration with the command that installs all it needs.
function(qv_fail_for_missing what)
  file(STRINGS "${PROJECT_SOURCE_DIR}/.ci/packages.txt" packages REGEX "^build ")
  list(TRANSFORM packages REPLACE "^build +([^ ]+).*" "\\1")
  list(JOIN packages " " packages)
  message(FATAL_ERROR "qvmap cannot be built without ${what}. On Debian 12, run as root:\n"
    "  apt-get update && apt-get install --no-install-recommends ${packages}\n"
    "Elsewhere, install their equivalents, and set QVMAP_LLVM_ROOT to the prefix of LLVM and MLIR "
    "22. The C library alone (-DQVMAP_RUNTIME_ONLY=ON) needs only a C compiler.")
endfunction()

function(qv_find_llvm)
  set(root "$ENV{QVMAP_LLVM_ROOT}")
  if(QVMAP_LLVM_ROOT)
    set(root "${QVMAP_LLVM_ROOT}")
  elseif(NOT root)
    set(root /usr/lib/llvm-22)
    find_program(llvm_config NAMES llvm-config-22 llvm-config NO_CACHE)
    if(llvm_config AND NOT EXISTS "${root}")
      execute_process(COMMAND "${llvm_config}" --version --prefix OUTPUT_VARIABLE answer)
      if(answer MATCHES "^22\\.[^\n]*\n([^\n]+)")
        set(root "${CMAKE_MATCH_1}")
      endif()
    endif()
  endif()
  foreach(part include/llvm-c/Core.h include/mlir-c/IR.h lib/libMLIRCAPIIR.a)
    if(NOT EXISTS "${root}/${part}")
      qv_fail_for_missing("LLVM and MLIR 22 (there is no ${root}/${part})")
    endif()
  endforeach()
  set(QVMAP_LLVM_ROOT "${root}" CACHE PATH "The prefix of LLVM and MLIR 22" FORCE)
endfunction()

if(NOT QVMAP_RUNTIME_ONLY)
  qv_find_llvm()
  # The kernels are tuned with this Clang, so only the user's own choice replaces it.
  if(NOT CMAKE_C_COMPILER AND "$ENV{CC}" STREQUAL "")
    if(NOT EXISTS "${QVMAP_LLVM_ROOT}/bin/clang")
      qv_fail_for_missing("Clang 22, unless CC names another compiler")
    endif()
    set(CMAKE_C_COMPILER "${QVMAP_LLVM_ROOT}/bin/clang")
  endif()
endif()
enable_language(C)
