/* These tests walk the rows of format/tables.h, so they cover a new table as soon as it has one. */
#include "model/load/steps.h"
#include "model/merge/canonical_order.h"
#include "store/schema.h"
#include "test.h"

static const uint32_t all_types[] = {FORMAT_TABLES(TABLE_AS_TYPE)};
static const uint32_t profile_types[] = {PROFILE_TABLES(TABLE_AS_TYPE)};
static struct error err;

static bool is_kept(uint32_t type) {
    return table_row(type)->rule == MERGE_KEEP || table_row(type)->rule == MERGE_SHORTEN;
}

static void fields_lie_in_their_records_and_name_tables(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(all_types); i++) {
        const struct table_row *row = table_row(all_types[i]);
        assert_non_null(row);
        for (const struct id_field *field = row->ids; field->table; field++) {
            assert_non_null(table_row(field->table));
            assert_true(field->offset + sizeof(uint32_t) <= row->record_size);
            /* One that is listed twice would be renumbered twice. */
            for (const struct id_field *other = row->ids; other < field; other++)
                assert_int_not_equal(other->offset, field->offset);
        }
    }
    assert_null(table_row(9999));
}

static void a_process_refers_only_to_what_is_copied_later_and_kept(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(profile_types); i++) {
        uint32_t type = profile_types[i];
        for (const struct id_field *field = table_row(type)->ids; field->table; field++) {
            assert_true(table_copy_rank(field->table) <= table_copy_rank(type));
            assert_true(!is_kept(type) || field->table == TABLE_STRINGS ||
                        field->table == TABLE_NODES || is_kept(field->table));
        }
    }
}

/* Each process has a text of its own, and a call path of its own that ends in a frame of that name.
 */
static const char *const texts[] = {NULL, "zebra", "antelope", "moose"};
enum { PROCESSES = 3, UNUSED_BYTES = 40, LAST_NODE = 2 };

static uint32_t sample_id(void *text, uint32_t table, uint32_t id) {
    return table == TABLE_STRINGS ? *(uint32_t *)text : table == TABLE_NODES ? LAST_NODE : id;
}

/* A process that has two records in each table whose rule is `last_rule` or comes before it. */
static struct image *sample_image(uint32_t pid, enum merge_rule last_rule) {
    struct bytes strings = {0};
    bytes_add(&strings, (char[UNUSED_BYTES]){0}, UNUSED_BYTES);
    uint32_t outer = bytes_add_string(&strings, "outer");
    uint32_t text = bytes_add_string(&strings, texts[pid]);
    const struct frame_record frames[] = {
        {0}, {.kind = FRAME_LOGICAL, .name = outer}, {.kind = FRAME_LOGICAL, .name = text}};
    const struct node_record nodes[] = {{0}, {0, 1}, [LAST_NODE] = {1, 2}};
    VEC(struct stored_table) tables = {0};
    for (size_t i = 0; i < COUNT_OF(profile_types); i++) {
        uint32_t type = profile_types[i];
        const struct table_row *row = table_row(type);
        if (row->rule == MERGE_CONVERT || row->rule > last_rule) continue;
        size_t count = type == TABLE_PROCESS ? 1 : 2;
        void *records = xcalloc(count, row->record_size);
        void *last = (char *)records + (count - 1) * row->record_size;
        if (type == TABLE_METRICS) ((struct metric_record *)last)->kind = METRIC_FORMULA;
        if (type == TABLE_PROCESS)
            *(struct process_record *)last =
                (struct process_record){.pid = pid, .end = END_EXIT, .end_ns = 1, .rank = -1};
        table_translate_ids(type, last, 1, sample_id, &text);
        VEC_PUSH(tables, (struct stored_table){type, row->record_size, count, records});
    }
    size_t owned = tables.count;
    VEC_PUSH(tables, (struct stored_table){TABLE_STRINGS, 1, strings.count, strings.items});
    VEC_PUSH(tables, (struct stored_table){TABLE_FRAMES, sizeof *frames, COUNT_OF(frames), frames});
    VEC_PUSH(tables, (struct stored_table){TABLE_NODES, sizeof *nodes, COUNT_OF(nodes), nodes});
    struct bytes file = tables_pack(tables.items, tables.count);
    struct image *image = image_from_bytes(file.items, file.count, texts[pid], &err);
    for (size_t i = 0; i < owned; i++) free((void *)tables.items[i].records);
    VEC_FREE(tables);
    VEC_FREE(strings);
    VEC_FREE(file);
    return image;
}

