#include "symbols/dwarf/lines.h"

#include <dwarf.h>

#include "base/text.h"

struct registers {
    uint64_t address;
    uint32_t file, line, column;
};

struct machine {
    Dwarf_Die *unit;
    struct cursor code;
    struct cursor file_tables;
    struct cursor line_strings, strings;
    unsigned version, offset_size;
    uint8_t instruction_size, line_range, opcode_base;
    int line_base;
    struct cursor operand_counts;
    struct registers now, previous;
    bool has_previous, is_discarded;
    const struct query *queries;
    size_t count;
    size_t next; /* the first query at or above the previous row */
    struct lines *lines;
};

static bool read_header(struct machine *machine, struct cursor table) {
    uint64_t length = read_fixed(&table, 4);
    unsigned offset_size = length == UINT32_MAX ? 8 : 4;
    if (offset_size == 8) length = read_fixed(&table, 8);
    machine->code = take(&table, length);
    uint64_t version = read_fixed(&machine->code, 2);
    if (version >= 5) take(&machine->code, 2); /* the sizes of an address and a segment */
    struct cursor header = take(&machine->code, read_fixed(&machine->code, offset_size));
    machine->instruction_size = read_fixed(&header, 1);
    take(&header, version >= 4 ? 2 : 1); /* operations per instruction, and default_is_stmt */
    machine->line_base = (int)(read_fixed(&header, 1) ^ 0x80) - 0x80;
    machine->line_range = read_fixed(&header, 1);
    machine->opcode_base = read_fixed(&header, 1);
    machine->operand_counts = take(&header, machine->opcode_base - 1U);
    machine->file_tables = header;
    machine->version = version;
    machine->offset_size = offset_size;
    return version >= 2 && version <= 5 && machine->line_range && machine->opcode_base;
}

/* Reads a string or a number. After a form that we do not know, nothing more can be read. */
static const char *read_form(struct machine *machine, uint64_t form, uint64_t *number) {
    struct cursor *cursor = &machine->file_tables;
    struct cursor strings = form == DW_FORM_strp ? machine->strings : machine->line_strings;
    switch (form) {
    case DW_FORM_string: return read_string(cursor);
    case DW_FORM_strp:
    case DW_FORM_line_strp:
        take(&strings, read_fixed(cursor, machine->offset_size));
        return read_string(&strings);
    case DW_FORM_udata: *number = read_leb128(cursor, false); break;
    case DW_FORM_data1: *number = read_fixed(cursor, 1); break;
    case DW_FORM_data2: *number = read_fixed(cursor, 2); break;
    case DW_FORM_data4: *number = read_fixed(cursor, 4); break;
    case DW_FORM_data8: *number = read_fixed(cursor, 8); break;
    case DW_FORM_data16: /* its first half is enough of an MD5 */
        *number = read_fixed(cursor, 8);
        take(cursor, 8);
        break;
    case DW_FORM_block: take(cursor, read_leb128(cursor, false)); break;
    default: cursor->at = cursor->end;
    }
    return NULL;
}

static void add_file(struct lines *list, const struct lines *folders, uint64_t folder,
                     const char *name, uint64_t md5) {
    const char *folder_name =
        folder < folders->files.count ? folders->files.items[folder].name : NULL;
    VEC_PUSH(list->files,
             (struct line_file){folder_name, name, source_version_from_md5(md5), false});
}

/* From version 5, the lists of folders and of files each begin with their own layout. */
static void read_described_list(struct machine *machine, struct lines *list,
                                const struct lines *folders) {
    struct cursor *cursor = &machine->file_tables;
    uint64_t fields = read_fixed(cursor, 1);
    const struct cursor layout = *cursor;
    for (uint64_t i = 0; i < 2 * fields; i++) read_leb128(cursor, false);
    for (uint64_t left = read_leb128(cursor, false); left && fields && cursor->at < cursor->end;
         left--) {
        struct cursor field = layout;
        const char *name = NULL;
        uint64_t folder = 0, md5 = 0;
        for (uint64_t i = 0; i < fields; i++) {
            uint64_t meaning = read_leb128(&field, false);
            uint64_t number = 0;
            const char *text = read_form(machine, read_leb128(&field, false), &number);
            if (meaning == DW_LNCT_path) name = text;
            if (meaning == DW_LNCT_directory_index) folder = number;
            if (meaning == DW_LNCT_MD5) md5 = number;
        }
        add_file(list, folders, folder, name, md5);
    }
}

/* Before that, both count from 1, and folder 0 is where the compiler ran. */
static void read_plain_lists(struct machine *machine, struct lines *lines, struct lines *folders) {
    struct cursor *cursor = &machine->file_tables;
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr(machine->unit, DW_AT_comp_dir, &attribute));
    do VEC_PUSH(folders->files, (struct line_file){.name = name});
    while ((name = read_string(cursor)) && *name);
    VEC_PUSH(lines->files, (struct line_file){0});
    while ((name = read_string(cursor)) && *name) {
        add_file(lines, folders, read_leb128(cursor, false), name, 0);
        read_leb128(cursor, false); /* its time */
        read_leb128(cursor, false); /* its size */
    }
}

static void read_files(struct machine *machine, struct lines *lines) {
    struct lines folders = {0};
    if (machine->version >= 5) {
        read_described_list(machine, &folders, &(struct lines){0});
        read_described_list(machine, lines, &folders);
    } else {
        read_plain_lists(machine, lines, &folders);
    }
    lines_free(&folders);
}

