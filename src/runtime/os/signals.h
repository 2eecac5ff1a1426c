/* signals.h: the signal that brings samples, and the timers that raise it.
 *
 * It is one that the C library keeps for itself, and so refuses to let a program handle, ignore,
 * block or wait for. The library's own use of it is passed on. */
#pragma once
#include "runtime/os/modules.h"

enum os_interrupt { OS_INTERRUPT_TIMER, OS_INTERRUPT_PERF, OS_INTERRUPT_KINDS };

/* Once. `handler` runs with all signals blocked, on the thread's signal stack if it has one, and
 * errno is put back after it. */
bool os_interrupts_start(void (*handler)(enum os_interrupt kind, const void *context));
/* Drops all that are undelivered, and gives the signal back. Nothing may be raising it still. */
void os_interrupts_stop(void);
int os_interrupt_signal(void);
/* Drops the calling thread's undelivered ones, which would kill the program that it execs. */
void os_interrupts_discard(void);
/* How many may wait, undelivered, before the kernel raises a fatal signal instead. */
uint64_t os_interrupts_capacity(void);

enum { OS_SIGNAL_STACK_SIZE = 192 << 10 };
/* Keeps the calling thread's interrupts off its own stack, unseen by the program. */
void os_signal_stack_set(void *memory);
/* NULL if the thread has none. */
void *os_signal_stack(void);
/* False if it is in use, and so cannot be given to another thread. */
bool os_signal_stack_remove(void);

/* A timer that interrupts the calling thread at the first of the kernel's ticks after it has run so
 * long, and never while it waits. It does not outlive an exec, nor is it inherited. Negative if
 * refused. Times of 0 stop it. */
int os_cpu_timer_create(void);
void os_cpu_timer_set(int timer, uint64_t first_ns, uint64_t period_ns);
void os_cpu_timer_delete(int timer);
/* The time between the kernel's ticks. */
uint64_t os_tick_ns(void);

/* The calling thread's time as the ticks have counted it, by where each of them found it. */
struct os_ticked {
    uint64_t user_ns, system_ns;
};
struct os_ticked os_thread_ticked(void);
/* A clock that may not be read gives 0. */
/* The calling thread's time on a processor, and how often it has left one in order to wait. */
uint64_t os_thread_cpu_ns(void);
uint64_t os_thread_waits(void);
/* All threads', living and dead. */
uint64_t os_process_cpu_ns(void);
/* 0 if the thread is gone. */
uint64_t os_other_thread_cpu_ns(uint32_t id);
