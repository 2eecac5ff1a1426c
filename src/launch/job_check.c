#include "launch/job_check.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "launch/clock.h"

/* Every wait is bounded, as no rank may hang on another that is stopped. */
#define WAIT_FOR_START (2 * SECOND)
#define WAIT_FOR_END (20 * SECOND)
#define WAIT_FOR_TURN (120 * SECOND)

/* In the .job folder. The lock's size is the number of ended ranks that the files cover. */
#define LOCK "check.lock"
#define ENDED "ended-"
#define FAILED "failed"
#define FILES "files"
#define FILES_DIFFER "files-differ"

struct rank_counts {
    size_t started, ended;
};

static bool has_files(const struct launch_check *check) {
    return check->files[0] || check->files[1];
}

static int open_entry(const struct rank *rank, const char *name, int flags) {
    char *path = concat(rank->folder, "/", name, NULL);
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | flags, 0600);
    free(path);
    return fd;
}

/* With O_CREAT it leaves the mark, and with 0 it looks for it. */
static bool open_mark(const struct rank *rank, const char *name, int flags) {
    int fd = open_entry(rank, name, flags);
    if (fd >= 0) close(fd);
    return fd >= 0;
}

static struct rank_counts count_ranks(const struct rank *rank) {
    struct rank_counts ranks = {0};
    DIR *folder = opendir(rank->folder);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        ranks.started += text_starts(entry->d_name, RANK_CLAIM_PREFIX);
        ranks.ended += text_starts(entry->d_name, ENDED);
    }
    if (folder) closedir(folder);
    return ranks;
}

static bool is_over(const struct rank *rank, struct rank_counts ranks) {
    return ranks.ended >= (rank->place.size ? rank->place.size : ranks.started);
}

/* It opens the file anew, which makes NFS ask its server. */
static size_t count_covered(const struct rank *rank) {
    int fd = open_entry(rank, LOCK, 0);
    struct stat status;
    size_t count = fd >= 0 && fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    if (fd >= 0) close(fd);
    return count;
}

struct wait {
    uint64_t start_ns, limit_ns;
};

/* Sleeps a little, and the longer the older the wait. False when the time is up. */
static bool keep_waiting(struct wait wait) {
    enum { SHORTEST_US = 2000, PART_OF_AGE = 20 };
    uint64_t age = clock_now() - wait.start_ns;
    if (age >= wait.limit_ns) return false;
    usleep(SHORTEST_US + age / 1000 / PART_OF_AGE);
    return true;
}

/* Our signals are still blocked. */
static bool is_told_to_stop(void) {
    sigset_t pending;
    return sigpending(&pending) == 0 &&
           (sigismember(&pending, SIGTERM) || sigismember(&pending, SIGHUP));
}

