#include "base/alloc.h"
#include "report/text/chain.h"
#include "test.h"

static void callers_go_first_and_the_place_never(void **state) {
    (void)state;
    static const char chain[] = "app::add a.cc:7 [std::vector<Order>::push_back] < serve < main";
    static const struct {
        size_t width;
        const char *expected;
    } rows[] = {{62, chain},
                {61, "app::add a.cc:7 [std::vector<Order>::push_back] < serve"},
                {50, "app::add a.cc:7 [std::vector<Order>::push_back]"},
                {45, "app::add a.cc:7 [std::vector<>::push_back]"},
                {30, "app::add a.cc:7 [push_back]"},
                {20, "app::add a.cc:7"},
                {0, "app::add a.cc:7"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char *text = chain_shorten(chain, rows[i].width);
        if (strcmp(text, rows[i].expected) != 0) fail_msg("%zu gave '%s'", rows[i].width, text);
        free(text);
    }
}

static void shortened_chains_still_differ(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"grow a.c:7 < decode_the_body < upload < main", "grow a.c:7 < ... < upload"},
        {"grow a.c:7 < decode_the_body < download < main", "grow a.c:7 < ... < download"},
        {"copy a.c:9 [std::vector<int>::insert] < main", "copy a.c:9 [std::vector<int>::insert]"},
        {"copy a.c:9 [std::deque<int>::insert] < main", "copy a.c:9 [std::deque<int>::insert]"},
        {"read a.c:3 < decode_the_body < upload < main", "read a.c:3"},
    };
    char *chains[COUNT_OF(rows)];
    for (size_t i = 0; i < COUNT_OF(rows); i++) chains[i] = xstrdup(rows[i][0]);
    chains_shorten(chains, COUNT_OF(rows), 20);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_string_equal(chains[i], rows[i][1]);
        free(chains[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(callers_go_first_and_the_place_never),
                                       cmocka_unit_test(shortened_chains_still_differ)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
