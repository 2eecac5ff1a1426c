/* database.h: HPCToolkit's database, version 4.0: a directory of meta.db (metrics and the context
 * tree), profile.db (values by thread), cct.db (the same by context) and metrics/default.yaml. */
#pragma once
#include "export/figures.h"

/* A metric has a value for each scope, and SCOPES * metric + scope is that value's id. */
enum { SCOPE_POINT, SCOPE_FUNCTION, SCOPE_EXECUTION, SCOPES };

/* A context's label is one of these in its low bits, below an entry type, a function or a frame. */
enum context_kind { CONTEXT_ENTRY, CONTEXT_CALLED, CONTEXT_INLINED, CONTEXT_LINE, CONTEXT_KINDS };
enum entry_type { ENTRY_UNKNOWN, ENTRY_MAIN_THREAD, ENTRY_OTHER_THREAD };
enum identifier_kind { ID_SUMMARY, ID_NODE, ID_RANK, ID_THREAD };

struct database {
    const struct export_request *request;
    const struct profile *profile;
    struct sums *by_path;
    struct labelled_tree
        contexts; /* entry, function, line, function, line... A node's id is its ctxId. */
    uint32_t *context_of_path;
};

/* A file under construction, in which a pointer is an offset. */
struct db_file {
    VEC(uint8_t) bytes;
};

/* Begins a file with its header. Section i is then described by db_end_section. */
void db_begin(struct db_file *file, const char *tag, size_t sections);
/* Zeroed, aligned room at the end; returns where. */
size_t db_reserve(struct db_file *file, size_t size, size_t alignment);
void db_put(struct db_file *file, size_t at, size_t size, uint64_t value);
void db_put_real(struct db_file *file, size_t at, double value);
/* Appends safe text, and returns where. */
size_t db_string(struct db_file *file, const char *text);
/* The section runs from `start` to what is now the end. */
void db_end_section(struct db_file *file, size_t index, size_t start);
void db_end(struct db_file *file, const char *footer);

void db_write_meta(const struct database *database, struct db_file *meta);
void db_write_values(const struct database *database, struct db_file *by_thread,
                     struct db_file *by_context);
