#!/usr/bin/env bash
# Checks the format and the types of the site's JavaScript, and the workflow that publishes the
# site. Takes the build folder.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/setup.sh
source scripts/setup.sh
build_dir=${1:-build}

# install_actionlint FOLDER
# Debian has no package of actionlint.
install_actionlint() {
  echo "Installing conda-forge's actionlint in $build_dir/actionlint." >&2
  pip_install "$TMPDIR/rattler" py-rattler==0.25.0
  PYTHONPATH=$TMPDIR/rattler python3 scripts/conda_install.py "$1" "$TMPDIR/cache" actionlint=1.7 >&2 ||
    fail "could not install actionlint. Check the network, or install it yourself"
}

need_program clang-format-22 clang-format-22 "Install clang-format 22"
need_program tsc node-typescript "Install TypeScript"
PATH=$PATH:$(realpath -m "$build_dir")/actionlint/bin
have actionlint || install_whole "$(realpath -m "$build_dir")/actionlint" install_actionlint

echo "clang-format, for JavaScript"
find docs/site -name '*.[jt]s' -exec clang-format-22 --dry-run --Werror {} +
echo "tsc"
tsc --project docs/site
echo "actionlint"
actionlint .github/workflows/*.yml
