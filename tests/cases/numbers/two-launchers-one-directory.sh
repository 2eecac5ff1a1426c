#!/bin/sh
# Two runs start at the same moment with one -o, which must be new or empty. Exactly one may have it, and the other is
# refused with status 125, as it is when it comes later.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
mkfifo start
exec 3<> start
launch() {
    read -r _ <&3
    status=0; "$cairn" run --quiet -o "$1" -- true 2> /dev/null || status=$?
    echo $status >> statuses
}
for attempt in $(seq 60); do
    : > statuses
    [ $((attempt % 2)) = 0 ] || mkdir "profile$attempt"
    launch "profile$attempt" &
    launch "profile$attempt" &
    sleep 0.02
    printf '\n\n' >&3
    wait
    got=$(sort -n statuses | xargs)
    [ "$got" = "0 125" ] || fail "statuses $got in attempt $attempt, not 0 125"
done
