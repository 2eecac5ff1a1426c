#!/bin/sh
# A rule for the C++ library covers leaks made by its code, as under LeakSanitizer. It must not
# cover every `new` of the program merely because operator new lives in that library.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.cpp <<'END'
struct Order { long lines[100]; };
Order *volatile sink;
__attribute__((noipa)) void take_order() { sink = new Order; }
int main() {
    for (int i = 0; i < 10; i++) take_order();
    sink = nullptr;
}
END
c++ -O2 -g case.cpp -o case
echo 'leak:libstdc++' > rules
"$cairn" run --quiet -o profile -- ./case
status=0; "$cairn" check profile --suppressions rules > out || status=$?
{ [ $status = 1 ] && grep -q take_order out; } || fail "status $status, not 1, with 8,000 bytes lost in take_order: $(head -1 out)"
