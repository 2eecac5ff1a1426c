#include "model/load/merged.h"

#include "store/tables.h"

/* A process group's key names each of its metrics, which bounds their number. */
enum { KEY_BYTES_PER_METRIC = 2 };

bool image_is_merged(struct image *image) {
    size_t count;
    return IMAGE_RECORDS(image, TABLE_MEMBERS, &count) != NULL;
}

bool merged_refuse(const char *name, struct error *err) {
    return error_set(err, "%s is a damaged merged file; copy it again, or merge its inputs again",
                     name);
}

static bool is_string(const struct merged *merged, uint32_t id) {
    return id < merged->strings.count && (!id || !merged->strings.items[id - 1]);
}

static bool is_process_group(const struct merged *merged, uint32_t id) {
    return id && id < merged->process_groups.count;
}

static bool names_are_sound(const struct merged *merged) {
    bool sound = merged->modules.count && merged->functions.count && merged->frames.count &&
                 merged->paths.count;
    VEC_EACH(problem, merged->problems) sound &= is_string(merged, problem->text);
    VEC_EACH(module, merged->modules)
        sound &= is_string(merged, module->path) && module->quality <= NAMES_FILE_DIFFERS;
    VEC_EACH(function, merged->functions)
        sound &= is_string(merged, function->name) && function->module < merged->modules.count &&
                 function->kind >= FRAME_CODE && function->kind <= FRAME_DATA;
    VEC_EACH(frame, merged->frames)
        sound &= is_string(merged, frame->file) && frame->function < merged->functions.count;
    VEC_EACH(linkage, merged->linkages)
        sound &= is_string(merged, linkage->text) && linkage->frame < merged->frames.count;
    VEC_EACH(call, merged->calls) sound &= call->frame < merged->frames.count;
    for (size_t id = 1; id < merged->paths.count; id++) {
        struct node_record path = merged->paths.items[id];
        sound &= path.parent < id && path.frame && path.frame < merged->frames.count;
    }
    return sound;
}

static bool figures_are_sound(const struct merged *merged) {
    bool sound = true;
    size_t paths = merged->paths.count;
    uint64_t metrics = 0;
    VEC_EACH(process_group, merged->process_groups) {
        sound &= is_string(merged, process_group->key);
        metrics += process_group->metric_count;
    }
    uint64_t offset = 0;
    VEC_EACH(member, merged->members) {
        sound &= is_process_group(merged, member->process_group) &&
                 is_string(merged, member->file) && is_string(merged, member->damage) &&
                 member->summary_offset == offset;
        offset += member->summary_size;
    }
    VEC_EACH(site, merged->sites)
        sound &= is_process_group(merged, site->process_group) && site->place &&
                 site->place < paths && site->tag < SIZE_CLASSES;
    VEC_EACH(spread, merged->spreads)
        sound &= is_process_group(merged, spread->process_group) && spread->path &&
                 spread->path < paths &&
                 spread->metric < merged->process_groups.items[spread->process_group].metric_count;
    VEC_EACH(loss, merged->losses)
        sound &= is_process_group(merged, loss->process_group) && loss->path < paths &&
                 loss->owner < paths;
    return sound && offset == merged->summaries.count &&
           metrics * KEY_BYTES_PER_METRIC <= merged->strings.count;
}

#define READ(field, record, table) \
    merged->field.items = (void *)image_table(image, table, sizeof(record), &merged->field.count);

bool merged_read(struct merged *merged, struct image *image, const char *name, struct error *err) {
    *merged = (struct merged){.image = image};
    MERGED_TABLES(READ)
    READ(strings, char, TABLE_STRINGS)
    READ(summaries, char, TABLE_PROCESS_SUMMARIES)
    return (!image_damage(image) && merged->strings.count &&
            !merged->strings.items[merged->strings.count - 1] && names_are_sound(merged) &&
            figures_are_sound(merged)) ||
           merged_refuse(name, err);
}

#define AS_TABLE(field, record, table) \
    {table, sizeof(record), merged->field.count, merged->field.items},
#define ALL_TABLES          \
    MERGED_TABLES(AS_TABLE) \
    AS_TABLE(strings, char, TABLE_STRINGS) AS_TABLE(summaries, char, TABLE_PROCESS_SUMMARIES)

