#!/usr/bin/env bash
# Builds the Debian package. It depends on Debian's libraries, except for GCC's runtime, of which it
# has a private copy.
#
#   packaging/make_deb.sh BUILD_DIRECTORY VERSION OUTPUT_DIRECTORY
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=packaging/common.sh
source packaging/common.sh

build_directory=$1 version=$2 output_directory=$3
work_directory=$(mktemp -d)
trap 'rm -rf "$work_directory"' EXIT
# dpkg-shlibdeps expects the layout of a source package.
root=$work_directory/debian/testscope
executable=$root/usr/bin/testscope
architecture=$(dpkg --print-architecture)

install_build "$build_directory" "$root/usr"
mv "$root"/usr/share/zsh/{site-functions,vendor-completions}
gzip -9n "$root/usr/share/man/man1/testscope.1"
rm "$root/usr/share/man/man1/otel-test.1"
ln -s testscope.1.gz "$root/usr/share/man/man1/otel-test.1.gz"
install -D -t "$root/DEBIAN" packaging/debian/{postinst,prerm}
copy_licenses "$root/usr"

libraries=$(list_libraries "$build_directory/testscope")
for library in $libraries; do
  if is_gcc_runtime "$library"; then copy_library "$library" "$root/usr/lib/testscope"; fi
done
patchelf --set-rpath /usr/lib/testscope "$executable"

touch "$work_directory/debian/control"
# --warnings=1 reports only undefined symbols: the executable links some libraries for their order.
dependencies=$(cd "$work_directory" && dpkg-shlibdeps --warnings=1 -O "$executable" | cut -d= -f2-)
sed -e "s/@VERSION@/$version/; s/@ARCHITECTURE@/$architecture/; s/@LIBRARIES@/$dependencies/" \
  -e "s/@SIZE@/$(du -sk "$root/usr" | cut -f1)/" packaging/debian/control >"$root/DEBIAN/control"
dpkg-deb --root-owner-group --build "$root" \
  "$output_directory/testscope_${version}_$architecture.deb" >/dev/null
