/* unit_icf.c: finds the entries of functions that share their code. Each tool leaves other
 * traces:
 *
 *                   symbol         entry's addresses   line table
 *   gold            unless local   the shared code's   at the shared code
 *   lld, mold       kept           erased              at the shared code
 *   gcc -fipa-icf   kept           none                none
 */
#include "base/text.h"
#include "format/hash.h"
#include "symbols/dwarf/outline.h"
#include "symbols/dwarf/unit.h"

enum addresses { ADDRESSES_NONE, ADDRESSES_ERASED, ADDRESSES_KEPT };

struct candidate {
    Dwarf_Die die;
    enum addresses addresses;
    uint32_t previous; /* with the same key, counted from 1; or 0 */
};

typedef VEC(struct candidate) candidate_list;

struct search {
    struct die_reader reader;
    struct query *queries;
    size_t count;
    bool exhaustive; /* also look inside types and other functions, where clang defines none */
    candidate_list *found; /* for each query */
    /* The functions without addresses, by their linkage name or else their name. */
    candidate_list unplaced;
    struct idmap keys;
    VEC(uint32_t) last_with_key;
};

/* Template arguments are left out, as compilers and demanglers spell them differently. */
static uint64_t key_of(const char *name) {
    return bytes_hash(HASH_START, name, strcspn(name, "<"));
}

static void add_unplaced(struct search *search, Dwarf_Die *die, enum addresses addresses) {
    const char *name = die_linkage_name(die);
    if (!name) name = die_text(die, DW_AT_name);
    if (!name) return;
    uint32_t key = idmap_add(&search->keys, key_of(name), (uint32_t)search->last_with_key.count);
    if (key >= search->last_with_key.count) VEC_PUSH(search->last_with_key, 0);
    uint32_t *last = &search->last_with_key.items[key];
    VEC_PUSH(search->unplaced, (struct candidate){*die, addresses, *last});
    *last = (uint32_t)search->unplaced.count;
}

static void note_function(struct search *search, Dwarf_Die *die) {
    Dwarf_Attribute attribute;
    if (dwarf_attr(die, DW_AT_declaration, &attribute)) return;
    bool is_placed = false;
    Dwarf_Addr base, low, high;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &low, &high)) > 0;) {
        if (!low || low >= high) continue;
        is_placed = true;
        for (size_t i = query_search(search->queries, search->count, low);
             i < search->count && search->queries[i].address < high; i++)
            VEC_PUSH(search->found[i], (struct candidate){*die, ADDRESSES_KEPT, 0});
    }
    if (is_placed) return;
    bool had_code =
        dwarf_attr(die, DW_AT_low_pc, &attribute) || dwarf_attr(die, DW_AT_ranges, &attribute);
    add_unplaced(search, die, had_code ? ADDRESSES_ERASED : ADDRESSES_NONE);
}

static void find_functions(struct search *search, Dwarf_Die *scope, int depth) {
    Dwarf_Die die;
    if (depth > MAX_NESTING || dwarf_child(scope, &die) != 0) return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram) note_function(search, &die);
        if (search->exhaustive || tag == DW_TAG_namespace || tag == DW_TAG_module)
            find_functions(search, &die, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static const char *without_scopes(const char *name) {
    const char *last = name;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        depth += (*at == '<') - (*at == '>');
        if (!depth && text_starts(at, "::")) last = at + 2;
    }
    return last;
}

/* A function may have several entries, such as an abstract and a concrete one. Takes the best. */
static const struct candidate *find_unplaced(struct search *search, const struct alias *alias,
                                             const char *name) {
    uint32_t key = idmap_find(&search->keys, key_of(name));
    struct candidate *best = NULL;
    for (uint32_t next = key == IDMAP_NONE ? 0 : search->last_with_key.items[key]; next;) {
        struct candidate *candidate = &search->unplaced.items[next - 1];
        next = candidate->previous;
        const char *linkage = die_linkage_name(&candidate->die);
        const char *own = linkage ? linkage : die_function_name(&search->reader, &candidate->die);
        if (own && strcmp(own, linkage ? alias->symbol : alias->function) == 0 &&
            (!best || candidate->addresses > best->addresses))
            best = candidate;
    }
    return best;
}

