#include "symbols/object.h"

#include <dwarf.h>

#include "base/text.h"
#include "symbols/binary_fd.h"
#include "symbols/dwarf/lines.h"
#include "symbols/dwarf/sections.h"
#include "symbols/dwarf/split_unit.h"
#include "symbols/elf/allocator_calls.h"
#include "symbols/elf/debug_file.h"
#include "symbols/elf/icf_index.h"
#include "symbols/elf/libc_code.h"
#include "symbols/elf/symtab.h"
#include "symbols/system_calls.h"

struct unit_range {
    uint64_t low, high, unit;
};

struct worker {
    Dwarf *dwarf, *shared;
};

struct object {
    struct module_record module;
    struct elf_file *binary, *debug, *shared; /* each may be NULL */
    struct elf_file *embedded;                /* the symbols in .gnu_debugdata, or NULL */
    struct split_file package;
    enum icf_linker_kind linker;
    struct icf_index icf;
    bool was_replaced, asked_server, is_indexed;
    struct sections sections, shared_sections;
    struct worker workers[MAX_WORKERS];
    VEC(struct unit_range) ranges;
};

struct object *object_open(const char *path, int open_fd, const struct module_record *module) {
    struct object *object = xcalloc(1, sizeof *object);
    object->module = *module;
    if (text_is_windows_path(path)) {
        object->module.build_id_size = 0; /* it names no ELF file, here or on any server */
        return object;
    }
    struct elf_file *file = open_fd >= 0   ? elf_file_from(open_fd, path)
                            : *path == '/' ? elf_file_open(path)
                                           : NULL;
    /* What stands for an unlinked file was verified when it was found. */
    bool is_verified = open_fd >= 0 && module_is_unlinked(module);
    object->was_replaced = file && !is_verified && !elf_file_is_module(file, module);
    if (object->was_replaced)
        elf_file_close(file);
    else
        object->binary = file;
    object->linker = icf_linker(object->binary);
    if (sections_exist(object->binary)) return object;
    object->debug = debug_file_by_build_id(module->build_id, module->build_id_size);
    if (!object->debug && object->binary) object->debug = debug_file_by_link(object->binary);
    if (!object->debug) object->embedded = debug_file_embedded(object->binary);
    return object;
}

void object_close(struct object *object) {
    if (!object) return;
    for (size_t i = 0; i < MAX_WORKERS; i++) {
        sections_end(object->workers[i].dwarf);
        sections_end(object->workers[i].shared);
    }
    sections_free(&object->sections);
    sections_free(&object->shared_sections);
    elf_file_close(object->binary);
    elf_file_close(object->debug);
    elf_file_close(object->shared);
    elf_file_close(object->embedded);
    split_file_close(&object->package);
    VEC_FREE(object->icf.sequences);
    VEC_FREE(object->ranges);
    free(object);
}

/* libdw has by now unpacked a section with the old kind of compression, but not renamed it. */
struct cursor lines_section(Dwarf_Die *unit, const char *name) {
    const struct elf_file file = {.elf = dwarf_getelf(dwarf_cu_getdwarf(unit->cu))};
    struct cursor section = {0};
    for (int is_old = 0; !section.at && is_old < 2; is_old++) {
        char whole[32];
        snprintf(whole, sizeof whole, ".%sdebug_%s", is_old ? "z" : "", name);
        section = elf_file_contents(&file, whole);
    }
    return section;
}

bool object_is_unchanged(const struct object *object) {
    return (!object->binary || elf_file_is_unchanged(object->binary)) &&
           (!object->debug || elf_file_is_unchanged(object->debug));
}

static const struct elf_file *dwarf_file(const struct object *object) {
    if (sections_exist(object->debug)) return object->debug;
    return sections_exist(object->binary) ? object->binary : NULL;
}

/* A distribution's debug files are compressed, slow to open, and still there tomorrow. */
static bool can_wait(const struct object *object) {
    return object->debug && !object->is_indexed && !(object->module.flags & MODULE_EXECUTABLE) &&
           strstr(object->debug->path, "/.build-id/") && sections_are_compressed(object->debug);
}

bool object_locate(struct object *object, enum names_effort effort) {
    const struct module_record *module = &object->module;
    if (effort == NAMES_EFFORT_ALL && !object->asked_server) {
        object->asked_server = true;
        if (!object->debug && !dwarf_file(object))
            object->debug = debug_file_download(module->build_id, module->build_id_size);
    }
    if (object->linker == LINKER_NEVER_FOLDS) object->linker = icf_linker(object->debug);
    return effort > NAMES_EFFORT_QUICK || !can_wait(object);
}

