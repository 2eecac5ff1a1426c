#!/bin/sh
# A function template's mangled name is over 1,024 bytes long, as those of expression templates are. It must be
# demangled like a short one, so that --function finds both by their name without template arguments.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.cpp <<'END'
#include <cstdlib>
#include <utility>

void *volatile sink;

template <class Indices> __attribute__((noipa)) void evaluate() { sink = std::malloc(4096); }

int main() {
    evaluate<std::make_index_sequence<10>>();
    evaluate<std::make_index_sequence<250>>();
}
END
for flags in -g -g0; do
    c++ -O2 $flags -Wall -Wextra case.cpp -o case
    "$cairn" run --quiet -o "profile$flags" -- ./case
    count=$(query "report['totals']['alloc_count']" "profile$flags" --function evaluate)
    [ "$count" = 2 ] || fail "built with $flags, --function evaluate finds $count allocations, not 2"
done
