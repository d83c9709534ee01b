# shellcheck shell=bash
# The checks of ./dev lint, and ./dev format.

# find_sources TEST...: the project's files that pass find's tests, each ended by a NUL. What a
# release has left for the tests stays as it is.
find_sources() {
  find "$root" \( -path "$root/build*" -o -name .git -o -path '*/released/Inputs/*.*/*' \) \
    -prune -o -type f \( "$@" \) -print0
}

clang_format() {
  find_sources -name '*.[ch]' -o -name '*.cc' -o -name '*.cu' -o -name '*.cuh' |
    xargs -0 "$llvm/bin/clang-format" "$@"
}

python_tool() {
  require_tools
  (cd "$root" && "$build/venv/tools/bin/$1" "${@:2}")
}

lint_format() { clang_format --dry-run --Werror; }

lint_tidy() {
  require_toolkit
  # A folder of its own, which no test configures again while it is read.
  configure_checked "$build/tidy"
  # examples/embed needs a header that only qopt writes.
  find_sources -name '*.c' -not -path "$root/examples/embed/*" |
    xargs -0 -n 1 -P "$(nproc)" "$llvm/bin/clang-tidy" --quiet -p "$build/tidy"
}

lint_python() {
  python_tool ruff check
  python_tool ruff format --check
  python_tool mypy
}

# The files that dev sources are checked through it, where their shared variables are set.
lint_shell() {
  cd "$root" || return
  shellcheck --check-sourced --external-sources dev .ci/run .ci/{install,wheel}-check/run
}

run_lint() {
  (($#)) || set -- format tidy python shell
  require_packages build test mpi format lint python
  run_steps lint "$@"
}

format_sources() {
  require_packages format python
  clang_format -i
  python_tool ruff check --select I --fix --quiet
  python_tool ruff format --quiet
}
