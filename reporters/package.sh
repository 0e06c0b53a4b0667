#!/usr/bin/env bash
# package.sh DIRECTORY: builds the reporters' three npm packages and their wheel into DIRECTORY.
# Needs `npm ci` to have run here, and a Python with pip and hatchling.
set -euo pipefail

mkdir -p "${1:?usage: reporters/package.sh DIRECTORY}"
output_directory=$(realpath "$1")
cd "$(dirname "$0")"

node bundle.mjs
npm pack --silent --pack-destination "$output_directory" -w jest -w playwright -w vitest
python3 -m pip wheel --quiet --disable-pip-version-check --no-deps --no-build-isolation \
  --wheel-dir "$output_directory" ./pytest
