# shellcheck shell=bash
# The CUDA toolkit, and the commands for a machine with a GPU. Those need neither MLIR nor Check.

# Prints the first nvcc of CUDA 12 or later that has its headers: the system's, or else ours.
find_nvcc() {
  local nvcc
  for nvcc in {"${CUDAToolkit_ROOT:-}","${CUDA_PATH:-}"}/bin/nvcc "$(command -v nvcc)" \
    /usr/local/cuda/bin/nvcc "$build"/venv/cuda/lib/python*/site-packages/nvidia/cu13/bin/nvcc; do
    [[ -x $nvcc && $("$nvcc" --version) =~ release\ ([0-9]+) ]] || continue
    ((BASH_REMATCH[1] >= 12)) || continue
    if any_file_matches "$(dirname "$(readlink -f "$nvcc")")/../include/cuda.h" /usr/include/cuda.h; then
      echo "$nvcc"
      return
    fi
  done
}

require_toolkit() {
  local nvcc
  require_packages cuda
  nvcc=$(find_nvcc)
  if [[ $nvcc && $nvcc != "$build"/* ]]; then return; fi
  require_packages python
  require_venv cuda "$root/.ci/cuda-requirements.txt"
}

install_toolkit() {
  require_toolkit
  # A build that was configured without the toolkit would not look for it again.
  if is_configured "$build"; then configure "$build"; fi
  say "the CUDA compiler is $(find_nvcc)"
}

# build_for_gpu TARGET...: the runtime alone, with the system's compiler.
build_for_gpu() {
  require_packages gpu
  require_toolkit
  configure_runtime_only "$build/gpu" -DQVMAP_CUDA=ON
  ninja -C "$build/gpu" "$@"
}

run_gpu_tests() {
  local tool program=$build/gpu/bin/qvmap-conformance
  if [[ ${1:-} != --sanitize ]]; then
    build_for_gpu qvmap-conformance
    exec "$program" "$@"
  fi
  shift
  PATH+=:$(dirname "$(find_nvcc)")
  command -v compute-sanitizer >/dev/null ||
    die "--sanitize needs compute-sanitizer on the PATH; it comes with NVIDIA's full toolkit"
  build_for_gpu qvmap-conformance
  (($#)) || set -- --quick
  for tool in memcheck racecheck; do
    say "compute-sanitizer --tool $tool"
    # Some cases ask the driver for too much, on purpose.
    compute-sanitizer --tool "$tool" --report-api-errors no --error-exitcode 1 "$program" "$@"
  done
}

run_gpu_benchmark() {
  local python=python3
  local has_peers='from importlib.util import find_spec
raise SystemExit(not all(map(find_spec, ["cupy", "cuquantum", "jax"])))'
  {
    build_for_gpu qvmap_gpu_adapter
    # A machine with a GPU often has these, in builds that suit its driver, and no network.
    if ! python3 -c "$has_peers" 2>/dev/null; then
      require_packages python
      require_venv gpu-peers "$root/bench/gpu/requirements.txt"
      python=$build/venv/gpu-peers/bin/python
    fi
  } </dev/null >&2
  PYTHONPATH=$root${PYTHONPATH:+:$PYTHONPATH} exec "$python" -P -m bench.gpu "$@"
}
