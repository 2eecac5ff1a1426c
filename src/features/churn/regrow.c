/* regrow.c: the REGROW finding: which buffers grow by copying, and how much to reserve for them. */
#include <math.h>

#include "base/text.h"
#include "features/churn/feature.h"
#include "features/churn/places.h"
#include "features/lifetimes/growth.h"
#include "model/attribution/readable.h"

enum {
    NOTABLE_BYTES = 4 << 20,
    NOTABLE_STEPS = 1000,
    MAX_FINDINGS = 2,
    COPIES_PER_STAKE = 4, /* copying so many bytes weighs as much as holding one */
    QUANTILES = 50,
    /* Above this, the C library maps each block anew, which is slower than growing a small one. */
    LARGEST_TEMPORARY = 128 << 10,
    SPARE_BYTES = 1 << 20, /* that temporary buffers may leave unused at any moment */
    LONGEST_TYPE = 40,
};
/* What is reserved may add up to this many times what the buffers end with. */
static const double MAX_EXCESS = 1.5;

/* The buffers of one kind that grow at a place. */
struct buffers {
    struct operation operation;
    uint32_t main_path;
    bool *paths;
    struct growth growth;
    int64_t all_allocations; /* at their places, with those of elements and nodes */
    size_t place_count;
    bool has_line;
};

static bool is_same_kind(const struct operation *a, const struct operation *b) {
    return a->container == b->container && a->element_bits == b->element_bits;
}

/* `regrown` is each path's regrown_bytes. Marks the places in `covered`. */
static struct buffers buffers_at(const struct allocations *allocations, const int64_t *regrown,
                                 uint32_t place, bool *covered) {
    struct ranking paths = allocations_around(allocations, place);
    struct buffers buffers = {.paths = xcalloc(allocations->profile->paths.nodes.count, 1)};
    VEC_EACH(path, paths)
        if (allocations_place(allocations, path->row) == place &&
            (!buffers.main_path || regrown[path->row] > regrown[buffers.main_path]))
            buffers.main_path = path->row;
    buffers.has_line = allocations->profile->frames.items[place].line != 0;
    buffers.operation = operation_at(allocations->operations, buffers.main_path);
    VEC_EACH(path, paths) {
        uint32_t own_place = allocations_place(allocations, path->row);
        buffers.place_count += !covered[own_place];
        covered[own_place] = true;
        buffers.all_allocations += path->value;
        struct operation operation = operation_at(allocations->operations, path->row);
        if (!is_same_kind(&operation, &buffers.operation)) continue;
        buffers.paths[path->row] = true;
    }
    buffers.growth = growth_of(allocations->report->selection, buffers.paths);
    VEC_FREE(paths);
    return buffers;
}

/* The largest size that some buffer reached and that all of them can afford. */
static uint64_t size_to_reserve(const struct allocations *allocations,
                                const struct buffers *buffers) {
    const struct growth *growth = &buffers->growth;
    double grown = (double)growth->buffers;
    /* Those that never outgrew their first block would get the reserve as well. */
    double all = grown + (double)growth->ungrown;
    /* Without lines, the function's other blocks cannot be told from those. */
    if (!buffers->has_line && buffers->operation.container == CONTAINER_PLAIN) all = grown;
    struct short_lived gone = short_lived_of(allocations->report->selection, buffers->paths);
    bool are_temporary = (double)(gone.count - gone.regrown_count) >= 0.9 * all;
    uint64_t sizes[QUANTILES];
    for (size_t i = 0; i < QUANTILES; i++)
        sizes[i] = growth_final_size(growth, (double)(i + 1) / QUANTILES);
    for (size_t choice = QUANTILES; choice--;) {
        double size = (double)sizes[choice];
        double needed = (all - grown) * (double)growth->first_size;
        double reserved = (all - grown) * size;
        /* Each quantile stands for the buffers above it, so that one giant does not count as many.
         */
        for (size_t i = 0; i < QUANTILES; i++) {
            double own = (double)sizes[i ? i - 1 : 0];
            needed += grown / QUANTILES * own;
            reserved += grown / QUANTILES * fmax(own, size);
        }
        if (reserved <= MAX_EXCESS * needed || (are_temporary && size <= LARGEST_TEMPORARY &&
                                                size * (double)gone.alive <= SPARE_BYTES))
            return sizes[choice];
    }
    return 0;
}

