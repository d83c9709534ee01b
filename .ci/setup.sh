# shellcheck shell=bash
# Finds or installs what ./dev needs: system packages and pinned Python environments.

say() { printf 'dev: %s\n' "$*" >&2; }

die() {
  say "error: $*"
  exit 1
}

find_llvm_prefix() {
  local config
  if [[ ! -d /usr/lib/llvm-22 ]]; then
    for config in llvm-config-22 llvm-config; do
      if [[ $("$config" --version 2>/dev/null) == 22.* ]]; then
        "$config" --prefix
        return
      fi
    done
  fi
  echo /usr/lib/llvm-22
}
llvm=${QVMAP_LLVM_ROOT:-$(find_llvm_prefix)}

any_file_matches() {
  local pattern
  for pattern in "$@"; do
    if compgen -G "$pattern" >/dev/null; then return 0; fi
  done
  return 1
}

probe_succeeds() {
  local name=${1#*:}
  case ${1%%:*} in
    command) command -v "$name" >/dev/null ;;
    llvm) any_file_matches "$llvm/$name" ;;
    header) any_file_matches /usr/{,local/}include/{,*/}"$name" ;;
    python) python3 -c "import $name" 2>/dev/null ;;
    *) die "unknown probe '$1' in .ci/packages.txt" ;;
  esac
}

# Prints the package, probe and reason of each one in the given groups that is not there.
list_missing() {
  local group package probe reason
  while read -r group package probe reason; do
    if [[ " $* " == *" $group "* ]] && ! probe_succeeds "$probe"; then
      probe=${probe/#llvm:/$llvm/}
      probe=${probe/#python:/Python module }
      printf '  %-20s %s (not found: %s)\n' "$package" "$reason" "${probe/:/ }"
    fi
  done <"$root/.ci/packages.txt"
}

is_debian_12() {
  grep -qsx 'ID=debian' /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release
}

apt_install() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  if ((EUID != 0)); then as_root=(sudo "${as_root[@]}"); fi
  local apt=("${as_root[@]}" apt-get -q -o DPkg::Lock::Timeout=300 -o Acquire::Retries=3)
  # One broken third-party source fails the update, yet leaves Debian's own lists usable.
  "${apt[@]}" update || say "warning: apt-get update failed; trying the lists that there are"
  "${apt[@]}" install -y --no-install-recommends "$@"
}

# require_packages GROUP...: returns once all of the groups' packages are there, or exits.
require_packages() {
  local missing packages obstacle
  missing=$(list_missing "$@") || exit
  [[ $missing ]] || return 0
  packages=$(while read -r package _; do printf ' %s' "$package"; done <<<"$missing")

  if ! is_debian_12; then
    obstacle="packages are installed only on Debian 12. Install this system's equivalents, and set
QVMAP_LLVM_ROOT if LLVM and MLIR 22 are not in $llvm. With apt, run as root:"
  elif ((EUID != 0)) && ! { sudo -n true || sudo -v; } 2>/dev/null; then
    obstacle="installing them takes root, and sudo is absent or refused. Run as root:"
  else
    say "installing$packages"
    # shellcheck disable=SC2086 # a list of words
    if apt_install $packages </dev/null >&2; then
      missing=$(list_missing "$@")
      [[ $missing ]] || return 0
    fi
    obstacle="apt did not install them. LLVM 22 is in the bookworm-security suite, which must be
among apt's sources. Then run as root:"
  fi
  die "these are missing:
$missing
${obstacle^}
  apt-get update && apt-get install --no-install-recommends$packages"
}

# offer_packages GROUP...: for what a build can do without. It tries only before the first build.
offer_packages() {
  if is_configured "$build" || ! is_debian_12 || [[ ! $(list_missing "$@") ]]; then return 0; fi
  (require_packages "$@") || say "going on without them"
}

# Lines "# no-deps: PIN" name packages to install last, without their own requirements.
pip_install() {
  local pin install=("$1/bin/pip" install --quiet --disable-pip-version-check)
  "${install[@]}" --requirement "$2"
  while read -r pin; do
    "${install[@]}" --no-deps --requirement <(echo "$pin")
  done < <(sed -n 's/^# no-deps: //p' "$2")
}

# uv downloads and unpacks in parallel, and can leave out a dependency.
uv_install() {
  require_tools
  "$build/venv/tools/bin/uv" pip install --quiet --system-certs --python "$1/bin/python" \
    --requirements "$2" --excludes "$root/.ci/unneeded-requirements.txt"
}

# require_venv NAME REQUIREMENTS [INSTALLER]: build/venv/NAME, made anew when the pins change or it
# has moved. It waits for another process that is making it.
require_venv() (
  local venv=$build/venv/$1 wanted
  mkdir -p "$build/venv"
  exec 9>"$venv.lock"
  flock 9
  wanted=$(echo "$venv" && cat "$2")
  if [[ -x $venv/bin/python && $(cat "$venv/pins" 2>/dev/null) == "$wanted" ]]; then return; fi
  say "installing ${2#"$root/"} into build/venv/$1"
  python3 -m venv --clear "$venv"
  "${3:-pip_install}" "$venv" "$2"
  echo "$wanted" >"$venv/pins"
)

require_tools() { require_venv tools "$root/.ci/requirements.txt"; }

require_frameworks() {
  require_venv frameworks "$root/.ci/frameworks-requirements.txt" uv_install
}

# in_background COMMAND...: sets $! as & does. The job and its children end with this script.
background_jobs=()
in_background() {
  set -m
  "$@" </dev/null &
  set +m
  background_jobs+=("-$!")
  trap 'kill -- "${background_jobs[@]}" 2>/dev/null || true' EXIT
}
