// Before 2.76, GLib takes list nodes from a pool of slices, where a lost node goes on pointing to
// its data. The 100 items of the dropped lists are lost, as under memcheck; the 10 of the kept list
// are not.
// link: -l:libglib-2.0.so.0
// expect: make_dropped_item lost_bytes 7700
// expect: make_kept_item reachable_bytes 500
// expect: keep_list lost_count 0
#include <stdio.h>
#include <stdlib.h>

#define FRAME __attribute__((noipa))
typedef struct _GList GList;
GList *g_list_prepend(GList *list, void *data);
GList *volatile kept, *volatile sink;

FRAME void make_kept_item(void **item) { *item = calloc(1, 50); }
FRAME void make_dropped_item(void **item) { *item = calloc(1, 77); }

FRAME void keep_list(void) {
    for (int i = 0; i < 10; i++) {
        void *item;
        make_kept_item(&item);
        kept = g_list_prepend(kept, item);
    }
}

FRAME void drop_lists(void) {
    for (int i = 0; i < 100; i++) {
        void *item;
        make_dropped_item(&item);
        sink = g_list_prepend(NULL, item);
    }
    sink = NULL;
}

int main(void) {
    keep_list();
    drop_lists();
    puts("done");
    return 0;
}
