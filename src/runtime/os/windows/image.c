/* Modules as they lie in memory, in the PE format. An os_module is the address of the image. */
#include <string.h>

#include "format/os/windows/fingerprint.h"
#include "runtime/os/windows/system.h"

/* The start of a CodeView record: its signature, then the GUID and age that name the PDB file. */
#define CODEVIEW_SIGNATURE "RSDS"
enum { SIGNATURE_SIZE = 4, CODEVIEW_ID_SIZE = 20 };

static void *at(os_module module, DWORD offset) { return (char *)module + offset; }

const IMAGE_NT_HEADERS64 *image_headers(os_module module) {
    return at(module, (DWORD)((const IMAGE_DOS_HEADER *)module)->e_lfanew);
}

static struct address_range extent_of(os_module module) {
    return (struct address_range){(uintptr_t)module,
                                  module ? image_headers(module)->OptionalHeader.SizeOfImage : 0};
}

struct address_range image_directory(os_module module, unsigned index) {
    const IMAGE_OPTIONAL_HEADER64 *header = &image_headers(module)->OptionalHeader;
    if (header->Magic != IMAGE_NT_OPTIONAL_HDR64_MAGIC || index >= header->NumberOfRvaAndSizes)
        return (struct address_range){0};
    IMAGE_DATA_DIRECTORY directory = header->DataDirectory[index];
    if (!directory.VirtualAddress ||
        (uint64_t)directory.VirtualAddress + directory.Size > header->SizeOfImage)
        return (struct address_range){0};
    return (struct address_range){(uintptr_t)module + directory.VirtualAddress, directory.Size};
}

DWORD *image_export(os_module module, const char *name) {
    struct address_range directory = image_directory(module, IMAGE_DIRECTORY_ENTRY_EXPORT);
    const IMAGE_EXPORT_DIRECTORY *exports = (const IMAGE_EXPORT_DIRECTORY *)directory.start;
    if (!exports) return NULL;
    const DWORD *names = at(module, exports->AddressOfNames);
    const WORD *ordinals = at(module, exports->AddressOfNameOrdinals);
    for (size_t low = 0, high = exports->NumberOfNames; low < high;) {
        size_t middle = (low + high) / 2;
        int order = strcmp(name, at(module, names[middle]));
        if (order < 0) high = middle;
        if (order > 0) low = middle + 1;
        if (order) continue;
        DWORD *offset = (DWORD *)at(module, exports->AddressOfFunctions) + ordinals[middle];
        return range_holds(directory, (uintptr_t)at(module, *offset)) ? NULL : offset;
    }
    return NULL;
}

void *os_module_function(os_module module, const char *name) {
    const DWORD *offset = module ? image_export(module, name) : NULL;
    return offset ? at(module, *offset) : NULL;
}

static bool identify_by_codeview(os_module module, struct module_record *record) {
    struct address_range directory = image_directory(module, IMAGE_DIRECTORY_ENTRY_DEBUG);
    const IMAGE_DEBUG_DIRECTORY *entries = (const IMAGE_DEBUG_DIRECTORY *)directory.start;
    for (size_t i = 0; i < directory.size / sizeof *entries; i++) {
        uint64_t offset = entries[i].AddressOfRawData;
        if (entries[i].Type != IMAGE_DEBUG_TYPE_CODEVIEW || !offset ||
            offset + SIGNATURE_SIZE + CODEVIEW_ID_SIZE > extent_of(module).size ||
            memcmp(at(module, offset), CODEVIEW_SIGNATURE, SIGNATURE_SIZE) != 0)
            continue;
        memcpy(record->build_id, at(module, offset + SIGNATURE_SIZE), CODEVIEW_ID_SIZE);
        record->build_id_size = CODEVIEW_ID_SIZE;
        return true;
    }
    return false;
}

static void identify_by_headers(os_module module, struct module_record *record) {
    const IMAGE_NT_HEADERS64 *headers = image_headers(module);
    uint64_t id =
        pe_fingerprint(&headers->FileHeader, &headers->OptionalHeader, IMAGE_FIRST_SECTION(headers),
                       headers->FileHeader.NumberOfSections);
    memcpy(record->build_id, &id, sizeof id);
    record->build_id_size = sizeof id;
}

void os_module_describe(os_module module, uintptr_t address, os_allocator *allocate,
                        struct os_module_facts *out) {
    (void)allocate;
    (void)address;
    memset(out, 0, sizeof *out);
    out->extent = out->unwind_range = extent_of(module);
    out->unwind_index = out->record.bias = (uintptr_t)module;
    if (out->extent.start == os_executable_extent().start) out->record.flags = MODULE_EXECUTABLE;
    if (out->extent.start == os_runtime_extent().start) out->record.flags = MODULE_RUNTIME;
    if (!identify_by_codeview(module, &out->record)) identify_by_headers(module, &out->record);
    const UNICODE_STRING *path = loader_path_of(module);
    if (path) path_to_utf8(path->Buffer, path->Length / sizeof(wchar_t), out->path, OS_PATH_MAX);
}

struct address_range os_module_extent(uintptr_t address) {
    return extent_of(os_module_at(address));
}

struct address_range os_module_locals(uintptr_t address) {
    (void)address;
    return (struct address_range){0};
}

struct address_range os_executable_extent(void) {
    return extent_of(current_teb()->ProcessEnvironmentBlock->Reserved3[1]);
}

struct address_range os_runtime_extent(void) {
    return os_module_extent((uintptr_t)os_runtime_extent);
}

struct address_range os_code_around(uintptr_t address) {
    os_module module = os_module_at(address);
    if (!module) return (struct address_range){0};
    const IMAGE_NT_HEADERS64 *headers = image_headers(module);
    const IMAGE_SECTION_HEADER *sections = IMAGE_FIRST_SECTION(headers);
    const DWORD code = IMAGE_SCN_MEM_EXECUTE | IMAGE_SCN_MEM_READ;
    for (size_t i = 0; i < headers->FileHeader.NumberOfSections; i++) {
        struct address_range section = {(uintptr_t)at(module, sections[i].VirtualAddress),
                                        sections[i].Misc.VirtualSize};
        if ((sections[i].Characteristics & code) == code && range_holds(section, address))
            return section;
    }
    return (struct address_range){0};
}

/* Every module has a file, which cannot be deleted while it is loaded; so no names are saved. */
void os_module_each_function(os_module module, os_function_visitor *visit, void *context) {
    (void)module, (void)visit, (void)context;
}

size_t os_file_each_function(const struct os_module_facts *facts, size_t most,
                             os_function_visitor *visit, void *context) {
    (void)facts, (void)most, (void)visit, (void)context;
    return 0;
}

size_t os_file_each_piece(const struct os_module_facts *facts, size_t most, os_piece_visitor *visit,
                          void *context) {
    (void)facts, (void)most, (void)visit, (void)context;
    return 0;
}

/* A fiber's stack ends as a thread's does. */
bool os_is_coroutine_base(uintptr_t return_address) {
    (void)return_address;
    return false;
}

/* An image has no symbol table in memory but that of its exports. */
void *os_program_function(const char *name) {
    return os_module_function((os_module)os_executable_extent().start, name);
}
