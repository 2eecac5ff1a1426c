// A vector of 10 strings is passed by value 100,000 times: 1.1 million blocks die within a few
// allocations, though only one in eleven dies before the next. The 100,000 names that are kept
// until the end are not short-lived.
//
// expect: score_requests short_lived_count 950000..1250000
// expect: load_names short_lived_count 0..2000
#include <cstdio>
#include <string>
#include <vector>

#define FRAME __attribute__((noipa))

FRAME size_t count_headers(std::vector<std::string> headers) { return headers.size(); }

FRAME size_t score_requests(const std::vector<std::string> &headers) {
    size_t total = 0;
    for (int i = 0; i < 100000; i++) total += count_headers(headers);
    return total;
}

FRAME void load_names(std::vector<std::string> &names) {
    for (auto &name : names) name.assign(100, 'n');
}

int main() {
    std::vector<std::string> names(100000), headers(10, std::string(100, 'h'));
    load_names(names);
    std::printf("%zu headers\n", score_requests(headers));
}
