/* picture.c: an object's pages as a row of characters. */
#include "features/touch/feature.h"

enum { WIDEST = 64, MARGIN = 12 };

static char symbol_of(uint32_t number) {
    static const char symbols[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    return symbols[number % (sizeof symbols - 1)];
}

/* Ids follow the order in which threads were made; records, the order in which they first ran. */
static uint64_t creation_order(const struct thread_record *record) {
    if (record->flags & THREAD_GROUP) return UINT64_MAX;
    return record->flags & THREAD_MAIN ? 0 : record->tid;
}

char touch_thread_symbol(const struct profile *profile, uint32_t thread) {
    const struct thread *threads = profile->threads.items;
    const struct process *process = &profile->processes.items[threads[thread].process];
    if (!threads[thread].record.members) return '?';
    uint32_t number = 0;
    for (uint32_t i = process->first_thread; i < process->first_thread + process->thread_count; i++)
        number += threads[i].record.members &&
                  creation_order(&threads[i].record) < creation_order(&threads[thread].record);
    return symbol_of(number);
}

static char touched_symbol(const struct profile *profile, const struct touch_cell *cell,
                           bool by_node) {
    if (by_node ? cell->mixed_nodes : cell->mixed_threads) return '*';
    if (!by_node) return touch_thread_symbol(profile, cell->thread);
    if (cell->numa_node == NUMA_NODE_UNKNOWN) return '?';
    return symbol_of(cell->numa_node);
}

/* What most of the pages in these cells are. */
static char column_symbol(const struct profile *profile, const struct touch_cell *cells,
                          size_t count, bool by_node) {
    uint64_t pages[128] = {0};
    for (const struct touch_cell *cell = cells; cell < cells + count; cell++) {
        if (cell->touched) pages[(int)touched_symbol(profile, cell, by_node)] += cell->touched;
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
    for (size_t i = 0; i < width; i++) {
        size_t first = i * cells / width;
        row[i] = column_symbol(report->profile, picture->cells.items + first,
                               (i + 1) * cells / width - first, by_node);
    }
    screen_put(&report->screen, STYLE_DIM, "    %-7s", by_node ? "nodes" : "threads");
    screen_put(&report->screen, STYLE_CYAN, " [%s]", row);
    screen_put(&report->screen, STYLE_DIM, " %s\n",
               by_node ? "" : units_bytes((int64_t)picture->size).text);
}

void touch_draw(struct report *report, const struct touch_picture *picture, bool nodes) {
    draw_row(report, picture, false);
    if (nodes) draw_row(report, picture, true);
}
