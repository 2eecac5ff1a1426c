#!/bin/sh
# With the C++ library linked statically, Valgrind still takes operator new for the allocator. Its
# rule, new and then the caller, must match as it does with the shared library.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.cpp <<'END'
long *volatile sink;
__attribute__((noipa)) void open_ledger() { sink = new long; sink = nullptr; }
int main() { open_ledger(); return sink != nullptr; }
END
c++ -O2 -g -static-libstdc++ case.cpp -o case
cat > rules <<'END'
{
   ledger
   Memcheck:Leak
   match-leak-kinds: definite
   fun:_Znwm
   fun:_Z11open_ledgerv
   fun:main
}
END
"$cairn" run --quiet -o profile -- ./case
status=0; "$cairn" check profile > out || status=$?
[ $status = 1 ] || fail "without rules, status $status and not 1"
"$cairn" check profile --suppressions rules > out || fail "$(head -1 out); $(grep -c unused out) rules unused"
