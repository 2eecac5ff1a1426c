#include "launch/monitor/sampler.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/os/linux/proc.h"
#include "base/text.h"
#include "format/records/timeline.h"
#include "launch/monitor/areas.h"
#include "launch/monitor/downsample.h"
#include "launch/monitor/tracks.h"

/* Most of a build's processes are gone by then, and cost nothing. */
#define FIRST_READING (15 * MILLISECOND)
#define FIRST_SAVING (400 * MILLISECOND)
#define LONGEST_INTERVAL SECOND
/* Among many processes, a younger one is read only for its resident size. */
#define FIRST_AMONG_MANY (2 * SECOND)

enum {
    COST_FACTOR = 100,
    BREAKDOWN_COST_FACTOR = 400,
    GROWTH_COST_FACTOR = 40,
    SAMPLER_TABLES = 5,
    NOTABLE_RESIDENT = 16 << 20
};

struct sampler {
    uint64_t start_ns; /* the process's, by clock_now; 0 until its file says */
    uint64_t tracks_due_ns, saving_due_ns, breakdown_due_ns, growth_due_ns;
    enum { PID_UNCHECKED, PID_OURS, PID_FOREIGN } pid;
    bool is_saved;
    VEC(struct resident_record) resident;
    struct tracks tracks;
    struct breakdown_record breakdown, largest_breakdown;
};

/* A process in a container may know itself by a number that is another's here. */
static bool maps_its_profile(const struct recording *recording) {
    struct proc_maps maps = proc_maps((pid_t)recording->pid);
    bool found = false;
    VEC_EACH(mapping, maps.mappings)
        found |= text_ends(mapping->path, text_basename(recording->path));
    proc_maps_free(&maps);
    return found;
}

/* 0 if unknown. */
static uint64_t resident_bytes(uint32_t pid) {
    char text[128];
    proc_read(proc_path((pid_t)pid, "statm").text, text, sizeof text);
    const char *second = strchr(text, ' ');
    return second ? strtoull(second, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE) : 0;
}

static void downsample_resident(struct sampler *sampler) {
    struct resident_record *records = sampler->resident.items;
    size_t count = sampler->resident.count--;
    size_t peak = 0;
    for (size_t i = 0; i < count; i++)
        if (records[i].bytes > records[peak].bytes) peak = i;
    size_t spare = downsample_choose(records, sizeof *records, count, peak);
    if (records[spare].highest > records[spare + 1].highest)
        records[spare + 1].highest = records[spare].highest;
    memmove(&records[spare], &records[spare + 1], (count - spare - 1) * sizeof *records);
}

static void read_resident(const struct recordings *all, const struct recording *recording) {
    struct sampler *sampler = recording->sampler;
    if (sampler->pid == PID_UNCHECKED)
        sampler->pid = recording->pid == (uint32_t)all->child->pid || maps_its_profile(recording)
                           ? PID_OURS
                           : PID_FOREIGN;
    uint64_t bytes = sampler->pid == PID_OURS ? resident_bytes(recording->pid) : 0;
    if (!bytes) return;
    VEC_PUSH(sampler->resident, (struct resident_record){.time_ns = clock_now() - sampler->start_ns,
                                                         .bytes = bytes,
                                                         .highest = bytes});
    if (sampler->resident.count > MAX_READINGS) downsample_resident(sampler);
}

/* When to repeat work that began at `cpu_before`, so that all processes' together stays cheap. */
static uint64_t next_turn(const struct recordings *all, const struct sampler *sampler,
                          uint64_t cpu_before, uint64_t factor) {
    uint64_t now = clock_now();
    uint64_t rest = (clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_before) * factor * all->open.count;
    uint64_t interval = (now - sampler->start_ns) / MAX_READINGS;
    if (interval > LONGEST_INTERVAL) interval = LONGEST_INTERVAL;
    return now + (rest > interval ? rest : interval);
}

static struct image *open_running(const struct recording *recording, uint64_t tables) {
    struct error ignored;
    struct image *image = image_open_tables(recording->path, tables, &ignored);
    if (image && image_is_running(image) && !image_damage(image)) return image;
    image_close(image);
    return NULL;
}

static void read_tracks(const struct recordings *all, const struct recording *recording) {
    struct sampler *sampler = recording->sampler;
    uint64_t cpu_before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    uint64_t before = clock_now();
    struct image *image = open_running(recording, TRACKS_TABLES);
    if (image) tracks_read(&sampler->tracks, image, (before + clock_now()) / 2 - sampler->start_ns);
    image_close(image);
    sampler->tracks_due_ns = next_turn(all, sampler, cpu_before, COST_FACTOR);
}

