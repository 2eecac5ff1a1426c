/* given_stacks.c: stacks that the program supplied for its threads. Once such a thread is gone the
 * memory is the program's again, and only the words that it has not written since are stale. */
#include "runtime/base/arena.h"
#include "runtime/base/lock.h"
#include "runtime/base/state.h"
#include "runtime/sources/heap/heap.h"
#include "runtime/sources/leaks/scan.h"

struct left_word {
    const uintptr_t *address;
    uintptr_t value;
};

/* One for each stretch of memory, however many threads ran there. A forked child inherits them. */
static struct given_stack {
    struct address_range range; /* empty if this record is spare */
    struct left_word *words;
    size_t count, capacity;
    uintptr_t descriptor;
    struct address_range last_frames;
    uint64_t checksum; /* of what lies just below those */
    struct given_stack *next;
} * given_stacks;

static struct given_stack *record_for(struct address_range range) {
    struct given_stack *found = NULL;
    for (struct given_stack *stack = given_stacks; stack; stack = stack->next) {
        if (range_holds(range, stack->range.start) || range_holds(stack->range, range.start))
            stack->range.size = stack->count = 0;
        if (!stack->range.size && (!found || stack->capacity > found->capacity)) found = stack;
    }
    if (found) return found;
    found = arena_allocate_inherited(sizeof *found);
    if (!found) return NULL;
    found->next = given_stacks;
    STORE_RELEASE(given_stacks, found);
    return found;
}

static bool grow(struct given_stack *stack) {
    enum { FIRST_CAPACITY = 32 };
    size_t capacity = larger(2 * stack->capacity, FIRST_CAPACITY);
    struct left_word *words = arena_allocate_inherited(capacity * sizeof *words);
    if (!words) return false;
    for (size_t i = 0; i < stack->count; i++) words[i] = stack->words[i];
    stack->words = words;
    stack->capacity = capacity;
    return true;
}

/* A word may point deep into a large block, or to where a block is yet to be. */
static void remember_words(struct given_stack *stack, uintptr_t start, uintptr_t end) {
    for (const uintptr_t *word = (const uintptr_t *)round_up(start, sizeof *word);
         (uintptr_t)(word + 1) <= end; word++) {
        uintptr_t pointer = *word & ARCH_ADDRESS_MASK;
        bool is_near_blocks = pointer >= ARCH_SMALLEST_PAGE && blocks_are_near(pointer);
        if (is_near_blocks && (stack->count < stack->capacity || grow(stack)))
            stack->words[stack->count++] = (struct left_word){word, *word};
    }
}

static uint64_t checksum_below(const struct given_stack *stack) {
    enum { WORDS = 32 };
    const uintptr_t *end = (const uintptr_t *)stack->last_frames.start;
    if (!range_holds(stack->range, (uintptr_t)(end - WORDS)) ||
        !os_can_read((uintptr_t)(end - WORDS)) || !os_can_read((uintptr_t)(end - 1)))
        return 0;
    uint64_t sum = 1;
    for (const uintptr_t *word = end - WORDS; word < end; word++) sum = hash_word(sum) + *word;
    return sum | 1;
}

static void remember_stack(void *argument) {
    enum { BATCH = 32 };
    const struct given_stack *own = argument;
    struct address_range range = own->range;
    struct given_stack *stack = record_for(range);
    if (!stack) return;
    stack->range = range;
    stack->descriptor = own->descriptor;
    stack->last_frames = own->last_frames;
    stack->checksum = checksum_below(stack);
    size_t page_size = os_page_size();
    uintptr_t end = range_end(range);
    for (uintptr_t first = range.start & -page_size; first < end; first += BATCH * page_size) {
        size_t count = smaller(BATCH, (end - first + page_size - 1) / page_size);
        uint32_t resident = os_resident_pages(first, count);
        for (uintptr_t page = first; page < first + count * page_size;
             page += page_size, resident >>= 1)
            if (resident & 1 && os_can_read(page))
                remember_words(stack, larger(page, range.start), smaller(page + page_size, end));
    }
}

static void notice_thread_end(void) {
    enum { BELOW = 1024, ABOVE = 256 };
    struct given_stack own = {.range = os_given_stack(),
                              .descriptor = os_thread_descriptor(),
                              .last_frames = {ARCH_CALLER_SP() - BELOW, BELOW + ABOVE}};
    if (own.range.size && fork_page.phase == PHASE_RECORDING && heap_sees_every_block())
        run_locked(remember_stack, &own);
}

void given_stacks_start(void) { os_at_given_stack_end(notice_thread_end); }

/* glibc empties the thread's cache of free blocks after the last destructor. A program that has put
 * those frames to use will have written over what lies below or above them too. */
static void find_last_frames(struct scan *scan, const struct given_stack *stack) {
    if (os_stack_of_descriptor(scan->pages, stack->descriptor).start == stack->range.start &&
        stack->checksum && checksum_below(stack) == stack->checksum)
        range_list_add(&scan->dead_stack, stack->last_frames.start, range_end(stack->last_frames));
}

void given_stacks_find_dead(struct scan *scan, const struct range_list *live) {
    for (const struct given_stack *stack = given_stacks; stack; stack = stack->next) {
        if (!stack->range.size || range_list_meets(live, stack->range)) continue;
        find_last_frames(scan, stack);
        for (size_t i = 0; i < stack->count; i++) {
            uintptr_t address = (uintptr_t)stack->words[i].address;
            uintptr_t value = 0;
            struct cell *cell = NULL;
            if (index_candidate(&scan->index, stack->words[i].value & ARCH_ADDRESS_MASK, &cell) &&
                os_pages_next(scan->pages, address, address + sizeof value, false).size &&
                os_pages_copy(scan->pages, address, &value, sizeof value) &&
                value == stack->words[i].value)
                range_list_add(&scan->dead_stack, address, address + sizeof value);
        }
    }
}
