#include "report/html/process_sets.h"

enum { MAX_SETS_OF_A_KIND = 5000 };

struct walk {
    struct page *page;
    struct report *report;
    process_set_writer *write;
    void *context;
    const struct selection *whole;
    struct json *list;
    struct idmap written; /* hashes of the sets: a rank is often one process */
};

/* Equal for the processes of one set. */
typedef uint64_t set_key(const struct profile *profile, uint32_t process);

static uint64_t by_nothing(const struct profile *profile, uint32_t process) {
    (void)profile, (void)process;
    return 0;
}

static uint64_t by_host(const struct profile *profile, uint32_t process) {
    return (uintptr_t)profile->processes.items[process].host;
}

static uint64_t by_rank(const struct profile *profile, uint32_t process) {
    return (uint32_t)profile->processes.items[process].record.rank;
}

static uint64_t by_last_image(const struct profile *profile, uint32_t process) {
    while (profile->processes.items[process].successor)
        process = profile->processes.items[process].successor;
    return process;
}

static uint64_t by_image(const struct profile *profile, uint32_t process) {
    (void)profile;
    return process;
}

static void add_set(struct walk *walk, bool *kept, size_t larger) {
    struct json *processes = json_array();
    uint64_t hash = 0;
    for (uint32_t i = 0; i < walk->whole->profile->processes.count; i++) {
        if (!kept[i]) continue;
        json_append(processes, json_integer(i));
        hash = (hash + i + 1) * UINT64_C(0x9e3779b97f4a7c15);
    }
    uint32_t next = (uint32_t)walk->written.count;
    struct json *entry = NULL;
    if (idmap_add(&walk->written, hash, next) == next) {
        struct selection part = *walk->whole;
        part.processes = kept;
        walk->report->selection = &part;
        entry = walk->write(walk->page, walk->report,
                            &(struct process_set){walk->whole, next == 0, larger, walk->context});
        walk->report->selection = walk->whole;
    }
    if (entry) {
        json_set(entry, "processes", processes);
        json_append(walk->list, entry);
    } else {
        json_free(processes);
    }
}

static void add_sets(struct walk *walk, set_key *key) {
    const struct profile *profile = walk->whole->profile;
    size_t count = profile->processes.count;
    uint32_t *set_of = xcalloc(count, sizeof *set_of);
    struct idmap ids = {0};
    struct ranking sets = {0};
    for (uint32_t i = 0; i < count; i++) {
        set_of[i] = IDMAP_NONE;
        if (!walk->whole->processes[i]) continue;
        set_of[i] = idmap_add(&ids, key(profile, i), (uint32_t)sets.count);
        if (set_of[i] >= sets.count) VEC_PUSH(sets, (struct ranked){set_of[i], 0});
        sets.items[set_of[i]].value +=
            (int64_t)(profile->processes.items[i].record.resident_peak >> 20);
    }
    ranking_sort(&sets);
    bool *kept = xcalloc(count, sizeof *kept);
    for (size_t s = 0; s < sets.count && s < MAX_SETS_OF_A_KIND; s++) {
        for (size_t i = 0; i < count; i++) kept[i] = set_of[i] == sets.items[s].row;
        add_set(walk, kept, s);
    }
    free(kept);
    free(set_of);
    idmap_free(&ids);
    VEC_FREE(sets);
}

struct json *page_by_process_set(struct page *page, struct report *report,
                                 process_set_writer *write, void *context) {
    static set_key *const keys[] = {by_nothing, by_host, by_rank, by_last_image, by_image};
    struct walk walk = {page, report, write, context, report->selection, json_array(), {0}};
    for (size_t i = 0; i < COUNT_OF(keys); i++) add_sets(&walk, keys[i]);
    idmap_free(&walk.written);
    return walk.list;
}
