# shellcheck shell=bash
# Functions for the scripts that assemble a package. Sourced in the repository's root.

# install_build BUILD_DIRECTORY PREFIX
install_build() { cmake --install "$1" --strip --prefix "$2" >/dev/null; }

# list_libraries EXECUTABLE: prints the path of every shared library that it loads, and the loader's.
# The preloaded libraries are those of src/delay_load.cc.
list_libraries() {
  local listing
  listing=$(LD_PRELOAD='libcurl.so.4 libpq.so.5' ldd "$1" 2>&1)
  if grep -E 'not found|cannot be preloaded' <<<"$listing" >&2; then
    echo "error: $1 needs libraries that the loader cannot find" >&2
    return 1
  fi
  awk '$2 == "=>" { print $3 } $1 ~ /^\// { print $1 }' <<<"$listing"
}

# is_gcc_runtime LIBRARY: these come from the compiler's installation, which is newer than Debian's.
is_gcc_runtime() { [[ ${1##*/} =~ ^lib(stdc\+\+|gcc_s|atomic)\.so ]]; }

# copy_library LIBRARY DIRECTORY
copy_library() {
  install -D -m 644 -t "$2" "$1"
  # Debian's libraries are already stripped.
  if is_gcc_runtime "$1"; then strip --strip-unneeded "$2/${1##*/}"; fi
}

# find_debian_packages FILE...: prints the packages that own the files, and fails if one has none.
find_debian_packages() {
  local files file matches owner
  mapfile -t files < <(realpath "$@")
  # dpkg records a file either with or without /usr, so one query of each pair fails.
  matches=$(dpkg-query --search "${files[@]}" "${files[@]#/usr}" 2>/dev/null) || true
  for file in "${files[@]}"; do
    owner=$(awk -v file="$file" '$2 == file || "/usr" $2 == file { print $1; exit }' <<<"$matches")
    if [[ -z $owner ]]; then
      echo "error: no Debian package owns $file, so its licence is unknown" >&2
      return 1
    fi
    echo "${owner%%:*}"
  done
}

# copy_licenses PREFIX [LIBRARY...]: copies the licence texts of these Debian libraries, of GCC's
# runtime, and of the code that is compiled into the executable.
copy_licenses() {
  local directory=$1/share/doc/testscope/licenses packages package modules module name
  local headers=(/usr/include/{CLI/CLI.hpp,boost/version.hpp,protozero/version.hpp,xxhash.h}
    /usr/include/{absl/base/config.h,grpc/grpc.h,grpcpp/grpcpp.h})
  packages=$(find_debian_packages "${headers[@]}" "${@:2}" | sort -u)
  for package in $packages; do
    install -D -m 644 "/usr/share/doc/$package/copyright" "$directory/$package"
    dpkg-query -W -f '${Package}\t${source:Package}\t${source:Version}\n' "$package" \
      >>"$directory/debian-sources.tsv"
  done
  # Every GCC release has the same terms: the GPL with the GCC Runtime Library Exception.
  install -m 644 /usr/share/doc/libstdc++6/copyright "$directory/gcc-runtime"
  cp -rL /usr/share/common-licenses "$directory"

  modules=$(npm ls --prefix web --omit=dev --all --parseable | tail -n +2)
  while read -r module; do
    name=${module##*/node_modules/}
    find "$module" -maxdepth 1 -type f -iregex '.*/\(licen[cs]e\|notice\)[^/]*' \
      -exec install -D -m 644 -t "$directory/web/$name" {} +
  done <<<"$modules"
}