static bool is_found(struct search *search, const candidate_list *found, Dwarf_Die die) {
    const char *name = die_function_name(&search->reader, &die);
    VEC_EACH(other, *found)
        if (die_function_name(&search->reader, &other->die) == name &&
            die_number(&other->die, DW_AT_decl_line) == die_number(&die, DW_AT_decl_line))
            return true;
    return false;
}

static void add_aliases(struct search *search, size_t query) {
    VEC_EACH(alias, search->queries[query].original->aliases) {
        const struct candidate *candidate = find_unplaced(search, alias, alias->symbol);
        if (!candidate) candidate = find_unplaced(search, alias, without_scopes(alias->function));
        if (candidate && !is_found(search, &search->found[query], candidate->die))
            VEC_PUSH(search->found[query], *candidate);
    }
}

/* Nothing links a sequence to its function, but it begins at or just below the definition. */
static const struct line_row *row_of(struct search *search, size_t query,
                                     const struct source_frame *definition) {
    const struct lines *lines = &search->reader.lines;
    const struct line_row *best = NULL, *last = NULL;
    uint32_t best_line = UINT32_MAX;
    size_t count = 0;
    VEC_EACH(match, lines->matches) {
        if (match->query != query) continue;
        const struct line_sequence *sequence = &lines->sequences.items[match->sequence];
        struct source_frame start = {0};
        die_place_frame(&search->reader, &start, sequence->first_file, sequence->first_line);
        last = &match->row;
        count++;
        if (start.file != definition->file || start.line < definition->line ||
            start.line >= best_line)
            continue;
        best = last;
        best_line = start.line;
    }
    return count == 1 ? last : best;
}

static struct answer describe(struct search *search, size_t query, struct candidate *twin) {
    struct die_reader *reader = &search->reader;
    const struct query *original = search->queries[query].original;
    struct source_frame definition = {.function = die_function_name(reader, &twin->die)};
    die_place_frame(reader, &definition, die_number(&twin->die, DW_AT_decl_file),
                    (uint32_t)die_number(&twin->die, DW_AT_decl_line));
    struct answer answer = {0};
    VEC_PUSH(answer.frames, definition);
    const struct line_row *row =
        twin->addresses == ADDRESSES_NONE ? NULL : row_of(search, query, &definition);
    if (!row) return answer;

    struct outline outline = outline_read(&twin->die);
    struct outline_place place = twin->addresses == ADDRESSES_KEPT
                                     ? outline_locate(&outline, search->queries[query].address)
                                     : original->place;
    if (place.shape == outline.shape) outline_describe(&outline, place, reader, &answer);
    /* Otherwise the row may be that of an inlined call that has no frame. */
    if (place.shape == outline.shape || !outline.has_inlined)
        die_place_frame(reader, &answer.frames.items[answer.frames.count - 1], row->file,
                        row->line);
    outline_free(&outline);
    return answer;
}

void unit_find_twins(Dwarf_Die *unit, Dwarf_Die *root, struct query *queries, size_t count,
                     struct interned *strings) {
    /* An assembler makes an entry for each alias. */
    if (dwarf_srclang(root) == DW_LANG_Mips_Assembler) return;
    struct search search = {.reader = die_reader_begin(unit, root, queries, count, strings),
                            .queries = queries,
                            .count = count,
                            .found = xcalloc(count, sizeof(candidate_list))};
    const char *producer = die_text(root, DW_AT_producer);
    search.exhaustive = !producer || !strstr(producer, "clang version");
    find_functions(&search, root, 0);
    for (size_t i = 0; i < count; i++) {
        add_aliases(&search, i);
        VEC_EACH(twin, search.found[i])
            if (die_function_name(&search.reader, &twin->die))
                VEC_PUSH(queries[i].twins, describe(&search, i, twin));
        VEC_FREE(search.found[i]);
    }
    free(search.found);
    VEC_FREE(search.unplaced);
    VEC_FREE(search.last_with_key);
    idmap_free(&search.keys);
    die_reader_end(&search.reader);
}
