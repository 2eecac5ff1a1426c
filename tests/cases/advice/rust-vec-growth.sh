#!/bin/sh
# 2,000 Vecs grow from 4 to 1,024 numbers by push, and outgrow 8,160 bytes each; 2,000 made with_capacity do not.
# regrown_bytes must tell them apart, and REGROW must name the line of the push, not one of the standard library.
# needs: rustc
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
must() { "$@" 2> errors || fail "expected status 0 from ${1##*/} $2, got $?: $(tail -1 errors)"; }
# expect FILE FRAMES LOW HIGH: bounds the sum over the folded paths that hold FRAMES, in that order.
expect() {
    got=$(awk -v frames="$2" 'BEGIN { count = split(frames, wanted, ";") }
        { value = $NF; sub(/ [0-9]+$/, ""); depth = split($0, path, ";"); at = 1
          for (i = 1; i <= depth && at <= count; i++) if (path[i] == wanted[at]) at++
          if (at > count) sum += value }
        END { printf "%.0f", sum }' "$1")
    if [ "$got" -lt "$3" ] || [ "$got" -gt "$4" ]; then fail "expected ${1%.folded} of $3..$4 under $2, got $got"; fi
}
cat > case.rs <<'END'
#[inline(never)]
fn pushed_row(start: u64) -> Vec<u64> {
    let mut row = Vec::new();
    for i in 0..1000 {
        row.push(start + i); // grows
    }
    row
}

#[inline(never)]
fn sized_row(start: u64) -> Vec<u64> {
    let mut row = Vec::with_capacity(1000);
    for i in 0..1000 {
        row.push(start + i);
    }
    row
}

fn main() {
    let mut rows = Vec::with_capacity(4000);
    for start in 0..2000 {
        rows.push(pushed_row(start));
        rows.push(sized_row(start));
    }
    std::hint::black_box(&rows);
}
END
must rustc -O -g case.rs -o case
must "$cairn" run --quiet -o profile -- ./case
must "$cairn" export profile -f folded -m regrown_bytes > regrown_bytes.folded
expect regrown_bytes.folded case::pushed_row 13800000 18800000
expect regrown_bytes.folded case::sized_row 0 160000
must "$cairn" report profile --json > report.json
python3 - "$(grep -n '// grows' case.rs | cut -d: -f1)" <<'END'
import json, os, sys

findings = json.load(open("report.json"))["findings"]
places = [f"{os.path.basename(f['file'] or '')}:{f['line']}" for f in findings
          if any(figure["kind"] == "REGROW" for figure in [f, *f["also"]])]
if set(places) != {f"case.rs:{sys.argv[1]}"}:
    sys.exit(f"expected REGROW at case.rs:{sys.argv[1]} alone, got it at {places}")
END