enum names_quality object_quality(const struct object *object) {
    GElf_Shdr header;
    if (dwarf_file(object)) return NAMES_FULL;
    if (object->embedded || elf_file_section(object->debug, ".symtab", &header) ||
        elf_file_section(object->binary, ".symtab", &header))
        return NAMES_NO_LINES;
    if (object->binary) return NAMES_STRIPPED;
    return object->was_replaced ? NAMES_FILE_DIFFERS : NAMES_FILE_GONE;
}

uint64_t object_built_ns(const struct object *object) {
    if (module_is_unlinked(&object->module)) return 0;
    const uint64_t times[] = {object->module.file_mtime_ns, elf_file_modified_ns(object->binary),
                              elf_file_modified_ns(object->debug)};
    uint64_t earliest = 0;
    for (size_t i = 0; i < COUNT_OF(times); i++)
        if (times[i] && (!earliest || times[i] < earliest)) earliest = times[i];
    return earliest;
}

bool object_linker_folds(const struct object *object) {
    return object->linker != LINKER_NEVER_FOLDS;
}

bool object_find_symbols(struct object *object, struct query *queries, size_t count) {
    bool found = symtab_search(object->debug, ".symtab", queries, count);
    if (!found) found = symtab_search(object->binary, ".symtab", queries, count);
    if (!found) found = symtab_search(object->embedded, ".symtab", queries, count);
    /* Also beside a full table, since `strip --keep-symbol` leaves one that is not full. */
    found |= symtab_search(object->binary, ".dynsym", queries, count);
    symtab_search_stubs(object->binary, queries, count);
    allocator_calls_find(object->binary, queries, count);
    if (object->binary && is_c_library(object->binary->path))
        libc_code_find_system_calls(object->binary, queries, count);
    return found;
}

static Dwarf *worker_dwarf(struct object *object, size_t index) {
    struct worker *worker = &object->workers[index];
    if (worker->dwarf || !(worker->dwarf = sections_begin(&object->sections))) return worker->dwarf;
    worker->shared = sections_begin(&object->shared_sections);
    if (worker->shared) dwarf_setalt(worker->dwarf, worker->shared);
    return worker->dwarf;
}

/* From the units themselves: .debug_aranges is often missing, or covers only gcc's part. */
static void index_units(struct object *object) {
    const struct elf_file *file = dwarf_file(object);
    if (object->is_indexed || !file) return;
    object->is_indexed = true;
    object->sections = sections_load(file);
    object->shared = debug_file_shared(file, object->asked_server);
    object->shared_sections = sections_load(object->shared);

    Dwarf *dwarf = worker_dwarf(object, 0);
    Dwarf_CU *cursor = NULL;
    Dwarf_Die unit;
    uint8_t type;
    bool is_split = false;
    while (dwarf && dwarf_get_units(dwarf, cursor, &cursor, NULL, &type, &unit, NULL) == 0) {
        if (type != DW_UT_compile && type != DW_UT_skeleton) continue;
        if (type == DW_UT_skeleton && !is_split) {
            is_split = true;
            object->package = split_file_open(debug_file_package(object->binary, file));
        }
        Dwarf_Addr base, low, high;
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&unit, next, &base, &low, &high)) > 0;)
            if (low) /* discarded code is left at 0 */
                VEC_PUSH(object->ranges, (struct unit_range){low, high, dwarf_dieoffset(&unit)});
    }
}

void object_find_units(struct object *object, struct query *queries, size_t count) {
    index_units(object);
    VEC_EACH(range, object->ranges) {
        for (size_t i = query_search(queries, count, range->low);
             i < count && queries[i].address < range->high; i++)
            if (!queries[i].is_data && !queries[i].range_count++) queries[i].unit = range->unit;
    }
}

void object_find_twin_units(struct object *object, struct query *query, unit_list *units) {
    bool is_suspect =
        query->may_be_shared || (object->linker == LINKER_DROPS_SYMBOLS && query->range_count > 1);
    if (!is_suspect || !query->unit) return;
    if (object->linker != LINKER_NEVER_FOLDS) {
        icf_index_build(&object->icf, worker_dwarf(object, 0));
        icf_index_search(&object->icf, query, units);
    }
    if (query->may_be_shared) VEC_PUSH(*units, query->unit);
}

void object_search_unit(struct object *object, size_t worker, unit_search *search,
                        struct query *queries, size_t count, struct interned *strings) {
    Dwarf *dwarf = worker_dwarf(object, worker);
    Dwarf_Die unit;
    if (!dwarf || !dwarf_offdie(dwarf, queries->unit, &unit)) return;
    struct split_unit split = split_unit_open(&unit, &object->package, dwarf_file(object));
    search(&unit, &split.root, queries, count, strings);
    split_unit_close(&split);
}
