#include "runtime/core/registry.h"

#include "runtime/base/arena.h"
#include "runtime/base/counters.h"
#include "runtime/base/lock.h"
#include "runtime/base/settings.h"
#include "runtime/base/state.h"
#include "runtime/core/builtins.h"
#include "runtime/core/control.h"
#include "runtime/core/plugins.h"
#include "runtime/core/threads.h"
#include "runtime/profile/log.h"
#include "runtime/profile/storage.h"
#include "runtime/util/text.h"

enum { MAX_EVENTS = 64 };

static struct event {
    const char *name, *period;
    bool claimed;
} events[MAX_EVENTS];
static size_t event_count;

static const struct cairn_source *running[MAX_SOURCES];
static size_t running_count;

#define TELL_RUNNING(callback, ...)                          \
    for (size_t i = 0; i < LOAD_ACQUIRE(running_count); i++) \
        if (running[i]->callback) running[i]->callback(__VA_ARGS__)

static const struct event *find_event(const char *name) {
    for (const struct event *event = events; event < events + event_count; event++)
        if (strcmp(event->name, name) == 0) return event;
    return NULL;
}

/* An event that is there already keeps its period. */
static void add_events(const char *list) {
    size_t size = strlen(list) + 1;
    char *at = arena_allocate_inherited(size);
    if (!at) return;
    memcpy(at, list, size);
    while (*(at += strspn(at, ", ;")) && event_count < MAX_EVENTS) {
        char *name = at;
        at += strcspn(at, ", ;");
        if (*at) *at++ = '\0';
        char *period = name + strcspn(name, "@");
        if (*period) *period++ = '\0';
        for (char *letter = name; *letter; letter++)
            if (*letter >= 'a' && *letter <= 'z') *letter -= 'a' - 'A';
        if (!find_event(name))
            events[event_count++] = (struct event){.name = name, .period = period};
    }
}

static void add_implied_events(const struct cairn_source *const *sources) {
    for (size_t i = 0; i < event_count; i++) {
        for (const struct cairn_source *const *source = sources; *source; source++) {
            const char *implied = (*source)->implies ? (*source)->implies(events[i].name) : NULL;
            if (implied) add_events(implied);
        }
    }
}

static size_t index_of(const struct cairn_source *source) {
    size_t index = 0;
    while (index < running_count && running[index] != source) index++;
    return index;
}

static bool takes_an_event(const struct cairn_source *source) {
    if (index_of(source) < running_count) return false;
    bool chosen = false;
    for (struct event *event = events; event < events + event_count; event++) {
        if (event->claimed || !source->claim(event->name, event->period)) continue;
        chosen = event->claimed = true;
        log_debug(DEBUG_SOURCE, "%s is claimed", event->name);
    }
    return chosen;
}

static void join_running(void *argument) {
    const struct cairn_source *source = argument;
    running[running_count] = source;
    STORE_RELEASE(running_count, running_count + 1);
    if (control_is_paused() && source->pause) source->pause();
}

static void start_source(const struct cairn_source *source) {
    if (source->process_start) source->process_start(false);
    run_locked(join_running, (void *)source);
}

void registry_process_start(bool forked) {
    if (forked) {
        TELL_RUNNING(process_start, true);
        if (control_is_paused()) registry_pause();
        return;
    }
    add_events(setting(SETTING_EVENTS));
    add_implied_events(builtin_sources);
    for (const struct cairn_source *const *source = builtin_sources; *source; source++)
        if ((*source)->flags & CAIRN_SOURCE_EARLY && takes_an_event(*source)) start_source(*source);
}

static void warn_of_unknown(const struct event *event) {
    char buffer[256];
    struct text warning = text_in(buffer, sizeof buffer);
    text_add(&warning, "the event '");
    text_add_bytes(&warning, event->name, strnlen(event->name, 100));
    text_add(&warning,
             "' or its period is unknown, so it was not recorded; correct " SETTING_EVENTS);
    storage_note(NOTE_WARNING, buffer);
}

