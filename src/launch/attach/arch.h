/* arch.h: the registers of a thread that is stopped under ptrace. arch/ has a file for each
 * processor.
 *
 * To make a thread call a function, we push a signal frame, as the kernel would build it, and have
 * the call return to a sigreturn stub. We normally stop it there and restore it exactly; but if we
 * die meanwhile, the kernel restores it, and the program goes on. */
#pragma once
#include "launch/attach/target.h"

extern const unsigned arch_elf_type;

/* What a thread was doing when it stopped. */
struct arch_state {
    uint64_t stack_pointer, thread_pointer;
    long system_call; /* -1 if it was in none */
    uint64_t arguments[3];
    bool was_waiting; /* the call was cut short, and will be made again */
    uint64_t signal_mask;
    struct saved_registers *saved; /* allocated by arch_prepare_stop; the caller frees it */
};

/* Just before the thread is interrupted, with a state that is all zeros. */
void arch_prepare_stop(pid_t thread, struct arch_state *state);
/* Also has the kernel repeat a wait that the stop would make fail with EINTR. */
bool arch_save(pid_t thread, bool has_signal, struct arch_state *out);
/* Next, if the stop is ours: whatever more it takes to restore the thread later. False if the
 * thread is now at another stop, for *signal unless that is 0. */
bool arch_settle(pid_t thread, struct arch_state *state, int *signal);
/* Last, if no signal awaits. Gives one that does by now, or 0. */
int arch_prepare_release(pid_t thread);

struct arch_call {
    uint64_t function, arguments[2];
    uint64_t top;      /* the stack that it may use ends here */
    uint64_t restorer; /* from arch_find_restorer */
    uint64_t returned_stack_pointer;
};
/* Below the part of the stack that the thread may be using. */
uint64_t arch_free_stack(const struct arch_state *state);
/* Sets `returned_stack_pointer`. The call runs when the thread is next let go. */
bool arch_begin_call(const struct target *target, pid_t thread, const struct arch_state *state,
                     struct arch_call *call);
/* At a system call's stop: its number, or -1 if the thread is leaving it. */
long arch_system_call(pid_t thread, uint64_t *stack_pointer);
/* At a system call's entry, which is then skipped: puts the thread back in a state that is safe to
 * run, though a signal would no longer end its wait. */
bool arch_restore_roughly(pid_t thread, const struct arch_state *state);
/* At a stop like the first. The call must not have slept, or a timed wait cannot be resumed. */
bool arch_restore(pid_t thread, const struct arch_state *state);

/* The offset of a sigreturn stub in this code, or -1. */
long arch_find_restorer(const char *code, size_t size);
/* Where errno lies, from the thread pointer, by reading __errno_location. 0 if that fails. */
int64_t arch_errno_offset(const struct target *target, uint64_t errno_location);
