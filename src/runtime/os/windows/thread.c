#include "runtime/os/windows/system.h"
#include "runtime/util/text.h"

enum { THREAD_NAME_CLASS = 38, LONGEST_NAME = 128, SPINS = 200, YIELDS = 1000 };

static __thread bool is_watched;
static void (*on_end)(void);

/* Windows starts threads in a process unasked. */
const char *os_single_threaded(void) { return NULL; }
uint32_t os_thread_id(void) { return GetCurrentThreadId(); }
uintptr_t os_thread_handle(void) { return GetCurrentThreadId(); }
void os_thread_watch_end(void) { is_watched = true; }

bool os_thread_ends_start(void (*callback)(void)) {
    on_end = callback;
    return true;
}

void thread_notice_end(void) {
    if (is_watched) on_end();
}

/* Its id may have gone to a thread of another process. */
bool os_thread_is_gone(uint32_t id) {
    KEEP_LAST_ERROR;
    HANDLE thread = OpenThread(SYNCHRONIZE | THREAD_QUERY_LIMITED_INFORMATION, FALSE, id);
    if (!thread) return GetLastError() == ERROR_INVALID_PARAMETER;
    bool is_gone = WaitForSingleObject(thread, 0) == WAIT_OBJECT_0 ||
                   GetProcessIdOfThread(thread) != GetCurrentProcessId();
    CloseHandle(thread);
    return is_gone;
}

/* GetThreadDescription would allocate. */
static bool read_name(HANDLE thread, char *out, size_t size) {
    struct {
        UNICODE_STRING name;
        wchar_t room[LONGEST_NAME];
    } answer;
    if (NtQueryInformationThread(thread, (THREADINFOCLASS)THREAD_NAME_CLASS, &answer, sizeof answer,
                                 NULL))
        return false;
    *out = '\0';
    for (size_t length = smaller(answer.name.Length / sizeof(wchar_t), size - 1); length && !*out;
         length--)
        to_utf8(answer.name.Buffer, length, out, size);
    return *out != '\0';
}

void os_thread_name(char *out, size_t size) {
    if (!read_name(GetCurrentThread(), out, size)) *out = '\0';
}

bool os_name_of_thread(uint32_t id, char out[OS_THREAD_NAME_SIZE]) {
    KEEP_LAST_ERROR;
    HANDLE thread = OpenThread(THREAD_QUERY_LIMITED_INFORMATION, FALSE, id);
    if (!thread) return false;
    bool has_name = read_name(thread, out, OS_THREAD_NAME_SIZE);
    CloseHandle(thread);
    return has_name;
}

struct os_stack os_thread_stack(void) {
    ULONG_PTR low = 0;
    ULONG_PTR top = 0;
    GetCurrentThreadStackLimits(&low, &top);
    return (struct os_stack){.known_low = low, .top = top};
}

/* No signal handler interrupts a thread here. */
bool os_on_signal_stack(void) { return false; }
os_signal_mask os_signals_block(void) { return 0; }
void os_signals_restore(os_signal_mask previous) { (void)previous; }

/* `context` is a CONTEXT, whose general registers lie in the order of their numbers. */
void os_registers_of_signal(const void *context, struct registers *out) {
    const char *values = (const char *)context + offsetof(CONTEXT, Rax);
    for (unsigned number = 0; number < ARCH_REGISTER_COUNT; number++)
        memcpy(&out->values[arch_dwarf_register(number)], values + number * sizeof(DWORD64),
               sizeof(DWORD64));
    out->ip = out->values[ARCH_RETURN_REGISTER];
    out->known = ((uint64_t)1 << ARCH_REGISTER_COUNT) - 1;
}

/* The word names its holder. ExitProcess kills the other threads wherever they are, and then lets
 * the DLLs allocate, so a dead thread's lock must pass on. */
void os_lock(uint32_t *word) {
    for (unsigned round = 0;; round++) {
        uint32_t holder = LOAD_RELAXED(*word);
        if ((!holder || (round > SPINS + YIELDS && os_thread_is_gone(holder))) &&
            COMPARE_SWAP(*word, holder, GetCurrentThreadId()))
            return;
        if (round < SPINS)
            arch_spin_pause();
        else
            Sleep(round > SPINS + YIELDS);
    }
}

void os_unlock(uint32_t *word) { STORE_RELEASE(*word, 0); }