/* This holds up the process's mmap and brk meanwhile, so it waits until the size has changed. */
static void read_breakdown(const struct recordings *all, const struct recording *recording) {
    struct sampler *sampler = recording->sampler;
    size_t count = sampler->resident.count;
    uint64_t size = count ? sampler->resident.items[count - 1].bytes : 0;
    /* Growth to a new height cannot wait as long: it has few steps, and may end in a kill. */
    uint64_t largest = sampler->largest_breakdown.total;
    bool has_grown = size > largest + largest / 16;
    if (clock_now() < (has_grown ? sampler->growth_due_ns : sampler->breakdown_due_ns)) return;
    uint64_t known = sampler->breakdown.total;
    if ((!known && size < NOTABLE_RESIDENT) ||
        (size > known ? size - known : known - size) <= known / 32)
        return;
    uint64_t cpu_before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    struct breakdown_record breakdown;
    if (areas_read(recording->pid, &breakdown)) {
        breakdown.time_ns = clock_now() - sampler->start_ns;
        sampler->breakdown = breakdown;
        breakdown.moment = RESIDENT_AT_PEAK;
        if (breakdown.total > largest) sampler->largest_breakdown = breakdown;
    }
    sampler->breakdown_due_ns =
        next_turn(all, sampler, cpu_before, BREAKDOWN_COST_FACTOR) + FIRST_SAVING;
    sampler->growth_due_ns = next_turn(all, sampler, cpu_before, GROWTH_COST_FACTOR) + FIRST_SAVING;
}

static bool is_old_enough(struct recording *recording) {
    if (!recording->sampler) recording->sampler = xcalloc(1, sizeof *recording->sampler);
    struct sampler *sampler = recording->sampler;
    if (!sampler->start_ns) {
        struct image *image = open_running(recording, IMAGE_TABLE(TABLE_PROCESS));
        if (image) sampler->start_ns = image_process(image)->start_monotonic_ns;
        image_close(image);
        sampler->saving_due_ns = sampler->breakdown_due_ns = sampler->growth_due_ns =
            sampler->start_ns + FIRST_SAVING;
    }
    return sampler->start_ns && clock_now() >= sampler->start_ns + FIRST_READING;
}

static bool is_one_of_many(const struct recordings *all, const struct sampler *sampler) {
    return recordings_are_many(all) && clock_now() < sampler->start_ns + FIRST_AMONG_MANY;
}

void sampler_read(struct recordings *all) {
    VEC_EACH(recording, all->open) {
        if (!recording_is_running(recording) || !is_old_enough(recording)) continue;
        read_resident(all, recording);
        if (is_one_of_many(all, recording->sampler)) continue;
        if (clock_now() >= recording->sampler->tracks_due_ns) read_tracks(all, recording);
        read_breakdown(all, recording);
    }
}

/* Free their records. */
static void make_tables(const struct sampler *sampler, struct stored_table tables[SAMPLER_TABLES]) {
    size_t count = sampler->resident.count;
    size_t size = sizeof *sampler->resident.items;
    void *copy = count ? xmemdup(sampler->resident.items, count * size, count * size) : NULL;
    tables[0] = (struct stored_table){TABLE_RESIDENT, (uint32_t)size, count, copy};
    tracks_tables(&sampler->tracks, &tables[1]);
    const struct breakdown_record breakdowns[] = {sampler->breakdown, sampler->largest_breakdown};
    tables[4] = (struct stored_table){TABLE_OUTSIDE_BREAKDOWN, sizeof *breakdowns,
                                      sampler->breakdown.sequence ? COUNT_OF(breakdowns) : 0,
                                      xmemdup(breakdowns, sizeof breakdowns, sizeof breakdowns)};
}

static void save(const struct recording *recording) {
    struct stored_table tables[SAMPLER_TABLES];
    make_tables(recording->sampler, tables);
    char *path = concat(recording->path, SAMPLES_SUFFIX, NULL);
    struct error ignored; /* the readings stay with us, and go into the compacted file */
    recording->sampler->is_saved |= tables_write(path, tables, SAMPLER_TABLES, &ignored);
    free(path);
    for (size_t i = 0; i < SAMPLER_TABLES; i++) free((void *)tables[i].records);
}

void sampler_save(struct recordings *all) {
    VEC_EACH(recording, all->open) {
        struct sampler *sampler = recording->sampler;
        if (!sampler || !sampler->start_ns) continue;
        bool is_due = clock_now() >= sampler->saving_due_ns && !recording->has_ended &&
                      !is_one_of_many(all, sampler);
        if (!is_due && !all->child->has_ended) continue;
        /* A new file could get in the way of the program's `rm -r`. */
        if (access(recording->path, F_OK) != 0) continue;
        uint64_t cpu_before = clock_read(CLOCK_THREAD_CPUTIME_ID);
        save(recording);
        sampler->saving_due_ns = next_turn(all, sampler, cpu_before, COST_FACTOR);
    }
}

void sampler_add_to_image(const struct recording *recording, struct image *image) {
    if (!recording->sampler) return;
    struct stored_table tables[SAMPLER_TABLES];
    make_tables(recording->sampler, tables);
    for (size_t i = 0; i < SAMPLER_TABLES; i++)
        image_take_table(image, tables[i].type, tables[i].record_size, tables[i].count,
                         tables[i].records);
}

void sampler_remove_saved(const struct recording *recording) {
    if (!recording->sampler || !recording->sampler->is_saved) return;
    char *path = concat(recording->path, SAMPLES_SUFFIX, NULL);
    unlink(path);
    free(path);
}

bool sampler_knows_pid(const struct recording *recording) {
    return recording->sampler && recording->sampler->pid == PID_OURS;
}

void sampler_free(struct sampler *sampler) {
    if (!sampler) return;
    VEC_FREE(sampler->resident);
    tracks_free(&sampler->tracks);
    free(sampler);
}
