#include "launch/run_directory.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "format/names.h"
#include "store/directory.h"

enum { MAX_NAME_PART = 64 };

/* Fit for a file name that needs no quoting. */
static char *plain_name(const char *name, const char *also_allowed) {
    char *plain = xstrndup(name, MAX_NAME_PART);
    for (char *c = plain; *c; c++)
        if ((unsigned char)*c > 127 || (!isalnum((unsigned char)*c) && !strchr(also_allowed, *c)))
            *c = '_';
    return plain;
}

/* The time tells apart containers that share a host name and a process id. */
static char *name_run(void) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    char *run = plain_name(host, "-");
    text_append(&run, "-%d-%05x", getpid(),
                (unsigned)(clock_read(CLOCK_REALTIME) / 1000 & 0xfffff));
    return run;
}

/* As mkdir, but also makes the missing parents. Only the last directory is private. */
static int make_directory(const char *path) {
    if (mkdir(path, 0700) == 0) return 0;
    if (errno != ENOENT || !*path) return errno;
    char *parent = xstrdup(path);
    for (char *slash = parent; (slash = strchr(slash + 1, '/')) && slash[strspn(slash, "/")];) {
        *slash = '\0';
        mkdir(parent, 0777);
        *slash = '/';
    }
    free(parent);
    return mkdir(path, 0700) == 0 ? 0 : errno;
}

/* Never one that exists, which someone else could have planted. */
static int make_default(struct run_directory *output, const char *command) {
    char *name = plain_name(text_basename(command), "-+.");
    int error = EEXIST;
    for (int attempt = 1; error == EEXIST; attempt++) {
        free(output->shown);
        output->shown = text_format("cairn-%s-%d", name, getpid());
        if (attempt > 1) text_append(&output->shown, "-%d", attempt);
        error = make_directory(output->shown);
    }
    free(name);
    return error;
}

static bool is_directory(const char *path, struct error *err) {
    struct stat status;
    return (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) ||
           error_set(err, "%s exists and is not a directory; give -o a new name", path);
}

static bool is_empty(const struct run_directory *output, struct error *err) {
    struct directory listing;
    if (!directory_list(output->path, &listing, err)) return false;
    size_t entries = listing.profiles.count + listing.names.count + listing.others;
    directory_free(&listing);
    return entries <= (output->claim ? 1 : 0) ||
           error_set(err, "the output directory %s is not empty; remove it, or give -o a new name",
                     output->shown);
}

/* mkdir is exclusive everywhere, also between hosts and where there are no locks. If it fails for
 * another reason, such as a full disk, the run will tell what that costs. */
bool run_directory_claim(struct run_directory *output, bool *is_contested, struct error *err) {
    char *claim = concat(output->path, "/.claim", NULL);
    bool is_ours = mkdir(claim, 0700) == 0;
    *is_contested = !is_ours && errno == EEXIST;
    if (is_ours)
        output->claim = claim;
    else
        free(claim);
    if (*is_contested)
        return error_set(err,
                         "the output directory %s is not empty: another run has taken it; remove "
                         "it, or give -o a new name",
                         output->shown);
    if (is_empty(output, err)) return true;
    run_directory_release(output);
    return false;
}

void run_directory_release(struct run_directory *output) {
    if (output->claim) rmdir(output->claim);
    free(output->claim);
    output->claim = NULL;
}

bool run_directory_cannot_write(const struct run_directory *output, int error, struct error *err) {
    return error_set(err, "cannot write to the output directory '%s': %s; choose another with -o",
                     output->shown, strerror(error));
}

static bool open_directory(struct run_directory *output, const char *given, const char *command,
                           struct error *err) {
    *output = (struct run_directory){.shown = given ? xstrdup(given) : NULL, .run = name_run()};
    int error = given ? make_directory(given) : make_default(output, command);
    output->was_created = !error;
    if (error == EEXIST && !is_directory(output->shown, err)) return false;
    if (!error || error == EEXIST) {
        output->path = realpath(output->shown, NULL);
        if (output->path && faccessat(AT_FDCWD, output->path, W_OK | X_OK, AT_EACCESS) == 0) {
            output->fd = open(output->path, O_PATH | O_CLOEXEC);
            return true;
        }
        error = errno;
    }
    run_directory_withdraw(output);
    return run_directory_cannot_write(output, error, err);
}

bool run_directory_prepare(struct run_directory *output, const char *given, const char *command,
                           struct error *err) {
    bool is_contested;
    return open_directory(output, given, command, err) &&
           (!given || run_directory_claim(output, &is_contested, err));
}

bool run_directory_share(struct run_directory *output, const char *path, struct error *err) {
    return open_directory(output, path, NULL, err);
}

bool run_directory_save_names(const struct run_directory *output, const char *stem,
                              const struct names *names, struct error *err) {
    char *path = concat(output->path, "/", stem, NAMES_SUFFIX, NULL);
    bool saved = names_save(names, path, err);
    free(path);
    return saved;
}

void run_directory_restore(const struct run_directory *output) { make_directory(output->path); }

void run_directory_withdraw(struct run_directory *output) {
    run_directory_release(output);
    if (output->was_created) rmdir(output->shown);
}

bool run_directory_was_removed(const struct run_directory *output) {
    struct stat status;
    return output->fd > 0 && fstat(output->fd, &status) == 0 && status.st_nlink == 0;
}

void run_directory_free(struct run_directory *output) {
    run_directory_release(output);
    if (output->fd > 0) close(output->fd);
    free(output->shown);
    free(output->path);
    free(output->run);
}
