/* program.c: finds the program as cmd.exe would: here, then along PATH, with PATHEXT's endings. */
#include "launch/run/program.h"

#include "base/alloc.h"
#include "base/os/windows/win32.h"
#include "base/text.h"
#include "symbols/os/windows/pe_file.h"

static bool has_ending(const char *path, const char *ending) {
    size_t length = strlen(path);
    return length >= strlen(ending) && strcasecmp(path + length - strlen(ending), ending) == 0;
}

static bool is_batch(const char *path) {
    return has_ending(path, ".bat") || has_ending(path, ".cmd");
}

static char *existing_file(const char *stem, const char *ending) {
    char *path = concat(stem, ending, NULL);
    struct stat status;
    char *whole = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? realpath(path, NULL) : NULL;
    free(path);
    return whole;
}

/* A file with no ending is usually a shell script beside the real program, so it is passed over. */
static char *with_any_ending(const char *stem) {
    const char *setting = getenv("PATHEXT");
    char *endings = xstrdup(setting ? setting : ".com;.exe;.bat;.cmd");
    char *found = strchr(text_basename(stem), '.') ? existing_file(stem, "") : NULL;
    for (char *rest = _strlwr(endings), *ending; !found && (ending = strsep(&rest, ";"));)
        if (is_batch(ending) || has_ending(ending, ".exe") || has_ending(ending, ".com"))
            found = existing_file(stem, ending);
    free(endings);
    return found;
}

static char *search_path(const char *command) {
    const char *setting = getenv("PATH");
    char *folders =
        concat(NeedCurrentDirectoryForExePathA(command) ? ".;" : "", setting ? setting : "", NULL);
    char *found = NULL;
    for (char *rest = folders, *folder; !found && (folder = strsep(&rest, ";"));) {
        folder += *folder == '"';
        char *stem = text_format("%.*s/%s", (int)strcspn(folder, "\""), folder, command);
        if (*folder) found = with_any_ending(stem);
        free(stem);
    }
    free(folders);
    return found;
}

static char *command_interpreter(void) {
    const char *setting = getenv("ComSpec");
    char *path = setting ? realpath(setting, NULL) : NULL;
    if (path) return path;
    char folder[MAX_PATH] = "";
    GetSystemDirectoryA(folder, sizeof folder);
    return concat(folder, "/cmd.exe", NULL);
}

static int validate_binary(const char *path, struct error *err) {
    struct pe_file *file = pe_file_open(path);
    int status = LAUNCH_CANNOT_EXECUTE;
    if (!file) {
        error_set(err,
                  "cannot execute %s: it is no Windows program, or cannot be read; name a "
                  "script's interpreter before it",
                  path);
    } else if (file->header.Characteristics & IMAGE_FILE_DLL) {
        error_set(err, "cannot execute %s: it is a DLL; name a program that loads it", path);
    } else if (file->header.Machine != IMAGE_FILE_MACHINE_AMD64) {
        status = LAUNCH_FAILED;
        error_set(err, "%s is %s, and cairn records only x86-64 ones; build it for x86-64", path,
                  file->header.Machine == IMAGE_FILE_MACHINE_I386 ? "a 32-bit program"
                                                                  : "another processor's program");
    } else {
        status = 0;
    }
    pe_file_close(file);
    return status;
}

int program_find(const char *command, struct program *program, struct error *err) {
    bool has_folder = strpbrk(command, "/\\:") != NULL;
    *program = (struct program){0};
    if (*command) program->path = has_folder ? with_any_ending(command) : search_path(command);
    if (!program->path && has_folder) program->path = realpath(command, NULL);
    if (!program->path) {
        error_set(err, "cannot find the program '%s'%s; check its name", command,
                  has_folder ? "" : " here or in PATH");
        return LAUNCH_NOT_FOUND;
    }
    program->binary = is_batch(program->path) ? command_interpreter() : xstrdup(program->path);
    return validate_binary(program->binary, err);
}

void program_free(struct program *program) {
    free(program->path);
    free(program->binary);
}
