/* A filter applies to the thread that installs it and to the threads that descend from it. Descent
 * is not tracked: a thread obeys every filter that is older than its own first call, or than its
 * own latest filter. */
#include "runtime/os/linux/seccomp/seccomp.h"

#include <sys/mman.h>

#include "format/settings.h"
#include "runtime/os/linux/linux.h"
#include "runtime/util/text.h"

enum {
    DIGITS = 2 * sizeof(struct sock_filter),
    MAX_ENTRY_SIZE = 64 << 10, /* half of what the kernel allows one string */
};

struct seccomp_filter {
    struct seccomp_filter *previous;
    uint32_t number; /* from 1 */
    bool is_withdrawn;
    const uint32_t *lasts_while; /* NULL, or a word that the kernel clears */
    uint32_t child_lives;
    const char *entry; /* SETTING_SECCOMP, for this filter and those before it */
    size_t length;
    struct sock_filter code[];
};

static struct seccomp_filter *latest;
/* It has no code, and so kills. */
static struct seccomp_filter without_copy = {.entry = SETTING_SECCOMP "=,"};
static uint32_t last_for_all;
static __thread uint32_t end_for_thread; /* one more than the last number; 0 until its first call */
static bool has_read_inherited;

static uint32_t latest_number(void) {
    const struct seccomp_filter *filter = LOAD_ACQUIRE(latest);
    return filter ? filter->number : 0;
}

static bool has_lapsed(const struct seccomp_filter *filter) {
    return LOAD_RELAXED(filter->is_withdrawn) ||
           (filter->lasts_while && !LOAD_RELAXED(*filter->lasts_while));
}

static void push(struct seccomp_filter *filter) {
    struct seccomp_filter *first = LOAD_ACQUIRE(latest);
    do {
        filter->number = first ? first->number + 1 : 1;
        filter->previous = first && has_lapsed(first) ? first->previous : first;
    } while (!COMPARE_SWAP(latest, first, filter));
}

static const char *entry_before(const struct seccomp_filter *previous) {
    return previous ? previous->entry : SETTING_SECCOMP "=";
}

static size_t entry_size(const struct seccomp_filter *previous, size_t length) {
    return strlen(entry_before(previous)) + length * DIGITS + sizeof ",";
}

static size_t filter_size(const struct seccomp_filter *previous, size_t length) {
    return sizeof *previous + length * sizeof *previous->code + entry_size(previous, length);
}

/* The value is each filter's instructions in hexadecimal, each filter followed by a comma. */
static void write_entry(struct seccomp_filter *filter, const struct seccomp_filter *previous) {
    static const char digits[] = "0123456789abcdef";
    const uint8_t *end = (const uint8_t *)(filter->code + filter->length);
    struct text entry = text_in((char *)end, entry_size(previous, filter->length));
    text_add(&entry, entry_before(previous));
    for (const uint8_t *byte = (const uint8_t *)filter->code; byte < end; byte++)
        text_add_bytes(&entry, (char[]){digits[*byte >> 4], digits[*byte & 15]}, 2);
    text_add(&entry, ",");
    filter->entry = entry.length < MAX_ENTRY_SIZE ? entry.start : without_copy.entry;
}

