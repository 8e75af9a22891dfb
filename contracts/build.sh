#!/bin/sh
# Compiles solidity/ into artefacts/. With --check, writes nothing and fails if the artefacts are stale.
set -eu
cd "$(dirname "$0")"

case "$*" in
"" | --check) ;;
*)
    echo "usage: contracts/build.sh [--check]" >&2
    exit 2
    ;;
esac

if ! command -v npm >/dev/null; then
    echo "error: compiling the contracts needs npm. Install Node.js 18 or later, and run this again." >&2
    exit 2
fi
npm ls --silent >/dev/null 2>&1 || npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >&2

fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT
node compile.mjs "$fresh"

if [ "$*" = --check ]; then
    if ! diff -rq "$fresh" artefacts >&2; then
        echo "error: contracts/artefacts is stale. Run contracts/build.sh, and commit the result." >&2
        exit 1
    fi
else
    rm -f artefacts/*
    cp "$fresh"/* artefacts/
fi
