#include "model/load/loader.h"

#include "base/progress.h"
#include "base/text.h"
#include "model/load/steps.h"
#include "store/schema.h"

struct loader *loader_new(enum load_purpose purpose, struct names *names) {
    struct loader *loader = xcalloc(1, sizeof *loader);
    loader->purpose = purpose;
    loader->profile = profile_new("");
    loader->names = names;
    loader->names_later = purpose == LOAD_FOR_CLOSING;
    if (purpose == LOAD_FOR_REPORT) return loader;
    bytes_add_string(&loader->merged.strings, "");
    VEC_PUSH(loader->merged.process_groups, (struct process_group_record){0});
    VEC_PUSH(loader->sums.first_spreads, 0);
    return loader;
}

void loader_free(struct loader *loader) {
    if (!loader) return;
    struct idmap *maps[] = {&loader->metrics,  &loader->modules,    &loader->functions,
                            &loader->places,   &loader->frames,     &loader->calls,
                            &loader->name_ids, &loader->binary_ids, &loader->linkages,
                            &loader->overloads};
    for (size_t i = 0; i < COUNT_OF(maps); i++) idmap_free(maps[i]);
    VEC_EACH(binary, loader->binaries) idmap_free(&binary->addresses);
    VEC_FREE(loader->call_list);
    VEC_FREE(loader->binaries);
    VEC_FREE(loader->addresses);
    VEC_FREE(loader->address_frames);
    accumulator_free(&loader->sums);
    merged_free(&loader->merged);
    profile_free(loader->profile);
    free(loader);
}

void loader_add_image(struct loader *loader, struct image *image, const char *file) {
    profile_add_image(loader->profile, image, file);
}

bool loader_add_merged_file(struct loader *loader, struct image *image, const char *file,
                            struct error *err) {
    struct profile *profile = loader->profile;
    struct merged *merged = &loader->merged;
    bool sound = merged_read(merged, image, file, err);
    VEC_EACH(member, merged->members)
        if (sound && !merged_open_member(merged, member, profile)) sound = merged_refuse(file, err);
    if (!sound) {
        profile_clear_processes(profile);
        merged_free(merged);
        return false;
    }
    VEC_EACH(problem, merged->problems) {
        VEC_PUSH(profile->problems, xstrdup(merged_string(merged, problem->text)));
        profile->lost_images += problem->is_loss != 0;
    }
    return true;
}

static uint32_t member_in_file(const struct loader *loader, const char *file) {
    return idmap_find(&loader->sums.files,
                      intern_find(&loader->profile->strings, text_basename(file)));
}

bool loader_has_summed(const struct loader *loader, const char *file) {
    return member_in_file(loader, file) != IDMAP_NONE;
}

void loader_add_summed(struct loader *loader, const char *file) {
    uint32_t id = member_in_file(loader, file);
    merged_add_member(&loader->merged, &loader->merged.members.items[id], loader->profile,
                      loader->sums.summaries.items[id], file);
    loader->sums.summaries.items[id] = NULL;
}

/* An end that is not on record may yet be told by a later image, and change the figures. */
static bool is_needed_whole(const struct loader *loader, const struct process *process) {
    uint32_t type;
    for (size_t i = 0; (type = image_table_type(process->image, i)); i++)
        if (!table_row(type) || table_row(type)->rule == MERGE_NEVER) return true;
    const struct process_record *record = &process->record;
    return record->end == END_UNKNOWN || !record->end_ns || record->rank >= 0 || process->running ||
           image_damage(process->image) || loader_has_summed(loader, process->file) ||
           idmap_find(&loader->sums.identities, process->identity) != IDMAP_NONE;
}

static void sum_process(struct loader *loader, struct process *process) {
    bool is_closing = loader->purpose == LOAD_FOR_CLOSING;
    if (is_closing && is_needed_whole(loader, process)) return;
    loader_load_process(loader, process);
    loader_compile_formulas(loader);
    if (is_closing) {
        if (process->damage) return;
        uint32_t member = loader->merged.members.count;
        idmap_add(&loader->sums.files, intern(&loader->profile->strings, process->file), member);
        idmap_add(&loader->sums.identities, process->identity, member);
    }
    loader_sum_process(loader, process);
}

void loader_sum_image(struct loader *loader, struct image *image, const char *file) {
    sum_process(loader, profile_add_image(loader->profile, image, text_basename(file)));
    profile_clear_processes(loader->profile);
    idmap_free(&loader->metrics);
}

struct profile *loader_finish(struct loader *loader, struct names *names) {
    struct profile *profile = loader->profile;
    loader->names = names;
    profile->is_added_early = loader->names_later;
    uint32_t *paths = loader->names_later ? loader_name_paths(loader) : NULL;
    profile_order_processes(profile);
    for (size_t i = 0; i < profile->processes.count; i++) {
        progress_show("merging call paths", i, profile->processes.count);
        loader_load_process(loader, &profile->processes.items[i]);
    }
    loader_compile_formulas(loader);
    if (loader->merged.image) paths = loader_add_merged_paths(loader, &loader->merged);
    if (paths) loader_add_shared_figures(loader, paths);
    free(paths);
    merged_free(&loader->merged);
    progress_end();
    loader->profile = NULL;
    return profile;
}
