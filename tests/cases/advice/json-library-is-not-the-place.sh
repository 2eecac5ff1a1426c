#!/bin/sh
# Nearly every block is allocated in nlohmann's JSON headers, which are compiled into the program.
# Findings must be placed in the user's file, and one of them at the line that keeps the parsed documents.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
must() { "$@" 2> errors || fail "expected status 0 from ${1##*/} $2, got $?: $(tail -1 errors)"; }
cat > case.cpp <<'END'
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

using nlohmann::json;

__attribute__((noipa)) size_t count_fields(json document) {
    return document.size();
}

int main() {
    const std::string text = R"({"id": 7, "country": "United Kingdom of Great Britain", "tags": ["a", "b", "c"]})";
    std::vector<json> documents(20000);
    size_t fields = 0;
    for (json &document : documents) {
        document = json::parse(text); // kept
        fields += count_fields(document);
    }
    return fields != 60000;
}
END
must c++ -std=c++17 -O2 -g case.cpp -o case
must "$cairn" run --quiet -o profile -- ./case
must "$cairn" report profile --json > report.json
python3 - "$(grep -n '// kept' case.cpp | cut -d: -f1)" <<'END'
import json, os, sys

findings = json.load(open("report.json"))["findings"]
places = [f"{os.path.basename(f['file'] or '')}:{f['line']}" for f in findings]
if f"case.cpp:{sys.argv[1]}" not in places or not all(place.startswith("case.cpp:") for place in places):
    sys.exit(f"expected every finding in case.cpp, and one at line {sys.argv[1]}, got {places}")
END
