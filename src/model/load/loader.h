/* loader.h: builds a profile, or the tables of a merged file, from one process at a time.
 *
 * Loading gives names to a process's addresses and joins its call tree to those of the others. A
 * process comes in one of two ways. One that is added stays whole, and waits for loader_finish. One
 * that is summed is loaded at once and added to its process group (see model/process_groups.h);
 * only a summary of it is kept, so memory follows the number of distinct call paths. A loader
 * serves one thread at a time. It takes each image that it is given. */
#pragma once
#include "model/profile.h"

enum load_purpose {
    /* Processes are only added. */
    LOAD_FOR_REPORT,
    /* A launcher sums its processes as they end, so that its closing report neither reads them
     * again nor holds them all. Their paths go by address until then, as names may come late.
     * Summaries keep the tables over time: all that the default report needs when nothing is
     * filtered. */
    LOAD_FOR_CLOSING,
    /* Processes are only summed, and loader_finish_merge ends the work. */
    LOAD_FOR_MERGE,
};

struct merged;

/* `names` is for summing. They must be told of each image, must outlast the loader, and must be
 * frozen if other threads use them. */
struct loader *loader_new(enum load_purpose purpose, struct names *names);
void loader_free(struct loader *loader);

void loader_add_image(struct loader *loader, struct image *image, const char *file);
/* Adds the processes of a merged file to a loader that has nothing else. */
bool loader_add_merged_file(struct loader *loader, struct image *image, const char *file,
                            struct error *err);

/* With LOAD_FOR_CLOSING, a process that the report needs whole, such as a rank or a damaged one, is
 * passed over, and later read from its file. */
void loader_sum_image(struct loader *loader, struct image *image, const char *file);
void loader_sum_merged(struct loader *loader, const struct merged *merged);
/* Notes in the merged tables that an input was left out. A loss makes the figures incomplete. */
void loader_note_problem(struct loader *loader, const char *text, bool is_loss);

/* Whether the process in this file was summed for a closing report. */
bool loader_has_summed(const struct loader *loader, const char *file);
/* Adds the summary of such a process, once. */
void loader_add_summed(struct loader *loader, const char *file);

/* Loads the processes that were added, and gives up the profile; only loader_free may follow.
 * `names` is NULL for an outline, and is not needed later. */
struct profile *loader_finish(struct loader *loader, struct names *names);
