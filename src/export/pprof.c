/* pprof.c: a gzipped protocol buffer. Messages that follow each other merge into one, so it is
 * written a sample or a location at a time, and never held whole. */
#include "base/gzip.h"
#include "base/text.h"
#include "export/figures.h"
#include "pprof.pb-c.h"

/* Continuous profilers know a heap or a CPU profile by these names, in this order. */
static const char *const go_names[][2] = {{"alloc_count", "alloc_objects"},
                                          {"alloc_bytes", "alloc_space"},
                                          {"leaked_count", "inuse_objects"},
                                          {"leaked_bytes", "inuse_space"},
                                          {"cpu_time", "cpu"}};

/* libdeflate cannot stream, so a larger profile is written as several gzip members. */
enum { GZIP_MEMBER_SIZE = 32 << 20 };

struct writer {
    const struct profile *profile;
    const struct sums *sums;
    size_t *columns; /* in the order in which they are written */
    struct interned strings;
    struct bytes pending;
    FILE *out;
};

static void compress_pending(struct writer *writer) {
    struct bytes gzip = gzip_compress(&writer->pending, GZIP_FASTEST);
    fwrite(gzip.items, 1, gzip.count, writer->out);
    VEC_FREE(gzip);
    writer->pending.count = 0;
}

static void emit(struct writer *writer, const Pprof__Profile *part) {
    if (writer->pending.count >= GZIP_MEMBER_SIZE) compress_pending(writer);
    VEC_RESERVE(writer->pending, writer->pending.count + pprof__profile__get_packed_size(part) + 1);
    writer->pending.count +=
        pprof__profile__pack(part, (uint8_t *)writer->pending.items + writer->pending.count);
}

#define EMIT_ONE(writer, field, message)                   \
    do {                                                   \
        Pprof__Profile part = PPROF__PROFILE__INIT;        \
        part.n_##field = 1;                                \
        part.field = (__typeof__(*part.field)[]){message}; \
        emit(writer, &part);                               \
    } while (0)

static int64_t string(struct writer *writer, const char *text) {
    char *safe = text_safe(text ? text : "");
    size_t known = writer->strings.texts.count;
    uint32_t id = intern(&writer->strings, safe);
    ProtobufCBinaryData bytes = {strlen(safe), (uint8_t *)safe};
    if (id == known) EMIT_ONE(writer, strings, bytes);
    free(safe);
    return id;
}

static size_t go_rank(const struct metric *metric) {
    size_t rank = 0;
    while (rank < COUNT_OF(go_names) && strcmp(go_names[rank][0], metric->name) != 0) rank++;
    return rank;
}

static Pprof__ValueType type_of(struct writer *writer, const struct metric *metric) {
    static const char *const units[] = {"count", "bytes", "nanoseconds"};
    Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
    size_t rank = go_rank(metric);
    type.name = string(writer, rank < COUNT_OF(go_names) ? go_names[rank][1] : metric->name);
    type.unit = string(writer, units[metric->unit]);
    return type;
}

static void write_types(struct writer *writer) {
    size_t count = 0;
    for (size_t rank = 0; rank <= COUNT_OF(go_names); rank++)
        for (size_t column = 0; column < sums_columns(writer->sums); column++)
            if (go_rank(sums_metric(writer->sums, column)) == rank)
                writer->columns[count++] = column;
    for (size_t i = 0; i < count; i++) {
        Pprof__ValueType type = type_of(writer, sums_metric(writer->sums, writer->columns[i]));
        EMIT_ONE(writer, sample_types, &type);
        if (!sums_marks(writer->sums, i)) continue;
        char *label = export_metric_label(writer->sums, i);
        int64_t comment = string(writer, label);
        EMIT_ONE(writer, comments, comment);
        free(label);
    }
}

