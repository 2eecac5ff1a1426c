#include "launch/run/ranks.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/intern.h"
#include "base/os/linux/proc.h"
#include "base/text.h"
#include "store/directory.h"

enum { LOCK_TRIES = 500, LOCK_STEP_US = 10000, MAX_ANCESTORS = 64, MAX_FILES_TO_REPORT = 256 };

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

struct job_place job_place_here(void) {
    return job_place_find(variable);
}

/* Each rank may have wrappers of its own. The nearest ancestor with no rank started them all. */
static pid_t common_parent(const struct job_place *place) {
    char *prefix = concat(place->rank_variable, "=", NULL);
    pid_t pid = getppid();
    for (int i = 0; i < MAX_ANCESTORS; i++) {
        char *rank = proc_find_entry(pid, "environ", '\0', prefix);
        bool is_of_rank = job_number(rank) == place->rank;
        free(rank);
        struct proc_status status;
        if (!is_of_rank || !proc_status(pid, &status) || !status.parent) break;
        pid = status.parent;
    }
    free(prefix);
    return pid;
}

/* The name is easy to guess, so someone else could have planted it. */
static bool open_default(const struct rank *rank, struct run_directory *output, struct error *err) {
    char *name = *rank->place.id
                     ? concat(JOB_DIRECTORY_PREFIX, rank->place.id, NULL)
                     : text_format(JOB_DIRECTORY_PREFIX "%d", common_parent(&rank->place));
    struct stat status;
    bool ok = run_directory_share(output, name, err) &&
              ((lstat(name, &status) == 0 && S_ISDIR(status.st_mode) &&
                (output->was_created || status.st_uid == geteuid())) ||
               error_set(err, "%s is a link, or someone else's; choose a directory with -o", name));
    free(name);
    return ok;
}

/* The first rank makes the folder under a claim, so that no other run gets the directory too. It
 * does so before any file, so look for the folder again after being refused. */
static bool make_folder(const struct rank *rank, struct run_directory *output, struct error *err) {
    bool is_contested = true;
    for (int i = 0; access(rank->folder, F_OK) != 0; i++) {
        if (!is_contested || i == LOCK_TRIES) return false;
        if (run_directory_claim(output, &is_contested, err)) {
            int error = mkdir(rank->folder, 0700) == 0 || errno == EEXIST ? 0 : errno;
            run_directory_release(output);
            if (!error) break;
            return run_directory_cannot_write(output, error, err);
        }
        if (is_contested) usleep(LOCK_STEP_US);
    }
    *err = (struct error){0};
    return true;
}

int rank_open(const struct rank *rank, const char *name, int flags) {
    char *path = concat(rank->folder, "/", name, NULL);
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | flags, 0600);
    free(path);
    return fd;
}

/* A symbolic link appears together with its text, which a file does not. */
bool rank_agree(const struct rank *rank, const char *name, const char *text) {
    char *link = concat(rank->folder, "/", name, NULL);
    char theirs[512] = "";
    bool agrees = symlink(text, link) == 0 || readlink(link, theirs, sizeof theirs - 1) < 0 ||
                  strcmp(text, theirs) == 0;
    free(link);
    return agrees;
}

static bool is_our_job(const struct rank *rank) {
    const char *launch = variable("PMIX_NAMESPACE");
    char *ours = text_format("id=%s,size=%u,launch=%.200s", rank->place.id, rank->place.size,
                             launch ? launch : "");
    bool same = rank_agree(rank, "id", ours);
    free(ours);
    return same;
}

static bool claim_rank(struct rank *rank, const struct run_directory *output, struct error *err) {
    if (!is_our_job(rank))
        return error_set(err,
                         "the output directory %s is not empty: it holds another job; remove it, "
                         "or give -o a new name",
                         output->shown);
    char *claim = text_format("%s/" RANK_CLAIM_PREFIX "%d", rank->folder, rank->place.rank);
    int fd = open(claim, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0) {
        close(fd);
        rank->claim = claim;
        return true;
    }
    int error = errno;
    free(claim);
    if (error != EEXIST) return run_directory_cannot_write(output, error, err);
    return error_set(err,
                     "the output directory %s is not empty: it holds rank %d of an earlier job; "
                     "remove it, or give -o a new name",
                     output->shown, rank->place.rank);
}

/* A run is named HOST-PID-TIME. Returns the length of HOST and its dash. */
static int host_length(const char *run) {
    const char *time = strrchr(run, '-');
    return (int)((const char *)memrchr(run, '-', time - run) - run) + 1;
}

