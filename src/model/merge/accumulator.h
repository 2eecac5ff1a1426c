/* accumulator.h: a merge in progress. It takes in one process or merged file at a time and keeps
 * none of them open. What it gives does not depend on their order, or on how they were shared out
 * among digests. One thread at a time. */
#pragma once
#include "model/merge/figures.h"
#include "model/merge/merged.h"
#include "model/spread.h"

struct digest_pool {
    uint32_t key; /* as all string ids here, one of the profile's */
    uint32_t metric_count;
    struct spreads *spreads; /* one for each metric */
};

struct digest {
    struct merger merger; /* its profile has the call paths, and at most one process */
    VEC(struct digest_pool) pools;
    VEC(struct member_record) members;
    VEC(struct merged_problem_record) problems;
    struct pooled_sites sites;
    VEC(struct pooled_loss_record) losses;
    struct bytes abstracts;
    struct idmap pool_ids, owners, loss_ids;
    struct spread_rows rows;
};

/* The names must be frozen if other digests use them at the same time. */
struct digest *digest_new(struct names *names);
void digest_free(struct digest *digest);

/* Takes the image, which is a process's or a merged file's. */
void digest_add_image(struct digest *digest, struct image *image, const char *path);
void digest_add_merged(struct digest *digest, const struct merged *merged);
/* Notes an input that was left out; a loss makes the figures incomplete. */
void digest_add_problem(struct digest *digest, const char *text, bool is_loss);

/* Gives the tables, in the file's order, and frees the digest. */
struct merged digest_finish(struct digest *digest);