/* What to write between the parentheses; NULL if neither the elements' size nor type is known. */
static char *capacity_text(const struct profile *profile, const struct operation *operation,
                           uint64_t bytes) {
    uint64_t capacity = operation_capacity(operation, bytes);
    if (capacity) return text_format("%ju", (uintmax_t)capacity);
    char *type = operation_element_type(profile, operation);
    char *name = type ? readable_name(type, LONGEST_TYPE) : NULL;
    char *text = NULL;
    if (name && strlen(name) <= LONGEST_TYPE && !strstr(name, "<>") && !strpbrk(name, "({"))
        text = text_format(operation->is_rust ? "%ju / size_of::<%s>()" : "%ju / sizeof(%s)",
                           (uintmax_t)bytes, name);
    free(name);
    free(type);
    return text;
}

static char *rust_advice(const struct operation *operation, const char *capacity) {
    const char *noun = operation->noun;
    if (operation->action == ACTION_FORMAT)
        return text_format("write! into a String::with_capacity(%s)", capacity);
    if (operation->action == ACTION_COLLECT)
        return text_format("extend a %s::with_capacity(%s) in place of collect()", noun, capacity);
    return text_format("reserve room with %s::with_capacity(%s)", noun, capacity);
}

/* NULL if there is no number to give. */
static char *reserve_advice(const struct profile *profile, const struct buffers *buffers,
                            uint64_t bytes) {
    const struct operation *operation = &buffers->operation;
    struct figure size = units_exact((int64_t)bytes);
    /* Without debug information, an inlined container looks like a call of operator new. */
    if (operation->container == CONTAINER_PLAIN && !buffers->growth.realloc_count &&
        !buffers->has_line)
        return text_format("reserve room for %s bytes before filling it", size.text);
    if (operation->container == CONTAINER_PLAIN)
        return text_format("reserve %s bytes in the first allocation", size.text);
    if (operation->container == CONTAINER_LINE)
        return text_format("give getline a buffer of %s bytes to start with", size.text);
    char *capacity = capacity_text(profile, operation, bytes);
    char *advice = NULL;
    if (capacity && operation->is_rust)
        advice = rust_advice(operation, capacity);
    else if (capacity)
        advice = text_format("call reserve(%s) %sbefore filling the %s", capacity,
                             operation->action == ACTION_RESERVE ? "once, " : "", operation->noun);
    else if (operation->container != CONTAINER_HASH_TABLE)
        advice = text_format("reserve room for %s bytes of elements%s", size.text,
                             operation->is_rust ? ", by with_capacity()" : "");
    free(capacity);
    return advice;
}

/* For buffers that have no reserve, or none within the program's reach; otherwise NULL. */
static const char *other_advice(const struct operation *operation) {
    switch (operation->container) {
    case CONTAINER_LINE:
        return operation->is_rust ? "call read_line with one String that is reused" : NULL;
    case CONTAINER_PLAIN:
    case CONTAINER_VECTOR:
    case CONTAINER_STRING:
    case CONTAINER_HASH_TABLE: return NULL;
    case CONTAINER_STREAM: return "reuse one stream, or append to a std::string instead";
    case CONTAINER_C_STRING: return "format with snprintf, into a buffer that is reused";
    case CONTAINER_FORMATTED: return "call format_to, with one string that is reused";
    case CONTAINER_DEQUE: return "use a vector if it grows at one end only";
    default: return "the library grows these; reuse its objects, or tell it the size if you can";
    }
}

static void advise(const struct allocations *allocations, const struct buffers *buffers,
                   struct finding *finding) {
    enum { SMALLEST_SHARE = 4 };
    const struct growth *growth = &buffers->growth;
    const struct operation *operation = &buffers->operation;
    finding->advice = allocations_advise_lines(allocations, buffers->main_path);
    if (!finding->advice && other_advice(operation))
        finding->advice = xstrdup(other_advice(operation));
    if (finding->advice || !growth->buffers) return;
    uint64_t bytes = size_to_reserve(allocations, buffers);
    bool then_doubles = growth_creeps(growth) && operation->container == CONTAINER_PLAIN;
    int64_t saved = bytes ? growth_saved_steps(growth, bytes, then_doubles) : 0;
    bool is_worthwhile = saved * SMALLEST_SHARE >= growth->count;
    if (is_worthwhile) finding->advice = reserve_advice(allocations->profile, buffers, bytes);
    if (finding->advice) {
        if (then_doubles) text_append(&finding->advice, ", and double it when it is full");
        int64_t all = buffers->all_allocations;
        finding->saving = (struct saving){.unit = UNIT_COUNT,
                                          .amount = saved < all ? saved : all,
                                          .of = all,
                                          .marks = sums_marks(finding->sites->by_frame, 0)};
    } else if (growth_creeps(growth)) {
        finding->advice = xstrdup("double its capacity when it is full, not a step at a time");
    } else if (!is_worthwhile) {
        finding->advice = xstrdup("their sizes vary widely; reserve what each one will need");
    } else {
        finding->advice =
            text_format("reserve room for its entries with %s::with_capacity()", operation->noun);
    }
}