/* Bounded, as no rank may hang on another that is stopped. */
static bool lock_with_timeout(int fd, int kind) {
    for (int i = 0; i < LOCK_TRIES; i++) {
        if (flock(fd, kind | LOCK_NB) == 0) return true;
        if (errno != EWOULDBLOCK) break;
        usleep(LOCK_STEP_US);
    }
    return false;
}

bool rank_prepare(struct rank *rank, struct run_directory *output, const char *given,
                  const char *command, struct error *err) {
    *rank = (struct rank){.place = job_place_here(), .presence = -1, .start_ns = clock_now()};
    if (rank->place.rank < 0 || rank->place.size == 1)
        return run_directory_prepare(output, given, command, err);
    if (!(given ? run_directory_share(output, given, err) : open_default(rank, output, err)))
        return false;
    rank->folder = concat(output->path, "/.job", NULL);
    if (!make_folder(rank, output, err) || !claim_rank(rank, output, err)) return false;
    char *lock = text_format("%.*slock", host_length(output->run), output->run);
    rank->presence = rank_open(rank, lock, O_CREAT);
    free(lock);
    lock_with_timeout(rank->presence, LOCK_SH);
    return true;
}

void rank_withdraw(const struct rank *rank) {
    if (rank->claim) unlink(rank->claim);
}

/* The kernel drops the lock of a launcher that is killed. With no locks, each takes itself for the
 * last. */
static bool is_last_on_host(const struct rank *rank) {
    flock(rank->presence, LOCK_UN);
    return flock(rank->presence, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

/* Returns when a launcher was last the last one on this host, or 0, and makes that now. Ranks that
 * run one after another would otherwise each read all the files before theirs. */
static uint64_t stamp_turn(const struct rank *rank) {
    struct stat status;
    bool stamped = fstat(rank->presence, &status) == 0 && status.st_size;
    bool renewed = pwrite(rank->presence, "\n", 1, 0) == 1;
    return stamped && renewed ? clock_ns(status.st_mtim) : 0;
}

static bool is_older(const char *path, uint64_t time_ns) {
    struct stat status;
    return time_ns && stat(path, &status) == 0 && clock_ns(status.st_ctim) < time_ns;
}

static void want_hosts_names(struct rank *rank, const struct run_directory *output,
                             const struct directory *files, struct names *names) {
    struct interned runs = {0};
    size_t here = 0;
    uint64_t named = stamp_turn(rank);
    flock(rank->presence, LOCK_UN); /* whoever comes now will be the last in its turn */
    VEC_EACH(path, files->profiles) {
        const char *name = text_basename(*path);
        if (strncmp(name, output->run, host_length(output->run)) != 0) continue;
        here++;
        char *run = xstrndup(name, strcspn(name, "."));
        intern(&runs, run);
        free(run);
        if (is_older(*path, named)) continue;
        struct image *image = names_open_image(*path);
        if (image) names_want(names, image);
        image_close(image);
    }
    /* Two ranks that end together can each find itself the last. */
    char *reported = concat(rank->folder, "/reported", NULL);
    rank->ends_job = here == files->profiles.count && here <= MAX_FILES_TO_REPORT &&
                     runs.texts.count >= rank->place.size && mkdir(reported, 0700) == 0;
    free(reported);
    interned_free(&runs);
}

/* Hosts take turns at one file, each adding what is new to it. One that gets no turn writes a file
 * of its own. */
static void add_names(const struct rank *rank, const struct run_directory *output,
                      struct resolver *resolver, struct error *err) {
    int turn = rank_open(rank, "lock", O_CREAT);
    bool has_turn = lock_with_timeout(turn, LOCK_EX);
    char *shared = concat(output->path, "/job", NAMES_SUFFIX, NULL);
    struct error ignored;
    names_load(resolver->names, shared, &ignored);
    resolver_finish(resolver);
    run_directory_save_names(output, has_turn ? "job" : output->run, resolver->names, err);
    if (turn >= 0) close(turn);
    free(shared);
}

void rank_save_names(struct rank *rank, const struct run_directory *output,
                     struct resolver *resolver, struct error *err) {
    struct directory files;
    if (!is_last_on_host(rank) || !directory_list(output->path, &files, err)) return;
    want_hosts_names(rank, output, &files, resolver->names);
    if (files.profiles.count) add_names(rank, output, resolver, err);
    directory_free(&files);
}

void rank_free(struct rank *rank) {
    if (rank->claim && rank->presence >= 0) close(rank->presence);
    free(rank->folder);
    free(rank->claim);
}
