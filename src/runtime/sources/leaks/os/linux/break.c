/* break.c: the stretches of brk's heap that the program took for itself, which are roots. */
#include "runtime/base/arena.h"
#include "runtime/base/lock.h"
#include "runtime/sources/heap/heap.h"
#include "runtime/sources/leaks/leaks.h"
#include "runtime/sources/leaks/scan.h"

/* Latest, and so highest, first. A forked child inherits them with the memory. */
static struct stretch {
    uintptr_t start, end;
    struct stretch *next;
} * taken, *spare;

static void move_break(void *argument) {
    const struct stretch *move = argument;
    uintptr_t lowest = smaller(move->start, move->end);
    while (taken && taken->start >= lowest) {
        struct stretch *gone = taken;
        taken = gone->next;
        gone->next = spare;
        spare = gone;
    }
    if (taken && taken->end >= lowest) {
        taken->end = move->end;
    } else if (move->start < move->end) {
        struct stretch *added = spare ? spare : arena_allocate_inherited(sizeof *added);
        if (!added) return;
        spare = added->next;
        *added = (struct stretch){move->start, move->end, taken};
        taken = added;
    }
}

void leaks_notice_break(uintptr_t from, uintptr_t to, uintptr_t caller) {
    if (heap.group && !range_holds(heap.allocator, caller))
        run_locked(move_break, &(struct stretch){.start = from, .end = to});
}

void leaks_each_own_break(void (*visit)(uintptr_t start, uintptr_t end)) {
    for (const struct stretch *stretch = taken; stretch; stretch = stretch->next)
        visit(stretch->start, stretch->end);
}

void follow_own_break(struct scan *scan) {
    for (const struct stretch *stretch = taken; stretch; stretch = stretch->next)
        follow_span(scan, stretch->start, stretch->end);
}
