/* An allocator to preload after libcairn.so. It asks libunwind for the stack of every allocation
 * that reaches it, and counts them by stack in $ORACLE_DIR/PID. For one thread and no fork. */
#define UNW_LOCAL_ONLY
#include "../common/site.h"
#include <errno.h>
#include <fcntl.h>
#include <libunwind.h>
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum { MAX_DEPTH = 4096, BUCKETS = 1 << 20, FILE_BYTES = 2000 << 20 };

/* The file is these, back to back. After the addresses come lines of "MODULE OFFSET". */
struct stack {
    uint64_t count, bytes, depth, text_size;
    struct stack *next;
    void *addresses[];
};

struct lookup {
    uintptr_t address;
    char *text;
};

static struct stack *buckets[BUCKETS];
static char *unused;

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

#ifdef ASK_LIBGCC /* Debian 12's libunwind stops at a signed return address */
#include <unwind.h>

static _Unwind_Reason_Code add_address(struct _Unwind_Context *context, void *next) {
    if (_Unwind_GetIP(context)) *(*(void ***)next)++ = (void *)_Unwind_GetIP(context);
    return _URC_NO_REASON;
}

static size_t unw_backtrace_by_libgcc(void **addresses) {
    void **next = addresses;
    _Unwind_Backtrace(add_address, &next);
    return next - addresses;
}
#define unw_backtrace(addresses, most) unw_backtrace_by_libgcc(addresses)
#endif

static char *map_output(void) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%d", getenv("ORACLE_DIR"), getpid());
    int fd = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
    CHECK(fd >= 0 && ftruncate(fd, FILE_BYTES) == 0);
    char *start = mmap(NULL, FILE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    CHECK(start != MAP_FAILED && close(fd) == 0);
    return start;
}

static int describe_if_inside(struct dl_phdr_info *module, size_t size, void *argument) {
    struct lookup *lookup = argument;
    uintptr_t offset = lookup->address - module->dlpi_addr;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && offset - 1 - segment->p_vaddr < segment->p_memsz) {
            lookup->text += sprintf(lookup->text, "%s %zu\n", module->dlpi_name, offset);
            return 1;
        }
    }
    return 0;
}

static struct stack *add_stack(void **addresses, size_t depth, struct stack *next) {
    if (!unused) unused = map_output();
    struct stack *stack = (struct stack *)unused;
    char *text = mempcpy(stack->addresses, addresses, depth * sizeof *addresses);
    struct lookup lookup = {.text = text};
    for (size_t i = 0; i < depth; i++) {
        lookup.address = (uintptr_t)addresses[i];
        CHECK(dl_iterate_phdr(describe_if_inside, &lookup) == 1);
    }
    *stack = (struct stack){0, 0, depth, (lookup.text - text + 7) / 8 * 8, next};
    unused = text + stack->text_size;
    return stack;
}

static void *counted(void *block, size_t size) {
    static void *addresses[MAX_DEPTH];
    if (!block) return NULL;
    int saved_errno = errno;
    size_t depth = unw_backtrace(addresses, MAX_DEPTH), hash = 0;
    CHECK(depth > 0 && depth < MAX_DEPTH);
#ifdef __aarch64__ /* libunwind's quick walk gives the address inside each call, a byte early */
    for (size_t i = 0; i < depth; i++) addresses[i] += (uintptr_t)addresses[i] % 4 == 3;
#endif
    for (size_t i = 0; i < depth; i++) hash = (hash + (size_t)addresses[i]) * 0x9e3779b97f4a7c15;
    struct stack **bucket = &buckets[(hash >> 40) % BUCKETS], *stack = *bucket;
    while (stack && (stack->depth != depth ||
                     memcmp(stack->addresses, addresses, depth * sizeof *addresses) != 0))
        stack = stack->next;
    if (!stack) stack = *bucket = add_stack(addresses, depth, *bucket);
    stack->count++;
    stack->bytes += size;
    errno = saved_errno;
    return block;
}

void *malloc(size_t size) { return counted(__libc_malloc(size), size); }
void *calloc(size_t n, size_t size) { return counted(__libc_calloc(n, size), n * size); }
void *realloc(void *block, size_t size) { return counted(__libc_realloc(block, size), size); }
void *memalign(size_t align, size_t size) { return counted(__libc_memalign(align, size), size); }

void *reallocarray(void *block, size_t n, size_t size) {
    return counted(__libc_realloc(block, n * size), n * size);
}

void *aligned_alloc(size_t align, size_t size) {
    return counted(__libc_memalign(align, size), size);
}

int posix_memalign(void **block, size_t align, size_t size) {
    *block = counted(__libc_memalign(align, size), size);
    return *block ? 0 : ENOMEM;
}
