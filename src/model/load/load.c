/* load.c: from a name on the command line to a profile. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "base/progress.h"
#include "base/text.h"
#include "model/load/ranks.h"
#include "model/load/steps.h"
#include "model/merge/reduce.h"
#include "store/directory.h"

enum { BYTES_PER_NODE = 200 }; /* what loading and a report come to need */

static const uint64_t OUTLINE_TABLES = IMAGE_TABLE(TABLE_PROCESS) | IMAGE_TABLE(TABLE_COUNTERS) |
                                       IMAGE_TABLE(TABLE_STRINGS) | IMAGE_TABLE(TABLE_GROUPS) |
                                       IMAGE_TABLE(TABLE_METRICS) | IMAGE_TABLE(TABLE_NOTES);

static bool is_profile_file(const char *name) {
    if (text_ends(name, PROFILE_SUFFIX)) return true;
    struct stat status;
    char magic[sizeof PROFILE_MAGIC] = "";
    FILE *file = stat(name, &status) == 0 && S_ISREG(status.st_mode) ? fopen(name, "re") : NULL;
    bool found = file && fgets(magic, sizeof magic, file) && strcmp(magic, PROFILE_MAGIC) == 0;
    if (file) fclose(file);
    return found;
}

/* An empty directory with a run's default name is a run that recorded nothing: passing over it
 * would present an older run as the latest. */
static bool is_run(const char *name) {
    struct directory listing;
    struct error ignored;
    if (name[0] == '.') return false;
    if (!directory_list(name, &listing, &ignored)) return is_profile_file(name);
    bool found = listing.profiles.count || (!listing.others && text_starts(name, "cairn-"));
    directory_free(&listing);
    return found;
}

static bool is_inside_run(void) {
    struct directory listing;
    struct error ignored;
    bool found = directory_list(".", &listing, &ignored) && listing.names.count;
    directory_free(&listing);
    return found;
}

char *profile_newest(struct error *err) {
    char *newest = is_inside_run() ? xstrdup(".") : directory_newest(is_run);
    if (!newest)
        error_set(err, "there is no profile in this directory; name one, or record one with "
                       "cairn run -- COMMAND");
    return newest;
}

/* One file is read with the names that lie beside it. */
static bool list_files(const char *location, struct directory *files, struct error *err) {
    struct stat status;
    if (stat(location, &status) != 0)
        return error_set(err, "cannot open %s: %s; name a directory that cairn run wrote", location,
                         strerror(errno));
    if (S_ISDIR(status.st_mode)) return directory_list(location, files, err);
    char *parent = text_format("%.*s", (int)(text_basename(location) - location), location);
    struct error ignored;
    directory_list(*parent ? parent : ".", files, &ignored);
    free(parent);
    while (files->profiles.count) free(files->profiles.items[--files->profiles.count]);
    while (files->elsewhere.count) free(files->elsewhere.items[--files->elsewhere.count]);
    VEC_PUSH(files->profiles, xstrdup(location));
    return true;
}

static bool is_of_run(const char *path, const char *run) {
    const char *name = text_basename(path);
    return !run || (text_starts(name, run) && name[strlen(run)] == '.');
}

static void leave_out(struct profile *profile, const char *why) {
    VEC_PUSH(profile->problems, xstrdup(why));
    profile->lost_images++;
}

static void add_merged(struct loader *loader, struct image *image, const char *path, bool alone) {
    struct profile *profile = loader->profile;
    struct error problem;
    if (!alone) {
        VEC_PUSH(profile->problems,
                 text_format("%s is a merged file among others; name it alone, or join them with "
                             "cairn merge",
                             path));
        image_close(image);
    } else if (!loader_add_merged_file(loader, image, profile->location, &problem)) {
        leave_out(profile, problem.text);
    }
}

static uint32_t completeness_of(const struct process *process) {
    return process->process_group
               ? UINT32_MAX
               : profile_completeness(process->image); /* it is added up already */
}

/* If the last process is a copy of another, keeps the better. */
static void drop_if_copy(struct profile *profile, struct idmap *seen) {
    uint32_t last = profile->processes.count - 1;
    struct process copy = profile->processes.items[last];
    uint32_t first = idmap_add(seen, copy.identity, last);
    if (first == last) return;
    struct process *kept = &profile->processes.items[first];
    if (completeness_of(&copy) > completeness_of(kept)) {
        copy = *kept;
        *kept = profile->processes.items[last];
    }
    VEC_PUSH(profile->problems, profile_repeat_text(copy.file, kept->file));
    image_close(copy.image);
    profile->processes.count--;
}

/* Returns whether that added one process. */
static bool open_image(struct loader *loader, const char *path, bool alone,
                       const struct load_options *options) {
    if (loader_has_summed(loader, path)) {
        loader_add_summed(loader, path);
        return true;
    }
    struct error problem;
    struct image *image = options->outline ? image_open_tables(path, OUTLINE_TABLES, &problem)
                                           : image_open(path, &problem);
    bool is_process = image && !image_is_merged(image);
    if (is_process)
        loader_add_image(loader, image, path);
    else if (image)
        add_merged(loader, image, path, alone);
    else
        leave_out(loader->profile, problem.text);
    return is_process;
}

