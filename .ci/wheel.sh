# shellcheck shell=bash
# ./dev wheel: the source distribution and the wheel, in build/dist/.

# The wheel is built from the source distribution, which proves that one whole. Its build folder
# lies where ours does, so ccache has all that the release build compiled.
build_wheel() (
  local source kernels=() nvcc builder=("$build/venv/tools/bin/python" -P -m build --no-isolation)
  require_tools
  nvcc=$(find_nvcc)
  if [[ $nvcc ]]; then
    build_shared_kernels
    kernels=("-Ccmake.args=-DQV_NVCC=$nvcc;$shared_kernels")
  else
    say "warning: the wheel will run on the CPU alone; ./dev cuda installs what the GPU's kernels need"
    kernels=(-Ccmake.define.QVMAP_CUDA=OFF)
  fi
  source=$(mktemp -d)
  # shellcheck disable=SC2064 # the variable is gone by then
  trap "rm -rf ${source@Q}" EXIT
  rm -rf "$build/dist"
  "${builder[@]}" --sdist --outdir "$build/dist" "$root"
  tar -xf "$build"/dist/*.tar.gz -C "$source" --strip-components 1
  CC=$llvm/bin/clang QVMAP_LLVM_ROOT=$llvm CMAKE_C_COMPILER_LAUNCHER=$(compiler_launcher "$source") \
    "${builder[@]}" --wheel -Cbuild-dir=build -Cbuild.tool-args=--quiet \
    "${kernels[@]}" --outdir "$build/dist" "$source"
)
