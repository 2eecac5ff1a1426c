#!/bin/sh
# MPICH loads UCX, which puts its own hooks on mmap. A mapping of 30 MiB that the program makes after MPI_Init must
# still be counted by MMAP, on its own call path.
# needs: mpirun.mpich
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#include <mpi.h>
#include <stddef.h>
#include <sys/mman.h>

void *volatile grid;

__attribute__((noipa)) void map_grid(void) {
    grid = mmap(NULL, 30 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    map_grid();
    MPI_Finalize();
    return grid == MAP_FAILED;
}
END
mpicc.mpich -O2 -g -Wall -Wextra case.c -o case
UCX_TLS=self,sm "$cairn" run --quiet -e MMAP -o profile -- ./case > log 2>&1 || fail "status $?, not 0: $(tail -1 log)"
"$cairn" export profile --format folded --metric mapped_bytes > paths 2> log
bytes=$(awk '/map_grid/ { sum += $NF } END { print sum + 0 }' paths)
[ "$bytes" = 31457280 ] || fail "map_grid has mapped_bytes $bytes, not 31457280"
