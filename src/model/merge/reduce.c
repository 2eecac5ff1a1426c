#include "model/merge/reduce.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "base/os.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/text.h"
#include "model/load/ranks.h"
#include "model/merge/canonical_order.h"
#include "model/merge/inputs.h"

struct reducer {
    struct team team;
    size_t workers;
    VEC(const char *) profiles;
    VEC(const char *) name_files;
    bool *left_out; /* for each profile */
    struct names *names;
    struct loader **loaders; /* one for each worker */
    size_t stride;           /* between the loaders that are being joined */
    pthread_mutex_t lock;    /* for `names` until they are frozen, and `occurrences` */
    struct bytes occurrences;
};

static struct bytes share_alone(struct bytes own) {
    struct bytes all = {0};
    bytes_add(&all, own.items, own.count);
    return all;
}

static const struct team ALONE = {.size = 1, .share = share_alone};

/* Files are dealt out to the team in turn. */
static size_t own_count(const struct reducer *reducer, size_t count) {
    return (count + reducer->team.size - 1 - reducer->team.rank) / reducer->team.size;
}

static uint32_t own_file(const struct reducer *reducer, size_t index) {
    return index * reducer->team.size + reducer->team.rank;
}

/* Runs a step that notes what occurs in each of our files, and returns the whole team's overlaps.
 */
static struct overlaps find_overlaps(struct reducer *reducer, const char *task, size_t count,
                                     parallel_step *step) {
    parallel_for(task, own_count(reducer, count), reducer->workers, step, reducer);
    struct bytes all = reducer->team.share(reducer->occurrences);
    struct overlaps overlaps = merge_inputs_overlaps((const struct occurrence *)all.items,
                                                     all.count / sizeof(struct occurrence));
    VEC_FREE(all);
    VEC_FREE(reducer->occurrences);
    return overlaps;
}

static void inspect_names(void *context, size_t worker, size_t index) {
    (void)worker;
    struct reducer *reducer = context;
    struct occurrence occurrence = {HASH_START, own_file(reducer, index), 0};
    int fd = open(reducer->name_files.items[occurrence.file], O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) return;
    char chunk[32 << 10];
    for (ssize_t size; (size = read(fd, chunk, sizeof chunk)) > 0;)
        occurrence.identity = bytes_hash(occurrence.identity, chunk, (size_t)size);
    close(fd);
    pthread_mutex_lock(&reducer->lock);
    bytes_add(&reducer->occurrences, &occurrence, sizeof occurrence);
    pthread_mutex_unlock(&reducer->lock);
}

/* Everyone loads the same names in the same order, but no two files with the same content. */
static void load_names(struct reducer *reducer) {
    struct overlaps copies =
        find_overlaps(reducer, "reading names", reducer->name_files.count, inspect_names);
    VEC_EACH(copy, copies) reducer->name_files.items[copy->file] = NULL;
    VEC_FREE(copies);
    struct error problem;
    VEC_EACH(path, reducer->name_files)
        if (*path && !names_load(reducer->names, *path, &problem))
            loader_note_problem(reducer->loaders[0], problem.text, false);
}

static void inspect_members(struct reducer *reducer, struct image *image, uint32_t file) {
    struct merged merged;
    struct error ignored;
    if (merged_read(&merged, image, "", &ignored)) {
        pthread_mutex_lock(&reducer->lock);
        VEC_EACH(member, merged.members)
            bytes_add(&reducer->occurrences,
                      &(struct occurrence){member->identity, file, UINT32_MAX},
                      sizeof(struct occurrence));
        pthread_mutex_unlock(&reducer->lock);
    }
    merged_free(&merged);
}

/* What is wrong with a file is noted when it is read again. */
static void inspect_profile(void *context, size_t worker, size_t index) {
    (void)worker;
    struct reducer *reducer = context;
    uint32_t file = own_file(reducer, index);
    const char *path = reducer->profiles.items[file];
    struct error ignored;
    struct image *image = names_open_image(path);
    if (image && !image_process(image)->pid) {
        image_close(image);
        image = image_open(path, &ignored);
    }
    if (!image) return;
    if (image_is_merged(image)) {
        inspect_members(reducer, image, file);
        return;
    }
    struct occurrence occurrence = {profile_identify(image, path), file,
                                    profile_completeness(image)};
    pthread_mutex_lock(&reducer->lock);
    bytes_add(&reducer->occurrences, &occurrence, sizeof occurrence);
    names_want(reducer->names, image);
    pthread_mutex_unlock(&reducer->lock);
    image_close(image);
}

