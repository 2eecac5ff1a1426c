/* profile.h: the layout of one process image's profile. docs/format.md explains it.
 *
 * A file is a header and then sections, back to back. The sections of one type, joined in file
 * order, form a table, and a record's id is its index there. Record 0 of a table whose ids are
 * referred to is unused, so that 0 means "none". A writer claims a record before it fills it and
 * sets the field marked "last" after the others: a record in which that field is 0 is skipped.
 * Records grow only at their end; a reader zero-extends or cuts them to the size that it knows.
 *
 * tables.h lists the tables. TABLE_COUNTERS is indexed by enum counter. TABLE_STRINGS holds bytes:
 * a string's id is the index of its first byte, and it ends with NUL. */
#pragma once
#include <stdint.h>

#define PROFILE_MAGIC "CAIRNPRF"
#define PROFILE_SUFFIX ".cairn"
/* The same format, for a copy that a process took of its own profile; no part of the run's sums. */
#define SNAPSHOT_SUFFIX ".snapshot"

enum {
    PROFILE_VERSION = 1, /* rises only when an older reader would misread the file */
    PROFILE_ALIGNMENT = 64,
};

enum profile_flag {
    PROFILE_FINISHED = 1,        /* compacted by a launcher; no process writes to it */
    PROFILE_COMPRESSED = 2,      /* all that follows the header is one zstd frame */
    PROFILE_PACKED = 4,          /* all that follows the header is blocks: see packed.h */
    PROFILE_MAPPING_REFUSED = 8, /* with no magic: that is why the process could not record */
    PROFILE_GUARDED = 16,        /* see PROFILE_GUARD */
};

/* In an unfinished file, each page that a section reaches into ends in this word until a record
 * over it is claimed. So no page in use is blank, and a reader can tell that one was lost. */
#define PROFILE_GUARD UINT64_C(0xd6e5e6a0f0e7e1d0)
enum { PROFILE_PAGE = 4096 };

/* The process that writes an unfinished file. All zeros where the file's lock tells whether it
 * still does. A field that the process could not learn is 0. */
struct profile_writer {
    uint32_t pid;           /* in its own namespace */
    uint32_t pid_namespace; /* the inode of that */
    uint32_t boot;          /* a hash of the kernel's boot id */
    uint32_t start;         /* in clock ticks since the boot */
    uint64_t inode;         /* of the file, which tells it from a copy */
    uint64_t page;          /* where the process has the file's first page mapped by itself */
};

struct profile_header {
    char magic[8]; /* last */
    uint32_t version;
    uint32_t flags;
    uint64_t used; /* bytes of header and sections, before any compression */
    struct profile_writer writer;
    uint8_t reserved[8];
};

/* `capacity` records follow, then padding to PROFILE_ALIGNMENT. */
struct profile_section {
    uint32_t type;
    uint32_t record_size;
    uint32_t capacity;
    uint32_t claimed; /* the records in use are the first min(claimed, capacity) */
    uint8_t reserved[48];
};

enum process_end { END_UNKNOWN, END_EXIT, END_SIGNAL, END_EXEC };

enum process_flag {
    PROCESS_FORKED = 1,        /* began as a copy of its parent, not by exec */
    PROCESS_ATTACHED = 0x10,   /* was running before its profile began */
    PROCESS_RAN_ON = 0x20,     /* the profile stops at `end_ns`, by a snapshot or a detach */
    PROCESS_SEES_ENDS = 0x40,  /* its runtime keeps TABLE_CHILDREN, if there is anything to keep */
    PROCESS_VALIDATED = 0x100, /* its return addresses were checked: see the counters */
};

/* The only record of its table. Times elsewhere in the file count from `start_monotonic_ns`. */
struct process_record {
    uint32_t pid;
    uint32_t parent_pid;
    uint64_t start_unix_ns;
    uint64_t start_monotonic_ns;
    uint64_t end_ns;   /* 0 if unknown */
    uint32_t end;      /* enum process_end */
    uint32_t end_code; /* the exit status or the signal */
    uint32_t flags;
    int32_t rank;       /* -1 outside a job */
    uint32_t arguments; /* string id of `argument_count` strings, back to back */
    uint32_t argument_count;
    uint32_t executable;    /* string */
    uint32_t host;          /* string */
    uint32_t job;           /* string */
    uint32_t events;        /* string: as given, separated by commas */
    uint64_t resident_peak; /* bytes; 0 if unknown */
    uint32_t page_size;
    uint32_t storage_errno; /* why the file could not be created or grown, or 0 */
};

