/* A job in which every rank works alike, and one also leaks. With -DWITH_MPI it is an MPI program.
 * Arguments: the leaking rank, and a rank that is killed at the end. */
#include <signal.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "../common/site.h"

void *volatile held;

SITE static void exchange_halo(void) {
    for (int i = 0; i < 100; i++) free(keep(malloc(1000)));
}

SITE static void build_mesh(int rank) { held = keep(malloc(4096 + 16 * (size_t)rank)); }

SITE static void log_residual(void) {
    for (volatile int i = 0; i < 50; i++) keep(malloc(100000)); /* the leak */
}

int main(int argc, char **argv) {
#ifdef WITH_MPI
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#else
    int rank = getenv("PMI_RANK") ? atoi(getenv("PMI_RANK")) : 0;
#endif
    build_mesh(rank);
    exchange_halo();
    if (argc > 1 && rank == atoi(argv[1])) log_residual();
#ifdef WITH_MPI
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
#endif
    if (argc > 2 && rank == atoi(argv[2])) raise(SIGKILL);
    return 0;
}