static void list_inputs(struct reducer *reducer) {
    struct overlaps overlaps =
        find_overlaps(reducer, "reading profiles", reducer->profiles.count, inspect_profile);
    VEC_EACH(overlap, overlaps) {
        reducer->left_out[overlap->file] = true;
        if (reducer->team.rank) continue;
        const char *file = reducer->profiles.items[overlap->file];
        const char *kept = reducer->profiles.items[overlap->kept];
        char *text = overlap->is_loss
                         ? text_format("%s shares some processes with %s, and a merge cannot be "
                                       "taken apart; merge their inputs instead",
                                       file, kept)
                         : profile_repeat_text(file, kept);
        loader_note_problem(reducer->loaders[0], text, overlap->is_loss);
        free(text);
    }
    VEC_FREE(overlaps);
}

/* Takes the image. It is NULL if it could not be opened, and `err` then says why. */
static void add_merged(struct loader *loader, struct image *image, const char *name,
                       struct error *err) {
    struct merged merged = {0};
    if (image && merged_read(&merged, image, name, err))
        loader_sum_merged(loader, &merged);
    else
        loader_note_problem(loader, err->text, true);
    merged_free(&merged);
}

static void add_profile(void *context, size_t worker, size_t index) {
    struct reducer *reducer = context;
    uint32_t file = own_file(reducer, index);
    if (reducer->left_out[file]) return;
    const char *path = reducer->profiles.items[file];
    struct error problem;
    struct image *image = image_open(path, &problem);
    if (image && !image_is_merged(image))
        loader_sum_image(reducer->loaders[worker], image, path);
    else
        add_merged(reducer->loaders[worker], image, path, &problem);
}

static void join_pair(void *context, size_t worker, size_t index) {
    (void)worker;
    struct reducer *reducer = context;
    struct loader **pair = &reducer->loaders[2 * reducer->stride * index];
    struct merged other = loader_finish_merge(pair[reducer->stride]);
    loader_sum_merged(*pair, &other);
    merged_free(&other);
}

static void join_workers(struct reducer *reducer) {
    for (reducer->stride = 1; reducer->stride < reducer->workers; reducer->stride *= 2) {
        size_t pairs = (reducer->workers + reducer->stride - 1) / (2 * reducer->stride);
        parallel_for("joining", pairs, pairs, join_pair, reducer);
    }
}

static void receive_part(const struct team *team, size_t from, struct loader *loader) {
    struct bytes bytes = team->receive(from);
    struct error err;
    struct image *image = image_from_bytes(bytes.items, bytes.count, "a rank's part", &err);
    add_merged(loader, image, "a rank's part", &err);
    VEC_FREE(bytes);
}

/* A binomial tree: each member takes in those below it, and hands the sum on towards rank 0. */
static struct merged join_team(const struct team *team, struct loader *loader) {
    size_t step = 1;
    for (; step < team->size && !(team->rank & step); step *= 2)
        if (team->rank + step < team->size) receive_part(team, team->rank + step, loader);
    struct merged merged = loader_finish_merge(loader);
    if (!team->rank) return merged;
    struct bytes bytes = merged_pack(&merged);
    team->send(team->rank - step, bytes);
    VEC_FREE(bytes);
    return merged;
}

static void take_lines(struct reducer *reducer, struct bytes lines) {
    for (size_t at = 0; at < lines.count; at += strlen(lines.items + at) + 1) {
        const char *line = lines.items + at;
        if (*line == INPUT_PROFILE)
            VEC_PUSH(reducer->profiles, line + 1);
        else if (*line == INPUT_NAMES)
            VEC_PUSH(reducer->name_files, line + 1);
        else if (!reducer->team.rank)
            loader_note_problem(reducer->loaders[0], line + 1, *line == INPUT_LOSS);
    }
    reducer->left_out = xcalloc(reducer->profiles.count, sizeof *reducer->left_out);
}

