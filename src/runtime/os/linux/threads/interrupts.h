/* interrupts.h: what the hooks on signal calls use. Most of it keeps the sampling signal of
 * os/signals.h, and its stack, in place. */
#pragma once
#include "runtime/os/linux/threads/kernel_action.h"

/* After libc may have installed its own handler, which then gets the signals that libc sends. */
void interrupts_take_signal_back(void);
/* Serves the program's rt_sigaction for that signal in the same way, without the kernel. */
long interrupts_pretend_action(const struct kernel_action *wanted, struct kernel_action *old);
void interrupts_unblock(void);
/* Puts cairn's signal stack back if the calling thread now has none. */
void interrupts_restore_stack(void);
/* For os_signal_stack_of: the program has given the calling thread this one. */
void signal_stack_remember(const stack_t *stack);
