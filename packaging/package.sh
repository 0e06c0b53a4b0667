#!/usr/bin/env bash
# Packs a finished build in every format, and packs the reporters. `./dev package` runs it.
#
#   packaging/package.sh BUILD_DIRECTORY OUTPUT_DIRECTORY
set -euo pipefail
umask 022

build_directory=$(realpath "$1")
output_directory=$(realpath -m "$2")
cd "$(dirname "$0")/.."
version=$("$build_directory/testscope" --version | cut -d' ' -f2)
work_directory=$(mktemp -d)
trap 'rm -rf "$work_directory"' EXIT
bundle_name=testscope-$version-linux-$(uname -m)
bundle=$work_directory/$bundle_name

make_tarball() {
  tar -C "$work_directory" --owner=0 --group=0 --sort=name \
    -czf "$output_directory/$bundle_name.tar.gz" "$bundle_name"
}

# npm links the launcher itself into node_modules/.bin, so no Node.js process runs at start-up.
make_npm_package() {
  local directory=$work_directory/npm cpu archive
  cpu=$(node --print process.arch)
  # npm omits symbolic links.
  cp -rL "$bundle" "$directory"
  sed "s/@VERSION@/$version/; s/@CPU@/$cpu/" packaging/npm-package.json.in >"$directory/package.json"
  archive=$(cd "$directory" && npm pack --silent)
  mv "$directory/$archive" "$output_directory/testscope-$version-linux-$cpu.tgz"
}

mkdir -p "$output_directory"
rm -f "$output_directory"/*testscope*.{deb,tar.gz,tgz,whl}
packaging/make_deb.sh "$build_directory" "$version" "$output_directory"
packaging/make_bundle.sh "$build_directory" "$bundle"
make_tarball
python3 packaging/make_wheel.py "$bundle" "$version" "$output_directory"
make_npm_package
reporters/package.sh "$output_directory" >/dev/null
du -h "$output_directory"/*
