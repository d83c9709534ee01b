# shellcheck shell=bash
# The stages of ./dev test.

# The CPU time of the process's children that have ended.
child_cpu_seconds() {
  local fields
  read -ra fields <"/proc/$1/stat"
  echo $(((fields[15] + fields[16]) / $(getconf CLK_TCK)))
}

# run_steps PREFIX NAME...: runs each function PREFIX_NAME, and fails at the end if one did.
run_steps() {
  local prefix=$1 name start cpu status failed=() shell=$BASHPID
  shift
  for name in "$@"; do
    declare -F "${prefix}_$name" >/dev/null || die "'$name' is no part of $prefix; see ./dev help"
  done
  for name in "$@"; do
    say "$prefix $name"
    start=$SECONDS
    cpu=$(child_cpu_seconds "$shell")
    # Not `step || status=$?`: there, the shell would carry on after an error inside the step.
    set +e
    (
      set -e
      background_jobs=()
      "${prefix}_$name"
    )
    status=$?
    set -e
    ((status == 0)) || failed+=("$name")
    say "$prefix $name: $( ((status == 0)) && echo ok || echo FAILED) in $((SECONDS - start)) s," \
      "with $(($(child_cpu_seconds "$shell") - cpu)) s of CPU"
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

# check_sanitized TARGET LABEL
check_sanitized() {
  build_shared_kernels
  configure_checked "$build/sanitize"
  ninja -C "$build/sanitize" "$1"
  run_ctest "$build/sanitize" "$2"
}

test_sanitize() { check_sanitized unit_tests unit; }

test_fuzz() { check_sanitized fuzzers fuzz; }

test_runtime() {
  build_shared_kernels
  # Optimising would be most of this build's time.
  configure_runtime_only "$build/runtime-only" "$shared_kernels" -DCMAKE_C_FLAGS_RELEASE=-DNDEBUG \
    -DQVMAP_CUDA=ON
  # MLIR and Check are on this machine, so a build that works does not prove that it needs neither.
  if grep -E "(INCLUDES|LIBRARIES|FLAGS) = .*(/llvm|MLIR|libcheck|-lcheck)" \
    "$build/runtime-only/build.ninja"; then
    die "the runtime alone uses MLIR or Check, in the lines above"
  fi
  ninja -C "$build/runtime-only"
  # The same folder keeps the CPU's kernels, which take the longest.
  configure_runtime_only "$build/runtime-only" -DQVMAP_CUDA=OFF
  ninja -C "$build/runtime-only" qvmap
  cd "$build/runtime-only"
  gcc "-I$root/runtime/include" "$root/.ci/install-check/consumer.c" -Lruntime -lqvmap -o consumer
  [[ $(LD_LIBRARY_PATH=runtime ./consumer) == "0.750000 0.250000 0.500000 0.500000" ]] ||
    die "the library without CUDA gave wrong probabilities"
}

test_install() {
  build_for_packaging
  CC=gcc CXX=$llvm/bin/clang++ "$root/.ci/install-check/run" "$build"
}

run_pytest() {
  require_frameworks
  build_release qrun qopt qvmap_python qvmap_worker qvmap_gpu_adapter
  cd "$root" && "$build/venv/frameworks/bin/python" -m pytest --numprocesses "$(nproc)" \
    --dist worksteal -p no:benchmark -p no:flaky "$@"
}

test_python() { run_pytest; }

test_catalyst() { run_pytest frontend/catalyst/tests bench/vmap/tests; }

# PennyLane's own suite. Without --skip-ops, an operation that the device refuses is a failure.
run_device_suite() {
  PATH=$build/venv/frameworks/bin:$PATH PYTHONPATH=$build/python pl-device-test \
    --device qvmap.qubit --shots "$1" -q -rsf --benchmark-disable -p no:cacheprovider
}

# Each run of the suite takes one core.
test_pennylane() {
  local sampled status=0
  require_frameworks
  build_release qvmap_python
  cd "$build"
  in_background run_device_suite 10000 >pennylane.log 2>&1
  sampled=$!
  run_device_suite None || status=1
  wait "$sampled" || status=1
  cat pennylane.log
  return "$status"
}

test_wheel() {
  build_release qrun qopt qvmap_python
  build_wheel
  require_frameworks
  "$root/.ci/wheel-check/run" "$build"/dist/*.whl "$build/venv"
}

run_tests() {
  (($#)) || set -- release sanitize fuzz runtime install python catalyst pennylane wheel
  require_packages build test mpi python wheel
  require_toolkit
  # Without bytecode, each process that imports a framework spends seconds compiling it.
  unset PYTHONDONTWRITEBYTECODE
  export PYTHONPYCACHEPREFIX=${PYTHONPYCACHEPREFIX:-$build/cache/bytecode}
  # No stage may use the cache of whoever runs it.
  export QVMAP_NO_CACHE=1
  # The frameworks download while the earlier stages compile.
  if [[ " $* " =~ \ (python|catalyst|pennylane|wheel)\  ]]; then in_background require_frameworks; fi
  run_steps test "$@"
}

# The checks take only the time that the tests leave idle, and their report comes last.
run_ci() {
  local lint status=0
  require_packages build test mpi python wheel format lint
  require_toolkit
  mkdir -p "$build"
  in_background nice -n 19 "$root/dev" lint >"$build/lint.log" 2>&1
  lint=$!
  "$root/dev" test || status=1
  wait "$lint" || status=1
  cat "$build/lint.log"
  say "ci: $( ((status == 0)) && echo ok || echo FAILED) in $SECONDS s"
  return "$status"
}
