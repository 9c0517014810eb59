#!/usr/bin/env bash
# Records what the command of commit 44b590b took and wrote: ./make.sh PATH-TO-THAT-COMMAND
# The files stand for what users have stored, so never make them again with a later version.
set -euo pipefail
gerun=$(realpath "$1")
cd "$(dirname "$0")/../.."
here=testdata/released digits=../../examples/digits

for command in run bench inspect compile test; do
  "$gerun" "$command" --help | sed -nE "/Flags:/,\$ s/^ +(-., )?(--[a-z0-9-]+)( [^ ]+)?  .*/$command \2\3/p"
done >$here/flags.txt

while read -r name args; do
  # shellcheck disable=SC2086 # the arguments are meant to be split
  "$gerun" $args >"$here/$name"
done <$here/commands.txt

"$gerun" bench $digits/model.pb --runs 1 --threads 3 --streams 2 --no-spin --max-memory 64MiB --json |
  grep -o '"device":{[^}]*}' | cut -d: -f2- >$here/device.json
"$gerun" run $digits/train.pb --init start --target train --steps 3 --save-variables $here/variables.npz
