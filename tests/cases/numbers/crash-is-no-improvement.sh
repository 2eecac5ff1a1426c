#!/bin/sh
# The new run aborts early, so it allocates far less than the baseline. That is no improvement: the check must not pass,
# and the diff must say that something is amiss. A run that allocates as little and finishes does pass.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#include <stdlib.h>

void *volatile records[1000];

int main(int argc, char **argv) {
    for (int i = 0; i < atoi(argv[1]); i++) records[i] = malloc(10000);
    if (argc > 2) abort();
    return 0;
}
END
cc -O2 -g -Wall -Wextra case.c -o case
"$cairn" run --quiet --no-scan -o old -- ./case 1000
"$cairn" run --quiet --no-scan -o short -- ./case 6
{ "$cairn" run --quiet --no-scan -o crashed -- ./case 6 abort; } 2> log || true
"$cairn" check short --baseline old --metric peak_bytes > out || fail "status $?, not 0, for a run that finished"
status=0; "$cairn" check crashed --baseline old --metric peak_bytes > out 2>&1 || status=$?
[ $status = 1 ] || [ $status = 2 ] || fail "check gave status $status for a run that aborted, not 1 or 2"
for run in short crashed; do "$cairn" diff old $run --json > $run.json 2> log || true; done
python3 - <<'END'
import json
import sys


def caveats(run):
    """Everything that the comparison says apart from its figures."""
    diff = json.load(open(f"{run}.json"))
    return {key: value for key, value in diff.items() if key not in ("old", "new", "totals", "paths")}


if caveats("crashed") == caveats("short"):
    sys.exit("expected a mark or a remark in the diff with the crashed run, got the same as for one that finished")
END
