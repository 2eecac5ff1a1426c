#!/bin/sh
# A function's template argument doubles at each of 30 levels: its symbol is short, but spelt out it takes gigabytes.
# One allocation under it must give a small profile in a few seconds, and a frame that can still be recognised.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.cpp <<'END'
#include <cstdlib>

template <class Left, class Right> struct Sum {};

template <int Depth> struct Expression {
    using Half = typename Expression<Depth - 1>::Type;
    using Type = Sum<Half, Half>;
};

template <> struct Expression<0> {
    using Type = int;
};

void *volatile sink;

template <class Type> void evaluate() { sink = std::malloc(900); }

int main() { evaluate<Expression<30>::Type>(); }
END
c++ -O0 -Wall -Wextra case.cpp -o case
# bounded COMMAND...: allows 3 s of processor time.
bounded() { prlimit --cpu=3 "$@" 2> log; }
status=0; { bounded "$cairn" run --quiet -o profile -- ./case; } 2> /dev/null || status=$?
[ $status = 0 ] || fail "cairn run gave status $status with 3 s of processor time, not 0"
size=$(du -sk profile | cut -f1)
[ "$size" -le 4096 ] || fail "the profile takes $size KiB, not at most 4096"
bounded "$cairn" export profile --format folded --metric alloc_bytes | head -c 1000000 > paths
grep -q 'main;.*evaluate.* 900$' paths || fail "expected 900 bytes in evaluate, got: $(tail -1 paths | cut -c1-100)"
