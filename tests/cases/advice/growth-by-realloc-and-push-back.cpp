// 2,000 buffers double from 64 bytes to 16 KiB by realloc, and outgrow 16,320 bytes each. 2,000
// vectors reach 1,000 longs by push_back, and outgrow 8,184 bytes each. Vectors that reserve first
// outgrow nothing.
//
// expect: read_lines regrown_bytes 27700000..37600000
// expect: push_rows regrown_bytes 13900000..18900000
// expect: reserve_rows regrown_bytes 0..160000
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define FRAME __attribute__((noipa))

using Rows = std::vector<std::vector<long>>;

FRAME void read_lines(std::vector<char *> &lines, size_t longest) {
    for (char *&line : lines)
        for (size_t size = 64; size <= longest; size *= 2) {
            line = static_cast<char *>(std::realloc(line, size));
            std::memset(line + size / 2, 'x', size / 2);
        }
}

FRAME void push_rows(Rows &rows) {
    for (auto &row : rows)
        for (long i = 0; i < 1000; i++) row.push_back(i);
}

FRAME void reserve_rows(Rows &rows) {
    for (auto &row : rows) {
        row.reserve(1000);
        for (long i = 0; i < 1000; i++) row.push_back(i);
    }
}

int main() {
    std::vector<char *> lines(2000);
    Rows pushed(2000), reserved(2000);
    read_lines(lines, 16384);
    push_rows(pushed);
    reserve_rows(reserved);
    for (char *line : lines) std::free(line);
    std::printf("%zu rows\n", pushed.size() + reserved.size());
}
