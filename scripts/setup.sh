# shellcheck shell=bash
# Finds or installs what the other scripts need. With everything in place, it uses no network.

fail() {
  echo "run: $1" >&2
  exit "${2:-1}"
}

have() { command -v "$1" >/dev/null; }

# at_least MINIMUM VERSION
at_least() { printf '%s\n' "$@" | sort -CV; }

# Many tools answer Ctrl-C with an ordinary failure, which a script would then explain or retry.
end_on_interrupt() { trap 'trap - INT; kill -INT $BASHPID' INT; }
end_on_interrupt

# locked COMMAND [ARGUMENT...]
# Runs a command while no other ./run of this checkout installs or builds. Calls may nest.
locked() {
  if [[ -n ${build_lock:-} ]]; then
    "$@"
    return
  fi
  local build_lock
  mkdir -p build
  exec {build_lock}>>build/lock
  flock --nonblock "$build_lock" || {
    echo "Waiting for another ./run to finish its build." >&2
    flock "$build_lock"
  }
  "$@"
  flock --unlock "$build_lock"
  exec {build_lock}>&-
}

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

make_venv() {
  python3 -m venv "$1" &>/dev/null || { install_packages python3-venv && python3 -m venv "$1" >&2; }
}

# install_whole FOLDER INSTALLER
# Has a function fill a new folder, which then takes FOLDER's place, so an interrupted download
# leaves no half of one. The function may keep other files in $TMPDIR, which is removed after it.
install_whole() (
  draft=$1.draft
  end_on_interrupt
  trap 'rm -rf "$draft"' EXIT
  rm -rf "$draft"
  mkdir -p "$draft/tmp"
  TMPDIR=$draft/tmp "$2" "$draft/whole"
  rm -rf "$1"
  mv "$draft/whole" "$1"
)

# pip_install FOLDER PACKAGE...
# For the installers of install_whole.
pip_install() {
  local installer=python3
  if ! python3 -m pip --version &>/dev/null; then
    make_venv "$TMPDIR/venv" || fail "Python has neither pip nor venv, so ./run cannot install ${*:2}. \
On Debian or Ubuntu: sudo apt-get install python3-venv"
    installer=$TMPDIR/venv/bin/python
  fi
  PIP_ROOT_USER_ACTION=ignore "$installer" -m pip install --disable-pip-version-check \
    --no-warn-conflicts --no-compile --only-binary :all: --target "$@" >&2 ||
    fail "could not install ${*:2}. Check the network and the disk"
}

# shellcheck source=scripts/toolkit.sh
source scripts/toolkit.sh

# A compiler and Python are all that must come from the system, so one message names both.
need_system_programs() {
  local programs=() packages=()
  have "${CXX:-c++}" || [[ -z ${CXX:-} ]] || fail "CXX is '$CXX', which was not found"
  have "${CXX:-c++}" || programs+=("a C++ compiler") packages+=(g++)
  have python3 || programs+=("Python 3") packages+=(python3-venv)
  ((${#packages[@]} == 0)) || install_packages "${packages[@]}" ||
    fail "this machine lacks ${programs[0]}${programs[1]:+ and ${programs[1]}}, which only root can \
install. On Debian or Ubuntu: sudo apt-get install ${packages[*]}"
}

own_tools=$PWD/build/tools
install_build_tools() {
  echo "Installing CMake and Ninja in $own_tools." >&2
  pip_install "$1" 'cmake~=3.31.6' 'ninja~=1.13.0'
}

have_build_tools() {
  { have make || have ninja; } && have cmake &&
    at_least 3.25 "$(cmake --version | grep -Eom1 '[0-9]+\.[0-9]+')"
}

# These come from PyPI, because Ubuntu 22.04's own CMake is too old, and pip needs no root.
need_build_tools() {
  [[ -d $own_tools ]] || have_build_tools || install_whole "$own_tools" install_build_tools
  [[ ! -d $own_tools ]] || export PATH=$own_tools/cmake/data/bin:$own_tools/bin:$PATH
}

have_header() {
  "${CXX:-c++}" -E -x c++ - &>/dev/null <<<"#if !__has_include(<$1>)"$'\n#error\n#endif'
}

need_libraries() {
  # A build that is already configured has found its libraries, or fetched them.
  [[ ! -f ${build_dir:?}/compile_commands.json ]] || return 0
  local library missing=()
  for library in fmt/core.h:libfmt-dev CLI/CLI.hpp:libcli11-dev nlohmann/json.hpp:nlohmann-json3-dev \
    gtest/gtest.h:libgtest-dev gmock/gmock.h:libgmock-dev benchmark/benchmark.h:libbenchmark-dev; do
    have_header "${library%:*}" || missing+=("${library#*:}")
  done
  if ((${#missing[@]} > 0)) && ! install_packages "${missing[@]}"; then
    need_program git git "Install it, or the libraries that it would fetch: ${missing[*]}"
    echo "Could not install ${missing[*]}. CMake will fetch pinned releases from GitHub." >&2
  fi
}

set_up_build() {
  need_system_programs
  need_libraries
  need_build_tools
  need_nvcc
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
