/* html.h: one self-contained page for a profile.
 * The page's code is in web/, and the types.d.ts files there describe the data that it is given. */
#pragma once
#include "report/report.h"

struct html_options {
    const char *path;   /* the file appears whole or not at all; "-" is standard output */
    const char *metric; /* the one that the page starts with, or NULL */
    const char *view;   /* likewise, by its name in the terminal */
    bool sources;       /* embed the source files */
    size_t max_nodes;   /* of the call tree, beyond which the smallest are summed; 0: the default */
};

bool html_report(struct report *report, const struct html_options *options, struct error *err);
