/* closing_report.h: what `cairn run` prints on standard error when the program has ended. */
#pragma once
#include <stdbool.h>

struct fold_options;
struct loader;
struct names;
struct suppressions;

struct closing {
    const char *directory;            /* as the user should see it */
    const char *run;                  /* only the files RUN.*.cairn are read; NULL for all */
    struct names *names;              /* if the caller has them already, they are not read again */
    bool quiet;                       /* only warnings: no names are needed and no tree is built */
    struct loader *loader;            /* the processes that the caller has added up, or NULL */
    const struct suppressions *rules; /* those of the run's check, or NULL */
    const struct fold_options *fold;
};

/* Never fails: a profile that is missing, empty or unreadable is itself a warning. */
void closing_report(const struct closing *closing);
