/* From an address to its entry: a search of .eh_frame_hdr, then the FDE's and the CIE's headers. */
#include "runtime/unwind/cfi_bytes.h"

static struct cfi_bytes bytes_from(const struct cfi_tables *tables, uintptr_t address) {
    struct cfi_bytes bytes = tables->readable;
    bytes_take(&bytes, address - (uintptr_t)bytes.at);
    return bytes;
}

/* The body of the CIE or FDE at an address. */
static struct cfi_bytes record_at(const struct cfi_tables *tables, uintptr_t address) {
    struct cfi_bytes bytes = bytes_from(tables, address);
    uint64_t length = bytes_unsigned(&bytes, 4);
    if (length == UINT32_MAX) length = bytes_unsigned(&bytes, 8);
    return bytes_take(&bytes, length);
}

static bool read_augmentation(const char *letters, struct cfi_bytes data, struct cfi_entry *out) {
    for (; *letters; letters++) {
        switch (*letters) {
        case 'R': out->address_encoding = bytes_u8(&data); break;
        case 'P': bytes_pointer(&data, bytes_u8(&data)); break;
        case 'L': bytes_u8(&data); break;
        case 'S': out->is_signal_frame = true; break;
        case 'B':
        case 'G': break; /* Arm's signing key and memory tagging, which carry no data */
        default: return false;
        }
    }
    return !bytes_failed(&data);
}

static bool read_cie(struct cfi_bytes cie, struct cfi_entry *out, bool *augmented) {
    uint64_t id = bytes_unsigned(&cie, 4);
    uint8_t version = bytes_u8(&cie);
    const char *letters = (const char *)cie.at;
    while (bytes_u8(&cie)) {
    }
    if (version == 4) bytes_take(&cie, 2); /* address and segment sizes */
    out->code_factor = bytes_uleb(&cie);
    out->data_factor = (int64_t)bytes_sleb(&cie);
    uint64_t return_register = version == 1 ? bytes_u8(&cie) : bytes_uleb(&cie);
    if (bytes_failed(&cie) || id != 0 || version == 0 || version > 4 ||
        return_register >= ARCH_REGISTER_COUNT)
        return false;
    out->return_register = (uint32_t)return_register;
    *augmented = letters[0] == 'z';
    if (*augmented ? !read_augmentation(letters + 1, bytes_take(&cie, bytes_uleb(&cie)), out)
                   : letters[0] != '\0')
        return false;
    out->cie_program = cie;
    return true;
}

static bool read_entry(const struct cfi_tables *tables, struct cfi_bytes fde,
                       struct cfi_entry *out) {
    *out = (struct cfi_entry){0};
    uintptr_t here = (uintptr_t)fde.at;
    uintptr_t cie_address = here - bytes_unsigned(&fde, 4);
    bool augmented = false;
    if (!read_cie(record_at(tables, cie_address), out, &augmented)) return false;
    out->start = bytes_pointer(&fde, out->address_encoding);
    out->end = out->start + bytes_pointer(&fde, out->address_encoding & ENCODING_FORMAT);
    if (augmented) bytes_take(&fde, bytes_uleb(&fde));
    out->program = fde;
    return !bytes_failed(&fde);
}

static bool covers(const struct cfi_entry *entry, uintptr_t address) {
    return address >= entry->start && address < entry->end;
}

/* For an index that has no table, as a linker writes when it cannot parse some input. */
static enum cfi_result scan(const struct cfi_tables *tables, uintptr_t first, uintptr_t address,
                            struct cfi_entry *out) {
    for (struct cfi_bytes record = record_at(tables, first); bytes_left(&record);
         record = record_at(tables, (uintptr_t)record.end)) {
        if (read_entry(tables, record, out) && covers(out, address)) return CFI_FOUND;
    }
    return CFI_ABSENT;
}

/* The table's words are offsets from the index, in pairs: a function's start, and its entry. */
static uintptr_t table_word(const struct cfi_tables *tables, const uint8_t *table, size_t word) {
    int32_t offset;
    __builtin_memcpy(&offset, table + word * sizeof offset, sizeof offset);
    return (uintptr_t)tables->index + (uintptr_t)(intptr_t)offset;
}

static enum cfi_result search(const struct cfi_tables *tables, const uint8_t *table, size_t count,
                              uintptr_t address, struct cfi_entry *out) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (table_word(tables, table, 2 * middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0) return CFI_ABSENT;
    if (!read_entry(tables, record_at(tables, table_word(tables, table, 2 * low - 1)), out))
        return CFI_MALFORMED;
    return covers(out, address) ? CFI_FOUND : CFI_ABSENT;
}

enum cfi_result cfi_find(const struct cfi_tables *tables, uintptr_t address,
                         struct cfi_entry *out) {
    if (!tables->index) return CFI_ABSENT;
    if (tables->table.at)
        return search(tables, tables->table.at, bytes_left(&tables->table) / 8, address, out);
    struct cfi_bytes index = bytes_from(tables, (uintptr_t)tables->index);
    uint8_t version = bytes_u8(&index);
    uint8_t first_encoding = bytes_u8(&index);
    uint8_t count_encoding = bytes_u8(&index);
    uint8_t table_encoding = bytes_u8(&index);
    uintptr_t first = bytes_pointer(&index, first_encoding);
    if (bytes_failed(&index) || version != 1) return CFI_MALFORMED;
    if (table_encoding != (ENCODING_FROM_INDEX | ENCODING_S32))
        return scan(tables, first, address, out);

    size_t count = bytes_pointer(&index, count_encoding);
    if (bytes_failed(&index) || count > bytes_left(&index) / 8) return CFI_MALFORMED;
    return search(tables, index.at, count, address, out);
}
