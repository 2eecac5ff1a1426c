/* mpi_main.c: cairn-mpi, which runs `cairn merge` as a reduction over the ranks of an MPI job.
 * An MPI call that fails ends the job, as is MPI's default. */
#include <limits.h>
#include <mpi.h>

#include "base/text.h"
#include "cli/merge.h"
#include "launch/run/ranks.h"

enum { PIECE = 1 << 30 }; /* MPI counts in ints */

static int team_size(void) {
    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return size;
}

static struct bytes share(struct bytes own) {
    int size = team_size();
    uint64_t own_count = own.count;
    uint64_t *wide = xcalloc(size, sizeof *wide);
    int *counts = xcalloc(size, sizeof *counts);
    int *starts = xcalloc(size, sizeof *starts);
    MPI_Allgather(&own_count, 1, MPI_UINT64_T, wide, 1, MPI_UINT64_T, MPI_COMM_WORLD);
    struct bytes all = {0};
    for (int rank = 0; rank < size; rank++) {
        starts[rank] = (int)all.count;
        counts[rank] = (int)wide[rank];
        all.count += wide[rank];
    }
    if (all.count > INT_MAX) {
        text_complain(
            "the list of profiles is over 2 GiB; merge them in parts, and then the parts");
        MPI_Abort(MPI_COMM_WORLD, STATUS_BAD_INPUT);
    }
    all.items = xmalloc(all.count);
    MPI_Allgatherv(own.items, (int)own.count, MPI_BYTE, all.items, counts, starts, MPI_BYTE,
                   MPI_COMM_WORLD);
    free(wide);
    free(counts);
    free(starts);
    return all;
}

static int piece_at(size_t done, size_t size) {
    return size - done < PIECE ? (int)(size - done) : PIECE;
}

static void send_bytes(size_t to, struct bytes bytes) {
    uint64_t size = bytes.count;
    MPI_Send(&size, 1, MPI_UINT64_T, (int)to, 0, MPI_COMM_WORLD);
    for (size_t done = 0; done < size; done += PIECE)
        MPI_Send(bytes.items + done, piece_at(done, size), MPI_BYTE, (int)to, 0, MPI_COMM_WORLD);
}

static struct bytes receive_bytes(size_t from) {
    uint64_t size;
    MPI_Recv(&size, 1, MPI_UINT64_T, (int)from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    struct bytes bytes = {xmalloc(size), size, size};
    for (size_t done = 0; done < size; done += PIECE)
        MPI_Recv(bytes.items + done, piece_at(done, size), MPI_BYTE, (int)from, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    return bytes;
}

/* Under another MPI's launcher each rank believes itself alone, so one does the work. */
static int merge(const struct arguments *arguments, const struct team *team, struct error *err) {
    struct job_place place = job_place_here();
    if (team->size > 1 || place.size < 2 || !(getenv("OMPI_COMM_WORLD_RANK") || getenv("PMI_RANK")))
        return merge_run(arguments, team, err);
    if (place.rank) return STATUS_OK;
    text_complain("warning: rank 0 merges alone, as cairn-mpi was built with another MPI than this "
                  "launcher's; use that MPI's mpirun, or build with -DMPI_C_COMPILER=mpicc");
    return merge_run(arguments, NULL, err);
}

static bool parse(char **words, struct arguments *arguments, struct error *err) {
    bool is_merge = *words && strcmp(*words, command_merge.name) == 0;
    bool parsed = arguments_parse(&command_merge, words + is_merge, arguments, err);
    if (is_merge || arguments->wants_help || arguments->wants_version) return parsed;
    *err = (struct error){0};
    return error_set(err, "cairn-mpi only merges; write mpirun cairn-mpi merge PROFILE... -o FILE");
}

/* `arguments` is NULL if they were refused. */
static int run_team(const struct arguments *arguments, struct error *err) {
    int level;
    int rank;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    struct team team = {rank, team_size(), share, send_bytes, receive_bytes};
    int status = arguments ? merge(arguments, &team, err) : STATUS_BAD_INPUT;
    if (err->text[0] && !rank) text_complain("%s", err->text);
    MPI_Bcast(&status, 1, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Finalize();
    return status;
}

/* The help and the version need no MPI, which may refuse to start on a login node. */
int main(int argc, char **argv) {
    xmalloc_set_program_name("cairn-mpi");
    struct error err = {0};
    struct arguments arguments;
    bool parsed = parse(argv + (argc > 0), &arguments, &err);
    bool speaks = job_place_here().rank <= 0;
    if (speaks && arguments.wants_help) command_help("cairn-mpi", &command_merge, stdout);
    if (speaks && arguments.wants_version) version_print("cairn-mpi", stdout);
    int status = arguments.wants_help || arguments.wants_version
                     ? STATUS_OK
                     : run_team(parsed ? &arguments : NULL, &err);
    arguments_free(&arguments);
    return status;
}