/* This comes before the first call of all. The loader has just mapped memory in the same way. */
static struct seccomp_filter *read_filter(const char *text) {
    size_t length = strcspn(text, ",") / DIGITS;
    long memory = system_call_make_unchecked(SYSTEM_CALL_OF(mmap, 0, filter_size(latest, length),
                                                            PROT_READ | PROT_WRITE,
                                                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (syscall_failed(memory)) return &without_copy;
    struct seccomp_filter *filter = (struct seccomp_filter *)memory;
    filter->length = length;
    for (size_t i = 0; i < length * sizeof *filter->code; i++) {
        const char *digits = (char[]){text[2 * i], text[2 * i + 1], '\0'};
        ((uint8_t *)filter->code)[i] = (uint8_t)text_read_number(&digits, 16);
    }
    write_entry(filter, latest);
    return filter;
}

COLD static void read_inherited(void) {
    has_read_inherited = true;
    const char *text = environment_value(os_environment(), SETTING_SECCOMP);
    for (; text && strchr(text, ',') && latest != &without_copy; text = strchr(text, ',') + 1)
        push(read_filter(text));
}

/* The newest filter at or before `filter` that the calling thread obeys. */
static const struct seccomp_filter *in_force_from(const struct seccomp_filter *filter) {
    size_t last = larger(end_for_thread - 1, LOAD_ACQUIRE(last_for_all));
    while (filter && (filter->number > last || has_lapsed(filter))) filter = filter->previous;
    return filter;
}

static const struct seccomp_filter *first_in_force(void) {
    if (UNLIKELY(!has_read_inherited)) read_inherited();
    if (UNLIKELY(!end_for_thread)) end_for_thread = latest_number() + 1;
    return in_force_from(LOAD_ACQUIRE(latest));
}

bool seccomp_filter_allows(const struct seccomp_filter *filter, const struct system_call *call) {
    const uint32_t action_mask = 0xffff0000;
    const uint32_t log = 0x7ffc0000; /* SECCOMP_RET_LOG, which older headers lack */
    struct seccomp_data data = {.nr = (int)call->number,
                                .arch = ARCH_AUDIT_TYPE,
                                .instruction_pointer = (uintptr_t)system_call_make};
    for (size_t i = 0; i < COUNT_OF(data.args); i++) data.args[i] = (uint64_t)call->arguments[i];
    uint32_t action = bpf_run(filter->code, filter->length, &data) & action_mask;
    return action == SECCOMP_RET_ALLOW || action == log;
}

bool seccomp_allows(const struct system_call *call) {
    const struct seccomp_filter *filter = first_in_force();
    while (filter && seccomp_filter_allows(filter, call)) filter = in_force_from(filter->previous);
    return !filter;
}

bool seccomp_allows_in_all_threads(const struct system_call *call) {
    const struct seccomp_filter *filter = LOAD_ACQUIRE(latest);
    while (filter && (has_lapsed(filter) || seccomp_filter_allows(filter, call)))
        filter = filter->previous;
    return !filter;
}

uint32_t seccomp_filter_count(void) {
    uint32_t count = 0;
    for (const struct seccomp_filter *filter = first_in_force(); filter; count++)
        filter = in_force_from(filter->previous);
    return count;
}

struct seccomp_filter *seccomp_copy(const struct sock_fprog *program) {
    const struct seccomp_filter *previous = first_in_force();
    struct seccomp_filter *filter = os_map(filter_size(previous, program->len));
    if (!filter) return &without_copy;
    filter->length = program->len;
    memcpy(filter->code, program->filter, filter->length * sizeof *filter->code);
    write_entry(filter, previous);
    return filter;
}

void seccomp_add(struct seccomp_filter *filter, bool for_all_threads) {
    if (!filter->number) push(filter);
    end_for_thread = latest_number() + 1;
    if (for_all_threads) STORE_RELEASE(last_for_all, latest_number());
}

void seccomp_end_with_vfork_child(struct seccomp_filter *filter) {
    static __thread const uint32_t *child_lives; /* the kernel keeps one address for each child */
    if (filter == &without_copy) return;
    filter->child_lives = 1;
    if ((!child_lives || !*child_lives) && SYSCALL(set_tid_address, &filter->child_lives) > 0)
        child_lives = &filter->child_lives;
    if (child_lives && *child_lives) filter->lasts_while = child_lives;
}

void seccomp_withdraw(struct seccomp_filter *filter) {
    if (filter != &without_copy) STORE_RELAXED(filter->is_withdrawn, true);
}

const char *seccomp_environment_entry(void) {
    const struct seccomp_filter *filter = first_in_force();
    return filter ? filter->entry : NULL;
}