static void start_thread_for(size_t index) {
    const struct cairn_source *source = running[index];
    void **data = &this_thread.thread->source_data[index];
    if (*data)
        memset(*data, 0, source->thread_data_size);
    else if (source->thread_data_size)
        STORE_RELEASE(*data, arena_allocate(source->thread_data_size));
    if (source->thread_data_size && !*data)
        counter_add(COUNTER_DROPPED_NO_MEMORY, 1);
    else if (source->thread_start)
        source->thread_start();
}

static void start_late(const struct cairn_source *source) {
    start_source(source);
    start_thread_for(running_count - 1);
}

void registry_add_service(const struct cairn_source *service) {
    if (running_count >= MAX_SOURCES - 1 || index_of(service) < running_count) return;
    start_source(service);
    if (this_thread.thread) start_thread_for(running_count - 1);
}

static bool takes_own_events(const struct cairn_source *plugin) {
    if (takes_an_event(plugin)) return true;
    if (plugin->events) add_events(plugin->events);
    return takes_an_event(plugin);
}

/* Plugins choose first, since a built-in source may take any name; and start last, so that they
 * find the built-in metrics. */
void registry_start_late_sources(void) {
    static bool has_begun;
    if (LOAD_RELAXED(has_begun) || __atomic_exchange_n(&has_begun, true, __ATOMIC_ACQ_REL)) return;
    const struct cairn_source *chosen[MAX_PLUGINS + 1] = {0};
    size_t count = 0;
    for (const struct cairn_source *const *plugin = plugins_load(); *plugin; plugin++)
        if (takes_own_events(*plugin)) chosen[count++] = *plugin;
    add_implied_events(chosen);
    add_implied_events(builtin_sources);
    for (const struct cairn_source *const *source = builtin_sources; *source; source++)
        if (takes_an_event(*source)) start_late(*source);
    for (size_t i = 0; i < count; i++)
        if (index_of(chosen[i]) == running_count) start_late(chosen[i]);
    for (const struct event *event = events; event < events + event_count; event++)
        if (!event->claimed) warn_of_unknown(event);
}

bool registry_is_eager_after_fork(void) {
    for (size_t i = 0; i < running_count; i++)
        if (running[i]->flags & CAIRN_SOURCE_EAGER_AFTER_FORK) return true;
    return false;
}

bool registry_watches_forks(void) {
    for (size_t i = 0; i < running_count; i++)
        if (running[i]->before_fork || running[i]->after_fork) return true;
    return false;
}

void registry_thread_start(void) {
    for (size_t i = 0; i < LOAD_ACQUIRE(running_count); i++) start_thread_for(i);
}

void registry_thread_end(void) {
    for (size_t i = 0; i < LOAD_ACQUIRE(running_count); i++)
        if (running[i]->thread_end &&
            (!running[i]->thread_data_size || this_thread.thread->source_data[i]))
            running[i]->thread_end();
}

void registry_process_end(void) { TELL_RUNNING(process_end); }
void registry_before_thread_create(void) { TELL_RUNNING(before_thread_create); }
void registry_before_fork(void) { TELL_RUNNING(before_fork); }
void registry_after_fork(void) { TELL_RUNNING(after_fork); }
void registry_before_exec(void) { TELL_RUNNING(before_exec); }
void registry_exec_failed(void) { TELL_RUNNING(exec_failed); }
void registry_before_load(void) { TELL_RUNNING(before_load); }
void registry_pause(void) { TELL_RUNNING(pause); }
void registry_resume(void) { TELL_RUNNING(resume); }

void *registry_thread_data(const struct thread *thread, const struct cairn_source *source) {
    size_t index = index_of(source);
    return thread && index < MAX_SOURCES ? LOAD_ACQUIRE(thread->source_data[index]) : NULL;
}

void *cairn_thread_data(const struct cairn_source *source) {
    return registry_thread_data(this_thread.thread, source);
}

bool cairn_has_event(const char *name) {
    const struct event *event = find_event(name);
    return event && event->claimed;
}
