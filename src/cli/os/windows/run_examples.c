#include "cli/run/examples.h"

const struct example run_examples[] = {
    {"cairn run -- server.exe --port 8080", "profile a program's heap, and see the findings"},
    {"cairn run -e MEMLEAK@512k -- solver.exe", "sample the allocations, at a lower cost"},
    {"cairn run -o build.profile -- build.cmd", "profile every process of a build"},
    {"cairn run --quiet -- filter.exe <in >out", "record now, and use cairn report later"},
    {"cairn run --check -- unit_tests.exe", "fail a CI job if memory is lost"},
    {0},
};
