# shellcheck shell=bash
# Checks the versions of the tools that Debian 12 does not provide. Sourced, in any directory.

# require_version NAME MINIMUM COMMAND...: exits unless the first version number that COMMAND prints
# is MINIMUM or later.
require_version() {
  local name=$1 minimum=$2 path output problem
  shift 2
  if ! path=$(command -v "$1"); then
    problem="$1 is not on the PATH"
  elif ! output=$("$@" 2>&1) || [[ ! $output =~ [0-9]+(\.[0-9]+)+ ]]; then
    problem="'$*' printed no version: $output"
  elif printf '%s\n' "$minimum" "${BASH_REMATCH[0]}" | sort --version-sort --check=quiet; then
    return 0
  else
    problem="$path is version ${BASH_REMATCH[0]}"
  fi
  echo "error: $name $minimum or later is required, but $problem. See docs/install.md." >&2
  exit 1
}

# CMake selects the compiler in the same way.
require_gcc() { require_version GCC 16 "${CXX:-c++}" -dumpfullversion; }
require_cmake() { require_version CMake 4.4 cmake --version; }
require_go() { require_version Go 1.27 go version; }

require_node() {
  require_version Node.js 26 node --version
  require_version npm 11 npm --version
}

require_python() {
  require_version Python "$(<"$(dirname "${BASH_SOURCE[0]}")/../.python-version")" python3 --version
}
