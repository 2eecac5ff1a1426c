/* Loses what SQLite allocates, and allocates in a function that SQLite calls back. */
#include <pthread.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

static void *volatile sink;

static int on_row(void *context, int count, char **values, char **names) {
    (void)context, (void)count, (void)names;
    sink = strdup(values[0]); // called back
    return 0;
}

__attribute__((noinline)) static void lose_texts(void) {
    for (int i = 0; i < 50; i++) sink = sqlite3_mprintf("%*d", 1 + i * 40, i); // lost
}

int main(int argc, char **argv) {
    sqlite3 *db;
    sqlite3_open(":memory:", &db); // opened
    const char *count = "with recursive n(i) as (select 1 union all select i + 1 from n where i < "
                        "1000000) select sum(i) from n";
    sqlite3_exec(db, argc > 1 ? count : "select 'one row'", on_row, NULL, NULL); // queried
    sqlite3_close(db);
    lose_texts();
    /* No frame of this thread is the program's. */
    pthread_t thread;
    pthread_create(&thread, NULL, (void *(*)(void *))(void (*)(void))sqlite3_malloc64,
                   (void *)70000);
    pthread_join(thread, NULL);
    sink = argv;
    return 0;
}
