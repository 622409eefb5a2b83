#!/usr/bin/env bash
# Regenerates the tables, listings and figures, and builds the site. Takes the build folder.
# With --check it regenerates nothing, and fails if anything is stale or the site cannot be built.
# It then tests the site in a browser.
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

have_ctags() { have ctags-universal || [[ $(ctags --version 2>&1) == Universal* ]]; }

have_site_tools() {
  have doxygen && have_ctags && [[ -f $theme/doxygen-awesome.css && -f $katex/katex.min.js ]]
}

find_browser() {
  local name
  for name in ${CHROMIUM:-chromium-headless-shell chromium google-chrome}; do
    if command -v "$name"; then return; fi
  done
  return 1
}

# One call of apt-get installs all that is missing, because each call takes seconds.
install_missing() {
  local missing=()
  have_site_tools || missing+=(doxygen doxygen-awesome-css libjs-katex universal-ctags)
  if [[ -n $check ]]; then
    [[ -n ${CHROMIUM:-} ]] || find_browser >/dev/null || missing+=(chromium-headless-shell)
    have_header fmt/core.h || missing+=(libfmt-dev)
  fi
  ((${#missing[@]} == 0)) || install_packages "${missing[@]}" || true
}

test_in_browser() {
  local browser
  browser=$(find_browser) || fail "the site's tests need Chromium or Chrome. Name yours in CHROMIUM"
  LADDER_SITE=$build_dir/site CHROMIUM=$browser "$python" -m unittest discover -t . -s docs/tools/tests/browser
  echo "The tests' screenshots are in $build_dir/screenshots."
}

if [[ -n ${CUDACXX:-} ]] || find_cuda_tool nvcc; then
  python3 -m docs.tools.figures ${check:+"$check"}
else
  skip "redrawing the lessons' figures needs the CUDA Toolkit"
fi

set_up_python matplotlib
"$python" -m docs.tools.pages ${check:+"$check"}
echo "The tables, listings and plots are current."

install_missing
if have_site_tools; then
  set_up_python markdown-it-py mdit-py-plugins pygments ${check:+matplotlib playwright}
  # CTest skips these tests if it lacks Ctags, or its Python lacks those packages.
  [[ -z $check ]] || "$python" -m unittest docs.tools.tests.test_{site,definitions}
  "$python" -m docs.tools.site "$build_dir" "$theme" "$katex"
  [[ -z $check ]] || test_in_browser
else
  skip "the site needs Doxygen, doxygen-awesome, KaTeX and Universal Ctags; see docs/site.md"
fi
