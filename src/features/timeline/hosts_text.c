#include "features/jobs/hosts.h"

#include "base/bytes.h"
#include "base/text.h"
#include "features/timeline/timeline.h"
#include "report/notices.h"
#include "report/text/spark.h"

enum { COLUMNS = 24, DEFAULT_ROWS = 20 };

struct host {
    const char *name;
    size_t processes;
    int64_t heap, heap_ns, resident; /* the most at one moment; -1 if it was not recorded */
    double columns[COLUMNS];
};

struct hosts {
    struct host *items;
    size_t count, capacity;
};

static struct hosts list_hosts(const struct selection *selection) {
    struct hosts hosts = {0};
    struct idmap known = {0};
    for (size_t i = 0; i < selection->profile->processes.count; i++) {
        const struct process *process = &selection->profile->processes.items[i];
        if (!selection->processes[i]) continue;
        uint32_t id = idmap_add(&known, (uintptr_t)process->host, hosts.count);
        if (id >= hosts.count) VEC_PUSH(hosts, (struct host){.name = process->host});
        hosts.items[id].processes += !process->successor;
    }
    idmap_free(&known);
    return hosts;
}

/* Each column gets the most that was held in its part of the whole job's time. */
static void measure(struct host *host, const struct timeline *timeline, int64_t end_ns) {
    const struct timeline_point *peak = &timeline->points.items[timeline->peak];
    host->heap = timeline->has_heap ? peak->heap : -1;
    host->heap_ns = peak->time_ns;
    host->resident = -1;
    VEC_EACH(point, timeline->points) {
        if (timeline->has_resident && point->resident > host->resident)
            host->resident = point->resident;
        size_t column = (size_t)((double)point->time_ns / (double)end_ns * COLUMNS);
        double *level = &host->columns[column < COLUMNS ? column : COLUMNS - 1];
        double held = (double)(timeline->has_heap ? point->heap : point->resident);
        if (held > *level) *level = held;
    }
}

static int by_memory(const void *left, const void *right) {
    const struct host *a = left;
    const struct host *b = right;
    int order = ORDER(b->heap, a->heap);
    if (!order) order = ORDER(b->resident, a->resident);
    return order ? order : strverscmp(a->name, b->name);
}

static void measure_all(const struct selection *selection, struct hosts *hosts) {
    const struct profile *profile = selection->profile;
    struct timeline *whole = timeline_new(selection, NULL);
    bool *kept = xcalloc(profile->processes.count, sizeof *kept);
    VEC_EACH(host, *hosts) {
        for (size_t i = 0; i < profile->processes.count; i++)
            kept[i] = profile->processes.items[i].host == host->name;
        struct timeline *timeline =
            timeline_new(selection, &(struct timeline_options){.processes = kept});
        measure(host, timeline, whole->end_ns);
        timeline_free(timeline);
    }
    free(kept);
    timeline_free(whole);
    VEC_SORT(*hosts, by_memory);
}

static void add_row(struct table *table, struct report *report, const struct host *host,
                    double highest) {
    const struct metric *peak = report_metric(report, "peak_bytes");
    bool has_heap = peak && host->heap >= 0;
    table_cell(table, has_heap ? screen_figure(&report->screen, peak, host->heap,
                                               selection_marks(report->selection, peak))
                                     .text
                               : "-");
    table_cell(table, has_heap ? units_duration(host->heap_ns).text : "-");
    table_cell(table, host->resident < 0 ? "-" : units_bytes(host->resident).text);
    table_cell(table, units_exact((int64_t)host->processes).text);
    char *drawing = spark_line(&report->screen, host->columns, COLUMNS, 0, highest);
    table_cell(table, drawing);
    table_label(table, "%s", host->name);
    free(drawing);
}

static void print_table(struct report *report, struct hosts *hosts) {
    measure_all(report->selection, hosts);
    screen_wrap(&report->screen, STYLE_BOLD, "", 0,
                "the most memory that each host's processes held at one moment");
    double highest = 0;
    VEC_EACH(host, *hosts)
        for (size_t i = 0; i < COLUMNS; i++)
            if (host->columns[i] > highest) highest = host->columns[i];
    struct table table = TABLE_OF("heap", "at", "resident", "processes", "over time", "host");
    size_t limit = report->limit ? report->limit : DEFAULT_ROWS;
    for (size_t i = 0; i < hosts->count && i < limit; i++)
        add_row(&table, report, &hosts->items[i], highest);
    table_print(&table, &report->screen);
    if (hosts->count > limit)
        screen_put(&report->screen, STYLE_DIM, "hosts that held less: %zu; --limit shows them\n",
                   hosts->count - limit);
}

void hosts_section(struct report *report) {
    struct hosts hosts = list_hosts(report->selection);
    if (hosts.count > 1) {
        fputc('\n', report->screen.out);
        print_table(report, &hosts);
    }
    VEC_FREE(hosts);
}

static bool print_hosts(struct report *report, struct error *err) {
    (void)err;
    notices_complain(report->selection);
    struct hosts hosts = list_hosts(report->selection);
    print_table(report, &hosts);
    VEC_FREE(hosts);
    return true;
}

const struct view view_hosts = {"hosts", "memory in use at one moment, on each host of a job",
                                false, print_hosts};

static json_t *known(int64_t figure, int64_t value) {
    return figure < 0 ? json_null() : json_integer(value);
}

void hosts_json(struct report *report, json_t *root) {
    struct hosts hosts = list_hosts(report->selection);
    bool is_job = hosts.count > 1;
    VEC_EACH(process, report->profile->processes) is_job |= process->record.rank >= 0;
    if (is_job) {
        measure_all(report->selection, &hosts);
        json_t *list = json_array();
        VEC_EACH(host, hosts)
            json_array_append_new(list,
                                  json_pack("{so sI so so so}", "host", json_text(host->name),
                                            "processes", (json_int_t)host->processes, "heap_peak",
                                            known(host->heap, host->heap), "heap_peak_ns",
                                            known(host->heap, host->heap_ns), "resident_peak",
                                            known(host->resident, host->resident)));
        json_object_set_new(root, "hosts", list);
    }
    VEC_FREE(hosts);
}
