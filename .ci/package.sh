# shellcheck shell=bash
# ./dev package: the .deb and the tarball, in build/packages/.

build_packages() {
  # Again, so that the build knows the tools that were installed for this.
  if is_configured "$build"; then configure "$build"; fi
  build_release all
  grep -qx QV_HAS_CUDA:INTERNAL=ON "$build/CMakeCache.txt" ||
    say "warning: the packages will run on the CPU alone; ./dev cuda installs what the GPU's kernels need"
  rm -rf "$build/packages"
  cpack --config "$build/CPackConfig.cmake"
  rm -rf "$build/packages/_CPack_Packages"
}
