#!/bin/sh
# Each of 200 children never holds more than 1,000 bytes, so their peaks add up to 200,000. With a sampled heap, that
# figure must lie within the margin of the estimate, unless the peak is given as unknown.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

void *volatile sink;

int main(void) {
    for (int child = 0; child < 200; child++) {
        if (fork() == 0) {
            for (int i = 0; i < 5000; i++) free(sink = malloc(1000));
            _exit(0);
        }
        wait(NULL);
    }
    return 0;
}
END
cc -O2 -g -Wall -Wextra case.c -o case
"$cairn" run --quiet -e MEMLEAK@512k -o profile -- ./case
"$cairn" report --json profile > report.json
python3 - <<'END'
import json
import sys

report = json.load(open("report.json"))
for metric, truth in ("alloc_bytes", 1_000_000_000), ("peak_bytes", 200_000):
    if metric == "peak_bytes" and "unknown" in report["marks"].get(metric, []):
        continue
    estimate, margin = report["totals"].get(metric, 0), report["margins"].get(metric, 0)
    if abs(estimate - truth) > 1.5 * margin:  # Half as much again, so that chance never fails the case.
        sys.exit(f"{metric} is {estimate} +/- {margin}, but truly {truth}")
END
