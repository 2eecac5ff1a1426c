/* How the runtime learns that the process starts and ends. */
#include "runtime/base/arena.h"
#include "runtime/base/counters.h"
#include "runtime/core/guard.h"
#include "runtime/core/process.h"
#include "runtime/core/registry.h"
#include "runtime/hooks/windows/hooks.h"
#include "runtime/profile/storage.h"
#include "runtime/sources/leaks/leaks.h"
#include "runtime/unwind/modules.h"

/* The injected import is of ordinal 1, which is this. */
__declspec(dllexport) const uint32_t cairn_profile_version = PROFILE_VERSION;

/* The linker's list of destructors, after one word of its own, and ending with NULL. */
extern void (*__DTOR_LIST__[])(void);

static void (*real_exit_process)(DWORD), (*real_exit_thread)(DWORD);
static NTSTATUS (*real_terminate)(HANDLE, NTSTATUS);
static bool has_locals;
/* A process ends with its last thread, and with that thread's code. */
static __thread DWORD exit_code;

/* The core keeps a byte of the status, and Windows all of it. */
static void stamp_exit(DWORD code) {
    process_exit((int)code);
    if (process_owns_profile()) storage_process()->end_code = code;
}

/* Before the other threads are killed, as what they hold is not lost. */
static void prepare_to_exit(DWORD code) {
    static bool has_prepared;
    exit_code = code;
    if (__atomic_exchange_n(&has_prepared, true, __ATOMIC_ACQ_REL)) return;
    for (size_t i = 1; __DTOR_LIST__[i]; i++) __DTOR_LIST__[i]();
    stamp_exit(code);
    leaks_scan_at_exit(0);
}

static void exit_process(DWORD code) {
    prepare_to_exit(code);
    real_exit_process(code);
}

static void exit_thread(DWORD code) {
    exit_code = code;
    real_exit_thread(code);
}

static NTSTATUS terminate(HANDLE process, NTSTATUS code) {
    KEEP_LAST_ERROR;
    /* The code of an exception is a crash, which the launcher names. */
    if (process && GetProcessId(process) == GetCurrentProcessId() && !NT_ERROR(code))
        stamp_exit((DWORD)code);
    return real_terminate(process, code);
}

static void watch_exit(void) {
    static const struct os_rebinding rebindings[] = {
        {"RtlExitUserProcess", (void *)exit_process, (void **)&real_exit_process},
        {"RtlExitUserThread", (void *)exit_thread, (void **)&real_exit_thread},
        {"NtTerminateProcess", (void *)terminate, (void **)&real_terminate},
    };
    static struct hooked_library ntdll = HOOKED_LIBRARY(L"ntdll.dll", rebindings);
    rebind_library(&ntdll);
}

/* Outside the loader's lock, as a source may load a library; and before the entry point. */
static void start_late_sources(ULONG_PTR unused) {
    (void)unused;
    if (!cairn_enter()) return;
    registry_start_late_sources();
    cairn_leave();
}

/* Such a thread counts as inside cairn for good. */
static void give_up_on_thread(void) {
    this_thread.guard_word = GUARD_OWN_CALLS;
    counter_add(COUNTER_DROPPED_NO_MEMORY, 1);
}

static void before_unload(os_module module) {
    rebind_before_unload(module);
    modules_notice_free(module);
}

static void start(HINSTANCE self, bool is_imported) {
    HMODULE pinned;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                       (const wchar_t *)self, &pinned);
    if (!(has_locals = locals_start(arena_allocate_inherited, give_up_on_thread))) return;
    loader_start(rebind_after_load, before_unload);
    if (!cairn_enter()) return;
    if (this_thread.thread->record) this_thread.thread->record->flags |= THREAD_MAIN;
    if (!is_imported)
        storage_note(NOTE_REMARK, "cairn could be loaded only after the program's DLLs had "
                                  "started, so what they allocated until then is not counted");
    watch_exit();
    watch_threads();
    watch_children();
    QueueUserAPC(start_late_sources, GetCurrentThread(), 0);
    cairn_leave();
}

BOOL runtime_entry(HINSTANCE self, DWORD reason, void *is_implicit);
BOOL runtime_entry(HINSTANCE self, DWORD reason, void *is_implicit) {
    KEEP_LAST_ERROR;
    if (reason == DLL_PROCESS_ATTACH) start(self, is_implicit != NULL);
    if (reason == DLL_THREAD_DETACH && has_locals) thread_notice_end();
    if (reason == DLL_PROCESS_DETACH && has_locals) {
        prepare_to_exit(exit_code);
        stamp_exit(exit_code);
    }
    return TRUE;
}