/* How every unfinished file begins. */
struct profile_start {
    struct profile_header header;
    struct profile_section section;
    struct process_record process;
};

enum { SITE_COLUMNS = 8, SITES_PER_BLOCK = 16 };

/* What a group's sites are told apart by, besides their call path and thread. */
enum tag_kind {
    TAG_NONE,
    TAG_SIZE_CLASS, /* class 0 is up to 8 bytes, class n up to 8 << n, and the last has no limit */
};
enum { SIZE_CLASSES = 32 };

/* A metric group: up to SITE_COLUMNS metrics that share site counters. One with METRIC_AT_PEAK
 * metrics also has a gauge, such as the bytes on a heap, and keeps that gauge's peak. */
struct group_record {
    uint32_t event; /* string; last */
    uint32_t heap;  /* string; 0 for the malloc heap, and for metrics of no heap */
    uint32_t tag_kind;
    uint32_t reserved;
    int64_t peak; /* only ever rises, so it also names the moment at which it was reached */
    uint64_t peak_ns;
    uint64_t peak_error; /* the true peak is at most this much above the metrics' sum; 0: exact */
    uint8_t padding[24];
};

enum metric_kind {
    METRIC_STORED = 1, /* `column` of each site's counters */
    METRIC_FORMULA,    /* `formula`, over other metrics of the same heap */
    /* `column` if `stamp_column` equals the group's peak. Otherwise the counters have not changed
     * since the peak, and the value is `plus_column` - `minus_column`. Signed, and summed. */
    METRIC_AT_PEAK,
};

enum metric_unit { UNIT_COUNT, UNIT_BYTES, UNIT_NANOSECONDS };

/* How site counters, threads, paths and processes are combined. For MIN the stored word is the
 * value's complement, so that an untouched word of 0 is neutral. */
enum metric_combine { COMBINE_SUM, COMBINE_MAX, COMBINE_MIN };

enum metric_flag {
    METRIC_ESTIMATED = 1,       /* from sampling */
    METRIC_INCOMPLETE = 2,      /* events were missed; the counters and notes say why */
    METRIC_UNKNOWN = 4,         /* declared but not measured in this process: not the same as 0 */
    METRIC_HIDDEN = 8,          /* bookkeeping, left out of views that list every metric */
    METRIC_COUNTS_SAMPLES = 16, /* one per recorded stack: readers derive statistics from it */
    METRIC_AT_EXIT = 64,        /* an image that ended by exec has no such figure, and lacks none */
    METRIC_INTERIM = 128,       /* measured on the way: unknown once the process has ended */
    /* Set with METRIC_UNKNOWN: no site counters hold it, but TABLE_TIMED_BLOCKS gives it. */
    METRIC_FROM_LIFETIMES = 256,
    /* A stored time that may still be growing: if a site's `stamp_column` is not 0, the time from
     * then until the process's end, or until now, is added. */
    METRIC_OPEN_ENDED = 32,
};

struct metric_record {
    uint32_t name; /* string; last */
    uint32_t description;
    /* string: metric names and integers joined by + - * / and parentheses; x / 0 is 0 */
    uint32_t formula;
    uint32_t group;
    uint32_t flags;
    uint8_t kind;
    uint8_t unit;
    uint8_t combine;
    uint8_t column;
    uint8_t stamp_column;
    uint8_t plus_column;
    uint8_t minus_column;
    uint8_t reserved[5];
    uint64_t period; /* the weight of one sample, for display: values are stored already weighted */
};

enum module_flag {
    MODULE_EXECUTABLE = 1,
    MODULE_RUNTIME = 2,   /* cairn itself: readers leave its frames out of call paths */
    MODULE_NO_FILE = 4,   /* the vDSO, or deleted when first seen: see TABLE_MODULE_SYMBOLS */
    MODULE_ALLOCATOR = 8, /* supplies malloc */
};

struct module_record {
    uint32_t path; /* string, absolute where there is a file; last */
    uint32_t flags;
    uint64_t bias;      /* run-time address minus file address, when first loaded */
    uint64_t file_size; /* with the next, identifies a file that has no build id */
    uint64_t file_mtime_ns;
    uint8_t build_id_size;
    uint8_t build_id[31];
};