/* Reads the last record as a feature would. */
static void assert_table_reads(const struct profile *profile, const struct process *process,
                               uint32_t type) {
    const struct table_row *row = table_row(type);
    size_t count;
    const char *records = image_table(process->image, type, row->record_size, &count);
    assert_int_equal(count, type == TABLE_PROCESS ? 1 : 2);
    for (const struct id_field *field = row->ids; field->table; field++) {
        uint32_t id = *(const uint32_t *)(records + (count - 1) * row->record_size + field->offset);
        const char *text = texts[process->record.pid];
        if (field->table == TABLE_STRINGS)
            assert_string_equal(image_string(process->image, id), text);
        if (field->table != TABLE_NODES) continue;
        uint32_t path = process_path(process, id);
        assert_string_equal(path_function(profile, path)->name, text);
        assert_string_equal(path_function(profile, path_parent(profile, path))->name, "outer");
    }
}

/* Finishes the loader. With `has_all`, no table may be shortened or left out. */
static void assert_tables_read(struct loader *loader, struct names *names, bool has_all) {
    struct profile *profile = loader_finish(loader, names);
    assert_int_equal(profile->processes.count, PROCESSES);
    VEC_EACH(process, profile->processes) {
        assert_null(process->damage);
        for (size_t i = 0; i < COUNT_OF(profile_types); i++) {
            enum merge_rule rule = table_row(profile_types[i])->rule;
            size_t count;
            if (rule == MERGE_KEEP || (has_all && rule != MERGE_CONVERT && rule <= MERGE_DROP))
                assert_table_reads(profile, process, profile_types[i]);
            else if (rule == MERGE_DROP || rule == MERGE_NEVER)
                assert_null(image_table(process->image, profile_types[i], 1, &count));
        }
    }
    profile_free(profile);
    loader_free(loader);
}

static void a_plain_profile_has_every_table(void **state) {
    struct loader *loader = loader_new(LOAD_FOR_REPORT, NULL);
    for (uint32_t pid = 1; pid <= PROCESSES; pid++)
        loader_add_image(loader, sample_image(pid, MERGE_DROP), texts[pid]);
    assert_tables_read(loader, *state, true);
}

static void a_closing_report_has_every_table(void **state) {
    struct loader *loader = loader_new(LOAD_FOR_CLOSING, *state);
    loader_sum_image(loader, sample_image(1, MERGE_DROP), texts[1]);
    loader_sum_image(loader, sample_image(2, MERGE_DROP), texts[2]);
    loader_sum_image(loader, sample_image(3, MERGE_NEVER), texts[3]);
    assert_true(loader_has_summed(loader, texts[1]) && loader_has_summed(loader, texts[2]));
    assert_false(loader_has_summed(loader, texts[3]));
    loader_add_summed(loader, texts[2]);
    loader_add_image(loader, sample_image(3, MERGE_DROP), texts[3]);
    loader_add_summed(loader, texts[1]);
    assert_tables_read(loader, *state, true);
}

/* With LOAD_FOR_CLOSING, the file gets a closing report's summary, which has more tables. */
static struct merged merge_one(struct names *names, enum load_purpose purpose,
                               enum merge_rule last_rule, uint32_t pid) {
    struct loader *loader = loader_new(purpose, names);
    loader_sum_image(loader, sample_image(pid, last_rule), texts[pid]);
    VEC_EACH(summary, loader->sums.summaries) {
        loader->merged.summaries = image_pack(*summary);
        loader->merged.members.items->summary_size = loader->merged.summaries.count;
    }
    return loader_finish_merge(loader);
}

