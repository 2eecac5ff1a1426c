#include "symbols/dwarf/die.h"

#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/dwarf/element_size.h"
#include "symbols/linkage.h"

enum { MAX_REFERENCES = 16 };

void die_reader_end(struct die_reader *reader) {
    lines_free(&reader->lines);
    VEC_FREE(reader->cached);
    idmap_free(&reader->cached_by_address);
}

bool die_follow(Dwarf_Die *die, unsigned name, Dwarf_Die *target) {
    Dwarf_Attribute link;
    if (!dwarf_attr(die, name, &link)) return false;
    /* libdw would look for DWARF 5's form in the wrong file. The older one means the same. */
    if (link.form == DW_FORM_ref_sup4) link.form = DW_FORM_GNU_ref_alt;
    return link.form != DW_FORM_ref_sup8 && dwarf_formref_die(&link, target);
}

static bool step_to_origin(Dwarf_Die *die) {
    Dwarf_Die origin;
    if (!die_follow(die, DW_AT_abstract_origin, &origin) &&
        !die_follow(die, DW_AT_specification, &origin))
        return false;
    *die = origin;
    return true;
}

/* dwarf_attr_integrate, by way of die_follow. */
static Dwarf_Attribute *find_attribute(Dwarf_Die die, unsigned name, Dwarf_Attribute *out) {
    for (int i = 0; i < MAX_REFERENCES; i++) {
        if (dwarf_attr(&die, name, out)) return out;
        if (!step_to_origin(&die)) break;
    }
    return NULL;
}

const char *die_text(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(find_attribute(*die, name, &attribute));
}

uint64_t die_number(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(find_attribute(*die, name, &attribute), &number) == 0 ? number : 0;
}

const char *die_linkage_name(Dwarf_Die *die) {
    const char *name = die_text(die, DW_AT_linkage_name);
    return name ? name : die_text(die, DW_AT_MIPS_linkage_name);
}

Dwarf_Die die_declaration(Dwarf_Die die) {
    for (int i = 0; i < MAX_REFERENCES && step_to_origin(&die); i++) continue;
    return die;
}

/* Replaces `scope` by its child that is, or holds, `target`. Entries lie in tree order. */
static bool step_towards(Dwarf_Die *scope, const Dwarf_Die *target) {
    Dwarf_Die child;
    if (dwarf_child(scope, &child) != 0 || child.addr > target->addr) return false;
    do *scope = child;
    while (dwarf_siblingof(&child, &child) == 0 && child.addr <= target->addr);
    return true;
}

static const char *scope_name(Dwarf_Die *scope) {
    const char *name = die_text(scope, DW_AT_name);
    switch (dwarf_tag(scope)) {
    case DW_TAG_namespace: return name ? name : "(anonymous namespace)";
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type: return name ? name : "{unnamed}";
    case DW_TAG_module:
    case DW_TAG_subprogram: return name;
    default: return NULL;
    }
}

static char *qualified_name(Dwarf_Die *declaration, const char *name) {
    char *qualified = NULL;
    Dwarf_Die scope;
    bool more = dwarf_diecu(declaration, &scope, NULL, NULL) != NULL;
    while (more && step_towards(&scope, declaration) && scope.addr != declaration->addr) {
        const char *part = scope_name(&scope);
        if (part) text_append(&qualified, "%s::", part);
    }
    text_append(&qualified, "%s", name);
    return qualified;
}

bool die_reader_is_fortran(const struct die_reader *reader) {
    int language = reader->language;
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08;
}

static bool is_c(int language) {
    return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
           language == DW_LANG_C11 || language == DW_LANG_Mips_Assembler;
}

static char *spell_function(const struct die_reader *reader, Dwarf_Die *declaration,
                            Dwarf_Die *die) {
    const char *linkage = die_linkage_name(die);
    if (linkage && (text_starts(linkage, "_Z") || text_starts(linkage, "_R")))
        return demangle(linkage);
    /* gcc gives no linkage name to what is private to a file, such as a lambda. */
    const char *name = die_text(die, DW_AT_name);
    if (!name) return linkage ? demangle(linkage) : NULL;
    return demangle_limit(is_c(reader->language) ? xstrdup(name)
                                                 : qualified_name(declaration, name));
}

static const char **cache_slot(struct die_reader *reader, const void *key) {
    uint32_t slot =
        idmap_add(&reader->cached_by_address, (uintptr_t)key, (uint32_t)reader->cached.count);
    if (slot == reader->cached.count) VEC_PUSH(reader->cached, NULL);
    return &reader->cached.items[slot];
}

