/* itt.c: a collector is judged by its file, as loading it would run its code in the launcher. */
#include "launch/events/itt.h"

#include "format/itt.h"
#include "symbols/os/windows/pe_file.h"

#define REMEDY "give --itt-collector the path of a collector's DLL"

static bool takes_itt_calls(const struct pe_file *file) {
    bool found = false;
    struct pe_symbols exports = {0};
    pe_file_exports(file, &exports);
    VEC_EACH(symbol, exports)
        found |= strcmp(symbol->name, ITT_HANDSHAKE) == 0 ||
                 strcmp(symbol->name, "__itt_heap_allocate_end") == 0;
    pe_symbols_free(&exports);
    return found;
}

bool itt_use_collector(const char *given, struct error *err) {
    char *path = realpath(given, NULL);
    struct pe_file *file = path ? pe_file_open(path) : NULL;
    bool is_usable = false;
    if (!file || file->header.Machine != IMAGE_FILE_MACHINE_AMD64)
        error_set(err, "the ITT collector '%.500s' is missing, or no x86-64 DLL; " REMEDY, given);
    else if (!takes_itt_calls(file))
        error_set(err,
                  "%s is no ITT collector, as it exports neither " ITT_HANDSHAKE
                  " nor __itt_heap_allocate_end; " REMEDY,
                  path);
    else
        is_usable = setenv(SETTING_ITT_COLLECTOR, path, 1) == 0;
    pe_file_close(file);
    free(path);
    return is_usable;
}
