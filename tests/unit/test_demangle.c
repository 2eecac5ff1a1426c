#include "base/text.h"
#include "symbols/demangle.h"
#include "test.h"

static void symbols_become_source_names(void **state) {
    (void)state;
    static const struct {
        const char *symbol, *name;
    } rows[] = {
        {"work.cold", "work"},
        {"work.constprop.0.isra.0", "work"},
        {"counter.1", "counter"},
        {"fopen@@GLIBC_2.2.5", "fopen"},
        {"main.partition", "main.partition"},
        {"_ZN4shop5labelB5cxx11Ei.cold", "shop::label"},
        {"_Z3maxIiET_S0_S0_", "max<int>"},
        {"_Znwm", "operator new"},
        {"_ZN4demo4shop4open17h0123456789abcdefE.llvm.42", "demo::shop::open"},
        {"_RNvNtCs1234_4demo4shop4open", "demo::shop::open"},
        {"__mesh_MOD_refine", "mesh::refine"},
        {"_GLOBAL__I_a", "global constructors keyed to a"},
        {"_Znonsense", "_Znonsense"},
        {"", ""},
    };
    for (size_t i = 0; i < sizeof rows / sizeof rows[0]; i++) {
        char *name = demangle(rows[i].symbol);
        assert_string_equal(name, rows[i].name);
        free(name);
    }
}

static char *repeated(const char *before, const char *part, size_t count, const char *after) {
    char *middle = calloc(count + 1, strlen(part));
    char *end = middle;
    while (count--) end = stpcpy(end, part);
    char *text = text_format("%s%s%s", before, middle, after);
    free(middle);
    return text;
}

/* Sum<Sum<..., S>, S>, where each S refers back to the type before it. `known` is the number of
 * substitutions that come before it in the symbol. */
static char *doubling_cpp_type(int known) {
    enum { LEVELS = 32 };
    char *type = text_format("3SumI");
    for (int i = 1; i < LEVELS; i++) text_append(&type, known ? "S%d_I" : "S_I", known - 1);
    text_append(&type, "iiE");
    for (int i = 1; i < LEVELS; i++)
        text_append(&type, "S%c_E", "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[known + i - 1]);
    return type;
}

/* The same with tuples, for a type that starts `offset` bytes after the symbol's "_R". */
static char *doubling_rust_type(int offset) {
    enum { LEVELS = 32 };
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    char *type = repeated("", "T", LEVELS, "hhE");
    for (int at = offset + LEVELS - 2; at >= offset; at--) text_append(&type, "B%c_E", digits[at]);
    return type;
}

/* `expected` has eight question marks where the hash is. Frees `symbol`. */
static void assert_abbreviated(char *symbol, const char *expected) {
    char *name = demangle(symbol);
    char *hash = strstr(name, "...#");
    if (hash && strspn(hash + 4, "0123456789abcdef") >= 8) memset(hash + 4, '?', 8);
    assert_string_equal(name, expected);
    free(name);
    free(symbol);
}

#define HASH "...#????????"

static void names_that_explode_are_abbreviated(void **state) {
    (void)state;
    char *first = doubling_cpp_type(0), *second = doubling_cpp_type(1);
    assert_abbreviated(text_format("_Z8evaluateI%sEvv", second), "evaluate<" HASH ">");
    assert_abbreviated(text_format("_ZN%s4growEv", first), "Sum<" HASH ">::grow");
    assert_abbreviated(text_format("_ZN%sC2Ev", first), "Sum<" HASH ">::Sum");
    assert_abbreviated(text_format("_ZZ4makeI%siEvT_T0_ENKUlT0_E_clEi", second),
                       "make<" HASH ">(...)::{lambda(...)#1}::operator()");
    /* The search for a pack to expand prints nothing while it runs. */
    assert_abbreviated(text_format("_Z4packIDp%sEvv", second), "pack<" HASH ">");
    char *function = doubling_rust_type(strlen("INvC4demo4fill"));
    char *method = doubling_rust_type(strlen("NvMC4demoINtB2_3Bag"));
    assert_abbreviated(text_format("_RINvC4demo4fill%sEB2_", function), "demo::fill<" HASH ">");
    assert_abbreviated(text_format("_RNvMC4demoINtB2_3Bag%sE4grow", method),
                       "<demo::Bag<" HASH ">>::grow");
    free(first), free(second), free(function), free(method);
}

static void abbreviated_names_stay_distinct(void **state) {
    (void)state;
    char *type = doubling_cpp_type(1);
    char *names[2];
    for (size_t i = 0; i < 2; i++) {
        char *symbol = text_format("_Z8evaluateI%s%cEvv", type, "il"[i]);
        names[i] = demangle(symbol);
        free(symbol);
    }
    assert_string_not_equal(names[0], names[1]);
    free(names[0]), free(names[1]), free(type);
}

static void long_symbols_are_demangled(void **state) {
    (void)state;
    char *whole = repeated("list<", "1, ", 799, "1>");
    assert_abbreviated(repeated("_Z4listI", "Li1E", 800, "Evv"), whole);
    free(whole);
    assert_abbreviated(repeated("_Z4listI", "Li1E", 100000, "Evv"), "list<" HASH ">");
    assert_abbreviated(repeated("_Z4deepI", "P", 500000, "iEvv"), "deep<" HASH ">");
    char *spelt = demangle_limit(repeated("shop::list<", "int, ", 9000, "int>::operator<"));
    assert_abbreviated(spelt, "shop::list<" HASH ">::operator<");
}

static void symbols_that_no_compiler_makes_are_bounded(void **state) {
    (void)state;
    char *ends = repeated("i", "E", 61, "v");
    char *symbols[] = {
        repeated("_ZN1Acv", "T_I", 60, ends),
        repeated("_Z1fI", "N1aI", 200000, ""),
        repeated("_Z1fI", "F", 2000000, ""),
        repeated("_RINvC1a1b", "R", 500000, "hE"),
        repeated("_RNvB_1a", "x", 0, ""),
        repeated("_RNvMINvC1a1bFGzzzzzzzzz_EuEh1c", "x", 0, ""),
    };
    for (size_t i = 0; i < sizeof symbols / sizeof symbols[0]; i++) {
        char *name = demangle(symbols[i]);
        assert_true(*name && strlen(name) <= MAX_NAME_LENGTH);
        free(name);
        free(symbols[i]);
    }
    free(ends);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_become_source_names),
        cmocka_unit_test(names_that_explode_are_abbreviated),
        cmocka_unit_test(abbreviated_names_stay_distinct),
        cmocka_unit_test(long_symbols_are_demangled),
        cmocka_unit_test(symbols_that_no_compiler_makes_are_bounded)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