static void answer_query(struct machine *machine, uint32_t query) {
    struct lines *lines = machine->lines;
    struct line_row row = {machine->previous.file, machine->previous.line, true};
    if (!lines->rows[query].is_found) lines->rows[query] = row;
    if (machine->queries[query].original)
        VEC_PUSH(lines->matches, (struct line_match){query, lines->sequences.count - 1, row});
}

static void note_position(struct lines *lines, const struct registers *row) {
    if (row->file < lines->files.count && lines->files.items[row->file].is_verified && row->line &&
        row->column)
        VEC_PUSH(lines->positions, (struct source_position){row->line, row->column});
}

/* A new row ends the range of the one before it. */
static void emit_row(struct machine *machine) {
    const struct registers *row = &machine->previous;
    uint64_t address = machine->now.address;
    if (!machine->has_previous) {
        machine->is_discarded = address == 0;
        VEC_PUSH(machine->lines->sequences,
                 (struct line_sequence){address, address, machine->now.file, machine->now.line});
    }
    if (!machine->has_previous || address < row->address)
        machine->next = query_search(machine->queries, machine->count, address);
    for (; machine->next < machine->count && machine->queries[machine->next].address < address;
         machine->next++)
        if (!machine->is_discarded) answer_query(machine, machine->next);
    note_position(machine->lines, &machine->now);
    machine->previous = machine->now;
    machine->has_previous = true;
}

static void begin_sequence(struct machine *machine) {
    machine->now = (struct registers){.file = 1, .line = 1};
    machine->has_previous = false;
}

static void run_extended(struct machine *machine) {
    struct cursor operands = take(&machine->code, read_leb128(&machine->code, false));
    uint64_t opcode = read_fixed(&operands, 1);
    if (opcode == DW_LNE_set_address) {
        machine->now.address = read_fixed(&operands, 8);
    } else if (opcode == DW_LNE_end_sequence) {
        emit_row(machine);
        struct lines *lines = machine->lines;
        lines->sequences.items[lines->sequences.count - 1].high = machine->now.address;
        begin_sequence(machine);
    }
}

static void skip_operands(struct machine *machine, unsigned opcode) {
    struct cursor counts = machine->operand_counts;
    take(&counts, opcode - 1);
    for (uint64_t left = read_fixed(&counts, 1); left; left--) read_leb128(&machine->code, false);
}

static void run_instruction(struct machine *machine) {
    struct cursor *code = &machine->code;
    struct registers *now = &machine->now;
    uint64_t step = machine->instruction_size;
    unsigned opcode = read_fixed(code, 1);
    if (opcode >= machine->opcode_base) {
        unsigned special = opcode - machine->opcode_base;
        now->address += step * (special / machine->line_range);
        now->line += machine->line_base + special % machine->line_range;
        emit_row(machine);
        return;
    }
    switch (opcode) {
    case 0: run_extended(machine); break;
    case DW_LNS_copy: emit_row(machine); break;
    case DW_LNS_advance_pc: now->address += step * read_leb128(code, false); break;
    case DW_LNS_advance_line: now->line += (uint32_t)read_leb128(code, true); break;
    case DW_LNS_set_file: now->file = (uint32_t)read_leb128(code, false); break;
    case DW_LNS_set_column: now->column = (uint32_t)read_leb128(code, false); break;
    case DW_LNS_fixed_advance_pc: now->address += read_fixed(code, 2); break;
    case DW_LNS_const_add_pc:
        now->address += step * ((255U - machine->opcode_base) / machine->line_range);
        break;
    default: skip_operands(machine, opcode);
    }
}

/* gcc may list the file twice. If there are two of that name, we cannot tell which is meant. */
static void choose_verified(struct lines *lines, const char *verified) {
    const struct line_file *first = NULL;
    bool is_one_file = true;
    VEC_EACH(file, lines->files) {
        file->is_verified = file->name && !file->version &&
                            strcmp(text_basename(file->name), text_basename(verified)) == 0;
        /* Entry 0 of DWARF 5 is always the unit's file, however it is spelt. */
        if (!file->is_verified || file == lines->files.items) continue;
        if (!first) first = file;
        is_one_file &= text_equal(file->folder, first->folder);
    }
    VEC_EACH(file, lines->files) file->is_verified &= is_one_file;
}

struct lines lines_find(Dwarf_Die *unit, const struct query *queries, size_t count,
                        const char *verified) {
    struct lines lines = {.rows = xcalloc(count, sizeof *lines.rows)};
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) != 0) return lines;
    struct cursor table = lines_section(unit, "line");
    take(&table, offset);
    struct machine machine = {.unit = unit,
                              .line_strings = lines_section(unit, "line_str"),
                              .strings = lines_section(unit, "str"),
                              .queries = queries,
                              .count = count,
                              .lines = &lines};
    if (!read_header(&machine, table)) return lines;
    read_files(&machine, &lines);
    if (verified) choose_verified(&lines, verified);
    begin_sequence(&machine);
    while (machine.code.at < machine.code.end) run_instruction(&machine);
    return lines;
}

void lines_free(struct lines *lines) {
    free(lines->rows);
    VEC_FREE(lines->files);
    VEC_FREE(lines->sequences);
    VEC_FREE(lines->matches);
    VEC_FREE(lines->positions);
}
