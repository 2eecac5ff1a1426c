#include "launch/os/windows/child.h"

#include <psapi.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "format/os/windows/inject.h"

enum { LONGEST_PATH = 32768 };

char *child_runtime_path(struct error *err) {
    static wchar_t own[LONGEST_PATH];
    GetModuleFileNameW(NULL, own, COUNT_OF(own));
    char *path = win32_narrow_path(own);
    for (int level = 0; level < 2 && strchr(path, '/'); level++) *strrchr(path, '/') = '\0';
    path = reconcat(path, path, "/" CAIRN_RUNTIME_DIR "/cairn.dll", NULL);
    if (access(path, R_OK) == 0) return path;
    error_set(err, "cannot read %s: %s; install cairn again, or move its bin and lib together",
              path, strerror(errno));
    free(path);
    return NULL;
}

static wchar_t *native_path(const char *path) {
    wchar_t *wide = win32_wide(path);
    for (wchar_t *slash = wide; (slash = wcschr(slash, L'/'));) *slash = L'\\';
    return wide;
}

/* By the C runtime's rules, in which a program's name knows no escapes. */
static const wchar_t *skip_word(const wchar_t *at, bool is_name) {
    for (bool is_quoted = false; *at && (is_quoted || !wcschr(L" \t", *at)); at++) {
        if (*at == L'"') is_quoted = !is_quoted;
        if (*at == L'\\' && !is_name && (at[1] == L'\\' || at[1] == L'"')) at++;
    }
    return at + wcsspn(at, L" \t");
}

/* A program splits its own command line, each by its own rules, so it gets the rest of ours just as
 * that was typed. */
static const wchar_t *typed_arguments(char *const *command) {
    int before = __argc;
    while (*++command) before--;
    const wchar_t *line = GetCommandLineW();
    for (int i = 0; i < before; i++) line = skip_word(line, i == 0);
    return line;
}

static wchar_t *command_line(const struct program *program, char *const *command) {
    const wchar_t *arguments = typed_arguments(command);
    const wchar_t *gap = *arguments ? L" " : L"";
    bool is_batch = strcmp(program->path, program->binary) != 0;
    wchar_t *name = native_path(is_batch ? program->path : command[0]);
    const wchar_t *quote = wcspbrk(name, L" \t") ? L"\"" : L"";
    size_t room = wcslen(name) + wcslen(arguments) + sizeof "cmd /d /s /c \"\"\" \"";
    wchar_t *line = xcalloc(room, sizeof *line);
    if (is_batch)
        _snwprintf(line, room, L"cmd /d /s /c \"\"%ls\"%ls%ls\"", name, gap, arguments);
    else
        _snwprintf(line, room, L"%ls%ls%ls%ls%ls", quote, name, quote, gap, arguments);
    free(name);
    return line;
}

/* The console tells the program too. When the console closes, we are ended on returning, and so use
 * the few seconds that the system allows to finish the profile. */
static BOOL WINAPI outlive_program(DWORD event) {
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
    return TRUE;
}

/* Our own start-up information passes on the standard handles and the C runtime's descriptors. */
static bool create_suspended(const struct program *program, char *const *command,
                             PROCESS_INFORMATION *created, struct error *err) {
    STARTUPINFOW startup;
    GetStartupInfoW(&startup);
    startup.lpReserved = NULL;
    wchar_t *binary = native_path(program->binary);
    wchar_t *line = command_line(program, command);
    bool fine = CreateProcessW(binary, line, NULL, NULL, TRUE, CREATE_SUSPENDED, NULL, NULL,
                               &startup, created) ||
                error_set(err, "cannot execute %s: %s; check that it starts without cairn",
                          program->binary, win32_message(GetLastError()));
    free(line);
    free(binary);
    return fine;
}

static bool inject(const PROCESS_INFORMATION *created, const char *binary, const char *runtime,
                   struct error *err) {
    wchar_t *dll = native_path(runtime);
    enum inject_result result = inject_runtime(created, dll, NULL, true);
    if (result != INJECT_DONE)
        error_set(err, "cannot load cairn into %s: %s; cairn records unprotected x86-64 programs",
                  binary,
                  result == INJECT_NOT_X86_64 ? "it runs as a 32-bit process"
                                              : win32_message(GetLastError()));
    free(dll);
    return result == INJECT_DONE;
}

int child_start(struct child *child, const struct program *program, char *const *command,
                const char *runtime, struct error *err) {
    PROCESS_INFORMATION created;
    if (!create_suspended(program, command, &created, err)) return LAUNCH_CANNOT_EXECUTE;
    SetConsoleCtrlHandler(outlive_program, TRUE);
    bool fine = inject(&created, program->binary, runtime, err);
    if (fine) {
        win32_console_give_back();
        ResumeThread(created.hThread);
    } else {
        TerminateProcess(created.hProcess, LAUNCH_FAILED);
    }
    CloseHandle(created.hThread);
    *child = (struct child){.process = created.hProcess, .pid = created.dwProcessId};
    return fine ? 0 : LAUNCH_FAILED;
}

void child_wait(struct child *child) {
    WaitForSingleObject(child->process, INFINITE);
    child->end_unix_ns = clock_read(CLOCK_REALTIME);
    GetExitCodeProcess(child->process, &child->exit_code);
    PROCESS_MEMORY_COUNTERS memory;
    if (GetProcessMemoryInfo(child->process, &memory, sizeof memory))
        child->resident_peak = memory.PeakWorkingSetSize;
    CloseHandle(child->process);
    SetConsoleCtrlHandler(outlive_program, FALSE);
    win32_console_take();
}
