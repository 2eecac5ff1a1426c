#include "base/json.h"

#include <stdlib.h>

#include "base/text.h"

json_t *json_text(const char *text) {
    if (!text) return json_null();
    char *valid = text_valid(text);
    json_t *string = json_string(valid);
    free(valid);
    return string;
}
