#include "features/leaks/advice.h"

#include "base/text.h"
#include "model/attribution/library_call.h"

#define IF_IT_GROWS "if this grows with the work done, "

/* Library functions whose results are released by another function than free. Where one jumps to
 * a private function, that is listed too. */
static const struct advice_rule releases[] = {
    {"popen", .advice = "pclose"},
    {"fopen fopen64 fopen_internal fdopen fmemopen fopencookie tmpfile tmpfile64 new_tmpfile "
     "open_memstream",
     .advice = "fclose"},
    {"opendir opendirat fdopendir opendir_tail alloc_dir", .advice = "closedir"},
    {"getaddrinfo", .advice = "freeaddrinfo"},
    {"getifaddrs getifaddrs_internal", .advice = "freeifaddrs"},
    {"if_nameindex", .advice = "if_freenameindex"},
    {"regcomp", .advice = "regfree"},
    {"glob glob64", .advice = "globfree"},
    {"wordexp", .advice = "wordfree"},
    {"iconv_open", .advice = "iconv_close"},
    {"newlocale duplocale", .advice = "freelocale"},
    {"dlopen dlmopen", .advice = "dlclose"},
    {"fts_open fts64_open", .advice = "fts_close"},
    {"setmntent", .advice = "endmntent"},
    {"tsearch", .advice = "tdelete or tdestroy"},
    {"hcreate hcreate_r", .advice = "hdestroy"},
    {"sched_cpualloc", .advice = "CPU_FREE"},
    {"pthread_create pthread_create_2_1", .advice = "pthread_join or pthread_detach"},
    {"pthread_attr_* pthread_getattr_np", .advice = "pthread_attr_destroy"},
    {"posix_spawn_file_actions_*", .advice = "posix_spawn_file_actions_destroy"},
    {"deflateInit*", .advice = "deflateEnd"},
    {"inflateInit*", .advice = "inflateEnd"},
    {"gzopen gzopen64 gzdopen", .advice = "gzclose"},
    {"sqlite3_open*", .advice = "sqlite3_close"},
    {"sqlite3_prepare*", .advice = "sqlite3_finalize"},
    {"sqlite3_*printf sqlite3_malloc*", .advice = "sqlite3_free"},
    {"g_malloc* g_realloc* g_strdup* g_strndup g_strconcat g_memdup*", .advice = "g_free"},
    {"g_string_new g_string_sized_new", .advice = "g_string_free"},
    {"g_hash_table_new*", .advice = "g_hash_table_unref"},
    {"g_list_append g_list_prepend", .advice = "g_list_free"},
    {"g_slist_append g_slist_prepend", .advice = "g_slist_free"},
    {"g_object_new*", .advice = "g_object_unref"},
    {"curl_easy_init", .advice = "curl_easy_cleanup"},
    {"xmlRead* xmlParseFile xmlParseMemory xmlNewDoc", .advice = "xmlFreeDoc"},
    {"SSL_new", .advice = "SSL_free"},
    {"SSL_CTX_new*", .advice = "SSL_CTX_free"},
    {0},
};

/* These return a block for free. */
static const struct advice_rule plain_allocations[] = {
    {"*alloc *memalign reallocarray str*dup wcsdup *asprintf* getline getdelim realpath* getcwd "
     "get_current_dir_name canonicalize_file_name scandir* backtrace_symbols tempnam "
     "cxa_demangle gfortran_* gfortrani_*",
     .advice = "free"},
    {0},
};

static const char break_shared_cycle[] = "break the std::shared_ptr cycle with a std::weak_ptr";
static const char let_drop[] =
    "let it drop: undo any leak(), into_raw, mem::forget or ManuallyDrop";
static const char free_blocks[] = "free each block after its last use";
static const char delete_objects[] = "delete each object, or own it with std::unique_ptr";

static const struct advice_rule lost_in_language[] = {
    {"rc.rs *rc::Rc<*", "break the Rc cycle with a Weak, or undo mem::forget or into_raw",
     LANGUAGE_RUST},
    {"sync.rs *sync::Arc<*", "break the Arc cycle with a Weak, or undo mem::forget or into_raw",
     LANGUAGE_RUST},
    {"c_str.rs", "drop the CString: pair into_raw with CString::from_raw", LANGUAGE_RUST},
    {"boxed.rs", "drop the Box: undo Box::leak or mem::forget, or pair into_raw with from_raw",
     LANGUAGE_RUST},
    {"new", .advice = delete_objects},
    {"new[]", .advice = "delete[] each array, or use std::vector"},
    {"operator-new", .advice = "match each new with delete and each new[] with delete[]"},
    {"std::*make_shared* std::*allocate_shared* std::*shared_ptr<*", .advice = break_shared_cycle},
    {"std::*make_unique*",
     .advice = "keep it in its std::unique_ptr, or delete it after release()"},
    {"std::* gnu_cxx::*",
     "run its owner's destructor: use delete and not free, and make a base's destructor virtual",
     LANGUAGE_CPP},
    {NULL, let_drop, LANGUAGE_RUST},
    {NULL, "deallocate each pointer, or make it allocatable", LANGUAGE_FORTRAN},
    {NULL, .advice = free_blocks},
    {0},
};

