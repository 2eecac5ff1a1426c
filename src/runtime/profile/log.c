#include "runtime/profile/log.h"

#include <stdarg.h>

#include "cairn/source.h"
#include "runtime/base/counters.h"
#include "runtime/base/settings.h"
#include "runtime/profile/storage.h"
#include "runtime/util/text.h"

enum { MAX_MESSAGES = 100000, LONGEST_MESSAGE = 256 };

#define AS_NAME(id, name, summary) name,
static const char *const class_names[] = {DEBUG_CLASSES(AS_NAME)};

static struct table messages = TABLE(TABLE_LOG, 64);
static const char *chosen;
static uint32_t classes_on;

static bool is_listed(const char *name) {
    for (const char *at = chosen; at && *(at += strspn(at, ", "));) {
        size_t same = 0;
        while (name[same] && (at[same] | ' ') == (name[same] | ' ')) same++;
        size_t length = strcspn(at, ", ");
        if (same == length && !name[same]) return true;
        at += length;
    }
    return false;
}

static bool is_chosen(const char *name) { return is_listed(name) || is_listed(DEBUG_ALL); }

void log_start(void) {
    chosen = setting(SETTING_DEBUG);
    for (size_t i = 0; i < COUNT_OF(class_names); i++)
        classes_on |= (uint32_t)is_chosen(class_names[i]) << i;
}

bool log_is_on(enum debug_class class) { return classes_on >> class & 1; }

static void add_hexadecimal(struct text *text, uint64_t number) {
    text_add(text, "0x");
    for (int shift = number ? (63 - __builtin_clzll(number)) & ~3 : 0; shift >= 0; shift -= 4)
        text_add_bytes(text, &"0123456789abcdef"[number >> shift & 15], 1);
}

NOINLINE static void add_message(const char *label, const char *format, va_list values) {
    char buffer[LONGEST_MESSAGE];
    struct text text = text_in(buffer, sizeof buffer);
    text_add(&text, label);
    text_add(&text, ": ");
    for (const char *at = format; *at; at++) {
        if (*at != '%')
            text_add_bytes(&text, at, 1);
        else if (*++at == 's')
            text_add(&text, va_arg(values, const char *));
        else
            (*at == 'x' ? add_hexadecimal : text_add_number)(&text, va_arg(values, uint64_t));
    }
    uint32_t id = 0;
    struct note_record *record =
        table_count(&messages) <= MAX_MESSAGES ? table_append(&messages, &id) : NULL;
    if (!record) {
        counter_add(COUNTER_MESSAGES_DROPPED, 1);
        return;
    }
    record->level = NOTE_DEBUG;
    record->time_ns = storage_time_ns();
    STORE_RELEASE(record->text, storage_string(buffer));
}

void log_debug(enum debug_class class, const char *format, ...) {
    if (!log_is_on(class)) return;
    va_list values;
    va_start(values, format);
    add_message(class_names[class], format, values);
    va_end(values);
}

void log_always(const char *label, const char *format, ...) {
    va_list values;
    va_start(values, format);
    add_message(label, format, values);
    va_end(values);
}

void cairn_debug(const char *debug_class, const char *text) {
    if (is_chosen(debug_class)) log_always(debug_class, "%s", text);
}
