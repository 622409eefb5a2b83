#!/usr/bin/env bash
# Regenerates the tables, listings and figures, and builds the site. Takes the build folder.
# With --check it regenerates nothing, and fails if anything is stale or the site cannot be built.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/setup.sh
source scripts/setup.sh
build_dir=${1:-build}
check=${2:-}
[[ $# -le 2 && ${check:---check} == --check ]] || fail "docs takes no flag but --check" 2
theme=${DOXYGEN_AWESOME_DIR:-/usr/share/doxygen-awesome-css}
katex=${KATEX_DIR:-/usr/share/javascript/katex}

# A part whose tools cannot be had is left out, unless this is a check.
skip() {
  [[ -z $check ]] || fail "$1"
  echo "Skipped: $1." >&2
}

have_site_tools() { have doxygen && [[ -f $theme/doxygen-awesome.css && -f $katex/katex.min.js ]]; }

if [[ -n ${CUDACXX:-} ]] || find_cuda_tool nvcc; then
  python3 -m docs.tools.figures ${check:+"$check"}
else
  skip "redrawing the lessons' figures needs the CUDA Toolkit"
fi

set_up_python matplotlib
"$python" -m docs.tools.pages ${check:+"$check"}
echo "The tables, listings and plots are current."

have_site_tools || install_packages doxygen doxygen-awesome-css libjs-katex || true
if have_site_tools; then
  set_up_python markdown-it-py mdit-py-plugins pygments
  # CTest skips this test if its Python lacks those packages.
  [[ -z $check ]] || "$python" -m unittest docs.tools.tests.test_site
  "$python" -m docs.tools.site "$build_dir" "$theme" "$katex"
else
  skip "the site needs Doxygen, doxygen-awesome and KaTeX; see docs/site.md"
fi
