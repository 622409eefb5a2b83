#!/usr/bin/env bash
# link_whole.sh LINKER ARGUMENT...
# Links to a draft and renames it. So a program can be started while another ./run links it again:
# its name always stands for a whole file, the old one or the new.
set -euo pipefail

command=()
while [[ $1 != -o ]]; do
  command+=("$1")
  shift
done
"${command[@]}" -o "$2.draft" "${@:3}"
mv -f "$2.draft" "$2"
