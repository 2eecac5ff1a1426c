#include "symbols/object.h"

#include "base/text.h"
#include "symbols/dwarf/die.h"
#include "symbols/os/windows/dwarf_units.h"
#include "symbols/os/windows/pdb.h"
#include "symbols/source_version.h"

enum { UNIT_OF_PDB = 1, FIRST_DWARF_UNIT };

struct object {
    struct pe_file *file; /* NULL unless it is the module's */
    bool was_replaced, has_table;
    struct pe_symbols symbols;
    uint64_t built_ns;
    struct pdb *pdb;
    struct Dwarf dwarf;
};

struct object *object_open(const char *path, int open_fd, const struct module_record *module) {
    (void)open_fd;
    struct object *object = xcalloc(1, sizeof *object);
    bool is_ours = text_is_windows_path(path) || text_starts(path, "//");
    struct pe_file *file = is_ours ? pe_file_open(path) : NULL;
    object->was_replaced = file && !pe_file_is_module(file, module);
    if (!file || object->was_replaced) {
        pe_file_close(file);
        return object;
    }
    object->file = file;
    object->built_ns = file_modified_ns(path);
    pe_file_symbols(file, &object->symbols);
    object->has_table = object->symbols.count > 0;
    pe_file_exports(file, &object->symbols);
    object->pdb = pdb_open(path, file);
    dwarf_units_read(&object->dwarf, file);
    return object;
}

void object_close(struct object *object) {
    if (!object) return;
    pdb_close(object->pdb);
    dwarf_units_free(&object->dwarf);
    pe_symbols_free(&object->symbols);
    pe_file_close(object->file);
    free(object);
}

bool object_is_unchanged(const struct object *object) { return (void)object, true; }

bool object_locate(struct object *object, enum names_effort effort) {
    return (void)object, (void)effort, true;
}

/* mingw's start-up code brings DWARF even into a program that was built without -g. */
static bool has_own_dwarf(const struct object *object) {
    VEC_EACH(unit, object->dwarf.units) {
        const char *name = die_text(&unit->root, DW_AT_name);
        if (name && !strstr(name, "mingw-w64") && !strstr(name, "/libgcc/") &&
            !strstr(name, "/libstdc++-v3/"))
            return true;
    }
    return false;
}

enum names_quality object_quality(const struct object *object) {
    if (object->pdb || has_own_dwarf(object)) return NAMES_FULL;
    if (object->file) return object->has_table ? NAMES_NO_LINES : NAMES_STRIPPED;
    return object->was_replaced ? NAMES_FILE_DIFFERS : NAMES_FILE_GONE;
}

uint64_t object_built_ns(const struct object *object) { return object->built_ns; }

/* Microsoft's does, but a PDB is asked for only one name. */
bool object_linker_folds(const struct object *object) { return (void)object, false; }

bool object_find_symbols(struct object *object, struct query *queries, size_t count) {
    VEC_EACH(symbol, object->symbols) symbol_offer(symbol, queries, count);
    return object->symbols.count > 0;
}

static void claim_ranges(struct Dwarf_CU *unit, uint64_t number, struct query *queries,
                         size_t count) {
    uint64_t image_base = unit->dwarf->image_base;
    Dwarf_Addr base, low, high;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&unit->root, next, &base, &low, &high)) > 0;)
        for (size_t i = query_search(queries, count, low - image_base);
             low && i < count && queries[i].address < high - image_base; i++)
            if (queries[i].unit <= UNIT_OF_PDB) queries[i].unit = number;
}

void object_find_units(struct object *object, struct query *queries, size_t count) {
    for (size_t i = 0; i < count; i++) queries[i].unit = object->pdb ? UNIT_OF_PDB : 0;
    for (size_t i = 0; i < object->dwarf.units.count; i++)
        claim_ranges(&object->dwarf.units.items[i], FIRST_DWARF_UNIT + i, queries, count);
}

void object_find_twin_units(struct object *object, struct query *query, unit_list *units) {
    (void)object;
    if (query->unit == UNIT_OF_PDB) query->may_be_shared = false;
    if (query->may_be_shared && query->unit) VEC_PUSH(*units, query->unit);
}

void object_search_unit(struct object *object, size_t worker, unit_search *search,
                        struct query *queries, size_t count, struct interned *strings) {
    (void)worker;
    if (queries->unit == UNIT_OF_PDB) {
        pdb_describe(object->pdb, queries, count, strings);
        return;
    }
    /* DWARF's addresses include the base that the linker chose. */
    for (size_t i = 0; i < count; i++) queries[i].address += object->dwarf.image_base;
    Dwarf_Die *unit = &object->dwarf.units.items[queries->unit - FIRST_DWARF_UNIT].root;
    search(unit, unit, queries, count, strings);
    for (size_t i = 0; i < count; i++) queries[i].address -= object->dwarf.image_base;
}
