/* job.h: how a process learns its place in a parallel job, and what its profile keeps of that.
 * The runtime and the launcher read the environment alike, through job_place_find. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For a job launcher that cairn does not know, and for programs whose environment is reset. */
#define SETTING_RANK "CAIRN_RANK"
#define SETTING_RANKS "CAIRN_RANKS"
#define SETTING_JOB "CAIRN_JOB"

/* A job's default directory is this, and then its id or its ranks' common parent's pid. */
#define JOB_DIRECTORY_PREFIX "cairn-job-"

/* Record 1 of TABLE_JOB. The rank and the job's id are in the process record. */
struct job_record {
    uint32_t size; /* 0 if unknown */
};

struct job_place {
    int32_t rank;              /* -1 outside a job, and then the rest is 0 */
    uint32_t size;             /* 0 if unknown */
    const char *rank_variable; /* the one that gave the rank */
    char id[64];               /* JOB or JOB.STEP, fit for a file name; "" if unknown */
};

/* A variable's value, or NULL if it is unset or empty. */
typedef const char *job_lookup(const char *name);

/* -1 unless it is a plain number that fits. */
static inline int32_t job_number(const char *text) {
    int64_t number = 0;
    for (const char *c = text; c && *c >= '0' && *c <= '9' && number <= INT32_MAX; c++) {
        number = number * 10 + (*c - '0');
        if (!c[1] && number <= INT32_MAX) return (int32_t)number;
    }
    return -1;
}

static inline size_t job_id_add(struct job_place *place, size_t length, const char *text) {
    for (; *text && length + 1 < sizeof place->id; text++) {
        int letter = *text | 0x20;
        bool plain = (letter >= 'a' && letter <= 'z') || (*text >= '0' && *text <= '9') ||
                     *text == '.' || *text == '-';
        place->id[length++] = (char)(plain ? *text : '_');
    }
    return length;
}

static inline void job_id_find(struct job_place *place, job_lookup *lookup) {
    static const char *const ids[][2] = {
        {"LSB_JOBID"},
        {"COBALT_JOBID"},
        {"PBS_JOBID_SHORT"},
        {"PBS_JOBID"},
        {"SLURM_JOB_ID", "SLURM_STEP_ID"},
        {"JOB_ID"},
        {"FLUX_JOB_ID"},
        {SETTING_JOB},
    };
    /* An mpirun inside Slurm starts only some ranks through a step. */
    bool by_mpirun = lookup("OMPI_COMM_WORLD_RANK") || lookup("MPI_LOCALRANKID");
    for (size_t i = 0; i < sizeof ids / sizeof *ids && !*place->id; i++) {
        const char *id = lookup(ids[i][0]);
        const char *step = id && ids[i][1] && !by_mpirun ? lookup(ids[i][1]) : NULL;
        size_t length = id ? job_id_add(place, 0, id) : 0;
        if (step) job_id_add(place, job_id_add(place, length, "."), step);
    }
}

static inline struct job_place job_place_find(job_lookup *lookup) {
    static const struct {
        const char *rank, *sizes[2];
        bool in_batch_script; /* Slurm sets it for the script too, which is no rank */
    } launchers[] = {
        {"PMI_RANK", {"PMI_SIZE"}, false},
        {"OMPI_COMM_WORLD_RANK", {"OMPI_COMM_WORLD_SIZE"}, false},
        {"SLURM_PROCID", {"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"}, true},
        {"JSM_NAMESPACE_RANK", {"JSM_NAMESPACE_SIZE"}, false},
        {"PALS_RANKID", {NULL}, false},
        {"FLUX_TASK_RANK", {"FLUX_JOB_SIZE"}, false},
        {"PMIX_RANK", {NULL}, false},
        {SETTING_RANK, {SETTING_RANKS}, false},
    };
    const char *kind = lookup("ENVIRONMENT");
    bool is_script = kind && __builtin_strcmp(kind, "BATCH") == 0 && !lookup("SLURM_STEP_ID");
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
        struct job_place place = {.rank = job_number(lookup(launchers[i].rank)),
                                  .rank_variable = launchers[i].rank};
        if (place.rank < 0 || (is_script && launchers[i].in_batch_script)) continue;
        for (size_t n = 0; n < 2 && launchers[i].sizes[n] && !place.size; n++) {
            int32_t size = job_number(lookup(launchers[i].sizes[n]));
            if (size > place.rank) place.size = (uint32_t)size;
        }
        job_id_find(&place, lookup);
        return place;
    }
    return (struct job_place){.rank = -1};
}
