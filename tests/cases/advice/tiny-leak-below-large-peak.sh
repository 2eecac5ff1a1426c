#!/bin/sh
# A program loses 2 bytes, and holds 80 MiB from one function at its peak.
# The first finding must be about the 80 MiB, and the 2 bytes must still be counted as lost.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
must() { "$@" 2> errors || fail "expected status 0 from ${1##*/} $2, got $?: $(tail -1 errors)"; }
cat > case.c <<'END'
#include <stdlib.h>
#include <string.h>

#define FRAME __attribute__((noipa))

char *volatile separator;
char *pages[1280];

FRAME void copy_separator(void) {
    separator = strdup(",");
    separator = NULL;
}

FRAME void load_pages(void) {
    for (int i = 0; i < 1280; i++) pages[i] = memset(malloc(65536), 'p', 65536);
}

int main(void) {
    copy_separator();
    load_pages();
    for (int i = 0; i < 1280; i++) free(pages[i]);
    return 0;
}
END
must cc -O2 -g case.c -o case
must "$cairn" run --quiet -o profile -- ./case
must "$cairn" report profile --json > report.json
python3 - <<'END'
import json, sys

report = json.load(open("report.json"))
order = [(finding["kind"], finding["function"]) for finding in report["findings"]]
lost = report["totals"].get("lost_bytes")
if not order or order[0][1] != "load_pages" or lost != 2:
    sys.exit(f"expected load_pages first and 2 bytes lost, got {order} and {lost}")
END
