# shellcheck shell=bash
# The CMake build folders that ./dev keeps under build/.

# False also in a checkout that was moved or copied, whose build would compile the old place.
is_configured() {
  [[ -f $1/build.ninja ]] && grep -qsxF "CMAKE_HOME_DIRECTORY:INTERNAL=$root" "$1/CMakeCache.txt"
}

# compiler_launcher SOURCE_FOLDER: ccache if it is installed, as a CMake list.
compiler_launcher() {
  command -v ccache >/dev/null || return 0
  echo "env;CCACHE_DIR=${CCACHE_DIR:-$build/cache/ccache};CCACHE_BASEDIR=$1;CCACHE_DEPEND=1;ccache"
}

# configure FOLDER OPTION...
configure() {
  local folder=$1 first_time=() nvcc
  shift
  if ! is_configured "$folder"; then
    first_time=(--fresh -G Ninja "-DQVMAP_LLVM_ROOT=$llvm" "-DCMAKE_C_COMPILER=$llvm/bin/clang"
      -DCMAKE_{EXE,SHARED,MODULE}_LINKER_FLAGS=-fuse-ld=lld "-DCMAKE_CXX_COMPILER=$llvm/bin/clang++")
  fi
  if [[ $folder == "$build" ]]; then
    set -- "-DCMAKE_C_COMPILER_LAUNCHER=$(compiler_launcher "$root")" "$@"
  fi
  if is_configured "$folder" && has_gained_mpi "$folder"; then set -- '-UMPI_*' "$@"; fi
  nvcc=$(find_nvcc)
  cmake --log-level=WARNING --no-warn-unused-cli -S "$root" -B "$folder" "${first_time[@]}" \
    "-DQV_NVCC=$nvcc" -UQV_CUDA_INCLUDE_DIR "$@"
}

# configure_runtime_only FOLDER OPTION...: with GCC, and blind to MLIR and Check.
configure_runtime_only() {
  configure "$1" -DQVMAP_RUNTIME_ONLY=ON -DQVMAP_TESTS=OFF \
    -DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON -DCMAKE_C_COMPILER=gcc \
    -DCMAKE_{EXE,SHARED,MODULE}_LINKER_FLAGS= "-DCMAKE_IGNORE_PATH=$llvm" "${@:2}"
}

# has_gained_mpi FOLDER: an MPI has been installed since that build looked for one.
has_gained_mpi() {
  grep -q '^MPI_C_HEADER_DIR:.*-NOTFOUND$' "$1/CMakeCache.txt" &&
    grep -qx 'QVMAP_MPI:STRING=AUTO' "$1/CMakeCache.txt" &&
    mpicc -E -x c - <<<'#include <mpi.h>' &>/dev/null
}

# A dry run ends at CMake's check of globs, unless the manifest goes by a name that is no target.
is_up_to_date() {
  ninja -C "$build" build.ninja &>/dev/null &&
    [[ $(ninja -C "$build" -f "$build/build.ninja" -n "$@" 2>&1) == *"no work to do"* ]]
}

# build_release TARGET...: silent when there is nothing to do.
build_release() {
  mkdir -p "$build"
  # Several ./dev run may start at once, and Ninja does not guard its folder.
  (
    flock 9 || exit
    is_configured "$build" || configure "$build" -DQVMAP_TESTS=OFF || exit
    if has_gained_mpi "$build"; then configure "$build" || exit; fi
    is_up_to_date "$@" || ninja -C "$build" "$@"
  ) 9>"$build/lock"
}

# The GPU's kernels are slow to compile and the same in every build, so the other builds of the tests
# take the release build's.
shared_kernels=-DQVMAP_CUDA_FATBIN=$build/runtime/src/cuda/engine/kernels.fatbin

build_shared_kernels() {
  configure "$build"
  build_release qv_cuda_engine
}

# configure_checked FOLDER: with sanitizers and fuzzers, and so with every C file of the project.
configure_checked() {
  configure "$1" -DCMAKE_BUILD_TYPE=Checked -DQVMAP_SANITIZE=ON -DQVMAP_FUZZ=ON "$shared_kernels"
}
