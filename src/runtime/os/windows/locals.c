/* Thread-local variables. gcc reaches each through __emutls_get_address, and its own version of
 * that calls malloc. This one keeps them all in one small block, found through a slot of the
 * thread's environment block. A thread allocates until its very end, so its block is never given
 * back: it goes to the next thread whose environment block has the same address. */
#include <string.h>

#include "runtime/os/windows/system.h"

enum { BLOCK_SIZE = 240, BUCKET_BITS = 10 };

/* As the compiler lays it out. */
struct variable {
    size_t size, alignment;
    size_t end; /* in a block; 0 until it is first used */
    const void *initial;
};

struct block {
    char bytes[BLOCK_SIZE];
    const void *owner;
    struct block *next;
};

static uintptr_t slot_offset;
static uint32_t lock;
static struct block *buckets[1 << BUCKET_BITS];
static struct block pattern;
static size_t used;
/* Shared by the threads for which there was no memory. */
static struct block shared;
static os_allocator *allocate;
static void (*on_no_memory)(void);

bool locals_start(os_allocator *allocator, void (*on_shared)(void)) {
    allocate = allocator;
    on_no_memory = on_shared;
    DWORD slot = TlsAlloc();
    slot_offset = ARCH_TEB_SLOTS + slot * sizeof(void *);
    return slot < TLS_MINIMUM_AVAILABLE;
}

uintptr_t locals_of(const void *environment_block) {
    return *(const uintptr_t *)((const char *)environment_block + slot_offset);
}

uintptr_t os_thread_descriptor(void) { return locals_of(current_teb()); }

static void place(struct variable *variable) {
    size_t start = round_up(used, variable->alignment);
    used = start + variable->size;
    if (used > BLOCK_SIZE) __builtin_trap();
    if (variable->initial) memcpy(pattern.bytes + start, variable->initial, variable->size);
    for (size_t i = 0; variable->initial && i < COUNT_OF(buckets); i++)
        for (struct block *block = buckets[i]; block; block = block->next)
            memcpy(block->bytes + start, variable->initial, variable->size);
    STORE_RELEASE(variable->end, used);
}

static struct block *block_for(const void *owner) {
    struct block **bucket = &buckets[hash_word((uintptr_t)owner) >> (64 - BUCKET_BITS)];
    struct block *block = *bucket;
    while (block && block->owner != owner) block = block->next;
    if (!block) {
        if (!(block = allocate(sizeof *block))) return &shared;
        *block = (struct block){.owner = owner, .next = *bucket};
        *bucket = block;
    }
    memcpy(block->bytes, pattern.bytes, BLOCK_SIZE);
    return block;
}

COLD static void *first_use(struct variable *variable) {
    struct block **slot = (struct block **)((char *)current_teb() + slot_offset);
    bool is_new = !*slot;
    os_lock(&lock);
    if (!variable->end) place(variable);
    if (is_new) *slot = block_for(current_teb());
    os_unlock(&lock);
    if (is_new && *slot == &shared) on_no_memory();
    return (*slot)->bytes + variable->end - variable->size;
}

void *__emutls_get_address(void *control);
void *__emutls_get_address(void *control) {
    struct variable *variable = control;
    struct block *block = arch_teb_word(slot_offset);
    size_t end = LOAD_ACQUIRE(variable->end);
    return LIKELY(block && end) ? block->bytes + end - variable->size : first_use(variable);
}
