#include "base/suggest.h"

#include <ctype.h>
#include <stdint.h>

#include "base/alloc.h"
#include "base/text.h"

enum { LONGEST = 63, MAX_LISTED = 24 };

static int folded(char letter) { return letter == '-' ? '_' : tolower((unsigned char)letter); }

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

/* Edit distance, where swapping two neighbours is one edit. */
static size_t distance(const char *a, const char *b) {
    size_t rows = strnlen(a, LONGEST);
    size_t columns = strnlen(b, LONGEST);
    size_t cost[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            cost[i][j] = i + j;
            if (!i || !j) continue;
            cost[i][j] = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1,
                                 cost[i - 1][j - 1] + (folded(a[i - 1]) != folded(b[j - 1])));
            if (i > 1 && j > 1 && folded(a[i - 1]) == folded(b[j - 2]) &&
                folded(a[i - 2]) == folded(b[j - 1]))
                cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

const char *suggest_nearest(const char *word, const char *const *names, size_t count) {
    const char *nearest = NULL;
    size_t length = strnlen(word, LONGEST);
    size_t best = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        size_t edits = distance(word, names[i]);
        bool close = edits <= (length + 2) / 4 || (length >= 3 && strcasestr(names[i], word));
        if (close && edits < best) {
            best = edits;
            nearest = names[i];
        }
    }
    return nearest;
}

bool suggest_unknown(struct error *err, const char *kind, const char *word,
                     const char *const *names, size_t count) {
    const char *nearest = suggest_nearest(word, names, count);
    if (nearest)
        return error_set(err, "unknown %s '%.200s'; did you mean %s?", kind, word, nearest);
    if (!count) return error_set(err, "unknown %s '%.200s'; there is none to choose", kind, word);
    char *list = NULL;
    for (size_t i = 0; i < smaller(count, MAX_LISTED); i++)
        text_append(&list, "%s%s", i ? ", " : "", names[i]);
    error_set(err, "unknown %s '%.200s'; choose from %s%s", kind, word, list,
              count > MAX_LISTED ? ", ..." : "");
    free(list);
    return false;
}
