# shellcheck shell=bash
# The stages of ./dev test.

# run_steps PREFIX NAME...: runs each function PREFIX_NAME, and fails at the end if one did.
run_steps() {
  local prefix=$1 name start status failed=()
  shift
  for name in "$@"; do
    declare -F "${prefix}_$name" >/dev/null || die "'$name' is no part of $prefix; see ./dev help"
  done
  for name in "$@"; do
    say "$prefix $name"
    start=$SECONDS
    # Not `step || status=$?`: there, the shell would carry on after an error inside the step.
    set +e
    (
      set -e
      "${prefix}_$name"
    )
    status=$?
    set -e
    ((status == 0)) || failed+=("$name")
    say "$prefix $name: $( ((status == 0)) && echo ok || echo FAILED) in $((SECONDS - start)) s"
  done
  ((${#failed[@]} == 0)) || die "$prefix failed: ${failed[*]}"
}

run_ctest() {
  ctest --test-dir "$1" --label-regex "$2" --parallel "$(nproc)" --output-on-failure --no-tests=error
}

test_release() {
  configure "$build" -DQVMAP_TESTS=ON
  grep -qx QV_HAS_CUDA:INTERNAL=ON "$build/CMakeCache.txt" || die "the build has no CUDA back end"
  build_release all
  run_ctest "$build" 'unit|example'
  run_ctest "$build" lit
}

test_sanitize() {
  build_shared_kernels
  configure "$build/sanitize" -DCMAKE_BUILD_TYPE=Checked -DQVMAP_SANITIZE=ON "$shared_kernels"
  ninja -C "$build/sanitize" unit_tests
  run_ctest "$build/sanitize" unit
}

test_fuzz() {
  build_shared_kernels
  configure_fuzz
  ninja -C "$build/fuzz" fuzzers
  run_ctest "$build/fuzz" fuzz
}

test_runtime() {
  build_shared_kernels
  configure_runtime_only "$build/runtime-only" "$shared_kernels"
  # MLIR and Check are on this machine, so a build that works does not prove that it needs neither.
  if grep -E "(INCLUDES|LIBRARIES|FLAGS) = .*(/llvm|MLIR|libcheck|-lcheck)" \
    "$build/runtime-only/build.ninja"; then
    die "the runtime alone uses MLIR or Check, in the lines above"
  fi
  ninja -C "$build/runtime-only"
}

test_install() {
  build_release all
  CC=gcc CXX=$llvm/bin/clang++ "$root/.ci/install-check/run" "$build"
}

test_python() {
  require_venv tools "$root/.ci/requirements.txt"
  build_release qrun qvmap_python qvmap_worker qvmap_gpu_adapter
  cd "$root" && "$build/venv/tools/bin/python" -m pytest
}

test_catalyst() {
  require_venv catalyst "$root/.ci/catalyst-requirements.txt"
  build_release qrun qopt qvmap_worker qvmap_gpu_adapter
  cd "$root" && "$build/venv/catalyst/bin/python" -m pytest --numprocesses "$(nproc)" \
    frontend/catalyst/tests bench/vmap/tests bench/tests/test_gpu_jax.py
}

run_tests() {
  (($#)) || set -- release sanitize fuzz runtime install python catalyst
  require_packages build test python
  require_toolkit
  run_steps test "$@"
}
