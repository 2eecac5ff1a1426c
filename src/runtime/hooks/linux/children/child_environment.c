#include "runtime/hooks/linux/children/child_environment.h"

#include <limits.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/base/counters.h"
#include "runtime/base/settings.h"
#include "runtime/core/random.h"
#include "runtime/hooks/linux/children/siblings.h"
#include "runtime/os/linux/libc.h"
#include "runtime/os/linux/linux.h"
#include "runtime/os/linux/seccomp/seccomp.h"
#include "runtime/util/text.h"

#define PRELOAD "LD_PRELOAD"
#define PRELOAD_SEPARATORS ": "

enum { MAX_INTERPRETERS = 4, FIRST_LINE = 256, STREAM_WORDS = 5 /* for its entry's text */ };
enum loadability { LOADABLE, IGNORES_PRELOAD, REJECTS_PRELOAD };

static bool is_executable_file(int directory, const char *path) {
    struct stat status = {0};
    return SYSCALL(newfstatat, directory, path, &status, 0) == 0 && S_ISREG(status.st_mode) &&
           status.st_mode & 0111;
}

static long open_on_path(const char *file) {
    const char *at = environment_value(environ, "PATH");
    for (at = at ? at : "/bin:/usr/bin";; at++) {
        size_t length = strcspn(at, ":");
        char buffer[smaller(length + strlen(file) + 2, PATH_MAX)];
        struct text path = text_in(buffer, sizeof buffer);
        text_add_bytes(&path, at, length);
        text_add(&path, length ? "/" : "");
        text_add(&path, file);
        if (is_executable_file(AT_FDCWD, buffer)) return open_to_read(buffer);
        if (!*(at += length)) return -ENOENT;
    }
}