static void open_images(struct loader *loader, const struct directory *files,
                        const struct load_options *options) {
    struct idmap seen = {0};
    for (size_t i = 0; i < files->profiles.count; i++) {
        const char *path = files->profiles.items[i];
        if (!is_of_run(path, options->run)) continue;
        progress_show("reading profiles", i, files->profiles.count);
        if (open_image(loader, path, files->profiles.count == 1, options))
            drop_if_copy(loader->profile, &seen);
    }
    VEC_EACH(line, files->elsewhere)
        if (!options->run) leave_out(loader->profile, *line);
    idmap_free(&seen);
}

/* Reading takes about three times the files' unpacked size, and may have half of the memory. */
static bool is_too_large(const struct directory *files) {
    enum { MIN_FILES = 32, PART_OF_MEMORY = 6 };
    if (files->profiles.count < MIN_FILES) return false;
    uint64_t size = 0;
    VEC_EACH(path, files->profiles) size += image_file_size(*path);
    return size > os_memory_room() / PART_OF_MEMORY;
}

/* A launcher's sums are of no use if they hold a file that is gone, which must not count. */
static bool sums_are_current(const struct loader *closing, const struct directory *files) {
    size_t present = 0;
    VEC_EACH(path, files->profiles) present += loader_has_summed(closing, *path);
    return present && present == closing->merged.members.count;
}

/* Returns a loader that has every process: `options->loader`, or a new one. */
static struct loader *open_all(const char *location, const struct directory *files,
                               const struct load_options *options) {
    bool streams = !options->run && !options->outline && is_too_large(files);
    struct image *merged = streams ? reduce_in_memory(location) : NULL;
    struct loader *loader = !merged && options->loader && sums_are_current(options->loader, files)
                                ? options->loader
                                : loader_new(LOAD_FOR_REPORT, NULL);
    struct profile *profile = loader->profile;
    profile->location = reconcat(profile->location, location, NULL);
    profile->is_own_run = options->run || options->names;
    if (!merged) {
        open_images(loader, files, options);
        return loader;
    }
    add_merged(loader, merged, location, true);
    VEC_PUSH(
        profile->warnings,
        text_format("%s is too large to hold in memory, so it was merged as it was read; cairn "
                    "merge does that once, and cairn report reads a process's own file",
                    location));
    return loader;
}

static void warn_about_ranks(struct profile *profile) {
    struct job job = {0};
    VEC_EACH(process, profile->processes) job_add(&job, process);
    job_conclude(&job, profile);
}

static struct names *read_names(const struct loader *loader, const struct directory *files) {
    struct names *names = names_new();
    struct error problem;
    VEC_EACH(path, files->names)
        if (!loader->merged.image && !names_load(names, *path, &problem))
            VEC_PUSH(loader->profile->problems, xstrdup(problem.text));
    return names;
}

static struct profile *name_and_finish(struct loader *loader, const struct directory *files,
                                       const struct load_options *options) {
    struct profile *profile = loader->profile;
    struct names *given = options->names;
    size_t nodes = 0;
    VEC_EACH(process, profile->processes) {
        size_t count;
        (void)IMAGE_RECORDS(process->image, TABLE_NODES, &count);
        nodes += count;
    }
    alloc_expect(nodes * BYTES_PER_NODE);
    progress_show("looking up names", 0, 0);
    struct names *names = given ? given : read_names(loader, files);
    VEC_EACH(process, profile->processes) names_want(names, process->image);
    names_resolve(names);
    profile = loader_finish(loader, names);
    if (!given) names_free(names);
    bool is_one_image =
        !profile->process_groups.count && strcmp(files->profiles.items[0], profile->location) == 0;
    if (!options->run && !is_one_image) warn_about_ranks(profile);
    return profile;
}

static struct profile *load(const char *location, const struct load_options *options,
                            struct error *err) {
    struct directory files = {0};
    if (!list_files(location, &files, err)) return NULL;
    struct loader *loader = open_all(location, &files, options);
    const struct profile *opened = loader->profile;
    struct profile *profile = NULL;
    if (opened->processes.count)
        profile = options->outline ? loader_finish(loader, NULL)
                                   : name_and_finish(loader, &files, options);
    else if (opened->problems.count)
        error_set(err, "%s", opened->problems.items[0]);
    else
        error_set(err, "%s holds no profile; name a directory that cairn run recorded into",
                  location);
    if (loader != options->loader) loader_free(loader);
    progress_end();
    directory_free(&files);
    return profile;
}

struct profile *profile_load(const char *location, const struct load_options *options,
                             struct error *err) {
    if (location) return load(location, options, err);
    char *newest = profile_newest(err);
    struct profile *profile = newest ? load(newest, options, err) : NULL;
    free(newest);
    return profile;
}