bool merged_write(const struct merged *merged, const char *path, struct error *err) {
    const struct stored_table tables[] = {ALL_TABLES};
    return tables_write(path, tables, COUNT_OF(tables), err);
}

struct bytes merged_pack(const struct merged *merged) {
    const struct stored_table tables[] = {ALL_TABLES};
    return tables_pack(tables, COUNT_OF(tables));
}

#define FREE(field, record, table) free(merged->field.items);

void merged_free(struct merged *merged) {
    if (merged->image) {
        image_close(merged->image);
    } else {
        MERGED_TABLES(FREE)
        free(merged->strings.items);
        free(merged->summaries.items);
    }
    *merged = (struct merged){0};
}

/* Returns the profile's id for each frame. */
static uint32_t *graft_frames(const struct merged *merged, struct loader *loader) {
    struct interned *strings = &loader->profile->strings;
    uint32_t *modules = xcalloc(merged->modules.count, sizeof *modules);
    uint32_t *functions = xcalloc(merged->functions.count, sizeof *functions);
    uint32_t *frames = xcalloc(merged->frames.count, sizeof *frames);
    for (size_t id = 1; id < merged->modules.count; id++) {
        const struct merged_module_record *module = &merged->modules.items[id];
        modules[id] = loader_module(loader, merged_string(merged, module->path), module->flags,
                                    module->quality);
    }
    for (size_t id = 1; id < merged->functions.count; id++) {
        const struct merged_function_record *record = &merged->functions.items[id];
        struct function function = {.name_id = intern(strings, merged_string(merged, record->name)),
                                    .module = modules[record->module],
                                    .kind = record->kind,
                                    .unnamed = record->unnamed};
        functions[id] = loader_function(loader, function);
    }
    for (size_t id = 1; id < merged->frames.count; id++) {
        const struct merged_frame_record *frame = &merged->frames.items[id];
        frames[id] = loader_frame(loader, functions[frame->function],
                                  intern(strings, merged_string(merged, frame->file)), frame->line,
                                  frame->inlined, frame->overload);
        loader_note_version(loader, frames[id], frame->version);
        loader->profile->frames.items[frames[id]].allocators |= frame->allocators;
    }
    VEC_EACH(linkage, merged->linkages)
        loader_note_linkage(loader, frames[linkage->frame],
                            intern(strings, merged_string(merged, linkage->text)));
    free(modules);
    free(functions);
    return frames;
}

uint32_t *merged_graft(const struct merged *merged, struct loader *loader) {
    uint32_t *frames = graft_frames(merged, loader);
    VEC_EACH(call, merged->calls) loader_note_call(loader, frames[call->frame], call->address);
    uint32_t *paths = xcalloc(merged->paths.count, sizeof *paths);
    for (size_t id = 1; id < merged->paths.count; id++) {
        struct node_record path = merged->paths.items[id];
        paths[id] = tree_child(&loader->profile->paths, paths[path.parent], frames[path.frame]);
    }
    free(frames);
    return paths;
}

static void restore_statistics(struct process *process) {
    size_t count;
    const struct statistic_record *record = IMAGE_RECORDS(process->image, TABLE_STATISTICS, &count);
    for (; count--; record++)
        for (size_t i = 0; i < STAT_COUNT; i++)
            if (strcmp(statistics[i].key, image_string(process->image, record->key)) == 0)
                process->stats[i] = record->value;
}

bool merged_add_member(const struct merged *merged, const struct member_record *member,
                       struct profile *profile) {
    const char *file = merged_string(merged, member->file);
    struct error ignored;
    struct image *image = image_from_bytes(merged->summaries.items + member->summary_offset,
                                           member->summary_size, file, &ignored);
    size_t sites = 0;
    if (image) IMAGE_RECORDS(image, TABLE_SITES, &sites);
    if (!image || image_damage(image) || sites) {
        image_close(image);
        return false;
    }
    profile_add_image(profile, image, file);
    struct process *process = &profile->processes.items[profile->processes.count - 1];
    process->identity = member->identity;
    process->process_group = member->process_group;
    process->running = member->was_running;
    if (member->damage)
        process->damage = intern_text(&profile->strings, merged_string(merged, member->damage));
    restore_statistics(process);
    return true;
}
