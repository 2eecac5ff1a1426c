/* meta.c: meta.db. The hexadecimal numbers are fields' offsets, as the format's description has
 * them. */
#include "export/hpctoolkit/database.h"

enum section { GENERAL, ID_NAMES, METRICS, CONTEXTS, STRINGS, MODULES, FILES, FUNCTIONS, SECTIONS };
enum {
    METRIC_SIZE = 32,
    INSTANCE_SIZE = 16,
    SUMMARY_SIZE = 24,
    SCOPE_SIZE = 16,
    PATH_SIZE = 16,
    FUNCTION_SIZE = 40,
    CONTEXT_SIZE = 32
};
enum {
    HAS_FUNCTION = 1,
    HAS_LINE = 2,
    LEXICAL_LINE = 2,
    RELATION_CALL = 1,
    RELATION_INLINED = 2,
    NO_BIT = 255
};

struct writer {
    const struct database *database;
    const struct profile *profile;
    struct db_file *file;
    struct idmap strings; /* the profile's equal strings have equal addresses */
    struct idmap file_ids;
    VEC(const char *) file_names;
    size_t files, functions; /* where their arrays are */
};

static const char *const entry_names[] = {"unknown entry", "main thread", "application thread"};

static void put_string(struct db_file *file, size_t at, const char *text) {
    db_put(file, at, 8, db_string(file, text));
}

static void write_general(struct writer *writer) {
    struct db_file *file = writer->file;
    char *title = export_title(writer->database->request);
    size_t start = db_reserve(file, 16, 8);
    put_string(file, start, title);
    put_string(file, start + 0x08, "Recorded by cairn " CAIRN_VERSION ".");
    db_end_section(file, GENERAL, start);
    free(title);

    static const char *const kinds[] = {"SUMMARY", "NODE", "RANK", "THREAD"};
    start = db_reserve(file, 9, 8);
    size_t names = db_reserve(file, 8 * COUNT_OF(kinds), 8);
    db_put(file, start, 8, names);
    db_put(file, start + 0x08, 1, COUNT_OF(kinds));
    for (size_t i = 0; i < COUNT_OF(kinds); i++) put_string(file, names + 8 * i, kinds[i]);
    db_end_section(file, ID_NAMES, start);
}

static void write_metric(struct writer *writer, size_t at, size_t column, size_t scopes) {
    struct db_file *file = writer->file;
    size_t instances = db_reserve(file, (size_t)SCOPES * INSTANCE_SIZE, 8);
    size_t summaries = db_reserve(file, (size_t)SCOPES * SUMMARY_SIZE, 8);
    char *label = export_metric_label(writer->database->by_path, column);
    put_string(file, at, label);
    free(label);
    db_put(file, at + 0x08, 8, instances);
    db_put(file, at + 0x10, 8, summaries);
    db_put(file, at + 0x18, 2, SCOPES);
    db_put(file, at + 0x1a, 2, SCOPES);
    for (size_t scope = 0; scope < SCOPES;
         scope++, instances += INSTANCE_SIZE, summaries += SUMMARY_SIZE) {
        db_put(file, instances, 8, scopes + scope * SCOPE_SIZE);
        db_put(file, instances + 0x08, 2, SCOPES * column + scope);
        db_put(file, summaries, 8, scopes + scope * SCOPE_SIZE);
        put_string(file, summaries + 0x08, "$$");
        db_put(file, summaries + 0x12, 2, SCOPES * column + scope);
    }
}

static void write_metrics(struct writer *writer) {
    static const struct {
        const char *name;
        uint8_t type, bit;
    } kinds[SCOPES] = {{"point", 1, NO_BIT}, {"function", 3, 0}, {"execution", 2, NO_BIT}};
    struct db_file *file = writer->file;
    size_t count = sums_columns(writer->database->by_path);
    size_t start = db_reserve(file, 27, 8);
    size_t metrics = db_reserve(file, count * METRIC_SIZE, 8);
    size_t scopes = db_reserve(file, (size_t)SCOPES * SCOPE_SIZE, 8);
    db_put(file, start, 8, metrics);
    db_put(file, start + 0x08, 4, count);
    db_put(file, start + 0x0c, 3, METRIC_SIZE | INSTANCE_SIZE << 8 | SUMMARY_SIZE << 16);
    db_put(file, start + 0x10, 8, scopes);
    db_put(file, start + 0x18, 3, SCOPES | SCOPE_SIZE << 16);
    for (size_t i = 0; i < SCOPES; i++) {
        put_string(file, scopes + i * SCOPE_SIZE, kinds[i].name);
        db_put(file, scopes + i * SCOPE_SIZE + 0x08, 2,
               kinds[i].type | (uint64_t)kinds[i].bit << 8);
    }
    for (size_t i = 0; i < count; i++) write_metric(writer, metrics + i * METRIC_SIZE, i, scopes);
    db_end_section(file, METRICS, start);
}

static uint32_t shared_string(struct writer *writer, const char *text) {
    uint32_t at = idmap_find(&writer->strings, (uintptr_t)text);
    return at != IDMAP_NONE ? at
                            : idmap_add(&writer->strings, (uintptr_t)text,
                                        (uint32_t)db_string(writer->file, text));
}

/* All must lie in this section, so all are written before any is referred to. */
static void write_strings(struct writer *writer) {
    size_t start = writer->file->bytes.count;
    for (size_t i = 0; i < COUNT_OF(entry_names); i++) shared_string(writer, entry_names[i]);
    VEC_EACH(module, writer->profile->modules) shared_string(writer, module->path);
    VEC_EACH(function, writer->profile->functions) shared_string(writer, function->name);
    VEC_EACH(frame, writer->profile->frames) {
        uint32_t next = (uint32_t)writer->file_names.count;
        if (!frame->line || idmap_add(&writer->file_ids, (uintptr_t)frame->file, next) != next)
            continue;
        VEC_PUSH(writer->file_names, frame->file);
        shared_string(writer, frame->file);
    }
    db_end_section(writer->file, STRINGS, start);
}

