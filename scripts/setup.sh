# shellcheck shell=bash
# Finds or installs what the other scripts need. With everything in place, it uses no network.

fail() {
  echo "run: $1" >&2
  exit "${2:-1}"
}

have() { command -v "$1" >/dev/null; }

# Installs Debian or Ubuntu packages, if this user may do so without being asked for a password.
install_packages() {
  local as_root=()
  have apt-get || return 1
  if ((EUID != 0)); then
    have sudo && sudo -n true 2>/dev/null || return 1
    as_root=(sudo -n)
  fi
  echo "Installing $*" >&2
  "${as_root[@]}" apt-get update -qq >&2 || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "$@" >&2
}

# need_program PROGRAM PACKAGE ADVICE
need_program() {
  have "$1" || { install_packages "$2" && have "$1"; } || fail "$1 was not found. $3"
}

# shellcheck source=scripts/toolkit.sh
source scripts/toolkit.sh

have_header() {
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" |
    "${CXX:-c++}" -E -x c++ - >/dev/null 2>&1
}

set_up_build() {
  need_program "${CXX:-c++}" g++ "Install a C++20 compiler, such as g++ 12 or later"
  need_program cmake cmake "Install CMake 3.25 or later"
  have make || need_program ninja ninja-build "Install Ninja or Make"
  need_program python3 python3 "Install Python 3.9 or later"
  if ! printf '3.25\n%s\n' "$(cmake --version | grep -Eom1 '[0-9]+\.[0-9]+')" | sort -CV; then
    fail "this CMake is too old. Install 3.25 or later, for instance with: pip install cmake"
  fi
  need_nvcc

  # A build that is already configured has found its libraries, or fetched them.
  [[ ! -f ${build_dir:?}/compile_commands.json ]] || return 0
  local library missing=()
  for library in fmt/core.h:libfmt-dev CLI/CLI.hpp:libcli11-dev nlohmann/json.hpp:nlohmann-json3-dev \
    gtest/gtest.h:libgtest-dev gmock/gmock.h:libgmock-dev benchmark/benchmark.h:libbenchmark-dev; do
    have_header "${library%:*}" || missing+=("${library#*:}")
  done
  if ((${#missing[@]} > 0)) && ! install_packages "${missing[@]}"; then
    echo "Could not install ${missing[*]}; CMake will fetch pinned releases instead." >&2
    need_program git git "Install git, or those libraries"
  fi
}

make_venv() {
  python3 -m venv "$1" >&2 || { install_packages python3-venv && python3 -m venv "$1" >&2; }
}

# Sets `python` to an interpreter that has these packages, each given as NAME or NAME==VERSION:
# the system's if it will do, and otherwise one in a virtual environment in the build folder.
set_up_python() {
  local check='
import sys
from importlib.metadata import version
for name, _, wanted in (word.partition("==") for word in sys.argv[1:]):
    assert version(name).startswith(wanted)'
  local venv=${build_dir:?}/venv
  need_program python3 python3 "Install Python 3.9 or later"
  for python in python3 "$venv/bin/python"; do
    if "$python" -c "$check" "$@" 2>/dev/null; then return; fi
  done
  echo "Installing $* into $venv" >&2
  make_venv "$venv" ||
    fail "could not create a virtual environment. Install Python's venv module, or: $*"
  "$python" -m pip install --quiet --disable-pip-version-check --no-compile "$@" >&2 ||
    fail "could not install $*. Check the network, or install them for python3 yourself"
}
