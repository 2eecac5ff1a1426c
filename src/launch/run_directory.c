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
static int make_default(struct output *output, const char *command) {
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

static bool is_empty(const struct output *output, struct error *err) {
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
bool output_claim(struct output *output, bool *is_contested, struct error *err) {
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
    output_release(output);
    return false;
}

void output_release(struct output *output) {
    if (output->claim) rmdir(output->claim);
    free(output->claim);
    output->claim = NULL;
}

bool output_cannot_write(const struct output *output, int error, struct error *err) {
    return error_set(err, "cannot write to the output directory '%s': %s; choose another with -o",
                     output->shown, strerror(error));
}

static bool open_output(struct output *output, const char *given, const char *command,
                        struct error *err) {
    *output = (struct output){.shown = given ? xstrdup(given) : NULL, .run = name_run()};
    int error = given ? make_directory(given) : make_default(output, command);
    output->was_created = !error;
    if (error == EEXIST && !is_directory(output->shown, err)) return false;
    if (!error || error == EEXIST) {
        output->path = realpath(output->shown, NULL);
        if (output->path && faccessat(AT_FDCWD, output->path, W_OK | X_OK, AT_EACCESS) == 0) {
            output->held = open(output->path, O_PATH | O_CLOEXEC);
            return true;
        }
        error = errno;
    }
    output_withdraw(output);
    return output_cannot_write(output, error, err);
}

bool output_prepare(struct output *output, const char *given, const char *command,
                    struct error *err) {
    bool is_contested;
    return open_output(output, given, command, err) &&
           (!given || output_claim(output, &is_contested, err));
}

bool output_share(struct output *output, const char *path, struct error *err) {
    return open_output(output, path, NULL, err);
}

bool output_save_names(const struct output *output, const char *stem, const struct names *names,
                       struct error *err) {
    char *path = concat(output->path, "/", stem, NAMES_SUFFIX, NULL);
    bool saved = names_save(names, path, err);
    free(path);
    return saved;
}

void output_restore(const struct output *output) { make_directory(output->path); }

void output_withdraw(struct output *output) {
    output_release(output);
    if (output->was_created) rmdir(output->shown);
}

bool output_was_removed(const struct output *output) {
    struct stat status;
    return output->held > 0 && fstat(output->held, &status) == 0 && status.st_nlink == 0;
}

void output_free(struct output *output) {
    output_release(output);
    if (output->held > 0) close(output->held);
    free(output->shown);
    free(output->path);
    free(output->run);
}
