#!/usr/bin/env bash
# Runs the small cases of each given chapter's sweep under compute-sanitizer.
set -uo pipefail
trap 'exit 130' INT

status=0
for program in "$@"; do
  for tool in memcheck racecheck; do
    echo "== $tool: $(basename "$program")"
    # Every chapter's kernel has "_kernel" in its name, and none of the harness's has.
    compute-sanitizer --tool "$tool" --kernel-name kns=_kernel --error-exitcode 1 \
      --print-limit 10 "$program" --check --small --device 0
    case $? in
      0) ;;
      77) echo "skipped" ;;
      *) status=1 ;;
    esac
  done
done
exit "$status"
