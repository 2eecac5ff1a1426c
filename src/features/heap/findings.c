/* findings.c: PEAK, for the place that held most when the heap was largest. */
#include "base/text.h"
#include "features/heap/feature.h"
#include "report/advice.h"

/* Below this size, a block's header and the pointer to it are a large part of its cost. */
enum { SMALL_BLOCK = 64, FEW_BLOCKS = 4 };

void find_peak(struct report *report, struct findings *findings, const struct finding_kind *kind) {
    size_t first = findings->list.count;
    findings_by_site(report, findings, kind);
    if (findings->list.count > first)
        text_append(&findings->list.items[first].text, "%s", heap_peak_suffix(report));
}

static const struct advice_rule few_blocks[] = {
    {"std::*vector<* std::*basic_string<*",
     "work on it in pieces, use smaller elements, or reserve() its exact size", LANGUAGE_CPP},
    {NULL, "work on it in pieces, as with an iterator, or drop it sooner", LANGUAGE_RUST},
    {NULL, .advice = "work on this data in pieces, or ask for less"},
    {0},
};

static const struct advice_rule small_blocks[] = {
    {"std::*map<* std::*set<* std::*list<*",
     "each entry is a block: hold fewer, or use a std::vector", LANGUAGE_CPP},
    {"std::*basic_string<*", "hold fewer strings, or share them with std::string_view",
     LANGUAGE_CPP},
    {"new operator-new std::make_unique<* std::make_shared<*",
     "hold fewer at once, or keep them by value in one std::vector", LANGUAGE_CPP},
    {"boxed.rs rc.rs sync.rs", "hold fewer at once, or keep them by value in one Vec",
     LANGUAGE_RUST},
    {NULL, "hold fewer at once: work in batches, and keep only what is needed", LANGUAGE_CPP},
    {NULL, "hold fewer at once: work in batches, and keep only what is needed", LANGUAGE_RUST},
    {NULL, .advice = "hold fewer at once, or keep these small blocks in one array"},
    {0},
};

static const struct advice_rule large_blocks[] = {
    {"new", .advice = "hold fewer at once, or delete each object sooner"},
    {"new[]", .advice = "hold fewer at once, or delete[] each array sooner"},
    {"std::*", "hold fewer at once: move in place of copying, or end their scope sooner",
     LANGUAGE_CPP},
    {NULL, "hold fewer at once: borrow in place of clone(), or drop them sooner", LANGUAGE_RUST},
    {NULL, "hold fewer at once, or deallocate each array sooner", LANGUAGE_FORTRAN},
    {NULL, .advice = "hold fewer at once, or free each block sooner"},
    {0},
};

/* No saving is promised: how far the peak falls depends on the heap's next highest moment. */
void advise_peak(struct report *report, struct finding *finding) {
    const struct sums *sums = finding->sites->by_frame;
    int64_t blocks = sums_columns(sums) > 1 ? sums_value(sums, finding->frame, 1) : 0;
    if (blocks <= 0) return;
    const struct advice_rule *rules = blocks <= FEW_BLOCKS                     ? few_blocks
                                      : finding->value / blocks <= SMALL_BLOCK ? small_blocks
                                                                               : large_blocks;
    finding->advice = xstrdup(advice_choose(report, finding, rules, ADVICE_OUTERMOST));
}
