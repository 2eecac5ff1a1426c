#include "runtime/core/plugins.h"

#include "runtime/base/arena.h"
#include "runtime/base/settings.h"
#include "runtime/os/libraries.h"
#include "runtime/profile/log.h"
#include "runtime/profile/storage.h"
#include "runtime/unwind/modules.h"
#include "runtime/util/text.h"

static const struct cairn_source *plugins[MAX_PLUGINS + 1];
static bool is_programs_own[MAX_PLUGINS];

static void warn(const char *path, const char *why) {
    char buffer[768];
    struct text warning = text_in(buffer, sizeof buffer);
    text_add(&warning, "the plugin ");
    text_add_bytes(&warning, path, strnlen(path, 256));
    text_add(&warning, " was not loaded: ");
    text_add_bytes(&warning, why, strnlen(why, 384));
    text_add(&warning, "; correct " SETTING_PLUGINS ", or build it with this cairn's source.h");
    storage_note(NOTE_WARNING, buffer);
}

static bool load(const char *path, size_t index) {
    struct os_plugin plugin = {.failure = "there are too many"};
    if (index < MAX_PLUGINS) plugin = os_load_plugin(path, PLUGIN_SYMBOL);
    const struct cairn_source *source = plugin.symbol;
    if (!source || source->version != CAIRN_SOURCE_VERSION || !source->claim) {
        warn(path, source ? "it is of another version, or has no claim" : plugin.failure);
        return false;
    }
    log_debug(DEBUG_SOURCE, "loaded %s", path);
    plugins[index] = source;
    is_programs_own[index] = plugin.was_loaded;
    return true;
}

const struct cairn_source *const *plugins_load(void) {
    const char *list = setting(SETTING_PLUGINS);
    char *at = list ? arena_allocate(strlen(list) + 1) : NULL;
    if (at) memcpy(at, list, strlen(list) + 1);
    for (size_t count = 0; at && *(at += strspn(at, ":"));) {
        const char *path = at;
        at += strcspn(at, ":");
        if (*at) *at++ = '\0';
        count += load(path, count);
    }
    plugins_hide_frames();
    return plugins;
}

void plugins_hide_frames(void) {
    for (size_t i = 0; plugins[i]; i++) {
        const struct module *module = is_programs_own[i] ? NULL : module_at((uintptr_t)plugins[i]);
        if (module && module->record)
            ((struct module_record *)module->record)->flags |= MODULE_RUNTIME;
    }
}
