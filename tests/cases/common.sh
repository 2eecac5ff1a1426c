#!/bin/sh
# Sourced by each case that is a script. The case is given the binary, works in a new folder, and
# exits with 0 if all is well.
set -eu
cairn=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export TMPDIR="$work" # for what cairn stages and, on a full disk, has to leave there
prlimit --pid $$ --core=0

fail() {
    echo "$*" >&2
    exit 1
}

# query EXPRESSION ARGUMENT...: evaluates a Python expression over the JSON report.
query() {
    expression=$1
    shift
    "$cairn" report --json "$@" 2>report.log |
        python3 -c "import json, sys; report = json.load(sys.stdin); print($expression)"
}

# on_overlay COMMAND...: runs in the folder 'merged', with mounts that end with the command.
on_overlay() {
    mkdir -p layers merged
    unshare --map-root-user --mount sh -ec '
        mount -t tmpfs none layers
        mkdir layers/lower layers/upper layers/work
        mount -t overlay none -o lowerdir=layers/lower,upperdir=layers/upper,workdir=layers/work merged
        cd merged
        exec "$@"' sh "$@"
}
