/* The NONE event. The profile says which processes ran and how they ended, and no more. */
#include "cairn/source.h"
#include <string.h>

static bool claim(const char *event, const char *period) {
    (void)period;
    return strcmp(event, "NONE") == 0;
}

const struct cairn_source none_source = {.version = CAIRN_SOURCE_VERSION, .claim = claim};
