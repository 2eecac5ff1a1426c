/* tables.h: every table of the file format, one row each. No table is declared anywhere else.
 *
 * A row is X(name, id, record type, merge rule, id fields...).
 *   id          It is stored in files, so it never changes and is never reused. A feature takes a
 *               hundred numbers of its own. Records refer only to tables with a lower id, and to
 *               strings: see table_copy_rank.
 *   merge rule  An enum merge_rule, without its prefix.
 *   id fields   The uint32_t fields that a merge has to renumber: STRING(field) for a string, and
 *               NODE(field) for a node of the call tree. NO_IDS says that there are none. The ids
 * of threads, metric groups and kept tables stay valid, and need no entry.
 *
 * The runtime's TABLE and the tool's IMAGE_RECORDS take their record type from the row, and
 * store/schema.h gives the rows to the code that loads and merges. Compacting and snapshots copy
 * every table of a file, even one that has no row because a newer runtime wrote it. */
#pragma once
#include "format/merged.h"
#include "format/names.h"
#include "format/profile.h"
#include "format/records/carried_rules.h"
#include "format/records/children.h"
#include "format/records/jit.h"
#include "format/records/job.h"
#include "format/records/leaks.h"
#include "format/records/lifetimes.h"
#include "format/records/resident.h"
#include "format/records/timeline.h"
#include "format/records/touch.h"
#include "format/records/trace.h"

/* What happens to a process's table when its call paths are added to those of its process group.
 * That is done by `cairn merge`, and for the closing report of a run with many processes. */
enum merge_rule {
    /* The process keeps its records. A feature reads them as it would from a plain profile. */
    MERGE_KEEP = 1,
    /* The same, but a merged file has only what process_summary.c leaves of them. */
    MERGE_SHORTEN,
    /* Loading turns the records into call paths, figures or statistics, and those are kept. */
    MERGE_CONVERT,
    /* A merged file has their sums for each process group. The closing report keeps them. */
    MERGE_SUM,
    /* A merged file leaves them out on purpose. The closing report keeps them. */
    MERGE_DROP,
    /* A merged file leaves them out, as they are of no use without the process's own figures for
     * each call path. The closing report reads a process that has them from its file. */
    MERGE_NEVER,
    /* A merge writes this table itself. */
    MERGE_OUTPUT,
};

/* clang-format off */

