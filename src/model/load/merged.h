/* merged.h: the tables of a merged file in memory, as read from one or as about to be written. */
#pragma once
#include "base/bytes.h"
#include "format/merged.h"
#include "model/load/steps.h"
#include "store/tables.h"

/* X(field, record, table), in the order of the file. */
#define MERGED_TABLES(X)                                                 \
    X(members, struct member_record, TABLE_MEMBERS)                      \
    X(problems, struct merged_problem_record, TABLE_MERGED_PROBLEMS)     \
    X(modules, struct merged_module_record, TABLE_MERGED_MODULES)        \
    X(functions, struct merged_function_record, TABLE_MERGED_FUNCTIONS)  \
    X(frames, struct merged_frame_record, TABLE_MERGED_FRAMES)           \
    X(calls, struct merged_call_record, TABLE_MERGED_CALLS)              \
    X(paths, struct node_record, TABLE_MERGED_PATHS)                     \
    X(process_groups, struct process_group_record, TABLE_PROCESS_GROUPS) \
    X(sites, struct figures_record, TABLE_MERGED_SITES)                  \
    X(spreads, struct spread_record, TABLE_MERGED_SPREADS)               \
    X(losses, struct group_loss_record, TABLE_MERGED_LOSSES)             \
    X(linkages, struct merged_linkage_record, TABLE_MERGED_LINKAGES)

/* Process group 0 stands for none. */
struct merged {
    struct image *image; /* owns the tables, if they were read */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `field` is a name that it declares */
#define AS_FIELD(field, record, table) VEC(record) field;
    MERGED_TABLES(AS_FIELD)
#undef AS_FIELD
    struct bytes strings, summaries;
};

bool image_is_merged(struct image *image);
/* Takes the image, and checks every id in it. Sums cannot be trusted in part, so any damage is a
 * failure. Call merged_free either way. */
bool merged_read(struct merged *merged, struct image *image, const char *name, struct error *err);
/* Says that the file is damaged. Always returns false. */
bool merged_refuse(const char *name, struct error *err);
bool merged_write(const struct merged *merged, const char *path, struct error *err);
/* The bytes of the file. */
struct bytes merged_pack(const struct merged *merged);
void merged_free(struct merged *merged);

static inline const char *merged_string(const struct merged *merged, uint32_t id) {
    return merged->strings.items + id;
}

/* Adds the call paths to the loader's profile. Returns each one's id there; the caller frees it. */
uint32_t *merged_graft(const struct merged *merged, struct loader *loader);
/* As profile_add_image. False if the member's abstract is damaged. */
bool merged_add_member(const struct merged *merged, const struct member_record *member,
                       struct profile *profile);

/* What a merged file keeps of one process, as the bytes of a profile file. Frees the totals. */
struct bytes process_summary_make(const struct process *process, struct stored_table totals);
