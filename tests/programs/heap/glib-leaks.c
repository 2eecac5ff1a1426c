/* A library that loses GLib's containers and objects, and keeps one list. */
#include <stdlib.h>

#define FRAME __attribute__((noinline))

void *g_list_prepend(void *list, void *data);
void *g_hash_table_new(void *hash, void *equal);
int g_hash_table_insert(void *table, void *key, void *value);
void *g_array_new(int terminated, int cleared, unsigned size);
void *g_array_append_vals(void *array, const void *values, unsigned count);
size_t g_initially_unowned_get_type(void);
void *g_object_new(size_t type, const char *property, ...);
void g_object_set_data(void *object, const char *key, void *data);

static void *volatile kept, *volatile sink;

FRAME void keep_list(void) { kept = g_list_prepend(kept, calloc(1, 50)); }
FRAME void drop_list(void) { sink = g_list_prepend(NULL, calloc(1, 77)); }
FRAME void drop_table(void) {
    g_hash_table_insert(g_hash_table_new(NULL, NULL), "", calloc(1, 88));
}

FRAME void drop_array(void) {
    void *item = calloc(1, 99);
    sink = g_array_append_vals(g_array_new(0, 1, sizeof item), &item, 1);
}

FRAME void drop_object(void) {
    g_object_set_data(g_object_new(g_initially_unowned_get_type(), NULL), "item", calloc(1, 111));
}

FRAME void clear_stack(void) {
    volatile char dead[16 << 10];
    for (size_t i = 0; i < sizeof dead; i++) dead[i] = 0;
}

void *work(size_t size) {
    (void)size;
    keep_list();
    drop_list();
    drop_table();
    drop_array();
    drop_object();
    sink = NULL;
    clear_stack();
    return NULL;
}
