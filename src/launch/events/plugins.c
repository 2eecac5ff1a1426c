#include "launch/events/plugins.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/text.h"
#include "cairn/source.h"
#include "format/settings.h"
#include "launch/environment.h"
#include "launch/events/events.h"
#include "launch/subprocess.h"

#define REBUILD "build it with this cairn's source.h, as examples/plugins/template.c shows"
#define EVENT_SEPARATORS ", ;"

struct plugin {
    char *path;
    char *events; /* as it lists them */
};

static VEC(struct plugin) plugins;

/* Small enough for one write to a pipe. */
struct answer {
    const char *path, *list; /* the question */
    bool is_usable;
    char events[1024];
    struct error err;
};

size_t plugins_count(void) { return plugins.count; }

static bool lists(const char *events, const char *name) {
    for (const char *at = events; *(at += strspn(at, EVENT_SEPARATORS));) {
        size_t length = strcspn(at, EVENT_SEPARATORS);
        if (length == strlen(name) && strncasecmp(at, name, length) == 0) return true;
        at += length;
    }
    return false;
}

static bool claims_its_part(const struct cairn_source *source, const char *path, const char *list,
                            struct error *err) {
    /* Never freed: a source may keep the text. */
    for (char *rest = xstrdup(list), *name; (name = strsep(&rest, EVENT_SEPARATORS));) {
        char *period = name + strcspn(name, "@");
        if (*period) *period++ = '\0';
        for (char *letter = name; *letter; letter++)
            *letter = (char)toupper((unsigned char)*letter);
        if (!lists(source->events, name) || source->claim(name, period)) continue;
        if (*period)
            return error_set(err, "the plugin %s refuses the period in %s@%.100s; try -e %s", path,
                             name, period, name);
        return error_set(err,
                         "the plugin %s lists the event %s but does not claim it; give a "
                         "period if it needs one, or correct its `claim`",
                         path, name);
    }
    return true;
}

static bool examine(const char *path, const char *list, struct answer *answer) {
    struct error *err = &answer->err;
    char *runtime = runtime_path(err);
    if (!runtime) return false;
    setenv(SETTING_DORMANT, "1", 1);
    void *handle = dlopen(runtime, RTLD_NOW | RTLD_GLOBAL) ? dlopen(path, RTLD_NOW) : NULL;
    free(runtime);
    if (!handle) return error_set(err, "cannot load the plugin %s; " REBUILD, dlerror());
    const struct cairn_source *source = dlsym(handle, PLUGIN_SYMBOL);
    if (!source)
        return error_set(err, "%s is no plugin, as it exports no " PLUGIN_SYMBOL "; " REBUILD,
                         path);
    if (source->version != CAIRN_SOURCE_VERSION)
        return error_set(err,
                         "the plugin %s is of version %u, and cairn needs version %d; " REBUILD,
                         path, source->version, CAIRN_SOURCE_VERSION);
    if (!source->claim || !source->events || !*source->events ||
        strlen(source->events) >= sizeof answer->events)
        return error_set(err, "the plugin %s lacks `claim`, or a short list of `events`; " REBUILD,
                         path);
    memcpy(answer->events, source->events, strlen(source->events));
    return claims_its_part(source, path, list, err);
}

static void fill_answer(void *data) {
    struct answer *answer = data;
    answer->is_usable = examine(answer->path, answer->list, answer);
}

static bool ask(const char *path, const char *list, struct answer *answer, struct error *err) {
    *answer = (struct answer){.path = path, .list = list};
    enum subprocess_outcome outcome = subprocess_run(fill_answer, answer, sizeof *answer, err);
    if (outcome == SUBPROCESS_UNSTARTED) return false;
    if (outcome == SUBPROCESS_DIED)
        return error_set(err,
                         "the plugin %s crashed, exited or hung as it was loaded; correct its "
                         "constructors and `claim`",
                         path);
    if (!answer->is_usable) *err = answer->err;
    return answer->is_usable;
}

static const char *owner_of(const char *event) {
    for (size_t i = 0; events_describe(i, NULL); i++)
        if (strcasecmp(events_describe(i, NULL), event) == 0) return "cairn itself";
    VEC_EACH(plugin, plugins)
        if (lists(plugin->events, event)) return plugin->path;
    return NULL;
}

static bool offer_events(const char *path, const char *events, struct error *err) {
    char *words = xstrdup(events);
    bool fine = true;
    for (char *rest = words, *name; fine && (name = strsep(&rest, EVENT_SEPARATORS));) {
        if (*name && owner_of(name))
            fine = error_set(err,
                             "the event %s of the plugin %s belongs to %s; load only one of "
                             "them, or rename it",
                             name, path, owner_of(name));
        else if (*name)
            events_offer(name);
    }
    free(words);
    return fine;
}

static bool add(const char *path, struct error *err) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return error_set(err, "the plugin %s is not a file; name a shared object", path);
    if (strpbrk(path, ":$"))
        return error_set(err, "the plugin %s has a colon or $ in its path; move it", path);
    if (plugins.count == MAX_PLUGINS)
        return error_set(err, "there are more than %d plugins; leave some out", MAX_PLUGINS);
    VEC_EACH(plugin, plugins)
        if (strcmp(plugin->path, path) == 0)
            return error_set(err, "the plugin %s is given twice; give it once", path);
    struct answer answer;
    if (!ask(path, "", &answer, err) || !offer_events(path, answer.events, err)) return false;
    VEC_PUSH(plugins, (struct plugin){xstrdup(path), xstrdup(answer.events)});
    char *setting = xstrdup("");
    VEC_EACH(plugin, plugins) text_append(&setting, "%s%s", *setting ? ":" : "", plugin->path);
    setenv(SETTING_PLUGINS, setting, 1);
    free(setting);
    return true;
}

bool plugins_add(const char *file, struct error *err) {
    char *path = realpath(file, NULL);
    if (!path)
        return error_set(err, "cannot open the plugin %.500s: %s; give the path of a shared object",
                         file, strerror(errno));
    bool added = add(path, err);
    free(path);
    return added;
}

static bool names_one_of(const char *list, const char *events) {
    char *words = xstrdup(list);
    bool found = false;
    for (char *rest = words, *word; !found && (word = strsep(&rest, ","));)
        found = lists(events, strsep(&word, "@"));
    free(words);
    return found;
}

bool plugins_validate_events(const char *list, struct error *err) {
    struct answer answer;
    VEC_EACH(plugin, plugins)
        if (!ask(plugin->path, names_one_of(list, plugin->events) ? list : plugin->events, &answer,
                 err))
            return false;
    return true;
}
