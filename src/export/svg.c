/* svg.c: a flame graph as a plain picture, with the outermost frames at the top. It has no script;
 * a frame's whole name and figure are in its tooltip. */
#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"
#include "export/figures.h"
#include "model/attribution/naming.h"

enum { WIDTH = 1200, MARGIN = 10, TOP = 54, ROW = 18, MAX_ROWS = 500 };
static const double NARROWEST = 0.5, LETTER = 6.7;

struct box {
    uint32_t node; /* 0 stands for siblings that are too narrow or too deep to draw */
    uint32_t row;
    int64_t start, value;
};

struct flame {
    const struct profile *profile;
    struct labelled_tree tree;
    struct sums *inclusive;
    double scale;
    VEC(struct box) boxes; /* by row */
};

static void put_text(FILE *out, const char *text) {
    char *safe = text_safe(text);
    for (const char *at = safe; *at; at++) {
        if (text_starts(at, "\xef\xbf\xbe") || text_starts(at, "\xef\xbf\xbf"))
            at += 2; /* not XML */
        else if (strchr("<>&\"'", *at))
            fprintf(out, "&#%d;", *at);
        else
            fputc(*at, out);
    }
    free(safe);
}

static void add_children(struct flame *flame, uint32_t parent, uint32_t row, int64_t start) {
    struct ranking children = {0};
    const struct tree_node *nodes = flame->tree.nodes.items;
    for (uint32_t child = nodes[parent].first_child; child; child = nodes[child].next_sibling) {
        int64_t value = sums_value(flame->inclusive, child, 0);
        if (value > 0) VEC_PUSH(children, (struct ranked){child, value});
    }
    ranking_sort(&children);
    uint64_t rest = 0;
    VEC_EACH(child, children) {
        if (row + 1 == MAX_ROWS || (double)child->value * flame->scale < NARROWEST) {
            rest += (uint64_t)child->value;
            continue;
        }
        VEC_PUSH(flame->boxes, (struct box){child->row, row, start, child->value});
        start = (int64_t)((uint64_t)start + (uint64_t)child->value);
    }
    if (rest) VEC_PUSH(flame->boxes, (struct box){0, row, start, (int64_t)rest});
    VEC_FREE(children);
}

static struct figure figure_of(const struct flame *flame, int64_t value) {
    return metric_figure(sums_metric(flame->inclusive, 0), value, sums_marks(flame->inclusive, 0));
}

/* One hue for each module, from a palette that stays apart without red-green vision. */
static const char *colour_of(const struct function *function) {
    static const char *const colours[] = {"#f3c178", "#a6cee3", "#9bd8c4", "#e2b6d4",
                                          "#f5e98a", "#c3c0ea", "#f0b295"};
    return function ? colours[function->module % COUNT_OF(colours)] : "#d5d5d5";
}

static void write_box(const struct flame *flame, const struct box *box, FILE *out) {
    const struct function *function =
        box->node ? &flame->profile->functions.items[flame->tree.nodes.items[box->node].label]
                  : NULL;
    const char *name = function ? function->name : "the rest, too narrow or too deep to draw";
    double x = MARGIN + (double)box->start * flame->scale;
    double width = (double)box->value * flame->scale;
    uint32_t y = TOP + ROW * box->row;
    fprintf(out, "<g data-row=\"%u\" data-value=\"%" PRId64 "\"><title>", box->row, box->value);
    put_text(out, name);
    fputs(": ", out);
    put_text(out, figure_of(flame, box->value).text);
    fputs(", ", out);
    put_text(out, units_share(box->value, sums_value(flame->inclusive, 0, 0)).text);
    fprintf(out,
            "</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" rx=\"2\" fill=\"%s\"/>",
            x, y, width > 2 ? width - 1 : width, ROW - 1, colour_of(function));
    if (width > 7 * LETTER && width <= WIDTH) {
        char *shortened = naming_short(name);
        char *label = text_fit(shortened, (size_t)(width / LETTER) - 1);
        fprintf(out, "<text x=\"%.2f\" y=\"%u\">", x + 3, y + ROW - 5);
        put_text(out, label);
        fputs("</text>", out);
        free(label);
        free(shortened);
    }
    fputs("</g>\n", out);
}

static void write_picture(const struct flame *flame, const struct export_request *request) {
    FILE *out = request->out;
    uint32_t rows = flame->boxes.count ? flame->boxes.items[flame->boxes.count - 1].row + 1 : 0;
    uint32_t height = TOP + ROW * rows + MARGIN;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\" "
            "width=\"%d\" height=\"%u\" "
            "viewBox=\"0 0 %d %u\" font-family=\"monospace\" font-size=\"11\" fill=\"#1c1c1c\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n<text x=\"%d\" y=\"22\" "
            "font-size=\"14\" font-weight=\"bold\">",
            WIDTH, height, WIDTH, height, MARGIN);
    char *title = export_title(request);
    char *label = export_metric_label(flame->inclusive, 0);
    put_text(out, title);
    fprintf(out, "</text>\n<text x=\"%d\" y=\"42\" font-size=\"12\">", MARGIN);
    put_text(out, label);
    fprintf(out, ": %s</text>\n",
            rows ? figure_of(flame, sums_value(flame->inclusive, 0, 0)).text
                 : "nothing was recorded");
    VEC_EACH(box, flame->boxes) write_box(flame, box, out);
    fputs("</svg>\n", out);
    free(label);
    free(title);
}

static bool write_svg(const struct export_request *request, struct error *err) {
    struct export_request one = *request;
    one.metric_chosen = true;
    struct sums *by_path = export_figures(&one, err);
    if (!by_path) return false;
    struct flame flame = {.profile = request->selection->profile};
    uint32_t *nodes = profile_by_function(flame.profile, &flame.tree);
    struct sums *own = sums_regroup(by_path, nodes, flame.tree.nodes.count);
    flame.inclusive = sums_inclusive(own, &flame.tree);
    int64_t total = sums_value(flame.inclusive, 0, 0);
    flame.scale = total > 0 ? (WIDTH - 2 * MARGIN) / (double)total : 0;
    add_children(&flame, 0, 0, 0);
    for (size_t i = 0; i < flame.boxes.count; i++) {
        struct box box = flame.boxes.items[i];
        if (box.node) add_children(&flame, box.node, box.row + 1, box.start);
    }
    write_picture(&flame, request);
    VEC_FREE(flame.boxes);
    sums_free(flame.inclusive);
    sums_free(own);
    sums_free(by_path);
    tree_free(&flame.tree);
    free(nodes);
    return true;
}

const struct export_format export_svg = {"svg", "a flame graph of one metric", EXPORT_TEXT,
                                         write_svg};
