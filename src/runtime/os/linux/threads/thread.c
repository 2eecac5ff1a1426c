#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "runtime/os/linux/libc.h"
#include "runtime/os/linux/linux.h"
#include "runtime/os/linux/proc/proc.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/os/space.h"
#include "runtime/util/text.h"
#include <limits.h>

/* The kernel keeps other mappings clear of the main stack up to its limit, or about this far. */
#define MAIN_STACK_TRUSTED ((uintptr_t)128 << 20)

static uintptr_t first_thread;

/* From glibc 2.32. */
extern char __libc_single_threaded __attribute__((weak)); // NOLINT: the library's own name

const char *os_single_threaded(void) { return &__libc_single_threaded; }

uint32_t os_thread_id(void) {
    long id = SYSCALL(gettid, 0);
    if (id > 0) return (uint32_t)id;
    /* libc has it too, and makes a thread's clock from it with no system call. */
    clockid_t clock = 0;
    pthread_getcpuclockid(pthread_self(), &clock);
    return (uint32_t)~clock >> 3;
}

bool os_thread_is_gone(uint32_t id) { return SYSCALL(tgkill, os_process_id(), id, 0) == -ESRCH; }

void os_thread_name(char *out, size_t size) {
    char name[17] = {0};
    SYSCALL(prctl, PR_GET_NAME, name);
    struct text text = text_in(out, size);
    text_add(&text, name);
}

uintptr_t os_thread_handle(void) { return (uintptr_t)pthread_self(); }

bool os_name_of_thread(uint32_t id, char out[OS_THREAD_NAME_SIZE]) {
    out[0] = '\0';
    if (id == os_thread_id()) {
        os_thread_name(out, OS_THREAD_NAME_SIZE);
        return true;
    }
    proc_read(proc_path_of("/proc/self/task/", id, "/comm").text, out, OS_THREAD_NAME_SIZE);
    out[strcspn(out, "\n")] = '\0';
    return out[0];
}

/* By descriptor, not by id: a thread that forks is its child's main thread, on the same stack. */
void stack_start(void) {
    if (os_thread_id() == os_process_id()) first_thread = (uintptr_t)pthread_self();
}

struct os_stack os_thread_stack(void) {
    if (!first_thread) stack_start(); /* the runtime was attached on another thread */
    if ((uintptr_t)pthread_self() != first_thread) {
        struct address_range stack = libc_thread_stack();
        return (struct os_stack){.known_low = stack.start,
                                 .top = stack.start + stack.size,
                                 .floor = stack.size ? stack.start : 0};
    }

    struct rlimit limit = {0};
    SYSCALL(prlimit64, 0, RLIMIT_STACK, 0, &limit);
    uintptr_t top = (uintptr_t)os_arguments();
    return (struct os_stack){.known_low = top - smaller(limit.rlim_cur, MAIN_STACK_TRUSTED),
                             .top = top};
}

bool os_on_signal_stack(void) {
    stack_t stack = {0};
    SYSCALL(sigaltstack, 0, &stack);
    return stack.ss_flags & SS_ONSTACK;
}

void os_registers_of_signal(const void *context, struct registers *out) {
    arch_registers_of_context(context, out);
}

static pthread_key_t end_key;
static void (*on_end)(void), (*on_given_stack_end)(void);
/* The key's value is one of these: the round of destructors in which it is called next. */
static const char rounds[PTHREAD_DESTRUCTOR_ITERATIONS];

static void run_destructor(void *round) {
    if (round == rounds) on_end();
    if (!on_given_stack_end) return;
    if (round == &rounds[COUNT_OF(rounds) - 1])
        on_given_stack_end();
    else if (os_given_stack().size)
        pthread_setspecific(end_key, (const char *)round + 1);
}

bool os_thread_ends_start(void (*callback)(void)) {
    on_end = callback;
    return pthread_key_create(&end_key, run_destructor) == 0;
}

void os_thread_watch_end(void) { pthread_setspecific(end_key, rounds); }
void os_at_given_stack_end(void (*callback)(void)) { on_given_stack_end = callback; }