static long open_program(int directory, const char *file, bool search) {
    if (!file[0]) return SYSCALL(fcntl, directory, F_DUPFD_CLOEXEC, 0);
    if (search && !strchr(file, '/')) return open_on_path(file);
    if (!is_executable_file(directory, file)) return -ENOENT;
    return SYSCALL(openat, directory, file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static bool changes_identity(long fd) {
    struct stat status = {0};
    SYSCALL(fstat, fd, &status);
    return (status.st_mode & S_ISUID && status.st_uid != SYSCALL(getuid, 0)) ||
           (status.st_mode & S_ISGID && status.st_gid != SYSCALL(getgid, 0));
}

/* Its loader's name is at the end of the path. */
static enum libc_kind libc_named_by(long fd, const ElfW(Phdr) * interpreter) {
    char end[64] = {0};
    size_t size = smaller(interpreter->p_filesz, sizeof end - 1);
    SYSCALL(pread64, fd, end, size, interpreter->p_offset + interpreter->p_filesz - size);
    return libc_of_loader(end);
}

static enum loadability inspect_binary(long fd, const ElfW(Ehdr) * header, enum libc_kind *libc) {
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != ARCH_ELF_MACHINE)
        return REJECTS_PRELOAD;
    if (changes_identity(fd)) return IGNORES_PRELOAD;
    for (size_t i = 0; i < header->e_phnum; i++) {
        ElfW(Phdr) segment = {0};
        SYSCALL(pread64, fd, &segment, sizeof segment, header->e_phoff + i * sizeof segment);
        if (segment.p_type != PT_INTERP) continue;
        *libc = libc_named_by(fd, &segment);
        return LOADABLE;
    }
    return IGNORES_PRELOAD;
}

/* Closes the descriptor. What cannot be read is taken to be an ordinary program. */
static enum loadability inspect(long fd, enum libc_kind *libc) {
    enum loadability result = LOADABLE;
    for (int depth = 0; fd >= 0; depth++) {
        union {
            ElfW(Ehdr) header;
            char line[FIRST_LINE];
        } start = {.line = {0}};
        SYSCALL(pread64, fd, &start, sizeof start - 1, 0);
        if (memcmp(start.line, ELFMAG, SELFMAG) == 0)
            result = inspect_binary(fd, &start.header, libc);
        SYSCALL(close, fd);
        if (!text_after(start.line, "#!") || depth == MAX_INTERPRETERS) break;
        char *interpreter = start.line + 2 + strspn(start.line + 2, " \t");
        interpreter[strcspn(interpreter, " \t\n")] = '\0';
        fd = interpreter[0] ? open_program(AT_FDCWD, interpreter, false) : -ENOENT;
    }
    return result;
}

/* Any copy of the runtime: a nested `cairn run` may bring its own. */
static bool is_runtime(const char *item, size_t length) {
    const char *own = os_runtime_path();
    if (length == strlen(own) && memcmp(item, own, length) == 0) return true;
    const char *slash = memrchr(item, '/', length);
    return text_after(slash ? slash + 1 : item, "libcairn.so") != NULL;
}

/* A different directory is a nested run's, whose settings are its own. */
static bool needs_settings(char *const *given) {
    const char *output = environment_value(given, SETTING_OUTPUT);
    return !output || output[0] != '/' ||
           (strcmp(output, setting(SETTING_OUTPUT)) == 0 && !environment_value(given, SETTING_RUN));
}

static bool cannot(const char *path, int access) {
    if (!SYSCALL_IS_ALLOWED(faccessat, AT_FDCWD, path, access)) return false;
    long result = SYSCALL(faccessat, AT_FDCWD, path, access);
    return result != 0 && (access == R_OK || result != -ENOENT);
}

static bool cannot_create_profile(void) {
    return cannot(setting(SETTING_OUTPUT), W_OK | X_OK) ||
           !SYSCALL_IS_ALLOWED(openat, AT_FDCWD, "", O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

static bool lacks_runtime(enum libc_kind libc) {
    char buffer[sibling_path_size()];
    struct text path = text_in(buffer, sizeof buffer);
    sibling_add_path(&path, libc);
    return buffer[0] == '/' ? cannot(buffer, R_OK) : libc != LIBC_KIND;
}

static size_t count_entries(char *const *entries) {
    size_t count = 0;
    while (entries && entries[count]) count++;
    return count;
}

struct child_environment child_environment_plan(int directory, const char *file, bool search,
                                                char *const *given) {
    struct child_environment plan = {.given = given, .libc = LIBC_KIND};
    if (!settings_entries() || !setting(SETTING_OUTPUT) || !memory_may_be_readable(file, 1))
        return plan;
    enum loadability loadability = inspect(open_program(directory, file, search), &plan.libc);
    if (loadability == IGNORES_PRELOAD && text_after(text_base_name(file), "ld-")) {
        loadability = LOADABLE; /* a loader, run as a command */
        plan.libc = libc_of_loader(file);
    }
    plan.drops_runtime = loadability == REJECTS_PRELOAD || lacks_runtime(plan.libc);
    plan.reason = plan.drops_runtime || loadability != LOADABLE ? COUNTER_CHILDREN_UNLOADABLE
                                                                : COUNTER_CHILDREN_UNRECORDED;
    plan.is_unprofiled = plan.reason == COUNTER_CHILDREN_UNLOADABLE || cannot_create_profile();
    plan.stream = random_split_for_exec();

    const char *preload = environment_value(given, PRELOAD);
    size_t first = preload ? strcspn(preload, PRELOAD_SEPARATORS) : 0;
    bool runtime_is_first =
        first && is_runtime(preload, first) && sibling_kind(preload, first) == plan.libc;
    if (runtime_is_first && !plan.drops_runtime && !needs_settings(given) &&
        !seccomp_environment_entry() && !plan.stream)
        return plan;
    size_t preload_size =
        sizeof PRELOAD "=:" + sibling_path_size() + (preload ? strlen(preload) : 0);
    plan.words = count_entries(given) + count_entries(settings_entries()) + 4 + STREAM_WORDS +
                 preload_size / sizeof(char *) + 1;
    return plan;
}

/* The runtime goes first, so that no other library's malloc hides its own. */
static void write_preload(const struct child_environment *plan, struct text *entry) {
    text_add(entry, PRELOAD "=");
    size_t empty = entry->length;
    if (!plan->drops_runtime) sibling_add_path(entry, plan->libc);
    const char *at = environment_value(plan->given, PRELOAD);
    while (at && *(at += strspn(at, PRELOAD_SEPARATORS))) {
        size_t length = strcspn(at, PRELOAD_SEPARATORS);
        if (!is_runtime(at, length)) {
            text_add(entry, entry->length > empty ? ":" : "");
            text_add_bytes(entry, at, length);
        }
        at += length;
    }
}

static bool is_own_setting(const char *entry) {
    for (char *const *own = settings_entries(); *own; own++)
        if (strncmp(entry, *own, strcspn(*own, "=") + 1) == 0) return true;
    return false;
}

static bool is_made_for_each_child(const char *entry) {
    return text_value_of(entry, SETTING_SECCOMP) || text_value_of(entry, SETTING_STREAM);
}

char *const *child_environment_build(const struct child_environment *plan, char **words) {
    if (!plan->words) return plan->given;
    bool adds_settings = needs_settings(plan->given);
    size_t count = 0;
    for (char *const *entry = plan->given; entry && *entry; entry++)
        if (!text_value_of(*entry, PRELOAD) && !is_made_for_each_child(*entry) &&
            !(adds_settings && is_own_setting(*entry)))
            words[count++] = *entry;
    for (char *const *own = settings_entries(); adds_settings && *own; own++)
        if (!is_made_for_each_child(*own)) words[count++] = *own;
    const char *filters = seccomp_environment_entry();
    if (filters) words[count++] = (char *)filters;
    size_t room = plan->words - STREAM_WORDS;
    struct text stream = text_in((char *)&words[room], STREAM_WORDS * sizeof *words);
    text_add(&stream, SETTING_STREAM "=");
    text_add_number(&stream, plan->stream);
    if (plan->stream) words[count++] = stream.start;

    struct text preload = text_in((char *)&words[count + 2], (room - count - 2) * sizeof *words);
    write_preload(plan, &preload);
    if (!text_ends_with(preload.start, "=")) words[count++] = preload.start;
    words[count] = NULL;
    return words;
}

/* The entry itself if it is still there, or else whichever has its name. */
static char *current_entry(char *const *environment, char *entry) {
    char *namesake = NULL;
    for (size_t length = strcspn(entry, "=") + 1; *environment; environment++) {
        if (*environment == entry) return entry;
        if (!namesake && strncmp(*environment, entry, length) == 0) namesake = *environment;
    }
    return namesake;
}

void child_environment_carry_changes_back(char **given, char *const *made) {
    char **to = given;
    for (char **from = given; from && *from; from++) {
        bool is_cairns = text_value_of(*from, PRELOAD) || text_after(*from, SETTING_PREFIX);
        char *entry = is_cairns ? *from : current_entry(made, *from);
        if (entry && *to != entry) *to = entry; /* an untouched array may be read-only */
        to += entry != NULL;
    }
    if (to && *to) *to = NULL;
}

void child_environment_count(const struct child_environment *plan, int amount) {
    if (plan->is_unprofiled) counter_add_always(plan->reason, (uint64_t)(int64_t)amount);
}