static struct merged add_up(struct reducer *reducer, struct bytes lines) {
    reducer->names = names_new();
    reducer->loaders = xcalloc(reducer->workers, sizeof(struct loader *));
    for (size_t i = 0; i < reducer->workers; i++)
        reducer->loaders[i] = loader_new(LOAD_FOR_MERGE, reducer->names);
    take_lines(reducer, lines);
    load_names(reducer);
    list_inputs(reducer);
    progress_show("looking up names", 0, 0);
    names_resolve(reducer->names);
    names_freeze(reducer->names);
    parallel_for("merging profiles", own_count(reducer, reducer->profiles.count), reducer->workers,
                 add_profile, reducer);
    join_workers(reducer);
    struct merged merged = join_team(&reducer->team, reducer->loaders[0]);
    names_free(reducer->names);
    free(reducer->loaders);
    free(reducer->left_out);
    VEC_FREE(reducer->profiles);
    VEC_FREE(reducer->name_files);
    return merged;
}

/* What a report of the file will say of its inputs, with one process in memory at a time. */
static void describe(const struct merged *merged, struct reduced *result) {
    *result =
        (struct reduced){.processes = merged->members.count, .paths = merged->paths.count - 1};
    VEC_EACH(problem, merged->problems)
        VEC_PUSH(result->warnings,
                 text_format("left out: %s", merged_string(merged, problem->text)));
    struct profile *profile = profile_new("");
    struct job job = {0};
    VEC_EACH(member, merged->members) {
        if (!merged_open_member(merged, member, profile)) continue;
        const struct process *process = profile->processes.items;
        if (process->damage) VEC_PUSH(result->warnings, process_damage_text(process));
        job_add(&job, process);
        profile_clear_processes(profile);
    }
    job_conclude(&job, profile);
    VEC_EACH(warning, profile->warnings) VEC_PUSH(result->warnings, xstrdup(*warning));
    profile_free(profile);
}

static bool conclude(const struct merged *merged, const char *output, struct reduced *result,
                     struct error *err) {
    if (!merged->members.count)
        return error_set(err, "nothing could be merged: %s",
                         merged->problems.count
                             ? merged_string(merged, merged->problems.items[0].text)
                             : "no input is a profile; name a run's directory or a merged file");
    os_survive_file_limit();
    progress_show("writing", 0, 0);
    if (!merged_write(merged, output, err)) return false;
    describe(merged, result);
    return true;
}

bool reduce(const struct reduction *reduction, struct reduced *result, struct error *err) {
    struct reducer reducer = {.team = reduction->team ? *reduction->team : ALONE,
                              .workers = reduction->threads,
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    *result = (struct reduced){0};
    struct bytes own = {0};
    bool leads = !reducer.team.rank;
    /* After a refusal the others get no lines, and so have nothing to do. */
    bool ok = !leads || merge_inputs_list(reduction->inputs, reduction->input_count,
                                          reduction->output, &own, err);
    struct bytes lines = reducer.team.share(own);
    struct merged merged = add_up(&reducer, lines);
    ok = ok && (!leads || conclude(&merged, reduction->output, result, err));
    progress_end();
    merged_free(&merged);
    VEC_FREE(lines);
    VEC_FREE(own);
    return ok;
}

struct image *reduce_in_memory(const char *directory) {
    struct reducer reducer = {ALONE, os_cores(), .lock = PTHREAD_MUTEX_INITIALIZER};
    struct bytes lines = {0};
    struct error ignored;
    merge_inputs_list((char *const *)&directory, 1, NULL, &lines, &ignored);
    struct merged merged = add_up(&reducer, lines);
    struct bytes bytes = merged.members.count ? merged_pack(&merged) : (struct bytes){0};
    merged_free(&merged);
    struct image *image =
        bytes.count ? image_from_bytes(bytes.items, bytes.count, directory, &ignored) : NULL;
    VEC_FREE(bytes);
    VEC_FREE(lines);
    return image;
}
