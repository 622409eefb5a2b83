#!/usr/bin/env bash
# check_toolkit.sh NVCC [FLAG...]
# Succeeds if this nvcc can build the project here. Otherwise it prints one line, which names the
# two things that disagree and the cure. Both ./run and CMake ask it.
set -uo pipefail

object() {
  echo "$1"
  exit 1
}

[[ $("$1" --version 2>&1) =~ release\ (([0-9]+)\.([0-9]+)) ]] || object "$1 is not an nvcc that runs."
toolkit="$1 is CUDA ${BASH_REMATCH[1]}"
((BASH_REMATCH[2] * 100 + BASH_REMATCH[3] >= 1208)) ||
  object "$toolkit, and Kernel Ladder needs 12.8 or later."

# Even an empty file includes the toolkit's headers and the C library's.
errors=$(LC_ALL=C "$@" -std=c++20 --ptx -x cu /dev/null -o /dev/null 2>&1) && exit
library=$(getconf GNU_LIBC_VERSION)
case $errors in
  *'exception specification is incompatible'*rsqrt*)
    object "$toolkit, whose rsqrt clashes with that of $library. That needs CUDA 13.2 or later."
    ;;
  *'exception specification is incompatible'*cospi*)
    object "$toolkit, whose cospi clashes with that of $library. That needs CUDA 13.0 or later."
    ;;
esac
[[ $errors =~ unsupported\ (GNU|clang)\ version!\ ([^$'\n'!.]*) ]] &&
  object "$toolkit, which refuses this C++ compiler: ${BASH_REMATCH[2]}. Set CXX to one that it takes."
object "$toolkit, and cannot compile an empty file: $(grep -im1 -e error -e fatal <<<"$errors" || echo "$errors")"
