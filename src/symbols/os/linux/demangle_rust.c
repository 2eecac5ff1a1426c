/* demangle_rust.c: libiberty prints Rust's names, but only whole. To abbreviate one of the v0
 * scheme, its path is read here and its generic arguments are skipped, which follows none of the
 * references back that make a name explode. */
#include <ctype.h>

#include "base/alloc.h"
#include "base/text.h"
#include "symbols/demanglers.h"

#include <demangle.h>

enum { MAX_DEPTH = 1024, MAX_LIFETIMES = 4096, STEPS_PER_BYTE = 16 };

struct reader {
    const char *start, *at, *end; /* references count from `start` */
    size_t steps_left;
    int depth;
    bool has_failed, is_dangerous;
    demangler_output *put; /* NULL while skipping */
    void *context;
};

static void print(struct reader *reader, const char *text) {
    if (reader->put) reader->put(text, strlen(text), reader->context);
}

static char next(struct reader *reader) {
    reader->has_failed |= reader->at >= reader->end || !reader->steps_left;
    if (reader->has_failed) return '\0';
    reader->steps_left--;
    return *reader->at++;
}

static bool accept(struct reader *reader, char wanted) {
    return *reader->at == wanted && next(reader);
}

static bool list_goes_on(struct reader *reader) {
    return !accept(reader, 'E') && !reader->has_failed;
}

/* Base 62, ended by an underscore. */
static uint64_t read_number(struct reader *reader) {
    if (accept(reader, '_')) return 0;
    uint64_t value = 0;
    for (int c; (c = (unsigned char)next(reader)) && c != '_';)
        value = value * 62 + (isdigit(c) ? c - '0' : islower(c) ? c - 'a' + 10 : c - 'A' + 36);
    return value + 1;
}

static void read_identifier(struct reader *reader) {
    accept(reader, 'u'); /* Punycode is left as it is */
    size_t length = 0;
    if (!accept(reader, '0'))
        while (isdigit((unsigned char)*reader->at) && !reader->has_failed)
            length = length * 10 + (size_t)(next(reader) - '0');
    accept(reader, '_');
    reader->has_failed |= length > (size_t)(reader->end - reader->at);
    if (reader->has_failed) return;
    if (reader->put) reader->put(reader->at, length, reader->context);
    reader->at += length;
}

static void skip_disambiguator(struct reader *reader) {
    if (accept(reader, 's')) read_number(reader);
}

/* libiberty counts through a binder's lifetimes, also where it prints nothing. */
static void skip_binder(struct reader *reader) {
    reader->is_dangerous |= accept(reader, 'G') && read_number(reader) > MAX_LIFETIMES;
}

static void read_path_or_type(struct reader *reader);

static void skip(struct reader *reader, void (*read)(struct reader *reader)) {
    demangler_output *put = reader->put;
    reader->put = NULL;
    read(reader);
    reader->put = put;
}

/* A number, a placeholder or a reference back. */
static void skip_constant(struct reader *reader) {
    if (accept(reader, 'p')) return;
    while (next(reader) != '_' && !reader->has_failed) continue;
}

static void skip_arguments(struct reader *reader) {
    while (list_goes_on(reader)) {
        if (accept(reader, 'L'))
            read_number(reader);
        else if (accept(reader, 'K'))
            skip_constant(reader);
        else
            read_path_or_type(reader);
    }
}

static void skip_function_type(struct reader *reader) {
    skip_binder(reader);
    accept(reader, 'U');
    if (accept(reader, 'K') && !accept(reader, 'C')) read_identifier(reader);
    skip_arguments(reader);
    read_path_or_type(reader);
}

static void skip_trait_object(struct reader *reader) {
    skip_binder(reader);
    while (list_goes_on(reader)) {
        if (accept(reader, 'p')) read_identifier(reader);
        read_path_or_type(reader);
    }
    if (accept(reader, 'L')) read_number(reader);
}

static void read_nested(struct reader *reader) {
    char space = next(reader);
    read_path_or_type(reader);
    skip_disambiguator(reader);
    print(reader, space == 'C' ? "::{closure}" : space == 'S' ? "::{shim}" : "::");
    read_identifier(reader);
}

static void read_impl(struct reader *reader, char tag) {
    if (tag != 'Y') {
        skip_disambiguator(reader);
        skip(reader, read_path_or_type);
    }
    print(reader, "<");
    read_path_or_type(reader);
    if (tag != 'M') {
        print(reader, " as ");
        read_path_or_type(reader);
    }
    print(reader, ">");
}

static void follow_reference(struct reader *reader) {
    uint64_t offset = read_number(reader);
    const char *resume = reader->at;
    reader->has_failed |= offset >= (uint64_t)(resume - reader->start);
    if (!reader->put || reader->has_failed) return;
    reader->at = reader->start + offset;
    read_path_or_type(reader);
    reader->at = resume;
}

/* A type that is no path: it is shown as dots. */
static void skip_unnamed_type(struct reader *reader) {
    char tag = next(reader);
    if ((tag == 'R' || tag == 'Q') && accept(reader, 'L')) read_number(reader);
    if (tag && strchr("ASRQPO", tag))
        read_path_or_type(reader);
    else if (tag == 'T')
        skip_arguments(reader);
    else if (tag == 'F')
        skip_function_type(reader);
    else if (tag == 'D')
        skip_trait_object(reader);
    else
        reader->has_failed |= !islower((unsigned char)tag);
    if (tag == 'A') skip_constant(reader);
}

static void read_path_or_type(struct reader *reader) {
    reader->has_failed |= reader->depth == MAX_DEPTH;
    if (reader->has_failed) return;
    reader->depth++;
    if (accept(reader, 'C')) {
        skip_disambiguator(reader);
        read_identifier(reader);
    } else if (accept(reader, 'N')) {
        read_nested(reader);
    } else if (accept(reader, 'M') || accept(reader, 'X') || accept(reader, 'Y')) {
        read_impl(reader, reader->at[-1]);
    } else if (accept(reader, 'I')) {
        read_path_or_type(reader);
        print(reader, "<...>");
        skip(reader, skip_arguments);
    } else if (accept(reader, 'B')) {
        follow_reference(reader);
    } else {
        print(reader, "...");
        skip(reader, skip_unnamed_type);
    }
    reader->depth--;
}

static struct reader read_symbol(const char *symbol, demangler_output *put, void *context) {
    const char *start = symbol + strlen("_R");
    size_t length = strlen(start);
    struct reader reader = {
        start, start, start + length, STEPS_PER_BYTE * length, .put = put, .context = context};
    reader.has_failed = !*start || !strchr("CNMXYI", *start);
    read_path_or_type(&reader);
    /* The crate that instantiated it may follow. */
    if (!reader.has_failed && isupper((unsigned char)*reader.at)) skip(&reader, read_path_or_type);
    reader.has_failed |= *reader.at && *reader.at != '.';
    return reader;
}

static bool print_abbreviated(const void *symbol, demangler_output *put, void *context) {
    return !read_symbol(symbol, put, context).has_failed;
}

static bool print_whole(const void *symbol, demangler_output *put, void *context) {
    return rust_demangle_callback(symbol, DMGL_NO_OPTS, put, context);
}

char *demangle_rust(const char *symbol, bool abbreviate) {
    bool is_v0 = text_starts(symbol, "_R");
    if (abbreviate) return is_v0 ? demangler_collect(print_abbreviated, symbol) : NULL;
    if (is_v0 && read_symbol(symbol, NULL, NULL).is_dangerous) return NULL;
    return demangler_collect(print_whole, symbol);
}
