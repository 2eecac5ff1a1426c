/* picture.c: an object's pages as a row of characters. */
#include "features/touch/feature.h"

enum { WIDEST = 64, MARGIN = 12 };

static char symbol_of(uint32_t number) {
    static const char symbols[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    return symbols[number % (sizeof symbols - 1)];
}

char touch_thread_symbol(const struct profile *profile, uint32_t thread) {
    uint32_t members = profile->threads.items[thread].record.members;
    if (members == 1) return symbol_of(touch_thread_number(profile, thread));
    return members ? '*' : '?';
}

static char touched_symbol(const struct profile *profile, const struct touch_cell *cell,
                           bool by_node) {
    int64_t owner = touch_cell_owner(profile, cell, by_node);
    if (owner < 0) return owner == OWNER_SEVERAL ? '*' : '?';
    return by_node ? symbol_of((uint32_t)owner) : touch_thread_symbol(profile, (uint32_t)owner);
}

static size_t count_changes(const struct profile *profile, const struct touch_cell *cell,
                            const struct touch_cell *end, bool by_node) {
    size_t changes = 0;
    for (int64_t last = OWNER_UNKNOWN; cell < end; cell++) {
        int64_t owner = touch_cell_owner(profile, cell, by_node);
        if (owner < 0) continue;
        changes += last >= 0 && owner != last;
        last = owner;
    }
    return changes;
}

/* What most of the pages in these cells are. Where owners take turns, and do not only meet at the
 * edge of their parts, none stands for the others. */
static char column_symbol(const struct profile *profile, const struct touch_picture *picture,
                          size_t first, size_t end, bool by_node) {
    const struct touch_cell *cells = picture->cells.items;
    bool take_turns = count_changes(profile, cells + first, cells + end, by_node) &&
                      count_changes(profile, cells + first - (first > 0),
                                    cells + end + (end < picture->cells.count), by_node) > 1;
    uint64_t pages[128] = {0};
    for (const struct touch_cell *cell = cells + first; cell < cells + end; cell++) {
        pages[take_turns ? '*' : (int)touched_symbol(profile, cell, by_node)] += cell->touched;
        pages['-'] += cell->resident - cell->touched;
        pages['.'] += cell->pages - cell->resident;
    }
    char most = '.';
    for (size_t symbol = 0; symbol < COUNT_OF(pages); symbol++)
        if (pages[symbol] > pages[(int)most]) most = (char)symbol;
    return most;
}

static void draw_row(struct report *report, const struct touch_picture *picture, bool by_node) {
    size_t cells = picture->cells.count;
    size_t width = report->screen.width - 2 * (size_t)MARGIN;
    if (width > WIDEST) width = WIDEST;
    if (width > cells) width = cells;
    char row[WIDEST + 1] = {0};
    for (size_t i = 0; i < width; i++)
        row[i] = column_symbol(report->profile, picture, i * cells / width, (i + 1) * cells / width,
                               by_node);
    screen_put(&report->screen, STYLE_DIM, "    %-7s", by_node ? "nodes" : "threads");
    screen_put(&report->screen, STYLE_CYAN, " [%s]", row);
    screen_put(&report->screen, STYLE_DIM, " %s\n",
               by_node ? "" : units_bytes((int64_t)picture->size).text);
}

void touch_draw(struct report *report, const struct touch_picture *picture, bool nodes) {
    draw_row(report, picture, false);
    if (nodes) draw_row(report, picture, true);
}
