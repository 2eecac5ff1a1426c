/* filter.c: from the patterns that people type to the processes, threads and paths that stay. */
#include <fnmatch.h>

#include "base/suggest.h"
#include "base/text.h"
#include "model/attribution/naming.h"
#include "model/command_line.h"
#include "model/process_groups.h"

static bool matches(const char *pattern, const char *name) {
    return strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0;
}

static bool is_number(const char *pattern, uint32_t number) {
    char *end;
    return strtoull(pattern, &end, 10) == number && end != pattern && !*end;
}

/* Each of these gives an item's name, for suggestions, and whether the pattern means it. */
static bool match_process(const struct profile *profile, size_t i, const char *pattern,
                          const char **name) {
    const struct process *process = &profile->processes.items[i];
    *name = process->program;
    if (text_starts(pattern, "rank:"))
        return process->record.rank >= 0 &&
               is_number(pattern + strlen("rank:"), process->record.rank);
    if (text_starts(pattern, "host:")) return matches(pattern + strlen("host:"), process->host);
    size_t length = strcspn(process->command, " ");
    char *typed = xstrndup(process->command, length);
    bool found = is_number(pattern, process->record.pid) || matches(pattern, *name) ||
                 matches(pattern, text_basename(typed)) || matches(pattern, process->command);
    free(typed);
    return found;
}

static bool match_thread(const struct profile *profile, size_t i, const char *pattern,
                         const char **name) {
    const struct thread_record *record = &profile->threads.items[i].record;
    *name = profile->threads.items[i].name;
    return record->members && (is_number(pattern, record->tid) || matches(pattern, *name) ||
                               (record->flags & THREAD_MAIN && strcmp(pattern, "main") == 0));
}

static bool match_function(const struct profile *profile, size_t i, const char *pattern,
                           const char **name) {
    *name = profile->functions.items[i].name;
    return i && naming_matches(pattern, *name);
}

static bool match_module(const struct profile *profile, size_t i, const char *pattern,
                         const char **name) {
    const struct module *module = &profile->modules.items[i];
    *name = module->name;
    return i && (matches(pattern, *name) || matches(pattern, module->path) ||
                 (text_starts(*name, pattern) && (*name)[strlen(pattern)] == '.'));
}

static const struct {
    const char *noun, *view;
    bool (*match)(const struct profile *, size_t, const char *, const char **);
} kinds[FILTER_KINDS] = {
    [FILTER_PROCESS] = {"process", "processes", match_process},
    [FILTER_THREAD] = {"thread", "threads", match_thread},
    [FILTER_FUNCTION] = {"function", "functions", match_function},
    [FILTER_MODULE] = {"module", "modules", match_module},
};

static bool mark_matches(const struct profile *profile, const struct filter *filter, bool *marks,
                         size_t count, struct error *err) {
    const char **names = xcalloc(count, sizeof *names);
    bool found = false;
    for (size_t i = 0; i < count; i++)
        if (kinds[filter->kind].match(profile, i, filter->pattern, &names[i]))
            found = marks[i] = true;
    const char *nearest = found ? NULL : suggest_nearest(filter->pattern, names, count);
    free(names);
    if (found) return true;
    if (nearest && *nearest)
        return error_set(err, "no %s matches '%.200s'; did you mean %.400s?",
                         kinds[filter->kind].noun, filter->pattern, nearest);
    char *command = profile_command(profile, "--view");
    error_set(err, "no %s matches '%.200s'; %s %s lists them", kinds[filter->kind].noun,
              filter->pattern, command, kinds[filter->kind].view);
    free(command);
    return false;
}

static void keep_paths_through(struct selection *selection, const bool *marks, bool by_module) {
    const struct profile *profile = selection->profile;
    bool *kept = xcalloc(profile->paths.nodes.count, sizeof *kept);
    for (uint32_t path = 1; path < profile->paths.nodes.count; path++) {
        uint32_t item =
            by_module ? path_function(profile, path)->module : path_frame(profile, path)->function;
        kept[path] = kept[path_parent(profile, path)] || marks[item];
    }
    for (size_t path = 0; selection->paths && path < profile->paths.nodes.count; path++)
        kept[path] &= selection->paths[path];
    free(selection->paths);
    selection->paths = kept;
}

static void keep(struct selection *selection, enum filter_kind kind, const bool *marks) {
    const struct profile *profile = selection->profile;
    if (kind == FILTER_FUNCTION || kind == FILTER_MODULE) {
        keep_paths_through(selection, marks, kind == FILTER_MODULE);
        return;
    }
    memset(selection->processes, false, profile->processes.count);
    for (size_t i = 0; i < profile->threads.count; i++) {
        uint32_t process = profile->threads.items[i].process;
        selection->threads[i] &= marks[kind == FILTER_THREAD ? i : process];
        selection->processes[process] |= selection->threads[i];
    }
}

bool selection_filter(struct selection *selection, const struct filter *filters, size_t count,
                      struct error *err) {
    const struct profile *profile = selection->profile;
    const size_t sizes[FILTER_KINDS] = {profile->processes.count, profile->threads.count,
                                        profile->functions.count, profile->modules.count};
    bool ok = true;
    for (enum filter_kind kind = 0; ok && kind < FILTER_KINDS; kind++) {
        bool *marks = NULL;
        for (size_t i = 0; ok && i < count; i++) {
            if (filters[i].kind != kind) continue;
            const char *joint = marks ? " or " : selection->description ? ", " : "";
            text_append(&selection->description, "%s%s %s", joint, kinds[kind].noun,
                        filters[i].pattern);
            if (!marks) marks = xcalloc(sizes[kind], sizeof *marks);
            ok = mark_matches(profile, &filters[i], marks, sizes[kind], err);
        }
        if (ok && marks) keep(selection, kind, marks);
        free(marks);
    }
    if (ok && !memchr(selection->processes, true, profile->processes.count))
        return error_set(err, "nothing matches %s together; leave one out", selection->description);
    if (ok && selection->paths && process_groups_are_split(selection))
        return error_set(err,
                         "a merged file has call paths for whole programs only, so it cannot "
                         "show %s; read the run's directory",
                         selection->description);
    return ok;
}
