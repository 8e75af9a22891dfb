#!/usr/bin/env bash
# Tests reports in headless Chromium and Firefox, and installs what that needs. --help lists the options.
set -euo pipefail

caller=$PWD
cd "$(dirname "$0")/../.."
root=$PWD
source .ci/setup.sh

[[ ${CHROMIUM:-} ]] || have chromium-browser || have google-chrome || need chromium
[[ ${FIREFOX:-} ]] || have firefox || need firefox-esr
need_python_tools
"$VENV/bin/pip" install --quiet --disable-pip-version-check --requirement sim/report/browser/requirements.txt
PRELAUNCH=${PRELAUNCH:-$(realpath -m "${CARGO_TARGET_DIR:-target}/debug/prelaunch")}

cd "$caller"
PRELAUNCH=$PRELAUNCH exec "$root/$VENV/bin/python" "$root/sim/report/browser" "$@"