static const struct advice_rule kept_in_language[] = {
    {"std::*map<* std::*set<* std::*Rb_tree<* std::*Hashtable<* std::*Map_base<*",
     "erase the entries that are no longer needed, or cap their number", LANGUAGE_CPP},
    {"std::*vector<* std::*deque<* std::*list<* std::*queue<* std::*basic_string<*",
     "erase or clear() what is no longer needed, or cap its size", LANGUAGE_CPP},
    {"std::*make_shared* std::*make_unique*", "drop the smart pointers that keep old objects alive",
     LANGUAGE_CPP},
    {"new", .advice = "delete the objects that are no longer needed"},
    {"new[]", .advice = "delete[] the arrays that are no longer needed"},
    {NULL, "remove or retain() entries so that old ones drop, or cap their number", LANGUAGE_RUST},
    {NULL, "deallocate what is no longer needed", LANGUAGE_FORTRAN},
    {NULL, .advice = "free what is no longer needed, or cap how much is kept"},
    {0},
};

/* The calls of C++'s library, whose blocks a destructor frees. */
static const struct advice_rule standard_owners[] = {
    {"std::*shared_ptr<*", .advice = break_shared_cycle},
    {"std::* gnu_cxx::*", .advice = "destructor"},
    {0},
};

static size_t count_held(const struct report *report, const struct finding *finding,
                         bool at_own_line, const char *owner) {
    size_t count = 0;
    VEC_EACH(held, finding->held)
        count +=
            (held->frame == finding->frame) == at_own_line &&
            advice_for_path(report, finding->sites->folding, held->path, standard_owners) == owner;
    return count;
}

/* Freeing only the owner would leave what it holds lost, and save less than is promised. */
static const char *with_what_it_holds(const struct report *report, const struct finding *finding,
                                      const char *advice) {
    bool holds_others = count_held(report, finding, false, NULL);
    bool holds_its_like = count_held(report, finding, true, NULL);
    if (advice == delete_objects) {
        if (count_held(report, finding, true, break_shared_cycle)) return break_shared_cycle;
        if (holds_others || holds_its_like)
            return "delete each object with what it points to, or own both with std::unique_ptr";
    }
    if (advice != free_blocks) return advice;
    if (holds_others) return "free what each block points to, and then the block";
    return holds_its_like ? "follow the blocks' links and free every one" : advice;
}

/* The function of a library other than the language's own that made the blocks, or NULL. */
static char *foreign_call(const struct report *report, const struct finding *finding) {
    uint32_t path = finding_main_path(report, finding);
    if (advice_for_path(report, finding->sites->folding, path, plain_allocations)) return NULL;
    return library_call_label(report->profile, finding->sites->folding, path);
}

/* Without debug information, an inlined make_shared or Rc::new looks like any allocation. */
static const char *without_lines(const struct report *report, const struct finding *finding,
                                 const char *advice) {
    if (report->profile->frames.items[finding->frame].line) return NULL;
    if (advice == delete_objects) return "delete each object, or break its std::shared_ptr cycle";
    return advice == let_drop
               ? "let it drop: undo leak(), into_raw or mem::forget, or break an Rc cycle"
               : NULL;
}

static char *how_to_free(struct report *report, const struct finding *finding) {
    const char *release = advice_choose(report, finding, releases, ADVICE_OUTERMOST);
    if (release) return text_format("call %s on each one after its last use", release);
    const char *advice = advice_choose(report, finding, lost_in_language, ADVICE_OUTERMOST);
    const char *vaguer = without_lines(report, finding, advice);
    if (vaguer) return xstrdup(vaguer);
    char *call = advice == free_blocks ? foreign_call(report, finding) : NULL;
    char *text = call ? text_format("release what %s allocates, as its library asks", call)
                      : xstrdup(with_what_it_holds(report, finding, advice));
    free(call);
    return text;
}

/* No frame of its call path is the program's. */
static bool is_in_library(const struct finding *finding) {
    return finding->sites->folding->roles[finding->frame] == ROLE_LIBRARY;
}

void advise_lost(struct report *report, struct finding *finding) {
    if (is_in_library(finding)) {
        finding->advice = xstrdup("no code of yours is on its stack: report it, or suppress it");
        return;
    }
    finding->advice = how_to_free(report, finding);
    finding->saving = (struct saving){UNIT_BYTES, finding->value,
                                      .marks = sums_marks(finding->sites->by_frame, 0)};
}

char *advice_for_kept_blocks(struct report *report, const struct finding *finding) {
    const char *release = advice_choose(report, finding, releases, ADVICE_OUTERMOST);
    if (release) return text_format("call %s on those that are no longer needed", release);
    return xstrdup(advice_choose(report, finding, kept_in_language, ADVICE_OUTERMOST));
}

void advise_kept(struct report *report, struct finding *finding) {
    char *advice = advice_for_kept_blocks(report, finding);
    finding->advice = reconcat(advice, IF_IT_GROWS, advice, NULL);
}
