/* notices.h: everything that makes a profile's figures less than whole, in words. */
#pragma once
#include "model/selection.h"

struct notice {
    enum note_level level; /* NOTE_WARNING or NOTE_REMARK */
    char *text;            /* the cause, then the remedy */
    size_t processes;      /* how many said the same */
};

struct notices {
    VEC(struct notice) list;
    struct interned seen;
};

/* Takes `text`. Equal texts are listed once. */
void notices_add(struct notices *notices, enum note_level level, char *text);
/* Works on an outline too. */
struct notices notices_collect(const struct selection *selection);
void notices_free(struct notices *notices);
/* Prints the warnings on standard error, for commands whose output has no place for them. */
void notices_complain(const struct selection *selection);
