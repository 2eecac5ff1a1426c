#include "launch/run/job_check.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "launch/interruptible_wait.h"
#include "launch/run/job_files.h"

/* Every wait is bounded, as no rank may hang on another that is stopped. */
#define WAIT_FOR_START (2 * SECOND)
#define WAIT_FOR_END (20 * SECOND)
#define WAIT_FOR_TURN (120 * SECOND)

/* In the .job folder. The lock's size is the number of ended ranks that the files cover. */
#define LOCK "check.lock"
#define ENDED "ended-"
#define FAILED "failed"

struct rank_counts {
    size_t started, ended;
};

static unsigned files_of(const struct launch_check *check) {
    return (check->files[0] ? FILE_JUNIT : 0) | (check->files[1] ? FILE_RULES : 0);
}

/* With O_CREAT it leaves the mark, and with 0 it looks for it. */
static bool open_mark(const struct rank *rank, const char *name, int flags) {
    int fd = rank_open(rank, name, flags);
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
    int fd = rank_open(rank, LOCK, 0);
    struct stat status;
    size_t count = fd >= 0 && fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    if (fd >= 0) close(fd);
    return count;
}

/* Also true on a file system with no locks. */
static bool try_lock(int lock) {
    return flock(lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void job_check_begin(const struct launch_check *check, const struct rank *rank) {
    if (!files_of(check)) return;
    if (!rank->folder) {
        check->reset(check->context, false);
        return;
    }
    job_files_announce(check, rank);
    bool is_first = open_mark(rank, LOCK, O_CREAT | O_EXCL);
    if (job_files_find(check, rank).shared != files_of(check)) {
        check->reset(check->context, true);
        return;
    }
    /* With no size to go by, the ranks before us may have taken the job to be over. */
    if (!is_first && rank->place.size) return;
    int lock = rank_open(rank, LOCK, 0);
    struct wait wait = {clock_now(), WAIT_FOR_END};
    while (!try_lock(lock) && wait_continues(wait)) {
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

/* Gives the other ranks time to start. */
static bool has_directory_to_itself(const struct rank *rank, uint64_t since_ns) {
    struct wait wait = {since_ns, WAIT_FOR_START};
    while (count_ranks(rank).started == 1)
        if (!wait_continues(wait)) return true;
    return false;
}

static struct job_files sort_files(const struct launch_check *check, const struct rank *rank) {
    unsigned numbered = 0;
    for (size_t i = 0; i < COUNT_OF(check->files); i++)
        if (holds_number(check->files[i], rank->place.rank)) numbered |= 1U << i;
    /* A rank with a directory to itself has no other's files to compare with, only their names. */
    if (numbered && has_directory_to_itself(rank, clock_now()))
        return (struct job_files){numbered, files_of(check) & ~numbered};
    struct job_files files = job_files_find(check, rank);
    for (size_t i = 0; i < COUNT_OF(check->files); i++)
        if (files_of(check) & ~(files.own | files.shared) & 1U << i)
            text_complain("warning: %s is not written, as some ranks share it and others do not; "
                          "give all ranks one file, or each its own",
                          check->files[i]);
    return files;
}

/* They may be yet to start, but more likely record somewhere else. */
static void warn_of_absent_ranks(const struct launch_check *check, const struct rank *rank,
                                 const struct run_directory *output, unsigned shared) {
    if (!rank->place.size) return;
    bool is_late = has_directory_to_itself(rank, rank->start_ns) ||
                   clock_now() - rank->start_ns >= WAIT_FOR_START;
    struct rank_counts ranks = count_ranks(rank);
    if (is_late && ranks.ended == ranks.started && ranks.started < rank->place.size)
        text_complain("warning: only %zu of %u ranks recorded into %s so far, so %s says that the "
                      "job is incomplete; give all ranks the same -o, on a file system that they "
                      "share, or put each rank's number in its file's name",
                      ranks.started, rank->place.size, output->shown,
                      check->files[shared & FILE_JUNIT ? 0 : 1]);
}

/* Ranks that end together are covered by one turn at the files. */
static void check_ended_ranks(const struct launch_check *check, const struct rank *rank,
                              const struct run_directory *output, struct rank_counts ranks,
                              unsigned files, struct error *err) {
    int lock = rank_open(rank, LOCK, O_CREAT);
    struct wait wait = {clock_now(), is_over(rank, ranks) ? WAIT_FOR_TURN : WAIT_FOR_END};
    bool has_turn = false;
    while (count_covered(rank) < ranks.ended && !(has_turn = try_lock(lock)) &&
           wait_continues(wait)) {
    }
    bool is_due = count_covered(rank) < ranks.ended && (has_turn || is_over(rank, ranks));
    while (is_due) {
        ranks = count_ranks(rank);
        struct job_progress job = {files, is_over(rank, ranks), !open_mark(rank, FAILED, 0)};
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
    } while (!wait_is_told_to_stop() && wait_continues(wait));
}

void job_check_end(const struct launch_check *check, const struct rank *rank,
                   const struct run_directory *output, bool succeeded, struct error *err) {
    struct job_files files =
        rank->folder ? sort_files(check, rank) : (struct job_files){.own = ALL_CHECK_FILES};
    bool passed = check->check_own(check->context, output->shown, output->run, files.own, err);
    if (!rank->folder || (!files_of(check) && !check->has_limits)) return;
    if (!passed) open_mark(rank, FAILED, O_CREAT);
    char *ended = text_format(ENDED "%d", rank->place.rank);
    open_mark(rank, ended, O_CREAT);
    free(ended);
    if (files_of(check) && !files.shared) return;
    struct rank_counts ranks = count_ranks(rank);
    bool has_news = files.shared && (!passed || !succeeded || ranks.ended == ranks.started);
    bool may_fail = files.shared || !open_mark(rank, FAILED, 0);
    if (has_news || (is_over(rank, ranks) && may_fail))
        check_ended_ranks(check, rank, output, ranks, files.shared, err);
    if (files.shared) warn_of_absent_ranks(check, rank, output, files.shared);
    if (files.shared && succeeded && !passed) wait_for_others(rank);
}
