# shellcheck shell=bash
# ./dev package: the .deb and the tarball, in build/packages/.

build_for_packaging() {
  if command -v dpkg >/dev/null; then require_packages deb; fi
  # Again, or a build that is older than those tools would make the .deb depend on MPI.
  if is_configured "$build"; then configure "$build"; fi
  build_release all
}

build_packages() {
  build_for_packaging
  grep -qx QV_HAS_CUDA:INTERNAL=ON "$build/CMakeCache.txt" ||
    say "warning: the packages will run on the CPU alone; ./dev cuda installs what the GPU's kernels need"
  rm -rf "$build/packages"
  cpack --config "$build/CPackConfig.cmake"
  rm -rf "$build/packages/_CPack_Packages"
}
