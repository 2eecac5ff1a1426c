#include "symbols/dwarf/unit.h"

#include "symbols/dwarf/die.h"
#include "symbols/dwarf/element_size.h"
#include "symbols/dwarf/outline.h"
#include "symbols/linkage.h"

typedef struct {
    Dwarf_Die *items;
    size_t count, capacity;
    bool is_hidden; /* from Valgrind: see linkage.h */
} die_chain;

struct walk {
    struct die_reader reader;
    struct query *queries;
    die_chain *chains; /* for each query: its function, then the calls inlined into that */
    size_t count, unmatched;
    bool exhaustive; /* also look inside types and other functions */
    bool is_hidden;  /* what is found now is hidden from Valgrind */
};

/* Adds `die` to the chains that end in `parent` (NULL: the empty ones) and lie in its ranges. */
static bool claim(struct walk *walk, Dwarf_Die *die, const Dwarf_Die *parent) {
    bool claimed = false;
    Dwarf_Addr base, low, high;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &low, &high)) > 0;) {
        if (!low) continue; /* code that the linker discarded */
        for (size_t i = query_search(walk->queries, walk->count, low);
             i < walk->count && walk->queries[i].address < high; i++) {
            die_chain *chain = &walk->chains[i];
            const void *last = chain->count ? chain->items[chain->count - 1].addr : NULL;
            if (last != (parent ? parent->addr : NULL)) continue;
            VEC_PUSH(*chain, *die);
            chain->is_hidden = walk->is_hidden;
            walk->unmatched -= !parent;
            claimed = true;
        }
    }
    return claimed;
}

static void note_call(struct walk *walk, Dwarf_Die *call_site) {
    uint64_t address = die_call_address(call_site);
    size_t i = query_search(walk->queries, walk->count, address);
    if (address && i < walk->count && walk->queries[i].address == address)
        walk->queries[i].answer.callee = die_callee(&walk->reader, call_site);
}

static void find_inlined(struct walk *walk, Dwarf_Die *scope, const Dwarf_Die *caller, int depth) {
    Dwarf_Die die;
    if (depth > MAX_NESTING || dwarf_child(scope, &die) != 0) return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine && claim(walk, &die, caller))
            find_inlined(walk, &die, &die, depth + 1);
        else if (tag_is_block(tag))
            find_inlined(walk, &die, caller, depth + 1);
        else if (tag_is_call_site(tag))
            note_call(walk, &die);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static bool valgrind_enters(int tag) {
    return tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block;
}

static void find_functions(struct walk *walk, Dwarf_Die *scope, int depth) {
    Dwarf_Die die;
    if (depth > MAX_NESTING || dwarf_child(scope, &die) != 0) return;
    bool was_hidden = walk->is_hidden;
    walk->is_hidden |= depth && !valgrind_enters(dwarf_tag(scope));
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram && claim(walk, &die, NULL))
            find_inlined(walk, &die, &die, depth + 1);
        if (walk->exhaustive || tag == DW_TAG_namespace || tag == DW_TAG_module)
            find_functions(walk, &die, depth + 1);
    } while (walk->unmatched && dwarf_siblingof(&die, &die) == 0);
    walk->is_hidden = was_hidden;
}

static void describe(struct die_reader *reader, struct query *query, const die_chain *chain,
                     const struct line_row *row) {
    struct answer *answer = &query->answer;
    if (!row->is_found && !chain->count) return;
    if (!answer->frames.count) VEC_PUSH(answer->frames, (struct source_frame){0});
    /* A symbol is the better name, being the public alias, but Fortran's are not the source's. */
    if (chain->count && (!answer->frames.items[0].function || die_reader_is_fortran(reader))) {
        const char *name = die_function_name(reader, &chain->items[0]);
        if (name) answer->frames.items[0].function = name;
    }
    if (chain->count)
        answer->frames.items[0].element_size =
            die_element_size(&chain->items[0], answer->frames.items[0].function);
    /* The sanitizers take this name in place of the symbol. */
    if (chain->count) {
        const char *name = die_linkage_name(&chain->items[0]);
        answer->frames.items[0].linkage =
            linkage_add(answer->frames.items[0].linkage,
                        name ? name : die_text(&chain->items[0], DW_AT_name), reader->strings);
    }
    if (chain->count > 1 && chain->is_hidden && answer->frames.items[0].linkage)
        answer->frames.items[0].linkage = linkage_add(answer->frames.items[0].linkage,
                                                      LINKAGE_NOTE_HIDES_INLINED, reader->strings);
    for (size_t i = 1; i < chain->count; i++) die_add_inlined(reader, answer, &chain->items[i]);
    if (row->is_found)
        die_place_frame(reader, &answer->frames.items[answer->frames.count - 1], row->file,
                        row->line);
    if (!chain->count || !query->may_be_shared) return;
    struct outline outline = outline_read(&chain->items[0]);
    query->place = outline_locate(&outline, query->address);
    outline_free(&outline);
}

void unit_describe(Dwarf_Die *unit, Dwarf_Die *root, struct query *queries, size_t count,
                   struct interned *strings) {
    struct walk walk = {.reader = die_reader_begin(unit, root, queries, count, strings),
                        .queries = queries,
                        .chains = xcalloc(count, sizeof(die_chain)),
                        .count = count,
                        .unmatched = count,
                        .is_hidden = root->cu != unit->cu};
    find_functions(&walk, root, 0);
    walk.exhaustive = true;
    if (walk.unmatched) find_functions(&walk, root, 0);
    for (size_t i = 0; i < count; i++) {
        describe(&walk.reader, &queries[i], &walk.chains[i], &walk.reader.lines.rows[i]);
        VEC_FREE(walk.chains[i]);
    }
    free(walk.chains);
    die_reader_end(&walk.reader);
}
