# shellcheck shell=bash
# Finds a CUDA Toolkit that suits this machine, or installs one in the build folder. Part of setup.sh.

own_toolkit=$PWD/build/cuda # Every preset shares it.
toolkit_roots=("${CUDA_HOME:-}" "${CUDA_PATH:-}" /usr/local/cuda /opt/cuda "$own_toolkit")
toolkit_advice="Install the CUDA Toolkit, 12.8 or later, from \
https://developer.nvidia.com/cuda-downloads, or set CUDA_HOME to where it is"
emulator_advice="or leave the GPU out and use the emulator: CUDA_VISIBLE_DEVICES= ./run"

# The toolkit's installer does not put its programs on the PATH.
find_cuda_tool() {
  local root
  for root in "${toolkit_roots[@]}"; do
    if ! have "$1" && [[ -n $root && -x $root/bin/$1 ]]; then export PATH=$PATH:$root/bin; fi
  done
  have "$1"
}

need_cuda_tool() { find_cuda_tool "$1" || fail "$1 was not found. $toolkit_advice"; }

# Sets `gpu` to the newest visible GPU's architecture, such as 86, and `driver` to its driver's
# branch, such as 580. Both are empty unless there is a GPU that some chapter runs on.
find_gpu() {
  gpu='' driver=''
  [[ ${CUDA_VISIBLE_DEVICES-0} != @(|-*) ]] || return 0
  local newest
  newest=$(nvidia-smi --query-gpu=compute_cap,driver_version --format=csv,noheader 2>/dev/null |
    sort -V | tail -n 1) || return 0
  if [[ $newest =~ ^([0-9]+)\.([0-9]),\ ([0-9]+) ]] && ((BASH_REMATCH[1] * 10 + BASH_REMATCH[2] >= 75)); then
    gpu=${BASH_REMATCH[1]}${BASH_REMATCH[2]} driver=${BASH_REMATCH[3]}
  fi
}

cuda_release() { "$1" --version | sed -n 's/.*release \([0-9.]*\).*/\1/p'; }
glibc_release() { getconf GNU_LIBC_VERSION | cut -d' ' -f2; }
configured_nvcc() {
  sed -n 's/^CMAKE_CUDA_COMPILER:[A-Z]*=//p' "${build_dir:?}/CMakeCache.txt" 2>/dev/null || true
}

# Runs check_toolkit.sh on an nvcc. That takes a second, so a pass is remembered until something
# that it rests on changes.
suits_system() {
  local passes=${build_dir:?}/checked_toolkits state flags
  read -ra flags <<<"${CUDAFLAGS:-}"
  state=$({
    echo "$1 ${CUDAFLAGS:-} $(glibc_release)"
    "$1" --version
    "${NVCC_CCBIN:-gcc}" --version
  } 2>&1 | cksum) || true
  grep -sqxF "$state" "$passes" && return
  scripts/check_toolkit.sh "$1" "${flags[@]}" && mkdir -p "$build_dir" && echo "$state" >>"$passes"
}

# Like check_toolkit.sh, for the GPU. A toolkit's programs run on any driver of its major version.
suits_gpu() {
  [[ -n $gpu ]] || return 0
  local release needed=580
  release=$(cuda_release "$1")
  at_least 13 "$release" || needed=525
  if ((driver < needed)); then
    echo "$1 is CUDA $release, which needs driver $needed or later, and this one is $driver."
  elif ! grep -qx "compute_$gpu" <("$1" --list-gpu-arch); then
    echo "$1 is CUDA $release, which does not know this GPU, an sm_$gpu."
  else
    return 0
  fi
  return 1
}

suits() { suits_system "$1" && suits_gpu "$1"; }

# Sets `release` to the toolkit to install, or fails if none can suit both the driver and glibc.
choose_release() {
  local glibc
  glibc=$(glibc_release)
  if ((${driver:-580} >= 580)); then
    release=13.0.2
    ! at_least 2.42 "$glibc" || release=13.4.3
  elif ((driver < 525)); then
    fail "driver $driver is too old for CUDA 12.8, the oldest that Kernel Ladder takes. Update the \
driver to 580 or later, $emulator_advice"
  elif at_least 2.42 "$glibc"; then
    fail "driver $driver runs only CUDA 12, and glibc $glibc needs CUDA 13.2 or later. Update the \
driver to 580 or later, $emulator_advice"
  else
    release=12.9
  fi
}

# install_from_wheels FOLDER
install_from_wheels() {
  local library
  echo "Installing NVIDIA's wheels of CUDA $release in $own_toolkit: about 0.5 GB to download." >&2
  pip_install "$TMPDIR/wheels" "cuda-toolkit[nvcc,crt,nvvm,cccl,cudart,cublas]==$release"
  mv "$TMPDIR/wheels/nvidia/cu13" "$1"
  # A wheel cannot hold links, and nvcc and the linker look for these.
  ln -s lib "$1/lib64"
  for library in "$1"/lib/*.so.13; do ln -sf "${library##*/}" "${library%.13}"; done
}

# install_from_conda_forge FOLDER
# NVIDIA has no wheel of nvcc before CUDA 13.
install_from_conda_forge() {
  echo "Installing conda-forge's CUDA $release in $own_toolkit: about 0.7 GB to download." >&2
  pip_install "$TMPDIR/rattler" py-rattler==0.25.0
  PYTHONPATH=$TMPDIR/rattler python3 scripts/conda_install.py "$1" "$TMPDIR/cache" \
    "cuda-version=$release" cuda-nvcc-impl libcublas-dev >&2 ||
    fail "could not install CUDA $release. Check the network and the disk. Or: $toolkit_advice"
  # glibc declares these four from 2.41 on, as noexcept, and our copy's declarations must agree.
  ! at_least 2.41 "$(glibc_release)" ||
    sed -Ei 's/^(extern .* (sin|cos)pif?\((double|float) x\));/\1 noexcept(true);/' \
      "$1"/targets/*/include/crt/math_functions.h
}

install_toolkit() {
  if at_least 13 "$release"; then install_from_wheels "$1"; else install_from_conda_forge "$1"; fi
}

# Exports CUDACXX. One that the user has set is checked, and never replaced. Otherwise it is the
# first toolkit that suits, starting with the one that the build already uses.
need_nvcc() {
  local nvcc objection first='' release
  have g++ || export CXX=${CXX:-c++} # nvcc looks only for GCC by itself.
  [[ -z ${CUDAHOSTCXX:-${CXX:-}} ]] || export NVCC_CCBIN=${CUDAHOSTCXX:-$CXX}
  if [[ -n ${CUDACXX:-} ]]; then
    objection=$(suits_system "$CUDACXX") ||
      fail "$objection CUDACXX names it: without that setting, ./run looks for one that suits."
    return
  fi
  find_gpu
  for nvcc in "$(configured_nvcc)" "$(command -v nvcc)" "${toolkit_roots[@]/%//bin/nvcc}"; do
    [[ -x $nvcc && $nvcc != /bin/nvcc ]] || continue
    if objection=$(suits "$nvcc"); then export CUDACXX=$nvcc && return; fi
    first=${first:-$objection}
  done

  choose_release
  nvcc=$own_toolkit/bin/nvcc
  if [[ ! -x $nvcc || $release != "$(cuda_release "$nvcc")"* ]]; then
    echo "${first:-nvcc was not found.}" >&2
    install_whole "$own_toolkit" install_toolkit
  fi
  objection=$(suits "$nvcc") || fail "$objection"
  export CUDACXX=$nvcc
}