/* The file that comes of merging each process alone, and then the results in the given order. */
static struct bytes merge_twice(struct names *names, enum load_purpose purpose,
                                enum merge_rule last_rule, const uint32_t pids[PROCESSES]) {
    struct loader *all = loader_new(LOAD_FOR_MERGE, names);
    for (size_t i = 0; i < PROCESSES; i++) {
        struct merged part = merge_one(names, purpose, last_rule, pids[i]);
        loader_sum_merged(all, &part);
        merged_free(&part);
    }
    struct merged merged = loader_finish_merge(all);
    struct bytes file = merged_pack(&merged);
    merged_free(&merged);
    return file;
}

static void assert_merges_read(struct names *names, enum load_purpose purpose,
                               enum merge_rule last_rule) {
    struct bytes file = merge_twice(names, purpose, last_rule, (uint32_t[]){1, 2, 3});
    struct bytes other = merge_twice(names, purpose, last_rule, (uint32_t[]){3, 1, 2});
    assert_int_equal(file.count, other.count);
    assert_memory_equal(file.items, other.items, file.count);
    struct loader *loader = loader_new(LOAD_FOR_REPORT, NULL);
    struct image *image = image_from_bytes(file.items, file.count, "merged", &err);
    assert_true(loader_add_merged_file(loader, image, "merged", &err));
    assert_tables_read(loader, names, purpose == LOAD_FOR_CLOSING);
    VEC_FREE(file);
    VEC_FREE(other);
}

static void a_merge_of_merges_has_the_kept_tables_alone(void **state) {
    assert_merges_read(*state, LOAD_FOR_MERGE, MERGE_NEVER);
}

/* A closing report's summaries stand in for those of a kept table that names nodes. */
static void nodes_keep_their_paths_through_merges(void **state) {
    assert_merges_read(*state, LOAD_FOR_CLOSING, MERGE_DROP);
}

static void a_merged_file_with_an_id_out_of_range_is_refused(void **state) {
    static const uint32_t types[] = {MERGED_FILE_TABLES(TABLE_AS_TYPE)};
    struct merged merged = merge_one(*state, LOAD_FOR_CLOSING, MERGE_DROP, 1);
    VEC_PUSH(merged.problems, (struct merged_problem_record){0});
    VEC_PUSH(merged.calls, (struct merged_call_record){0});
    VEC_PUSH(merged.linkages, (struct merged_linkage_record){0});
    VEC_PUSH(merged.sites, (struct figures_record){.process_group = 1, .place = 1});
    VEC_PUSH(merged.spreads, (struct spread_record){.process_group = 1, .path = 1});
    VEC_PUSH(merged.losses, (struct group_loss_record){.process_group = 1});
    VEC_PUSH(merged.lifetimes, (struct group_lifetime_record){.process_group = 1, .path = 1});
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        struct stored_table table = merged_table(&merged, types[i]);
        assert_int_not_equal(table.count, 0);
        for (const struct id_field *field = table_row(types[i])->ids; field->table; field++) {
            uint32_t *id = (uint32_t *)((char *)table.records + field->offset);
            const uint32_t values[] = {merged_table(&merged, field->table).count, *id};
            for (size_t is_sound = 0; is_sound < 2; is_sound++) {
                *id = values[is_sound];
                struct bytes file = merged_pack(&merged);
                struct image *image = image_from_bytes(file.items, file.count, "merged", &err);
                struct merged read;
                assert_int_equal(merged_read(&read, image, "merged", &err), is_sound);
                merged_free(&read);
                VEC_FREE(file);
            }
        }
    }
    merged_free(&merged);
}

static int make_names(void **state) {
    *state = names_new();
    return 0;
}

static int free_names(void **state) {
    names_free(*state);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_lie_in_their_records_and_name_tables),
        cmocka_unit_test(a_process_refers_only_to_what_is_copied_later_and_kept),
        cmocka_unit_test(a_plain_profile_has_every_table),
        cmocka_unit_test(a_closing_report_has_every_table),
        cmocka_unit_test(a_merge_of_merges_has_the_kept_tables_alone),
        cmocka_unit_test(nodes_keep_their_paths_through_merges),
        cmocka_unit_test(a_merged_file_with_an_id_out_of_range_is_refused),
    };
    return cmocka_run_group_tests(tests, make_names, free_names);
}
