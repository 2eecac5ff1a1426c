/* The heap of musl's malloc, from 1.2.1: groups of equal slots. A group is a mapping, a slot of a
 * larger group, or a gap in a module's pages. Its record is in a page of records, elsewhere. */
#include "runtime/os/linux/libc.h"
#include "runtime/os/linux/modules/dynamic.h"
#include "runtime/os/space.h"

enum { UNIT = 16, SLOT_HEADER = 4, PAGE = 4096, MAX_RECORD_PAGES = 1 << 24 };
/* In the top bits of the third byte before a slot. */
enum { HOLDS_GROUP = 6, STARTS_LATER = 7 };

struct slot_group {
    const struct slot_group *previous, *next;
    uintptr_t start; /* its slots follow one unit later */
    uint32_t available, freed;
    uint64_t last_slot : 5, can_be_freed : 1, size_class : 6, pages : 52;
};

struct record_page {
    uint64_t secret;
    const struct record_page *next;
    int count;
    struct slot_group groups[(PAGE - 3 * sizeof(uint64_t)) / sizeof(struct slot_group)];
};

/* The start of malloc's variables. */
struct allocator {
    uint64_t secret;
    int has_started, mapping_count;
    uintptr_t others[5];
    const struct record_page *first_page, *last_page;
};

static const uint16_t units_of_class[] = {
    1,   2,   3,   4,    5,    6,    7,    8,    9,    10,   12,   15,   18,   20,   25,   31,
    36,  42,  50,  63,   72,   84,   102,  127,  146,  170,  204,  255,  292,  340,  409,  511,
    584, 682, 818, 1023, 1169, 1364, 1637, 2047, 2340, 2730, 3276, 4095, 4680, 5460, 6552, 8191};

bool os_system_heap_has_chunks(void) { return false; }
bool os_system_realloc_has_hook(void) { return false; }

struct os_arena_heap os_next_arena_heap(struct os_pages *pages, uintptr_t start, uintptr_t end) {
    (void)pages, (void)start;
    return (struct os_arena_heap){.range.start = end};
}

bool os_is_in_unknown_heap(struct os_pages *pages, uintptr_t block) {
    (void)pages, (void)block;
    return false;
}

struct address_range os_lone_mapping(struct os_pages *pages, uintptr_t block) {
    (void)pages, (void)block;
    return (struct address_range){0};
}

uintptr_t os_skip_lone_mappings(struct os_pages *pages, uintptr_t start, uintptr_t end) {
    (void)pages, (void)end;
    return start;
}

bool os_find_main_heap(struct os_pages *pages, struct os_main_heap *out) {
    (void)pages, (void)out;
    return false;
}

uint64_t os_main_heap_piece(struct os_pages *pages, const struct os_main_heap *main_heap,
                            uintptr_t page) {
    (void)pages, (void)main_heap, (void)page;
    return 0;
}

bool os_is_in_main_heap(struct os_pages *pages, uintptr_t block) {
    (void)pages, (void)block;
    return false;
}

static bool is_record_page(const struct record_page *page, uint64_t secret) {
    return (uintptr_t)page % PAGE == 0 && os_can_read((uintptr_t)page) && page->secret == secret &&
           page->count == COUNT_OF(page->groups);
}

/* The variables are not exported, but only they share a secret with the pages that they name. */
static const struct allocator *find_allocator(void) {
    const struct link_map *libc = os_system_library();
    for (const ElfW(Phdr) *segment = NULL; (segment = next_writable_segment(libc, segment));) {
        uintptr_t start = libc->l_addr + segment->p_vaddr;
        for (uintptr_t at = round_up(start, sizeof at);
             at + sizeof(struct allocator) <= start + segment->p_memsz; at += sizeof at) {
            const struct allocator *found = (const struct allocator *)at;
            if (found->has_started == 1 && is_record_page(found->first_page, found->secret))
                return found;
        }
    }
    return NULL;
}

static size_t slot_size(const struct slot_group *group) {
    if (group->pages && !group->last_slot) return (size_t)group->pages * PAGE - UNIT;
    return group->size_class < COUNT_OF(units_of_class)
               ? (size_t)units_of_class[group->size_class] * UNIT
               : 0;
}

static void visit_slots(const struct slot_group *group, const struct os_heap_visitor *visitor) {
    size_t size = slot_size(group);
    uint32_t unused = group->available | group->freed;
    uintptr_t readable_page = group->start / PAGE;
    for (unsigned i = 0; i <= group->last_slot; i++) {
        uintptr_t slot = group->start + UNIT + i * size;
        /* The program may have protected a block's pages. */
        if (unused >> i & 1 || ((slot - 1) / PAGE != readable_page && !os_can_read(slot - 1)))
            continue;
        readable_page = (slot - 1) / PAGE;
        unsigned kind = ((const uint8_t *)slot)[-3] >> 5;
        size_t offset = kind == STARTS_LATER ? (size_t)((const uint16_t *)slot)[-1] * UNIT : 0;
        if (offset >= size) continue;
        bool is_near = (slot + offset - 1) / PAGE == readable_page;
        if (offset && (is_near || os_can_read(slot + offset - 1)))
            kind = ((const uint8_t *)slot + offset)[-3] >> 5;
        if (kind != HOLDS_GROUP)
            visitor->block(visitor->context,
                           (struct address_range){slot + offset, size - SLOT_HEADER - offset});
    }
}

static void visit_group(const struct slot_group *group, const struct os_heap_visitor *visitor) {
    /* A thread may have been stopped while it made or removed the group. */
    if (!slot_size(group) || !os_can_read(group->start) ||
        *(const struct slot_group *const *)group->start != group)
        return;
    size_t size = group->pages ? (size_t)group->pages * PAGE : UNIT + slot_size(group);
    if (visitor->part && (group->pages || !group->can_be_freed))
        visitor->part(visitor->context, (struct address_range){group->start, size});
    if (visitor->block) visit_slots(group, visitor);
}

void os_visit_system_heap(const struct os_heap_visitor *visitor) {
    const struct allocator *allocator = find_allocator();
    const struct record_page *page = allocator ? allocator->first_page : NULL;
    for (int n = 0; page && n < MAX_RECORD_PAGES && is_record_page(page, allocator->secret); n++) {
        for (size_t i = 0; i < COUNT_OF(page->groups); i++) visit_group(&page->groups[i], visitor);
        page = page->next;
    }
}

void *const volatile *os_system_malloc_hook(void) { return NULL; }
bool os_system_malloc_fills_blocks(void) { return false; }
