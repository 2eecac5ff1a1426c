/* The whole reader: the input is read as a names file and as an image, then shown in a few
 * of the ways that there are, chosen by its checksum: trying them all would be ten times slower.
 * Names are never resolved, since that would open whatever paths the input holds. */
#include <libdeflate.h>
#include <sys/mman.h>
#include <unistd.h>

#include "export/export.h"
#include "model/load/loader.h"
#include "model/load/merged.h"
#include "report/feature.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void load_names(struct names *names, const uint8_t *data, size_t size) {
    int fd = memfd_create("names", 0);
    if (fd < 0 || write(fd, data, size) != (ssize_t)size) abort();
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    struct error err;
    names_load(names, path, &err);
    close(fd);
}

static unsigned long turn;
static bool has_turn(void) { return turn++ % 11 == 0; }

static void show(const struct selection *selection, FILE *out) {
    struct error err;
    struct report report;
    report_init(&report, selection, out);
    report.metric = selection_choose_metric(selection, NULL, &err);
    FEATURES_EACH(view, views)
        if (has_turn() && (report.metric || !view->uses_metric)) report_view(&report, view, &err);
    if (has_turn()) finding_print(&report, 1, &err);
    if (has_turn()) json_report(&report);
    if (has_turn()) html_report(&report, &(struct html_options){.path = "/dev/null"}, &err);
    struct export_request request = {.selection = selection, .metric = report.metric, .out = out};
    for (size_t i = 0; report.metric && export_formats[i]; i++)
        if (has_turn() && export_formats[i]->medium != EXPORT_OWN_FILES)
            export_formats[i]->write(&request, &err);
    report_free(&report);
}

static void show_all(const struct profile *profile) {
    struct selection selection;
    selection_init(&selection, profile);
    FILE *out = fopen("/dev/null", "we");
    if (!out) abort();
    show(&selection, out);
    fclose(out);
    selection_free(&selection);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct error err;
    struct image *image = image_from_bytes(data, size, "input", &err);
    if (!image) return 0;
    turn = libdeflate_crc32(0, data, size);
    struct names *names = names_new();
    load_names(names, data, size);
    struct loader *loader = loader_new(LOAD_FOR_REPORT, NULL);
    bool is_readable = true;
    if (image_is_merged(image))
        is_readable = loader_add_merged_file(loader, image, "input", &err);
    else
        loader_add_image(loader, image, "input");
    struct profile *profile = is_readable ? loader_finish(loader, names) : NULL;
    if (profile) show_all(profile);
    loader_free(loader);
    names_free(names);
    profile_free(profile);
    return 0;
}
