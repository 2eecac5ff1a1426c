#include "launch/attach/safety.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include "base/text.h"
#include "format/glibc.h"

#define SMALL_STACK "on a small or unknown stack"

enum { STACK_NEEDED = 48 << 10, LARGEST_LOADER_STATE = 1 << 16 };

static bool loader_is_locked(struct code *code, const struct target *target,
                             const proc_ids *threads) {
    struct extent state = code_symbol(code, CODE_LOADER, GLIBC_LOADER_STATE);
    char bytes[LARGEST_LOADER_STATE];
    if (state.size > sizeof bytes || !target_read(target, state.start, bytes, state.size))
        return false;
    for (size_t at = 0; at + sizeof(struct glibc_mutex) <= state.size; at += sizeof(void *)) {
        struct glibc_mutex mutex;
        memcpy(&mutex, bytes + at, sizeof mutex);
        if (!glibc_is_held_recursive_mutex(&mutex)) continue;
        /* In a container, threads know themselves by other numbers. */
        if (!target->shares_files && mutex.owner > 0) return true;
        VEC_EACH(id, *threads)
            if (*id == mutex.owner) return true;
    }
    return false;
}

static bool read_target(void *target, uint64_t address, void *out, size_t size) {
    return target_read(target, address, out, size);
}

/* The lowest address that the first thread's stack may grow to. Unlike prlimit, the file answers
 * for another user's process too. */
static uint64_t main_stack_floor(const struct target *target, const struct mapping *stack) {
    char *value = proc_find_entry(target->live_thread, "limits", '\n', "Max stack size");
    uint64_t limit = value ? strtoull(value, NULL, 10) : 0;
    if (value && text_starts(value + strspn(value, " "), "unlimited")) limit = UINT64_MAX;
    free(value);
    if (limit >= stack->end) return 0;
    return stack->end - limit < stack->start ? stack->end - limit : stack->start;
}

/* Stacks may share a mapping, so only a thread's descriptor tells where its own one ends. A
 * coroutine's has no descriptor, and may be of any size. */
static bool has_room(const struct tracee *tracee, const struct proc_maps *memory) {
    uint64_t sp = tracee->state.stack_pointer;
    const struct mapping *mapping = proc_maps_find(memory, sp);
    struct glibc_thread thread;
    if (!mapping || !glibc_thread_at(&(struct glibc_reader){read_target, (void *)tracee->target},
                                     tracee->state.thread_pointer, &thread))
        return false;
    if (!thread.stack)
        return mapping_kind(mapping) == AREA_MAIN_STACK &&
               sp >= main_stack_floor(tracee->target, mapping) + STACK_NEEDED;
    /* The program may have put a guard of its own inside, with mprotect or madvise. */
    char below[STACK_NEEDED];
    return sp < thread.link && sp >= thread.stack + thread.guard_size + STACK_NEEDED &&
           sp >= mapping->start + STACK_NEEDED &&
           target_read(tracee->target, sp - sizeof below, below, sizeof below);
}

/* The allocator waits for nothing but its locks, and makes none of these other calls. */
static bool is_in_harmless_call(const struct arch_state *state) {
    static const long harmless[] = {SYS_write,  SYS_writev,      SYS_pread64, SYS_pwrite64,
                                    SYS_sendto, SYS_recvfrom,    SYS_sendmsg, SYS_recvmsg,
                                    SYS_ppoll,  SYS_epoll_pwait, SYS_pselect6};
    if (state->system_call == SYS_futex && (state->arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT &&
        (uint32_t)state->arguments[2] == GLIBC_LOCK_CONTENDED)
        return false;
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (state->system_call == harmless[i]) return true;
    return state->was_waiting;
}

static const char *hazard_in_frame(struct code *code, const struct code_frame *frame) {
    static const struct {
        const char *part, *hazard;
    } names[] = {{"alloc", "inside the allocator"},
                 {"mall", "inside the allocator"},
                 {"free", "inside the allocator"},
                 {"dl_", "inside the loader"},
                 {"dladdr", "inside the loader"},
                 {"fork", "inside fork"},
                 {"exit", "inside exit"}};
    if (frame->was_interrupted) return "in a signal handler";
    if (frame->starts_coroutine) return SMALL_STACK; /* even if that is a part of the thread's */
    if (frame->owner == CODE_ALLOCATOR) return "inside the allocator";
    if (frame->owner == CODE_LOADER) return "inside the loader";
    const char *name = frame->owner == CODE_PROGRAM ? NULL : code_name_at(code, frame->address);
    for (size_t i = 0; name && i < COUNT_OF(names); i++)
        if (strstr(name, names[i].part)) return names[i].hazard;
    return NULL;
}

const char *safety_find_hazard(struct code *code, const struct tracee *tracee,
                               const proc_ids *threads, const struct proc_maps *memory) {
    if (loader_is_locked(code, tracee->target, threads)) return "inside the loader";
    if (!has_room(tracee, memory)) return SMALL_STACK;
    code_frames frames = code_unwind(code, tracee->id);
    const char *hazard = NULL;
    bool reaches_program = false;
    VEC_EACH(frame, frames) {
        if (!hazard) hazard = hazard_in_frame(code, frame);
        reaches_program |= frame->owner == CODE_PROGRAM;
    }
    if (!hazard && (!reaches_program || (frames.items[0].owner != CODE_PROGRAM &&
                                         !is_in_harmless_call(&tracee->state))))
        hazard = "inside the C library";
    VEC_FREE(frames);
    return hazard;
}