static const char *noun_of(const struct operation *operation) {
    bool has_own =
        operation->container == CONTAINER_VECTOR || operation->container == CONTAINER_STRING ||
        operation->container == CONTAINER_HASH_TABLE || operation->container == CONTAINER_STREAM;
    return has_own ? operation->noun : "buffer";
}

static double stake_for(int64_t bytes, int64_t steps) {
    return (double)bytes / COPIES_PER_STAKE + stake_of(UNIT_COUNT, steps);
}

static struct finding describe(const struct allocations *allocations, const struct buffers *buffers,
                               struct finding finding) {
    struct screen *screen = &allocations->report->screen;
    const struct metric *metric = sums_metric(finding.sites->by_frame, 0);
    const struct growth *growth = &buffers->growth;
    finding.metric = metric->name;
    finding.value = growth->bytes;
    finding.stake = stake_for(growth->bytes, growth->count);
    uint32_t marks = sums_marks(finding.sites->by_frame, 0);
    finding.text =
        text_format("%s outgrown", screen_figure(screen, metric, growth->bytes, marks).text);
    if (growth->buffers)
        text_append(
            &finding.text, " in %s %s%s",
            metric_figure(&(struct metric){.unit = UNIT_COUNT}, growth->buffers, marks).text,
            noun_of(&buffers->operation), units_plural(growth->buffers));
    if (buffers->place_count > 1)
        text_append(&finding.text, ", on %zu lines", buffers->place_count);
    advise(allocations, buffers, &finding);
    return finding;
}

/* The places by what is at stake. One buffer may grow on several lines, none notable alone. */
static struct ranking rank_places(const struct sums *by_frame) {
    enum { FEW_LINES = 8 };
    struct ranking ranking = sums_rank(by_frame);
    size_t kept = 0;
    VEC_EACH(place, ranking) {
        int64_t steps = sums_columns(by_frame) > 1 ? sums_value(by_frame, place->row, 1) : 0;
        if (place->value >= NOTABLE_BYTES / FEW_LINES || steps >= NOTABLE_STEPS / FEW_LINES)
            ranking.items[kept++] =
                (struct ranked){place->row, (int64_t)fmin(stake_for(place->value, steps), 0x1p62)};
    }
    ranking.count = kept;
    ranking_sort(&ranking);
    return ranking;
}

void regrow_find(struct report *report, struct findings *findings,
                 const struct finding_kind *kind) {
    enum { MAX_TRIED = 8, SMALLEST_SHARE = 20 };
    const struct metric *metric = report_metric(report, "regrown_bytes");
    if (!metric || !report_metric(report, "alloc_count") || !sums_total(report->selection, metric))
        return;
    struct sites *sites = sites_new(report, metric, true);
    VEC_PUSH(findings->owned, sites);
    struct ranking ranking = rank_places(sites->by_frame);
    if (!ranking.count) {
        VEC_FREE(ranking);
        return;
    }
    struct allocations allocations = allocations_read(report);
    int64_t *regrown = sums_by_path(report->selection, metric);
    bool *covered = xcalloc(report->profile->frames.count, sizeof *covered);
    size_t found = 0;
    size_t tried = 0;
    VEC_EACH(place, ranking) {
        if (covered[place->row]) continue;
        if (found == MAX_FINDINGS || tried++ == MAX_TRIED ||
            (found && place->value < ranking.items[0].value / SMALLEST_SHARE))
            break;
        struct buffers buffers = buffers_at(&allocations, regrown, place->row, covered);
        if (buffers.growth.bytes >= NOTABLE_BYTES || buffers.growth.count >= NOTABLE_STEPS) {
            struct finding finding = {.kind = kind, .sites = sites, .frame = place->row};
            VEC_PUSH(findings->list, describe(&allocations, &buffers, finding));
            found++;
        }
        free(buffers.paths);
    }
    free(covered);
    free(regrown);
    allocations_free(&allocations);
    VEC_FREE(ranking);
}
