/* units.h: figures as people read and type them. The text of a figure lasts to the end of the
 * statement: printf("%s", units_bytes(size).text). */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "format/profile.h"

struct figure {
    char text[40];
};

struct figure units_bytes(int64_t bytes);          /* 512 B, 3.8 MiB, 612 MiB */
struct figure units_count(int64_t count);          /* 200,000 and then 18.2 M */
struct figure units_exact(int64_t count);          /* 18,204,113 */
struct figure units_duration(int64_t nanoseconds); /* 340 ms, 62.0 s, 14.5 min */
/* 42%, 0.3%, <0.1%. Only all of the whole is 100%, and only none of it 0%. */
struct figure units_share(int64_t part, int64_t whole);

static inline const char *units_plural(int64_t count) { return count == 1 ? "" : "s"; }

/* 200M, 1.5 GiB and 200mb are powers of 1024; 18,000 and 2.5M are counts; 340ms and 2 min are
 * times. False for anything else, and for what is negative or past 63 bits. */
bool units_parse(const char *text, enum metric_unit unit, int64_t *value);
/* A time, which is in seconds if it has no unit. */
bool units_parse_duration(const char *text, int64_t *ns);
/* 5% or 0.5 %, as a fraction. */
bool units_parse_percentage(const char *text, double *fraction);
/* For a message: "a size such as 200MiB". */
const char *units_example(enum metric_unit unit);
