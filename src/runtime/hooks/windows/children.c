/* How the programs that this one starts come to be profiled. Their environment is left as given:
 * the settings travel with the injection. kernel32.dll's functions of these names end in these. */
#include "format/os/windows/inject.h"
#include "runtime/base/counters.h"
#include "runtime/base/settings.h"
#include "runtime/hooks/windows/hooks.h"

/* The wide and narrow forms differ only in what their pointers point to. */
#define PARAMETERS                                                                              \
    const void *program, void *command, void *process_security, void *thread_security,          \
        BOOL inherits, DWORD flags, void *environment, const void *directory, void *start_info, \
        PROCESS_INFORMATION *child
#define ARGUMENTS                                                                            \
    program, command, process_security, thread_security, inherits, flags | CREATE_SUSPENDED, \
        environment, directory, start_info, child

static BOOL (*real_wide)(PARAMETERS), (*real_narrow)(PARAMETERS);
static BOOL (*real_wide_as)(HANDLE, PARAMETERS), (*real_narrow_as)(HANDLE, PARAMETERS);

/* Extended start-up information can put the child in a sandbox, or have it refuse unsigned DLLs. */
static BOOL follow(BOOL was_created, const PROCESS_INFORMATION *child, DWORD flags, HANDLE token) {
    if (!was_created) return was_created;
    KEEP_LAST_ERROR;
    bool is_trusted = !token && !(flags & EXTENDED_STARTUPINFO_PRESENT);
    if (GetFileAttributesW(runtime_path()) == INVALID_FILE_ATTRIBUTES ||
        inject_runtime(child, runtime_path(), settings_entries(), is_trusted) != INJECT_DONE)
        counter_add(COUNTER_CHILDREN_UNLOADABLE, 1);
    if (!(flags & CREATE_SUSPENDED)) ResumeThread(child->hThread);
    return was_created;
}

static BOOL create_wide(PARAMETERS) { return follow(real_wide(ARGUMENTS), child, flags, NULL); }
static BOOL create_narrow(PARAMETERS) { return follow(real_narrow(ARGUMENTS), child, flags, NULL); }

static BOOL create_wide_as(HANDLE token, PARAMETERS) {
    return follow(real_wide_as(token, ARGUMENTS), child, flags, token);
}

static BOOL create_narrow_as(HANDLE token, PARAMETERS) {
    return follow(real_narrow_as(token, ARGUMENTS), child, flags, token);
}

void watch_children(void) {
    static const struct os_rebinding rebindings[] = {
        {"CreateProcessW", (void *)create_wide, (void **)&real_wide},
        {"CreateProcessA", (void *)create_narrow, (void **)&real_narrow},
        {"CreateProcessAsUserW", (void *)create_wide_as, (void **)&real_wide_as},
        {"CreateProcessAsUserA", (void *)create_narrow_as, (void **)&real_narrow_as},
    };
    static struct hooked_library kernelbase = HOOKED_LIBRARY(L"kernelbase.dll", rebindings);
    rebind_library(&kernelbase);
}
