/* collector.c: the handshake with each instrumented module, its names, and control of recording. */
#include "runtime/sources/itt/collector.h"

#include "format/itt.h"
#include "runtime/core/control.h"
#include "runtime/core/registry.h"
#include "runtime/os/libraries.h"
#include "runtime/sources/itt/itt.h"
#include "runtime/util/text.h"

static bool is_collecting, is_detached;

struct itt_call itt_enter(struct frame_state caller) {
    struct itt_call call = {.tc = annotation_enter(caller.sp), .caller = caller};
    if (!call.tc) return call;
    call.thread = cairn_thread_data(&itt_source);
    if (call.thread) return call;
    guard_leave(call.tc);
    return (struct itt_call){0};
}

static struct name *remembered_name(void *const *spare, const char *text) {
    struct name *name = LOAD_ACQUIRE(*spare);
    if (!name) STORE_RELEASE(*(void **)spare, name = name_of(text));
    return name;
}

struct name *itt_domain_name(const struct itt_domain *domain) {
    return domain ? remembered_name(&domain->spare, domain->name) : NULL;
}

struct name *itt_string_name(const struct itt_string *string) {
    return string ? remembered_name(&string->spare, string->text) : name_of(NULL);
}

static void fill_domain(void *record, struct name *name) {
    *(struct itt_domain *)record =
        (struct itt_domain){.is_enabled = 1, .name = name->text, .spare = name};
}

static void fill_string(void *record, struct name *name) {
    *(struct itt_string *)record = (struct itt_string){.text = name->text, .spare = name};
}

struct itt_domain *itt_domain_create(const char *text) {
    static struct itt_domain disabled; /* programs set a domain's flags without looking */
    struct itt_domain *domain = name_use(name_of(text), USE_DOMAIN, sizeof *domain, fill_domain);
    return domain ? domain : &disabled;
}

static struct itt_string *string_handle_create(const char *text) {
    return name_use(name_of(text), USE_STRING, sizeof(struct itt_string), fill_string);
}

static void thread_set_name(const char *text) {
    ITT_RECORD(call) {
        struct thread_record *record = this_thread.thread->record;
        if (!record || record->flags & THREAD_GROUP) continue;
        const char *whole = name_of(text)->text;
        char name[sizeof record->name] = {0};
        memcpy(name, whole, strnlen(whole, sizeof name));
        __atomic_fetch_or(&record->flags, THREAD_SELF_NAMED, __ATOMIC_RELAXED);
        memcpy(record->name, name, sizeof name);
    }
}

static void thread_ignore(void) { ITT_RECORD(call) call.thread->is_ignored = true; }

static void pause_scoped(int scope) {
    if (scope & ITT_SCOPE_HOST) control_request_pause(NULL);
}

static void resume_scoped(int scope) {
    if (scope & ITT_SCOPE_HOST && !LOAD_RELAXED(is_detached)) control_request_resume(NULL);
}

static void pause_all(void) { pause_scoped(ITT_SCOPE_HOST); }
static void resume_all(void) { resume_scoped(ITT_SCOPE_HOST); }

static void detach(void) {
    STORE_RELAXED(is_detached, true);
    pause_all();
}

static const struct itt_function own_functions[] = {
    ITT_ALIAS(domain_create, itt_domain_create),
    ITT_FUNCTION(string_handle_create),
    ITT_FUNCTION(thread_set_name),
    ITT_FUNCTION(thread_ignore),
    ITT_ALIAS(pause, pause_all),
    ITT_ALIAS(resume, resume_all),
    ITT_FUNCTION(pause_scoped),
    ITT_FUNCTION(resume_scoped),
    ITT_FUNCTION(detach),
    {0},
};

static void *function_named(const char *whole_name) {
    static const struct itt_function *const tables[] = {own_functions, itt_heap_functions,
                                                        itt_task_functions, itt_counter_functions};
    const char *name = text_after(whole_name, "__itt_");
    for (size_t i = 0; name && i < COUNT_OF(tables); i++)
        for (const struct itt_function *row = tables[i]; row->name; row++)
            if (strcmp(row->name, name) == 0) return (void *)row->function;
    return NULL;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): Intel's names */
EXPORTED itt_handshake __itt_api_init;
EXPORTED itt_finalizer __itt_api_fini;

void __itt_api_init(struct itt_global *global, int groups) {
    (void)groups; /* only what this module has needed so far */
    if (cairn_enter()) {
        registry_start_late_sources(); /* a library's constructor can get here before cairn's */
        cairn_leave();
    }
    for (const struct itt_entry *entry = global->table; entry->name; entry++) {
        void *function = is_collecting ? function_named(entry->name) : NULL;
        *entry->slot = function ? function : entry->fallback;
    }
}

/* There is nothing to do, but a failed look-up would allocate on the program's heap. */
void __itt_api_fini(struct itt_global *global) { (void)global; }
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static bool claim(const char *event, const char *period) {
    return strcmp(event, ITT_EVENT) == 0 && !*period;
}

static const char *implies(const char *event) {
    return strcmp(event, ITT_EVENT) == 0 ? "MEMLEAK" : NULL;
}

static void process_start(bool forked) {
    if (forked) return;
    is_collecting = true;
    /* The launcher has set it, unless the program has since cleared its children's environment. */
    os_set_variable(ITT_COLLECTOR_VARIABLE, os_runtime_path());
    /* The first opening allocates, which should not be charged to the program. */
    const char *failure;
    os_library_open(os_runtime_path(), &failure);
}

static void thread_end(void) {
    struct itt_call call = {.tc = guard_context(), .thread = cairn_thread_data(&itt_source)};
    if (!call.thread) return;
    itt_abandon_heap_calls(&call);
    itt_abandon_tasks(&call);
}

static void process_end(void) {
    thread_end();
    spans_count_open();
}

const struct cairn_source itt_source = {
    .version = CAIRN_SOURCE_VERSION,
    .thread_data_size = sizeof(struct itt_thread),
    .claim = claim,
    .implies = implies,
    .process_start = process_start,
    .process_end = process_end,
    .thread_end = thread_end,
};
