#include "base/alloc.h"
#include "model/attribution/naming.h"
#include "model/attribution/readable.h"
#include "test.h"

#define STRING "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"

struct row {
    const char *name, *expected;
};

static void expect_rows(const struct row *rows, size_t count, char *(*rewrite)(const char *)) {
    for (size_t i = 0; i < count; i++) {
        char *text = rewrite(rows[i].name);
        if (strcmp(text, rows[i].expected) != 0) fail_msg("'%s' gave '%s'", rows[i].name, text);
        free(text);
    }
}

static void calls_read_as_they_were_written(void **state) {
    (void)state;
    static const struct row rows[] = {
        {"strdup", "strdup"},
        {"std::vector<Order, std::allocator<Order> >::push_back", "std::vector<Order>::push_back"},
        {"std::__1::vector<int, std::__1::allocator<int> >::emplace_back<int&>",
         "std::vector<int>::emplace_back"},
        {"std::vector<int, Arena<int> >::resize", "std::vector<int, Arena<int>>::resize"},
        {STRING "::operator+=", "std::string::operator+="},
        {"std::__cxx11::basic_string<wchar_t, std::char_traits<wchar_t>, std::allocator<wchar_t> "
         ">::append",
         "std::wstring::append"},
        {"std::__cxx11::basic_string<char, std::char_traits<char>, Arena<char> >::append",
         "std::basic_string<>::append"},
        {"std::map<" STRING ", int, std::less<" STRING " >, std::allocator<std::pair<" STRING
         " const, int> > >::operator[]",
         "std::map<std::string, int>::operator[]"},
        {"std::operator+<char, std::char_traits<char>, std::allocator<char> >", "std::operator+"},
        {"std::operator<< <std::char_traits<char> >", "std::operator<<"},
        {"std::make_shared<Order, int&>", "std::make_shared<Order>"},
        {"std::make_unique<Order>", "std::make_unique<Order>"},
        {"nlohmann::json_abi_v3_11_2::basic_json<std::map, std::vector, " STRING
         ", bool, long, unsigned long>::parse<char const (&) [81]>",
         "nlohmann::basic_json<>::parse"},
        {"fmt::v9::vformat[abi:cxx11]", "fmt::vformat"},
        {"api::v2::fetch", "api::v2::fetch"},
        {"Less::operator<", "Less::operator<"},
        {"broken<int, (", "broken<int, ("},
    };
    expect_rows(rows, COUNT_OF(rows), readable_call);
}

static void rust_calls_lose_their_paths(void **state) {
    (void)state;
    static const struct row rows[] = {
        {"alloc::vec::Vec<T,A>::push", "Vec::push"},
        {"<alloc::vec::Vec<u64>>::push", "Vec::push"},
        {"<alloc::string::String as core::clone::Clone>::clone", "String::clone"},
        {"<T as alloc::string::ToString>::to_string", "ToString::to_string"},
        {"alloc::str::<impl alloc::borrow::ToOwned for str>::to_owned", "str::to_owned"},
        {"alloc::slice::<impl [T]>::to_vec", "[T]::to_vec"},
        {"alloc::fmt::format::{{closure}}", "format!"},
        {"serde_json::de::from_str::<app::Config>", "serde_json::de::from_str"},
    };
    expect_rows(rows, COUNT_OF(rows), readable_rust_call);
}

/* Symbols come from other people's files. The sanitizers judge this one too. */
static void any_text_keeps_its_first_word(void **state) {
    (void)state;
    static const char *const parts[] = {"<",     ">",        ",",    " ",       "::",    "(",
                                        ")",     "operator", "char", "std::",   " as ",  "impl ",
                                        "make_", "basic_",   "->",   "wchar_t", "[abi:", "]"};
    srand(1);
    for (int round = 0; round < 50000; round++) {
        char name[256] = "Q";
        char *end = name + 1;
        for (int i = rand() % 24; i > 0; i--) end = stpcpy(end, parts[rand() % COUNT_OF(parts)]);
        char *texts[] = {readable_name(name, 0), readable_call(name), readable_rust_call(name)};
        if (*texts[0] != 'Q' || *texts[1] != 'Q') fail_msg("'%s' gave '%s'", name, texts[1]);
        for (size_t i = 0; i < COUNT_OF(texts); i++) free(texts[i]);
    }
}

static char *unqualified(const char *name) { return xstrdup(naming_unqualified(name)); }

static void a_function_is_told_from_its_scope(void **state) {
    (void)state;
    static const struct row rows[] = {
        {"main", "main"},
        {"shop::Book<std::string>::add<std::pair<int, int>>", "add<std::pair<int, int>>"},
        {"shop::Book::operator<", "operator<"},
        {"shop::Book::operator std::string", "operator std::string"},
        {"shop::operators::add", "add"},
        {"shop::Less::operator()", "Less::operator()"},
        {"shop::run(std::string)::{lambda()#1}::operator()",
         "run(std::string)::{lambda()#1}::operator()"},
        {"shop::load::{closure#0}", "load::{closure#0}"},
        {"<shop::Book as core::fmt::Debug>::fmt", "fmt"},
        {"shop::call<fn() -> shop::Book>", "call<fn() -> shop::Book>"},
        {"shop::", "shop::"},
    };
    expect_rows(rows, COUNT_OF(rows), unqualified);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(calls_read_as_they_were_written),
                                       cmocka_unit_test(rust_calls_lose_their_paths),
                                       cmocka_unit_test(a_function_is_told_from_its_scope),
                                       cmocka_unit_test(any_text_keeps_its_first_word)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