/* The tables of one process. Their order here is their order in a merged file: add at the end. */
#define PROFILE_TABLES(X) \
    X(TABLE_PROCESS,             1, struct process_record,       SHORTEN, STRING(executable), \
                                                     STRING(host), STRING(job), STRING(events)) \
    X(TABLE_COUNTERS,            2, uint64_t,                    CONVERT, NO_IDS) \
    X(TABLE_STRINGS,             3, char,                        CONVERT, NO_IDS) \
    X(TABLE_GROUPS,              4, struct group_record,         KEEP,    STRING(event), STRING(heap)) \
    X(TABLE_METRICS,             5, struct metric_record,        KEEP,    STRING(name), \
                                                           STRING(description), STRING(formula)) \
    X(TABLE_MODULES,             6, struct module_record,        SHORTEN, STRING(path)) \
    X(TABLE_MODULE_SYMBOLS,      7, struct module_symbol_record, CONVERT, STRING(name)) \
    X(TABLE_FRAMES,              8, struct frame_record,         CONVERT, STRING(name), STRING(file)) \
    X(TABLE_NODES,               9, struct node_record,          CONVERT, NODE(parent)) \
    X(TABLE_THREADS,            10, struct thread_record,        SHORTEN, NODE(creator)) \
    X(TABLE_SITES,              11, struct site_block_record,    CONVERT, NO_IDS) \
    X(TABLE_SITE_COUNTERS,      12, struct counter_block_record, CONVERT, NO_IDS) \
    X(TABLE_NOTES,              13, struct note_record,          KEEP,    STRING(text)) \
    X(TABLE_LOG,               450, struct note_record,          KEEP,    STRING(text)) \
    X(TABLE_SERIES,             14, struct series_record,        KEEP,    NO_IDS) \
    X(TABLE_FILE_PIECES,       110, struct file_piece_record,    CONVERT, NO_IDS) \
    X(TABLE_RESIDENT,          600, struct resident_record,      SHORTEN, NO_IDS) \
    X(TABLE_MOMENTS,           601, struct moment_record,        DROP,    NO_IDS) \
    X(TABLE_TRACKS,            602, struct track_record,         DROP,    NODE(node)) \
    X(TABLE_TRACK_VALUES,      603, int64_t,                     DROP,    NO_IDS) \
    X(TABLE_TIMED,             604, struct timed_record,         DROP,    STRING(name), \
                                                                     STRING(domain), NODE(node)) \
    X(TABLE_USER_COUNTERS,     605, struct user_counter_record,  KEEP,    STRING(name), STRING(domain)) \
    X(TABLE_OLDER_FREES,       606, struct older_frees_record,   DROP,    NO_IDS) \
    X(TABLE_TOUCH_ORIGINS,     500, struct touch_origin_record,  NEVER,   NODE(node)) \
    X(TABLE_TOUCHES,           501, struct touch_record,         NEVER,   NODE(node), NODE(joined)) \
    X(TABLE_TOUCH_PICTURES,    502, struct touch_picture_record, NEVER,   NO_IDS) \
    X(TABLE_BREAKDOWNS,        510, struct breakdown_record,     KEEP,    NO_IDS) \
    X(TABLE_OUTSIDE_BREAKDOWN, 511, struct breakdown_record,     KEEP,    NO_IDS) \
    X(TABLE_JIT_NAMES,         451, struct jit_name_record,      SHORTEN, NO_IDS) \
    X(TABLE_JIT_TEXT,          452, char,                        DROP,    NO_IDS) \
    X(TABLE_TRACE,             453, struct trace_record,         NEVER,   NODE(node)) \
    X(TABLE_CHILDREN,          454, struct child_record,         KEEP,    NO_IDS) \
    X(TABLE_SCAN,              700, struct scan_record,          KEEP,    NO_IDS) \
    X(TABLE_LOSSES,            701, struct loss_record,          SUM,     NODE(node), NODE(owner)) \
    X(TABLE_CARRIED_RULES,     720, struct carried_rules_record, KEEP,    STRING(name), STRING(text)) \
    X(TABLE_JOB,              1000, struct job_record,           KEEP,    NO_IDS) \
    X(TABLE_PROCESS_SUMMARIES,1021, char,                        OUTPUT,  NO_IDS) \
    X(TABLE_TOTALS,           1022, struct figures_record,       OUTPUT,  NO_IDS) \
    X(TABLE_STATISTICS,       1023, struct statistic_record,     OUTPUT,  STRING(key)) \
    X(TABLE_TIMED_BLOCKS,      900, struct timed_blocks_record,  CONVERT, NODE(freed_at), \
                                                                              NODE(replaced_at)) \
    /* end */

/* The tables of a names file, which also has TABLE_STRINGS. */
#define NAMES_FILE_TABLES(X) \
    X(TABLE_NAMED_BINARIES,    100, struct named_binary_record,  CONVERT, STRING(path)) \
    X(TABLE_NAMED_ADDRESSES,   101, struct named_address_record, CONVERT, NO_IDS) \
    X(TABLE_NAMED_FRAMES,      102, struct named_frame_record,   CONVERT, STRING(function), STRING(file)) \
    X(TABLE_NAMED_VERSIONS,    103, uint64_t,                    CONVERT, NO_IDS) \
    X(TABLE_NAMED_TWINS,       104, struct named_twin_record,    CONVERT, STRING(callee)) \
    X(TABLE_NAMED_LINKAGES,    105, struct named_linkage_record, CONVERT, STRING(linkage))

