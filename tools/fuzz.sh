#!/usr/bin/env bash
# fuzz.sh SECONDS FUZZER...: runs built fuzzers side by side. Their corpora grow in
# build-sanitize/corpus, and each starts from the directories that its source names in a "Seeds:" line.
set -euo pipefail

run_fuzzer() {
  local seconds=$1 name=$2 seeds corpus=build-sanitize/corpus/$2
  mkdir -p "$corpus"
  read -ra seeds <<<"$(sed -n 's|^// Seeds: ||p' "tests/fuzz/$name.cc")"
  if "build-sanitize/$name" -max_total_time="$seconds" -max_len=16384 -timeout=20 \
    -artifact_prefix="$corpus-" "$corpus" "${seeds[@]}" 2>"$corpus.log"; then
    echo "$name: $(tail -n 1 "$corpus.log")"
  else
    tail -n 60 "$corpus.log"
    return 1
  fi
}
export -f run_fuzzer

printf '%s\n' "${@:2}" | xargs -P "$(nproc)" -n 1 bash -c 'run_fuzzer "$@"' fuzz "$1"
