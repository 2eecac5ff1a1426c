/* One set of hooks serves those who time waits and those who count bytes. */
#include "runtime/hooks/linux/system_calls.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "runtime/hooks/linux/blocking_calls.h"
#include "runtime/hooks/linux/rebind.h"
#include "runtime/os/linux/libc.h"
#include "runtime/os/linux/syscall.h"

/* musl before 1.2.4 makes these mean their namesakes. */
#undef fopen64
#undef lockf64
#undef open64
#undef openat64

/* Every argument and result is a word, so one type of function serves them all. */
typedef uintptr_t word;
typedef word any_function(word, word, word, word, word, word);
#define SIX_WORDS word a, word b, word c, word d, word e, word f

enum direction { NOWHERE, IN, OUT, BOTH, BACK };
enum amount { UNKNOWN, SIZE, INTEGER, RECEIVED, MESSAGES, ITEMS, LINE, STRING, CHARACTER };
enum { NO_STREAM = -1, STANDARD = -2 };

struct entry {
    any_function *next;
    enum direction direction;
    enum amount amount;
    int argument, stream;
};

static const struct wait_watcher *waits;
static const struct transfer_watcher *transfers;
/* Bytes that ungetc has put back, which have been counted already. */
static __thread uint32_t bytes_put_back;

static const FILE *stream_of(const struct entry *entry, const word *arguments) {
    if (entry->stream == STANDARD) return entry->direction == IN ? stdin : stdout;
    return entry->stream == NO_STREAM ? NULL : (const FILE *)arguments[entry->stream];
}

/* Reading the clock would cost far more than a call that only touches its stream's buffer. */
static bool stays_in_buffer(const struct entry *entry, const FILE *stream, const word *arguments) {
    if (!stream || (entry->amount != ITEMS && entry->amount != CHARACTER)) return false;
    size_t size =
        entry->amount == ITEMS ? arguments[entry->argument] * arguments[entry->argument + 1] : 1;
    ptrdiff_t room = libc_stream_room(stream, entry->direction == IN);
    return entry->direction == BACK || (room > 0 && size <= (size_t)room);
}

static uint64_t bytes_in_messages(const struct mmsghdr *messages, int count) {
    uint64_t bytes = 0;
    for (int i = 0; i < count; i++) bytes += messages[i].msg_len;
    return bytes;
}

static uint64_t bytes_moved(const struct entry *entry, const word *arguments, word result) {
    word argument = arguments[entry->argument];
    switch (entry->amount) {
    case SIZE: return (intptr_t)result > 0 ? result : 0;
    case INTEGER: return (int)result > 0 ? (uint64_t)(int)result : 0;
    case RECEIVED: return (intptr_t)result > 0 && !(argument & MSG_PEEK) ? result : 0;
    case MESSAGES: return bytes_in_messages((const struct mmsghdr *)argument, (int)result);
    case ITEMS: return result * argument;
    case LINE: return result ? strlen((const char *)result) : 0;
    case STRING: /* puts adds a newline */
        return (int)result >= 0 ? strlen((const char *)arguments[0]) + (size_t)entry->argument : 0;
    case CHARACTER: return (int)result != EOF;
    default: return 0;
    }
}

static void report_transfer(const struct entry *entry, const struct libc_call *call,
                            const FILE *stream, uint64_t bytes) {
    if (stream && !libc_stream_has_file(stream)) return;
    if (entry->amount == UNKNOWN) transfers->uncounted(entry->direction == OUT);
    if (entry->direction == BACK) {
        bytes_put_back += (uint32_t)bytes;
        return;
    }
    if (stream && entry->direction == IN) {
        uint32_t again = (uint32_t)smaller(bytes, bytes_put_back);
        bytes_put_back -= again;
        bytes -= again;
    }
    if (bytes)
        transfers->moved(call, entry->direction == OUT ? 0 : bytes,
                         entry->direction == IN ? 0 : bytes);
}

static word make_call(const struct entry *entry, const word *arguments, struct frame_state caller) {
    const struct libc_call call = {caller, (uintptr_t)entry->next};
    const FILE *stream = stream_of(entry, arguments);
    const struct wait_watcher *watcher =
        waits && !stays_in_buffer(entry, stream, arguments) ? waits : NULL;
    if (watcher) watcher->begin(&call);
    word result = entry->next(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                              arguments[5]);
    if (watcher) watcher->end(&call);
    if (transfers && entry->direction)
        report_transfer(entry, &call, stream, bytes_moved(entry, arguments, result));
    return result;
}

