# shellcheck shell=bash
# Configures and builds for ./run, which sets `preset` and `build_dir`.

# The build notices by itself when a CMake file has changed, but not a new GPU, toolkit or preset,
# nor a new CUDAARCHS.
configure() {
  local record=${build_dir:?}/configured_for inputs before settings=()
  inputs=$(
    cksum CMakePresets.json
    nvidia-smi --query-gpu=compute_cap --format=csv 2>/dev/null || true
    echo "CUDAARCHS=${CUDAARCHS:-}"
    echo "CUDA $(cuda_release "$CUDACXX")"
  )
  before=$(cat "$record" 2>/dev/null || true)
  if [[ ! -f $build_dir/compile_commands.json || ! $(configured_nvcc) -ef $(command -v "$CUDACXX") ||
    ($before == *$'\nCUDA '* && ${before##*$'\n'} != "${inputs##*$'\n'}") ]]; then
    settings=(--fresh) # CMake cannot change the compiler of a build.
    if have ninja; then export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}; fi
  elif [[ $inputs == "$before" ]]; then
    return
  elif [[ -n ${CUDAARCHS:-} || $before == *CUDAARCHS=[!$'\n']* ]]; then
    settings=(-UCMAKE_CUDA_ARCHITECTURES) # CMake then reads CUDAARCHS again.
  fi
  mkdir -p "$build_dir"
  rm -f "$record"
  if ! cmake --preset "${preset:?}" "${settings[@]}" >"$build_dir/configure.log"; then
    fail "CMake could not configure the build; its message is above"
  fi
  echo "$inputs" >"$record"
}

set_up_and_build() {
  set_up_build
  configure
  cmake --build --preset "$preset" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" \
    --target "${@:-all}" >&2
}

# Builds the given targets, or everything. Standard output is kept for the program that follows.
build() { locked set_up_and_build "$@"; }
