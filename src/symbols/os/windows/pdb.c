#include "symbols/os/windows/pdb.h"

#include <dbghelp.h>

#include "base/text.h"

/* In dbghelp since 6.2, but not in mingw's header. */
DWORD WINAPI SymAddrIncludeInlineTrace(HANDLE session, DWORD64 address);
BOOL WINAPI SymQueryInlineTrace(HANDLE session, DWORD64 start, DWORD start_context,
                                DWORD64 start_return, DWORD64 address, DWORD *context,
                                DWORD *frame_index);
BOOL WINAPI SymFromInlineContextW(HANDLE session, DWORD64 address, ULONG context, DWORD64 *into,
                                  SYMBOL_INFOW *symbol);
BOOL WINAPI SymGetLineFromInlineContextW(HANDLE session, DWORD64 address, ULONG context,
                                         DWORD64 base, DWORD *into, IMAGEHLP_LINEW64 *line);

enum { MAX_INLINED = 512 };

/* Each is a session of its own, which dbghelp knows by its address, so bases never collide. */
struct pdb {
    DWORD64 base;
};

union symbol_room {
    SYMBOL_INFOW info;
    char room[sizeof(SYMBOL_INFOW) + MAX_SYM_NAME * sizeof(wchar_t)];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static wchar_t *search_path(const char *binary) {
    const char *setting = getenv("_NT_SYMBOL_PATH");
    char *folder = xstrndup(binary, (size_t)(text_basename(binary) - binary));
    for (char *slash = folder; (slash = strchr(slash, '/'));) *slash = '\\';
    char *path = reconcat(folder, folder, setting ? ";" : NULL, setting, NULL);
    wchar_t *wide = win32_wide(path);
    free(path);
    return wide;
}

static bool load(struct pdb *pdb, const char *binary, const struct pe_file *file) {
    wchar_t *path = win32_wide(binary);
    for (wchar_t *slash = path; (slash = wcschr(slash, L'/'));) *slash = L'\\';
    pdb->base = SymLoadModuleExW(pdb, NULL, path, NULL, file->optional.ImageBase,
                                 file->optional.SizeOfImage, NULL, 0);
    free(path);
    IMAGEHLP_MODULEW64 module = {.SizeOfStruct = sizeof module};
    if (!pdb->base || !SymGetModuleInfoW64(pdb, pdb->base, &module)) return false;
    return module.LoadedPdbName[0] && !module.PdbUnmatched;
}

struct pdb *pdb_open(const char *binary, const struct pe_file *file) {
    if (!pe_file_has_pdb(file)) return NULL;
    struct pdb *pdb = xcalloc(1, sizeof *pdb);
    wchar_t *folders = search_path(binary);
    pthread_mutex_lock(&lock);
    SymSetOptions(SYMOPT_LOAD_LINES | SYMOPT_UNDNAME | SYMOPT_EXACT_SYMBOLS |
                  SYMOPT_FAIL_CRITICAL_ERRORS | SYMOPT_NO_PROMPTS);
    bool is_loaded = SymInitializeW(pdb, folders, FALSE) && load(pdb, binary, file);
    pthread_mutex_unlock(&lock);
    free(folders);
    if (is_loaded) return pdb;
    pdb_close(pdb);
    return NULL;
}

void pdb_close(struct pdb *pdb) {
    if (!pdb) return;
    pthread_mutex_lock(&lock);
    SymCleanup(pdb);
    pthread_mutex_unlock(&lock);
    free(pdb);
}

static SYMBOL_INFOW *blank(union symbol_room *symbol) {
    symbol->info = (SYMBOL_INFOW){.SizeOfStruct = sizeof symbol->info, .MaxNameLen = MAX_SYM_NAME};
    return &symbol->info;
}

static struct source_frame frame_of(const SYMBOL_INFOW *symbol, const IMAGEHLP_LINEW64 *line,
                                    struct interned *strings) {
    struct source_frame frame = {.function = strings_take(strings, win32_narrow(symbol->Name))};
    /* Code that the compiler made up has lines such as 0xfeefee and 0xf00f00. */
    if (!line->FileName || line->LineNumber >= 0xf00f00) return frame;
    frame.file = strings_take(strings, win32_narrow_path(line->FileName));
    frame.line = line->LineNumber;
    return frame;
}

/* Contexts count outwards from the innermost inlined call. */
static void add_inlined(HANDLE session, DWORD64 address, struct query *query,
                        struct interned *strings) {
    DWORD depth = SymAddrIncludeInlineTrace(session, address);
    DWORD innermost, index;
    if (!depth || depth > MAX_INLINED ||
        !SymQueryInlineTrace(session, address, 0, address, address, &innermost, &index))
        return;
    while (depth--) {
        union symbol_room symbol;
        IMAGEHLP_LINEW64 line = {.SizeOfStruct = sizeof line};
        DWORD64 into_symbol;
        DWORD into_line;
        DWORD context = innermost + depth;
        if (!SymFromInlineContextW(session, address, context, &into_symbol, blank(&symbol)))
            continue;
        SymGetLineFromInlineContextW(session, address, context, 0, &into_line, &line);
        VEC_PUSH(query->answer.frames, frame_of(&symbol.info, &line, strings));
    }
}

static void describe(const struct pdb *pdb, struct query *query, struct interned *strings) {
    HANDLE session = (HANDLE)pdb;
    DWORD64 address = pdb->base + query->address;
    union symbol_room symbol;
    DWORD64 into_symbol;
    if (!SymFromAddrW(session, address, &into_symbol, blank(&symbol))) return;
    /* dbghelp answers with the nearest symbol, however far off. */
    if (symbol.info.Flags & SYMFLAG_EXPORT || (symbol.info.Size && into_symbol >= symbol.info.Size))
        return;
    IMAGEHLP_LINEW64 line = {.SizeOfStruct = sizeof line};
    DWORD into_line;
    SymGetLineFromAddrW64(session, address, &into_line, &line);
    query->answer.frames.count = 0;
    VEC_PUSH(query->answer.frames, frame_of(&symbol.info, &line, strings));
    add_inlined(session, address, query, strings);
}

void pdb_describe(const struct pdb *pdb, struct query *queries, size_t count,
                  struct interned *strings) {
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < count; i++) describe(pdb, &queries[i], strings);
    pthread_mutex_unlock(&lock);
}

bool pdb_undecorate(const char *name, char *out, size_t size) {
    pthread_mutex_lock(&lock);
    DWORD length = UnDecorateSymbolName(name, out, (DWORD)size, UNDNAME_NAME_ONLY);
    pthread_mutex_unlock(&lock);
    return length != 0;
}
