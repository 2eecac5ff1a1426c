#include "cli/run/examples.h"

const struct example run_examples[] = {
    {"cairn run -- ./server --port 8080", "profile a program's heap, and see the findings"},
    {"cairn run -e CPUTIME -e BLOCKTIME -- ./app", "see where it runs, and where it waits"},
    {"cairn run -e MEMCENTRIC -- ./solver", "see who first touched what, and what stays resident"},
    {"cairn run -o build.profile -- make -j8", "profile every process of a build"},
    {"mpirun -n 64 cairn run -- ./solver", "profile every rank of a job into one directory"},
    {"cairn run --quiet -- ./filter <in >out", "record now, and use cairn report later"},
    {"cairn run --check -- ./unit_tests", "fail a CI job if memory is lost"},
    {"cairn run --start-paused -- ./solver", "record only after the program calls cairn_resume"},
    {"cairn run -e ITT -- ./solver",
     "see inside the pools and tasks of code that uses Intel's ITT"},
    {"cairn run --plugin mutex_wait.so -- ./server", "add a source of your own"},
    {0},
};
