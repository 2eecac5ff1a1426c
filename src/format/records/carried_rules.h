/* carried_rules.h: the suppression rules that a program or its environment gives LeakSanitizer. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define LSAN_OPTIONS "LSAN_OPTIONS"
#define LSAN_DEFAULT_OPTIONS "__lsan_default_options"
#define LSAN_DEFAULT_SUPPRESSIONS "__lsan_default_suppressions"

enum { LARGEST_RULES_FILE = 16 << 20 };

enum carried_kind {
    CARRIED_BUILT_IN = 1, /* `text` is what the program's own function returned */
    CARRIED_FILE,         /* `text` was in the file `name`, which an option named */
    CARRIED_UNREADABLE,   /* such a file could not be read: `text` says why */
    CARRIED_BAD_OPTIONS,  /* `text`, from the variable or function `name`, is malformed */
};

/* It holds for the leaks of this process alone. */
struct carried_rules_record {
    uint32_t kind; /* last */
    uint32_t name; /* string */
    uint32_t text; /* string */
};

/* A part of a string. */
struct option_value {
    const char *start;
    size_t length;
};

/* Sets `file` to the last value of `suppressions`, if there is one. Options are NAME=VALUE, with
 * the value in quotes if it holds a separator. False if they are malformed. */
static inline bool lsan_options_find_file(const char *at, struct option_value *file) {
    static const char wanted[] = "suppressions=", separators[] = " ,:\n\t\r";
    while (*(at += strspn(at, separators))) {
        bool is_wanted = strncmp(at, wanted, strlen(wanted)) == 0;
        size_t name_length = strcspn(at, "=");
        if (!at[name_length] || strcspn(at, separators) < name_length) return false;
        at += name_length + 1;
        struct option_value value = {at, strcspn(at, separators)};
        if (*at == '"' || *at == '\'') {
            const char *end = strchr(at + 1, *at);
            if (!end) return false;
            value = (struct option_value){at + 1, (size_t)(end - at - 1)};
            at = end + 1;
        } else {
            at += value.length;
        }
        if (is_wanted) *file = value;
    }
    return true;
}