/* The tables of a merged file, in their order there, before its strings and summaries. All have the
 * rule MERGE_OUTPUT, so in its place a row names the table's field in `struct merged`.
 * ID(field, table) refers to a record of another table, and NONZERO_ID to one that must exist. */
#define MERGED_FILE_TABLES(X) \
    X(TABLE_MEMBERS,          1010, struct member_record,          members,   STRING(file), \
                                 STRING(damage), NONZERO_ID(process_group, TABLE_PROCESS_GROUPS)) \
    X(TABLE_MERGED_PROBLEMS,  1011, struct merged_problem_record,  problems,  STRING(text)) \
    X(TABLE_MERGED_MODULES,   1012, struct merged_module_record,   modules,   STRING(path)) \
    X(TABLE_MERGED_FUNCTIONS, 1013, struct merged_function_record, functions, STRING(name), \
                                                                ID(module, TABLE_MERGED_MODULES)) \
    X(TABLE_MERGED_FRAMES,    1014, struct merged_frame_record,    frames,    STRING(file), \
                                                            ID(function, TABLE_MERGED_FUNCTIONS)) \
    X(TABLE_MERGED_CALLS,     1015, struct merged_call_record,     calls, \
                                                                  ID(frame, TABLE_MERGED_FRAMES)) \
    X(TABLE_MERGED_PATHS,     1016, struct node_record,            paths, \
                                  ID(parent, TABLE_MERGED_PATHS), ID(frame, TABLE_MERGED_FRAMES)) \
    X(TABLE_PROCESS_GROUPS,   1017, struct process_group_record,   process_groups, STRING(key)) \
    X(TABLE_MERGED_SITES,     1018, struct figures_record,         sites, \
          NONZERO_ID(process_group, TABLE_PROCESS_GROUPS), NONZERO_ID(place, TABLE_MERGED_PATHS)) \
    X(TABLE_MERGED_SPREADS,   1019, struct spread_record,          spreads, \
           NONZERO_ID(process_group, TABLE_PROCESS_GROUPS), NONZERO_ID(path, TABLE_MERGED_PATHS)) \
    X(TABLE_MERGED_LOSSES,    1020, struct group_loss_record,      losses, \
                   NONZERO_ID(process_group, TABLE_PROCESS_GROUPS), ID(path, TABLE_MERGED_PATHS), \
                                                                   ID(owner, TABLE_MERGED_PATHS)) \
    X(TABLE_MERGED_LINKAGES,  1024, struct merged_linkage_record,  linkages,  STRING(text), \
                                                                  ID(frame, TABLE_MERGED_FRAMES)) \
    X(TABLE_MEMBER_NODES,     1025, struct member_node_record,     member_nodes, \
                                                                    ID(path, TABLE_MERGED_PATHS)) \
    X(TABLE_MERGED_LIFETIMES, 1026, struct group_lifetime_record,  lifetimes, \
           NONZERO_ID(process_group, TABLE_PROCESS_GROUPS), NONZERO_ID(path, TABLE_MERGED_PATHS), \
                                ID(freed_at, TABLE_MERGED_PATHS), ID(grown_at, TABLE_MERGED_PATHS))

/* clang-format on */

#define FORMAT_TABLES(X) PROFILE_TABLES(X) NAMES_FILE_TABLES(X) MERGED_FILE_TABLES(X)

#define AS_ENUM(name, id, ...) name = (id),
enum table_type { FORMAT_TABLES(AS_ENUM) };
#undef AS_ENUM

/* TABLE_NOTES_RECORD is the record type of TABLE_NOTES, and so on. */
#define AS_TYPEDEF(name, id, record, ...) typedef record name##_RECORD;
FORMAT_TABLES(AS_TYPEDEF)
#undef AS_TYPEDEF

/* A running process's file is copied in falling order of this rank. A record is then copied before
 * whatever it refers to, so no id in the copy dangles, although the process goes on appending. */
static inline uint32_t table_copy_rank(uint32_t type) { return type == TABLE_STRINGS ? 0 : type; }
