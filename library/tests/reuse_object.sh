#!/usr/bin/env bash
# A compiler launcher that copies an object from the build in LADDER_BUILD, and runs the
# compiler only for a source that has none there. It is for a test that links kernels but runs none.
# If LADDER_REUSED is set, it does so only for the chapters whose names start with that pattern, and
# otherwise for the core and the library too.
set -euo pipefail

previous=""
for word in "$@"; do
  case $previous in
    -c) source=$word ;;
    -o) object=$word ;;
    -MF) dependencies=$word ;;
  esac
  previous=$word
done

folders='chapters/[^/]+|common|library'
[[ -z ${LADDER_REUSED:-} ]] || folders="chapters/${LADDER_REUSED}[^/]+"
if [[ ${source:-} =~ /($folders)/ && -n ${object:-} ]]; then
  built=${LADDER_BUILD:?}/${BASH_REMATCH[1]}/CMakeFiles/${object##*CMakeFiles/}
  if [[ -f $built ]]; then
    [[ -z ${dependencies:-} ]] || echo "$object: ${source// /\\ }" >"$dependencies"
    exec cp "$built" "$object"
  fi
fi
exec "$@"
