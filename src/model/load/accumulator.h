/* accumulator.h: a merge in progress. It takes in one process or merged file at a time and keeps
 * none of them open. What it gives does not depend on their order, or on how they were shared out
 * among accumulators. One thread at a time. */
#pragma once
#include "model/load/merged.h"
#include "model/load/site_sums.h"
#include "model/spread.h"

struct accumulator_process_group {
    uint32_t key; /* as all string ids here, one of the profile's */
    uint32_t metric_count;
    struct spreads *spreads; /* one for each metric */
};

struct accumulator {
    struct loader loader; /* its profile has the call paths, and at most one process */
    VEC(struct accumulator_process_group) process_groups;
    VEC(struct member_record) members;
    VEC(struct merged_problem_record) problems;
    struct group_sites sites;
    VEC(struct group_loss_record) losses;
    struct bytes summaries;
    struct idmap group_ids, owners, loss_ids;
    struct spread_rows rows;
};

/* The names must be frozen if other accumulators use them at the same time. */
struct accumulator *accumulator_new(struct names *names);
void accumulator_free(struct accumulator *accumulator);

/* Takes the image, which is a process's or a merged file's. */
void accumulator_add_image(struct accumulator *accumulator, struct image *image, const char *path);
void accumulator_add_merged(struct accumulator *accumulator, const struct merged *merged);
/* Notes an input that was left out; a loss makes the figures incomplete. */
void accumulator_add_problem(struct accumulator *accumulator, const char *text, bool is_loss);

/* Gives the tables, in the file's order, and frees the accumulator. */
struct merged accumulator_finish(struct accumulator *accumulator);