/* Also true on a file system with no locks. */
static bool try_lock(int lock) {
    return flock(lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

/* Each rank may have been given files of its own, as by a script that adds the rank to the names.
 */
static void compare_files(const struct launch_check *check, const struct rank *rank) {
    char *folder = getcwd(NULL, 0);
    char *ours = NULL;
    for (size_t i = 0; i < COUNT_OF(check->files); i++) {
        const char *file = check->files[i] ? check->files[i] : "/";
        text_append(&ours, "%s/%s\n", *file != '/' && folder ? folder : "", file);
    }
    char *link = concat(rank->folder, "/" FILES, NULL);
    char *theirs = xcalloc(strlen(ours) + 2, 1);
    if (symlink(ours, link) != 0 && readlink(link, theirs, strlen(ours) + 1) > 0 &&
        strcmp(ours, theirs) != 0)
        open_mark(rank, FILES_DIFFER, O_CREAT);
    free(theirs);
    free(link);
    free(ours);
    free(folder);
}

void job_check_begin(const struct launch_check *check, const struct rank *rank) {
    if (!has_files(check)) return;
    if (!rank->folder) {
        check->reset(check->context, false);
        return;
    }
    compare_files(check, rank);
    bool is_first = open_mark(rank, LOCK, O_CREAT | O_EXCL);
    if (open_mark(rank, FILES_DIFFER, 0)) {
        check->reset(check->context, true);
        return;
    }
    /* With no size to go by, the ranks before us may have taken the job to be over. */
    if (!is_first && rank->place.size) return;
    int lock = open_entry(rank, LOCK, 0);
    struct wait wait = {clock_now(), WAIT_FOR_END};
    while (!try_lock(lock) && keep_waiting(wait)) {
    }
    if (count_covered(rank) ? !rank->place.size && !open_mark(rank, FAILED, 0) : is_first)
        check->reset(check->context, true);
    if (lock >= 0) close(lock);
}

static bool holds_number(const char *text, uint32_t number) {
    while (text && *text) {
        char *end = (char *)text + 1;
        if (isdigit((unsigned char)*text) && strtoumax(text, &end, 10) == number) return true;
        text = end;
    }
    return false;
}

static bool has_own_files(const struct launch_check *check, const struct rank *rank) {
    if (!has_files(check)) return false;
    /* A rank with a directory to itself has no other's files to compare with, only their names. */
    bool are_numbered = true;
    for (size_t i = 0; i < COUNT_OF(check->files); i++)
        are_numbered &= !check->files[i] || holds_number(check->files[i], rank->place.rank);
    struct wait wait = {clock_now(), WAIT_FOR_START};
    bool is_alone = are_numbered;
    while (is_alone && (is_alone = count_ranks(rank).started == 1) && keep_waiting(wait)) {
    }
    return is_alone || open_mark(rank, FILES_DIFFER, 0);
}

/* Ranks that end together are covered by one turn at the files. */
static void check_ended_ranks(const struct launch_check *check, const struct rank *rank,
                              const struct output *output, struct rank_counts ranks,
                              struct error *err) {
    int lock = open_entry(rank, LOCK, O_CREAT);
    struct wait wait = {clock_now(), is_over(rank, ranks) ? WAIT_FOR_TURN : WAIT_FOR_END};
    bool has_turn = false;
    while (count_covered(rank) < ranks.ended && !(has_turn = try_lock(lock)) &&
           keep_waiting(wait)) {
    }
    bool is_due = count_covered(rank) < ranks.ended && (has_turn || is_over(rank, ranks));
    while (is_due) {
        ranks = count_ranks(rank);
        struct job_progress job = {is_over(rank, ranks), !open_mark(rank, FAILED, 0)};
        check->check_job(check->context, output->shown, &job, err);
        /* Where there are no locks, we may just have replaced the files of a later turn. */
        is_due = count_covered(rank) > ranks.ended;
        if (!is_due && ftruncate(lock, (off_t)ranks.ended) != 0) break;
    }
    if (lock >= 0) close(lock);
}

/* Our status would make the job launcher kill the other ranks before they are scanned. */
static void wait_for_others(const struct rank *rank) {
    struct wait wait = {clock_now(), WAIT_FOR_END};
    do {
        size_t covered = count_covered(rank);
        if (rank->place.size && covered >= rank->place.size) return;
        bool all_have_started = clock_now() - wait.start_ns > WAIT_FOR_START;
        if (all_have_started && covered >= count_ranks(rank).started) return;
    } while (!is_told_to_stop() && keep_waiting(wait));
}

void job_check_end(const struct launch_check *check, const struct rank *rank,
                   const struct output *output, bool succeeded, struct error *err) {
    bool is_alone = !rank->folder || has_own_files(check, rank);
    bool passed = check->check_own(check->context, output->shown, output->run, is_alone, err);
    if (is_alone || (!has_files(check) && !check->has_limits)) return;
    if (!passed) open_mark(rank, FAILED, O_CREAT);
    char *ended = text_format(ENDED "%d", rank->place.rank);
    open_mark(rank, ended, O_CREAT);
    free(ended);
    struct rank_counts ranks = count_ranks(rank);
    bool has_news = has_files(check) && (!passed || !succeeded || ranks.ended == ranks.started);
    bool may_fail = has_files(check) || !open_mark(rank, FAILED, 0);
    if (has_news || (is_over(rank, ranks) && may_fail))
        check_ended_ranks(check, rank, output, ranks, err);
    if (has_files(check) && succeeded && !passed) wait_for_others(rank);
}