/* A section that is one array; returns where the array is. */
static size_t add_array(struct db_file *file, enum section section, size_t count, size_t stride) {
    size_t start = db_reserve(file, 14, 8);
    size_t array = db_reserve(file, count * stride, 8);
    db_put(file, start, 8, array);
    db_put(file, start + 0x08, 6, count | stride << 32);
    db_end_section(file, section, start);
    return array;
}

static size_t file_of(const struct writer *writer, const struct frame *frame) {
    return writer->files +
           (size_t)idmap_find(&writer->file_ids, (uintptr_t)frame->file) * PATH_SIZE;
}

/* The profile's module 0 and function 0 stand for none, and are left out. */
static void write_code(struct writer *writer) {
    struct db_file *file = writer->file;
    const struct profile *profile = writer->profile;
    size_t modules = add_array(file, MODULES, profile->modules.count - 1, PATH_SIZE) - PATH_SIZE;
    for (size_t i = 1; i < profile->modules.count; i++)
        db_put(file, modules + i * PATH_SIZE + 0x08, 8,
               shared_string(writer, profile->modules.items[i].path));
    writer->files = add_array(file, FILES, writer->file_names.count, PATH_SIZE);
    for (size_t i = 0; i < writer->file_names.count; i++)
        db_put(file, writer->files + i * PATH_SIZE + 0x08, 8,
               shared_string(writer, writer->file_names.items[i]));
    writer->functions =
        add_array(file, FUNCTIONS, profile->functions.count - 1, FUNCTION_SIZE) - FUNCTION_SIZE;
    for (size_t i = 1; i < profile->functions.count; i++) {
        const struct function *function = &profile->functions.items[i];
        size_t at = writer->functions + i * FUNCTION_SIZE;
        db_put(file, at, 8, shared_string(writer, function->name));
        if (function->module)
            db_put(file, at + 0x08, 8, modules + (size_t)function->module * PATH_SIZE);
    }
    /* Where a function begins is not recorded: one of its lines stands in. */
    VEC_EACH(frame, profile->frames) {
        if (!frame->line) continue;
        db_put(file, writer->functions + (size_t)frame->function * FUNCTION_SIZE + 0x18, 8,
               file_of(writer, frame));
        db_put(file, writer->functions + (size_t)frame->function * FUNCTION_SIZE + 0x20, 4,
               frame->line);
    }
}

/* Appends the record, less the two words that lead to its children, and returns where. */
static size_t add_context(struct writer *writer, uint32_t id) {
    struct db_file *file = writer->file;
    uint32_t label = writer->database->contexts.nodes.items[id].label;
    enum context_kind kind = label % CONTEXT_KINDS;
    size_t subject = label / CONTEXT_KINDS;
    uint64_t words = kind == CONTEXT_ENTRY ? 0 : 1 + (kind == CONTEXT_LINE);
    size_t at = db_reserve(file, CONTEXT_SIZE + 8 * words, 8);
    db_put(file, at + 0x10, 4, id);
    if (kind == CONTEXT_ENTRY) {
        db_put(file, at + 0x14, 2, subject);
        db_put(file, at + 0x18, 8, shared_string(writer, entry_names[subject]));
    } else if (kind == CONTEXT_LINE) {
        db_put(file, at + 0x14, 4, HAS_LINE | LEXICAL_LINE << 16 | words << 24);
        db_put(file, at + 0x18, 2, 1); /* a line's values are its function's too */
        db_put(file, at + 0x20, 8, file_of(writer, &writer->profile->frames.items[subject]));
        db_put(file, at + 0x28, 4, writer->profile->frames.items[subject].line);
    } else {
        db_put(file, at + 0x14, 4,
               HAS_FUNCTION | (kind == CONTEXT_CALLED ? RELATION_CALL : RELATION_INLINED) << 8 |
                   words << 24);
        db_put(file, at + 0x20, 8, writer->functions + subject * FUNCTION_SIZE);
    }
    return at;
}

static void write_contexts(struct writer *writer) {
    struct db_file *file = writer->file;
    const struct labelled_tree *tree = &writer->database->contexts;
    size_t *records = xcalloc(tree->nodes.count, sizeof *records);
    size_t start = db_reserve(file, 16, 8);
    for (uint32_t id = 0; id < tree->nodes.count; id++) {
        size_t first = file->bytes.count;
        for (uint32_t child = tree->nodes.items[id].first_child; child;
             child = tree->nodes.items[child].next_sibling)
            records[child] = add_context(writer, child);
        size_t size = file->bytes.count - first;
        if (id == 0) {
            db_put(file, start, 8, first);
            db_put(file, start + 0x08, 3, size / CONTEXT_SIZE | CONTEXT_SIZE << 16);
        } else if (size) {
            db_put(file, records[id], 8, size);
            db_put(file, records[id] + 0x08, 8, first);
        }
    }
    db_end_section(file, CONTEXTS, start);
    free(records);
}

void db_write_meta(const struct database *database, struct db_file *meta) {
    struct writer writer = {.database = database, .profile = database->profile, .file = meta};
    db_begin(meta, "meta", SECTIONS);
    write_general(&writer);
    write_metrics(&writer);
    write_strings(&writer);
    write_code(&writer);
    write_contexts(&writer);
    db_end(meta, "_meta.db");
    idmap_free(&writer.strings);
    idmap_free(&writer.file_ids);
    VEC_FREE(writer.file_names);
}
