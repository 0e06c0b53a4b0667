#!/usr/bin/env bash
# Assembles the relocatable tree that the tarball, the wheel and the npm package contain. It needs
# no system library: bin/testscope is a static launcher, and lib/testscope has the executable, the
# loader and every shared library.
#
#   packaging/make_bundle.sh BUILD_DIRECTORY PREFIX
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=packaging/common.sh
source packaging/common.sh

build_directory=$1 prefix=$2
library_directory=$prefix/lib/testscope

install_build "$build_directory" "$prefix"
mkdir -p "$library_directory"
mv "$prefix/bin/testscope" "$library_directory"
# The launcher's --library-path must be the only search path.
patchelf --remove-rpath "$library_directory/testscope"

libraries=$(list_libraries "$build_directory/testscope")
debian_libraries=()
for library in $libraries; do
  copy_library "$library" "$library_directory"
  is_gcc_runtime "$library" || debian_libraries+=("$library")
done
loader=$(patchelf --print-interpreter "$library_directory/testscope")
chmod +x "$library_directory/${loader##*/}"
copy_licenses "$prefix" "${debian_libraries[@]}"

# iconv loads one of these modules for a report that is not in UTF-8.
cp -r "$(dirname "$(realpath "$loader")")/gconv" "$library_directory"
# glibc ignores the cache when GCONV_PATH is set.
rm -f "$library_directory/gconv/gconv-modules.cache"

compile=("${CC:-cc}" -std=c23 -O2 -Wall -Wextra -s)
"${compile[@]}" -static-pie -DLOADER_NAME="\"${loader##*/}\"" packaging/bundle/launcher.c \
  -o "$prefix/bin/testscope"
"${compile[@]}" -shared -fPIC packaging/bundle/runtime.c \
  -o "$library_directory/libtestscope_runtime.so"