static void write_run(struct writer *writer) {
    const struct process_record *first = &writer->profile->processes.items[0].record;
    const struct metric *lead = sums_metric(writer->sums, 0);
    Pprof__ValueType period = type_of(writer, lead);
    Pprof__Profile run = PPROF__PROFILE__INIT;
    run.default_sample_type = period.name;
    if (lead->unit == UNIT_BYTES) period.name = string(writer, "space");
    run.period_type = &period;
    run.period = lead->period ? (int64_t)lead->period : 1;
    run.start_unix_ns = (int64_t)first->start_unix_ns;
    run.duration_ns = (int64_t)first->end_ns;
    emit(writer, &run);
}

static void write_mapping(struct writer *writer, size_t module) {
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = module + 1;
    mapping.file = string(writer, writer->profile->modules.items[module].path);
    /* Or the reader would go looking for the binary. */
    mapping.has_functions = mapping.has_files = mapping.has_lines = mapping.has_inlined_frames =
        true;
    EMIT_ONE(writer, mappings, &mapping);
}

/* The reader takes the first mapping for the program. */
static void write_mappings(struct writer *writer) {
    for (int executables = 1; executables >= 0; executables--)
        for (size_t i = 0; i < writer->profile->modules.count; i++)
            if (!!(writer->profile->modules.items[i].flags & MODULE_EXECUTABLE) == executables)
                write_mapping(writer, i);
}

static void write_locations(struct writer *writer) {
    struct idmap functions = {0};
    for (uint32_t id = 1; id < writer->profile->frames.count; id++) {
        const struct frame *frame = &writer->profile->frames.items[id];
        const struct function *source = &writer->profile->functions.items[frame->function];
        Pprof__Function function = PPROF__FUNCTION__INIT;
        function.name = string(writer, source->name);
        function.file = string(writer, frame->file);
        function.id =
            idmap_add(&functions, idmap_pair(frame->function, (uint32_t)function.file), id);
        if (function.id == id) EMIT_ONE(writer, functions, &function);
        Pprof__Line line = PPROF__LINE__INIT;
        line.function = function.id;
        line.number = frame->line;
        Pprof__Location location = PPROF__LOCATION__INIT;
        location.id = id;
        location.mapping = source->module + 1;
        location.n_lines = 1;
        location.lines = (Pprof__Line *[]){&line};
        EMIT_ONE(writer, locations, &location);
    }
    idmap_free(&functions);
}

static void write_samples(struct writer *writer) {
    const struct labelled_tree *paths = &writer->profile->paths;
    VEC(uint64_t) stack = {0};
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.n_values = sums_columns(writer->sums);
    sample.values = xcalloc(sample.n_values, sizeof *sample.values);
    for (uint32_t path = 1; path < paths->nodes.count; path++) {
        if (sums_is_empty(writer->sums, path)) continue;
        for (size_t i = 0; i < sample.n_values; i++)
            sample.values[i] = sums_value(writer->sums, path, writer->columns[i]);
        stack.count = 0;
        for (uint32_t node = path; node; node = paths->nodes.items[node].parent)
            VEC_PUSH(stack, paths->nodes.items[node].label);
        sample.n_locations = stack.count;
        sample.locations = stack.items;
        EMIT_ONE(writer, samples, &sample);
    }
    free(sample.values);
    VEC_FREE(stack);
}

static bool write_pprof(const struct export_request *request, struct error *err) {
    struct sums *sums = export_figures(request, err);
    if (!sums) return false;
    struct writer writer = {
        .profile = request->selection->profile, .sums = sums, .out = request->out};
    writer.columns = xcalloc(sums_columns(sums), sizeof *writer.columns);
    string(&writer, "");
    write_types(&writer);
    write_run(&writer);
    write_mappings(&writer);
    write_locations(&writer);
    write_samples(&writer);
    compress_pending(&writer);
    VEC_FREE(writer.pending);
    interned_free(&writer.strings);
    free(writer.columns);
    sums_free(sums);
    return true;
}

const struct export_format export_pprof = {
    "pprof", "for go tool pprof, and services that take Go's heap profiles", EXPORT_BINARY,
    write_pprof};
