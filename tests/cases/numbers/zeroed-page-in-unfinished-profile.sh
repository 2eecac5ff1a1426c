#!/bin/sh
# A program ran to its end without the launcher, and one page of its profile is then zeroed, as by a power cut.
# Whichever page it is, the report must give the right totals, mark them, or refuse the file.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#include <stdlib.h>

void *volatile sink;

__attribute__((noipa)) void descend(int depth) {
    if (depth == 0) {
        sink = malloc(10);
        return;
    }
    descend(depth - 1);
    descend(depth - 1);
    sink = NULL;
}

int main(void) {
    descend(12);
    return 0;
}
END
cc -O2 -g -Wall -Wextra case.c -o case
runtime=$("$cairn" run --quiet -o unused -- printenv LD_PRELOAD)
mkdir profile
LD_PRELOAD=$runtime CAIRN_OUTPUT=$work/profile ./case
python3 - "$cairn" profile/*.cairn <<'END'
import json
import os
import subprocess
import sys

PAGE = 4096
TRUTH = {"alloc_count": 4096, "alloc_bytes": 40960}
cairn, path = sys.argv[1:]


def read_profile():
    result = subprocess.run([cairn, "report", "--json", "profile"], capture_output=True, timeout=20)
    if result.returncode < 0:
        sys.exit(f"cairn report died of signal {-result.returncode}; expected a report or a refusal")
    return json.loads(result.stdout) if result.returncode == 0 else None


def unmarked_totals(report):
    return {metric: report["totals"].get(metric) for metric in TRUTH if not report["marks"].get(metric)}


intact = read_profile()
if not intact or unmarked_totals(intact) != TRUTH:
    sys.exit(f"the intact profile gives {intact and unmarked_totals(intact)}, not {TRUTH}")
file = os.open(path, os.O_RDWR)
used = [offset for offset in range(0, 8 << 20, PAGE) if any(os.pread(file, PAGE, offset))]
for offset in used[::len(used) // 40 + 1]:
    saved = os.pread(file, PAGE, offset)
    os.pwrite(file, bytes(len(saved)), offset)
    report = read_profile()
    os.pwrite(file, saved, offset)
    for metric, value in unmarked_totals(report).items() if report else ():
        if value != TRUTH[metric]:
            sys.exit(f"with page {offset // PAGE} zeroed, {metric} is {value} with no mark, not {TRUTH[metric]}")
END