const char *die_function_name(struct die_reader *reader, Dwarf_Die *die) {
    Dwarf_Die declaration = die_declaration(*die);
    const char **slot = cache_slot(reader, declaration.addr);
    if (!*slot) *slot = strings_take(reader->strings, spell_function(reader, &declaration, die));
    return *slot;
}

static bool is_absolute(const char *path) { return *path == '/' || text_is_windows_path(path); }

/* Frees `path`. */
static char *under_folder(const char *folder, char *path) {
    if (is_absolute(path) || !folder || !*folder || strcmp(folder, ".") == 0) return path;
    return reconcat(path, folder, "/", text_starts(path, "./") ? path + 2 : path, NULL);
}

static const char *file_name(struct die_reader *reader, const struct line_file *file) {
    const char **slot = cache_slot(reader, file);
    if (*slot) return *slot;
    char *path = under_folder(file->folder, xstrdup(file->name));
    /* A distribution's builds make this relative, and then it does not tell where files are. */
    const char *start = die_text(reader->unit, DW_AT_comp_dir);
    if (start && is_absolute(start)) path = under_folder(start, path);
    *slot = strings_take(reader->strings, path);
    return *slot;
}

/* Other languages' columns need not be where a token starts. */
static bool has_exact_columns(int language) {
    return (is_c(language) && language != DW_LANG_Mips_Assembler) ||
           language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_11 ||
           language == DW_LANG_C_plus_plus_14;
}

static void verify_source(struct die_reader *reader) {
    struct lines *lines = &reader->lines;
    const char *path = NULL;
    VEC_EACH(file, lines->files)
        if (file->is_verified) path = file_name(reader, file);
    if (!path || !source_contradicts(path, lines->positions.items, lines->positions.count)) return;
    VEC_EACH(file, lines->files)
        if (file->is_verified) file->version = SOURCE_CHANGED;
}

struct die_reader die_reader_begin(Dwarf_Die *unit, Dwarf_Die *root, const struct query *queries,
                                   size_t count, struct interned *strings) {
    int language = dwarf_srclang(root);
    const char *verified = has_exact_columns(language) ? die_text(root, DW_AT_name) : NULL;
    struct die_reader reader = {.unit = unit,
                                .language = language,
                                .lines = lines_find(unit, queries, count, verified),
                                .strings = strings};
    verify_source(&reader);
    return reader;
}

const char *die_callee(struct die_reader *reader, Dwarf_Die *call_site) {
    Dwarf_Die callee;
    bool is_known = die_follow(call_site, DW_AT_call_origin, &callee) ||
                    die_follow(call_site, DW_AT_abstract_origin, &callee);
    return is_known ? die_function_name(reader, &callee) : NULL;
}

uint64_t die_call_address(Dwarf_Die *call_site) {
    Dwarf_Attribute attribute;
    Dwarf_Addr returns_to;
    unsigned name = dwarf_tag(call_site) == DW_TAG_call_site ? DW_AT_call_return_pc : DW_AT_low_pc;
    if (dwarf_formaddr(dwarf_attr(call_site, name, &attribute), &returns_to) != 0) return 0;
    return returns_to ? returns_to - 1 : 0;
}

void die_place_frame(struct die_reader *reader, struct source_frame *frame, size_t file,
                     uint32_t line) {
    frame->line = line;
    if (file >= reader->lines.files.count || !reader->lines.files.items[file].name) return;
    frame->file = file_name(reader, &reader->lines.files.items[file]);
    frame->version = reader->lines.files.items[file].version;
}

static const char *inlined_linkage(struct die_reader *reader, Dwarf_Die *call) {
    Dwarf_Die origin;
    if (!die_follow(call, DW_AT_abstract_origin, &origin)) return NULL;
    /* An entry has more than one byte, so this key is not its name's. */
    const char **slot = cache_slot(reader, (const char *)origin.addr + 1);
    if (*slot) return *slot;
    *slot = linkage_add(strings_keep(reader->strings, die_text(call, DW_AT_name)),
                        die_linkage_name(call), reader->strings);
    if (*slot && (origin.cu != call->cu || die_declaration(origin).cu != call->cu))
        *slot = linkage_add(*slot, LINKAGE_NOTE_NAMELESS, reader->strings);
    return *slot;
}

void die_add_inlined(struct die_reader *reader, struct answer *answer, Dwarf_Die *call) {
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) != 0) line = 0;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) != 0) file = SIZE_MAX;
    die_place_frame(reader, &answer->frames.items[answer->frames.count - 1], file, (uint32_t)line);
    struct source_frame frame = {.function = die_function_name(reader, call)};
    frame.linkage = inlined_linkage(reader, call);
    frame.element_size = die_element_size(call, frame.function);
    VEC_PUSH(answer->frames, frame);
}