/* A function of a module that has no file, or whose file may not last. */
struct module_symbol_record {
    uint32_t name; /* string; last */
    uint32_t module;
    uint64_t address;
    uint64_t size;
};

enum frame_kind {
    FRAME_CODE = 1,  /* `address` in `module`; module 0 is code in no file, as a JIT makes */
    FRAME_SYNTHETIC, /* `name` stands for no code, and has angle brackets: <partial unwind> */
    FRAME_LOGICAL, /* `name`, `file` and `line` from a source: an interpreter's function, a task */
    FRAME_DATA,    /* the static variable at `address` in `module` */
};

enum frame_flag {
    FRAME_RETURN = 1,  /* a return address: `address` is one less, inside the call instruction */
    FRAME_NO_RULE = 2, /* no unwind information: its caller, if any, was recovered */
};

/* Synthetic frames that the core puts directly under the root. */
#define FRAME_NAME_PARTIAL "<partial unwind>"
#define FRAME_NAME_PATH_LIMIT "<path limit>"
/* Stands between a frame and a caller that was found by searching the stack. */
#define FRAME_NAME_SCANNED "<stack scan>"

struct frame_record {
    uint16_t kind; /* last */
    uint16_t flags;
    uint32_t module;
    uint64_t address; /* a file address, ready to look up */
    uint32_t
        into_function; /* `address` minus the start of its unwind entry; 0 with FRAME_NO_RULE */
    uint32_t name;
    uint32_t file;
    uint32_t line;
};

/* A node of the call tree. Node 0 is the root. A parent's id is below its child's. Two nodes may
 * spell the same path. */
struct node_record {
    uint32_t parent;
    uint32_t frame; /* last */
};

enum thread_flag {
    THREAD_MAIN = 1,
    THREAD_GROUP = 2,      /* stands for all `members` threads past the limit of separate ones */
    THREAD_SELF_NAMED = 4, /* the program told cairn its name, which is not the kernel's */
};

struct thread_record {
    uint32_t members; /* 1 unless THREAD_GROUP; last */
    uint32_t flags;
    uint32_t tid;
    uint32_t creator; /* node: the call path that started it */
    uint64_t start_ns;
    uint64_t end_ns;
    char name[32]; /* not always terminated */
};

/* A site is what counters are kept for: a call path, on one thread, in one metric group. */
struct site_record {
    uint32_t group; /* last */
    uint32_t node;
    uint32_t thread;
    uint32_t tag;
};

struct site_block_record {
    struct site_record sites[SITES_PER_BLOCK];
};

struct site_counters {
    uint64_t columns[SITE_COLUMNS];
};

/* One thread's additions to one block of sites. Readers combine all that name the same block. */
struct counter_block_record {
    uint32_t site_block; /* last */
    uint8_t padding[60];
    struct site_counters counters[SITES_PER_BLOCK];
};

enum note_level {
    NOTE_WARNING = 1, /* the figures are affected: shown in every report, with --quiet too */
    NOTE_REMARK,      /* worth knowing: shown in the full report */
    NOTE_DEBUG,       /* shown in the log only */
};

/* A message from the runtime. A warning's text names the cause and the remedy. */
struct note_record {
    uint32_t text; /* string; last */
    uint32_t level;
    uint64_t time_ns;
};

enum { SERIES_POINTS = 128 };

/* A group's gauge over time. Point i covers [i, i + 1) * step_ns, and both of its values are stored
 * plus one, so that 0 means "no change in this step". The step doubles when the points run out. */
struct series_record {
    uint32_t group; /* last */
    uint32_t reserved;
    uint64_t step_ns;
    struct series_point {
        uint64_t highest;
        uint64_t last;
    } points[SERIES_POINTS];
};

_Static_assert(sizeof(struct profile_header) == PROFILE_ALIGNMENT, "sections start aligned");
_Static_assert(sizeof(struct profile_section) == PROFILE_ALIGNMENT, "records start aligned");
_Static_assert(sizeof(struct group_record) == PROFILE_ALIGNMENT, "a peak has its own cache line");
_Static_assert(sizeof(struct counter_block_record) % PROFILE_ALIGNMENT == 0,
               "threads share no line");
