#include "symbols/elf/icf_index.h"

#include <dwarf.h>

#include "base/bytes.h"
#include "symbols/dwarf/lines.h"

enum icf_linker_kind icf_linker(const struct elf_file *file) {
    GElf_Shdr header;
    if (elf_file_section(file, ".note.gnu.gold-version", &header)) return LINKER_DROPS_SYMBOLS;
    struct cursor comment = elf_file_contents(file, ".comment");
    size_t size = (size_t)(comment.end - comment.at);
    bool folds =
        size && (memmem(comment.at, size, "LLD ", 4) || memmem(comment.at, size, "mold ", 5));
    return folds ? LINKER_KEEPS_SYMBOLS : LINKER_NEVER_FOLDS;
}

static int by_start(const void *left, const void *right) {
    const struct icf_sequence *a = left, *b = right;
    return a->low != b->low ? ORDER(a->low, b->low) : ORDER(a->unit, b->unit);
}

void icf_index_build(struct icf_index *index, Dwarf *dwarf) {
    if (index->is_built) return;
    index->is_built = true;
    Dwarf_CU *cursor = NULL;
    Dwarf_Die unit;
    uint8_t type;
    while (dwarf && dwarf_get_units(dwarf, cursor, &cursor, NULL, &type, &unit, NULL) == 0) {
        if (type != DW_UT_compile && type != DW_UT_skeleton) continue;
        struct lines lines = lines_find(&unit, NULL, 0, NULL);
        VEC_EACH(sequence, lines.sequences)
            if (sequence->low && sequence->low < sequence->high)
                VEC_PUSH(index->sequences,
                         (struct icf_sequence){sequence->low, sequence->high,
                                               dwarf_dieoffset(&unit), sequence->first_line});
        lines_free(&lines);
    }
    VEC_SORT(index->sequences, by_start);
}

void icf_index_search(const struct icf_index *index, struct query *query, unit_list *units) {
    const struct icf_sequence *all = index->sequences.items;
    size_t end = 0;
    for (size_t high = index->sequences.count; end < high;) {
        size_t middle = end + (high - end) / 2;
        if (all[middle].low <= query->address)
            end = middle + 1;
        else
            high = middle;
    }
    if (!end || all[end - 1].high <= query->address) return;
    /* Each unit's copy of one inline function is there too, which is no reason to read them all. */
    size_t first = end - 1;
    for (; first && all[first - 1].low == all[first].low; first--)
        query->may_be_shared |= all[first - 1].unit == all[first].unit ||
                                all[first - 1].first_line != all[first].first_line;
    query->copy_count = (uint32_t)(end - first);
    for (size_t i = first; query->may_be_shared && i < end; i++)
        if (all[i].unit != query->unit && (i == first || all[i].unit != all[i - 1].unit))
            VEC_PUSH(*units, all[i].unit);
}
