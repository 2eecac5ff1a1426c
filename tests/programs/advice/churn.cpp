// churn CASE: short-lived objects. With ADVISED, each case does as test_churn.py expects it to be
// told.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#define SITE __attribute__((noinline)) static

#ifdef ADVISED
#define EITHER(before, after) after
#else
#define EITHER(before, after) before
#endif
#define HOISTED EITHER(, static)

using Headers = std::vector<std::string>;
using Numbers = std::array<long, 8>;

struct Request {
    std::string path, body;
};

struct Upload : Request {
    Headers headers;
};

struct Bytes {
    char *data = nullptr;
    Bytes() = default;
    Bytes(const Bytes &) : data(new char[100]) {} /* by_hand */
    ~Bytes() { delete[] data; }
};

SITE void use(const void *object) { __asm__ volatile("" : : "r"(object) : "memory"); }
SITE void take_headers(EITHER(Headers, const Headers &) headers) { use(&headers); }
SITE void take_request(EITHER(Request, const Request &) request) { use(&request); }
SITE void take_upload(EITHER(Upload, const Upload &) upload) { use(&upload); }
SITE void take_bytes(EITHER(Bytes, const Bytes &) bytes) { use(&bytes); }
SITE void take_name(EITHER(const std::string &, std::string_view) name) { use(&name); }
SITE void call(const std::function<long()> &function) { use(&function); }

SITE void by_value(const Headers &headers) { take_headers(headers); /* by_value */ }

SITE void large_copy(const Headers &headers) {
    take_headers(headers); /* large_copy */
    use(headers.data());
}

SITE EITHER(std::string, const std::string &) path_of(const Request &request) {
    return request.path; /* getter */
}

SITE void getter(const Request &request) {
    const std::string &path = path_of(request);
    use(path.data());
    use(&request);
}

SITE void own_class(const Request &request) { take_request(request); /* own_class */ }

SITE void derived_class(const Upload &upload) { take_upload(upload); /* derived_class */ }

SITE void assigned(const Request &request) {
    EITHER(Request last, const Request &last = request);
    EITHER(last = request, ); /* assigned */
    use(&last);
}

SITE void by_hand(const Bytes &bytes) { take_bytes(bytes); }

SITE void member(const std::string &text) {
    Request request = {text, text}; /* member */
    use(&request);
}

SITE void literal() { take_name("a name that is too long to be stored inline"); /* literal */ }

SITE void temporary() {
    HOISTED std::vector<double> scratch;
    scratch.clear();
    scratch.resize(300); /* temporary */
    use(scratch.data());
}

SITE void growing() {
    HOISTED std::vector<int> found;
    found.clear();
    for (int i = 0; i < 20; i++) found.push_back(i); /* growing */
    use(found.data());
}

SITE void joined(const std::string &folder) {
#ifdef ADVISED
    static std::string path;
    path.clear();
    path.append(folder).append("/").append(folder);
#else
    std::string path = folder + "/" + folder; /* joined */
#endif
    use(&path);
}

SITE void summed(std::string &log) {
    if (log.size() > 50000) log.resize(100);
    EITHER(log = log + "one more line", log += "one more line"); /* summed */
}

SITE void cached(std::vector<std::string> &cache) {
    cache[rand() % cache.size()] = std::string(100, 'v'); /* cached */
    use(&cache);
}

SITE void own_member(const Request &request) {
    Upload upload = {request, {}}; /* own_member */
    use(&upload);
}

SITE void boxed() {
    auto numbers = EITHER(std::make_unique<Numbers>(), Numbers()); /* boxed */
    use(&numbers);
}

SITE void callback() {
    auto sum = [numbers = Numbers()] { return numbers[0]; };
    call(EITHER(sum, std::ref(sum))); /* callback */
}

SITE void nodes() {
    std::map<int, int> counts;
    for (int entry = 0; entry < 5; entry++) counts[entry] += std::max(entry, 1); /* nodes */
    use(&counts);
}

int main(int argc, char **argv) {
    const std::string name = argc == 2 ? argv[1] : "", text(100, 't');
    const Headers headers(10, text), many(3000, text);
    const Request request = {text, text};
    const Upload upload = {request, headers};
    const Bytes bytes;
    std::string log = text;
    Headers cache(4000);
    for (int i = 0; i < 20000; i++) {
        if (name == "by_value") by_value(headers);
        if (name == "large_copy" && i < 50) large_copy(many);
        if (name == "getter") getter(request);
        if (name == "own_class") own_class(request);
        if (name == "derived_class") derived_class(upload);
        if (name == "assigned") assigned(request);
        if (name == "by_hand") by_hand(bytes);
        if (name == "member") member(text);
        if (name == "literal") literal();
        if (name == "temporary") temporary();
        if (name == "growing") growing();
        if (name == "joined") joined(text);
        if (name == "summed") summed(log);
        if (name == "cached") cached(cache);
        if (name == "own_member") own_member(request);
        if (name == "boxed") boxed();
        if (name == "callback") callback();
        if (name == "nodes") nodes();
    }
}