#define DEFINE_MOVING(name, direction, amount, argument, stream)                    \
    static struct entry entry_##name = {NULL, direction, amount, argument, stream}; \
    static word hook_##name(SIX_WORDS) {                                            \
        return make_call(&entry_##name, (word[]){a, b, c, d, e, f}, ARCH_CALLER()); \
    }
#define DEFINE_WAITING(name) DEFINE_MOVING(name, NOWHERE, UNKNOWN, 0, NO_STREAM)

static word lock_or_wait(const struct entry *entry, word lock, struct frame_state caller,
                         int (**try_lock)(word), const char *try_name) {
    if (!LOAD_RELAXED(*try_lock))
        STORE_RELAXED(*try_lock, os_module_function(os_module_at((word)entry->next), try_name));
    int failure = *try_lock ? (*try_lock)(lock) : EBUSY;
    if (!failure || failure == EOWNERDEAD) return (word)failure;
    return make_call(entry, (word[6]){lock}, caller);
}

#define DEFINE_LOCKING(name, try_name)                                                 \
    static struct entry entry_##name = {.stream = NO_STREAM};                          \
    static word hook_##name(word lock) {                                               \
        static int (*try_lock)(word);                                                  \
        return lock_or_wait(&entry_##name, lock, ARCH_CALLER(), &try_lock, #try_name); \
    }

/* A list is passed as its address, whether its type is an array or a large structure. */
#define DEFINE_VARIADIC(name, with_list, count)                                \
    static struct entry entry_##name;                                          \
    static word hook_##name(word first, ...) {                                 \
        va_list rest;                                                          \
        va_start(rest, first);                                                 \
        word arguments[6] = {first};                                           \
        for (int i = 1; i < (count); i++) arguments[i] = va_arg(rest, word);   \
        arguments[count] = (word)&rest;                                        \
        word result = make_call(&entry_##with_list, arguments, ARCH_CALLER()); \
        va_end(rest);                                                          \
        return result;                                                         \
    }

WAITING_CALLS(DEFINE_WAITING)
LOCKING_CALLS(DEFINE_LOCKING)
MOVING_CALLS(DEFINE_MOVING)
VARIADIC_CALLS(DEFINE_VARIADIC)

#define AS_REBINDING(name, ...) {#name, (void *)hook_##name, (void **)&entry_##name.next},
#define AS_PLAIN_REBINDING(name) AS_REBINDING(name, 0)

static const struct os_rebinding waiting[] = {WAITING_CALLS(AS_PLAIN_REBINDING)
                                                  LOCKING_CALLS(AS_REBINDING)};
static const struct os_rebinding moving[] = {MOVING_CALLS(AS_REBINDING)
                                                 VARIADIC_CALLS(AS_REBINDING)};

static bool hook_moving_calls(void) {
    return waits || transfers || rebind_libc(moving, COUNT_OF(moving));
}

bool watch_waits(const struct wait_watcher *watcher) {
    bool fine = waits || (hook_moving_calls() && rebind_libc(waiting, COUNT_OF(waiting)));
    STORE_RELEASE(waits, watcher);
    return fine;
}

bool watch_transfers(const struct transfer_watcher *watcher) {
    bool fine = hook_moving_calls();
    STORE_RELEASE(transfers, watcher);
    return fine;
}

/* Rust, C++20 and many thread pools wait on futexes this way. */
const struct wait_watcher *blocking_watcher_for(long system_call) {
    enum { IO_URING_ENTER = 426 }; /* the same on every architecture */
    static const long numbers[] = {
        SYS_futex,     SYS_io_getevents, IO_URING_ENTER, SYS_read,   SYS_ppoll, SYS_clock_nanosleep,
        SYS_nanosleep, SYS_epoll_pwait,  SYS_pselect6,   SYS_waitid, SYS_wait4};
    for (size_t i = 0; waits && i < COUNT_OF(numbers); i++)
        if (numbers[i] == system_call) return waits;
    return NULL;
}
