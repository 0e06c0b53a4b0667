#!/usr/bin/env bash
# Prints the path of SeaweedFS, which stands for S3 in the tests. Debian has no package of it, so it
# is installed from conda-forge. Prints nothing on a machine that has neither it nor a conda client.
set -euo pipefail

readonly version=4.18
directory=${XDG_CACHE_HOME:-$HOME/.cache}/testscope/seaweedfs-$version
if [[ ! -x $directory/bin/weed ]]; then
  command -v weed && exit
  client=$(command -v micromamba || command -v mamba || command -v conda) || exit 0
  echo "Installing SeaweedFS $version" >&2
  "$client" create -q -y -p "$directory" --override-channels -c conda-forge "seaweedfs=$version" >&2
fi
echo "$directory/bin/weed"
