#include "launch/events/itt.h"

#include <dlfcn.h>
#include <sys/stat.h>

#include "base/text.h"
#include "format/itt.h"
#include "format/settings.h"
#include "launch/subprocess.h"

#define REMEDY "give --itt-collector the path of a collector's shared object"

struct verdict {
    const char *path;
    bool is_usable;
    struct error err;
};

static void examine(void *data) {
    struct verdict *verdict = data;
    setenv(SETTING_DORMANT, "1", 1);
    void *library = dlopen(verdict->path, RTLD_NOW);
    if (!library)
        error_set(&verdict->err, "cannot load the ITT collector %.600s; " REMEDY, dlerror());
    else if (dlsym(library, "cairn_declare"))
        error_set(&verdict->err, "%s is cairn itself; to have cairn collect, use -e ITT",
                  verdict->path);
    else if (!dlsym(library, ITT_HANDSHAKE) && !dlsym(library, "__itt_heap_allocate_end"))
        error_set(&verdict->err,
                  "%s is no ITT collector, as it exports neither " ITT_HANDSHAKE
                  " nor __itt_heap_allocate_end; " REMEDY,
                  verdict->path);
    else
        verdict->is_usable = true;
}

static bool try_collector(const char *path, struct error *err) {
    struct stat status;
    if (!*path || (*path == '/' && stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return error_set(err, "the ITT collector '%.500s' is not a file; " REMEDY, path);
    struct verdict verdict = {.path = path};
    enum subprocess_outcome outcome = subprocess_run(examine, &verdict, sizeof verdict, err);
    if (outcome == SUBPROCESS_DIED)
        error_set(err, "the ITT collector %.500s crashed, exited or hung as it was loaded; " REMEDY,
                  path);
    if (outcome == SUBPROCESS_ANSWERED && !verdict.is_usable) *err = verdict.err;
    return outcome == SUBPROCESS_ANSWERED && verdict.is_usable;
}

bool itt_use_collector(const char *given, struct error *err) {
    /* A name that is no file here is left to the loader's search. */
    char *whole = realpath(given, NULL);
    const char *path = whole ? whole : given;
    bool is_usable = try_collector(path, err);
    if (is_usable) setenv(SETTING_ITT_COLLECTOR, path, 1);
    free(whole);
    return is_usable;
}

void itt_announce_runtime(environment *variables, const char *events) {
    static const char preload[] = "LD_PRELOAD=";
    char *listed = concat(",", events, ",", NULL);
    bool is_wanted = strstr(listed, "," ITT_EVENT ",") != NULL;
    free(listed);
    for (char **entry = variables->items; is_wanted && *entry; entry++) {
        if (!text_starts(*entry, preload)) continue;
        /* Spelt just the same, so that the loader finds it among those it has. */
        char *runtime = xstrndup(*entry + strlen(preload), strcspn(*entry + strlen(preload), ":"));
        environment_set(variables, ITT_COLLECTOR_VARIABLE, runtime);
        free(runtime);
        return;
    }
}
