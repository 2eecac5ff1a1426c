// A failed resize can raise an exception, and a failed malloc can run the program's new-handler.
// Blocks that are freed afterwards, or by that handler, must count as freed.
// expect: make_resized freed_bytes 300
// expect: make_reserve freed_bytes 9000
// expect: in_handler alloc_bytes 70
// json: stats frees_missed 0
#include "site.h"
#include <setjmp.h>
#include <stdint.h>
#include <windows.h>

/* Always msvcrt's, since wine's UCRT drops the handler that it is given. */
#define FIND(name) (void *)GetProcAddress(LoadLibraryA("msvcrt.dll"), name)

typedef int handler(size_t size);

static jmp_buf escape;
static void *reserve, *(*allocate)(size_t size);
static void (*release)(void *block);

SITE void *make_resized(void) { return keep(HeapAlloc(GetProcessHeap(), 0, 300)); }
SITE void *make_reserve(void) { return keep(allocate(9000)); }

SITE int in_handler(size_t size) {
    release(reserve);
    reserve = keep(allocate(70));
    return size == 0;
}

static LONG leave(EXCEPTION_POINTERS *exception) {
    CHECK(exception->ExceptionRecord->ExceptionCode == STATUS_NO_MEMORY);
    longjmp(escape, 1);
}

int main(void) {
    handler *(*set_handler)(handler *) = FIND("?_set_new_handler@@YAP6AH_K@ZP6AH0@Z@Z");
    int (*set_mode)(int) = FIND("?_set_new_mode@@YAHH@Z");
    allocate = FIND("malloc");
    release = FIND("free");
    reserve = make_reserve();
    set_mode(1);
    CHECK(set_handler(in_handler) == NULL);
    CHECK(!keep(allocate(SIZE_MAX / 2)));
    CHECK(set_handler(NULL) == in_handler);

    void *volatile block = make_resized();
    AddVectoredExceptionHandler(1, leave);
    if (!setjmp(escape)) {
        HeapReAlloc(GetProcessHeap(), HEAP_GENERATE_EXCEPTIONS, block, SIZE_MAX / 2);
        CHECK(!"it returned");
    }
    CHECK(HeapFree(GetProcessHeap(), 0, block));
    puts("done");
    return 0;
}
