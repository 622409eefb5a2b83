#!/usr/bin/env bash
# missing_calls.sh OUTPUT FILE...
# Writes C++ source with a stub for each call of CUDA and its libraries that these objects or
# libraries name. A stub says that the emulator lacks its call. It is weak, so the linker takes the
# emulator's own version where there is one.
set -euo pipefail

{
  echo 'extern "C" int ladder_missing_call(const char*);'
  for file in "${@:2}"; do
    table=--extern-only
    [[ $file != *.so && $file != *.so.[0-9]* ]] || table=--dynamic
    nm --portability --without-symbol-versions "$table" "$file" 2>/dev/null
  done |
    awk '$2 ~ /^[TU]$/ && $1 ~ /^(__cuda|cuda|cu|cublas|cudnn|cufft|curand|cusolver|cusparse|nccl|nvml|nvrtc)[A-Z][A-Za-z0-9_]*$/ {
      printf "extern \"C\" [[gnu::weak]] int %s() { return ladder_missing_call(\"%s\"); }\n", $1, $1
    }' | sort -u
} >"$1"
