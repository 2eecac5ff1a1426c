/* The numbers of blocks in each size class are exact, and the samples are asked only how a buffer
 * grows, which a few of them tell. From that follows how many steps one buffer makes in a class at
 * most, and so how many buffers made the class's steps at least. */
#include "features/lifetimes/growth.h"

#include <math.h>

#include "features/lifetimes/lifetimes.h"
#include "model/process_groups.h"
#include "model/sums.h"

static const double SLOWEST_FACTOR = 1.2;
static const double DOUBLING = 1.9; /* with a header or a terminator, the factor is not quite 2 */

/* The exact figures of a size class. */
struct class_blocks {
    double made, made_bytes, freed, freed_bytes;
};

struct estimate {
    struct growth *growth;
    struct class_blocks blocks[SIZE_CLASSES]; /* of the paths that grow something */
    double timed[SIZE_CLASSES];               /* the freed ones whose sites have samples */
    size_t top;                               /* the last class that has any */
    double increment;                         /* in bytes, if buffers grow by a constant one */
};

/* A step makes size * factor + increment of a size. One of the two has no effect. */
struct rule {
    double factor, increment;
};

static int64_t whole(double value) { return (int64_t)fmin(round(value), 0x1p62); }
static double class_limit(size_t size_class) { return ldexp(8, (int)size_class); }
static double class_start(size_t size_class) {
    return size_class ? class_limit(size_class - 1) + 1 : 1;
}

static bool has_steps(const struct growth_class *steps) {
    return steps->bytes > 0 && steps->new_bytes > steps->bytes;
}

static double mean_increment(const struct growth_class *steps) {
    return (steps->new_bytes - steps->bytes) / steps->count;
}

static void read_blocks(const struct selection *selection, bool *paths,
                        struct class_blocks *blocks) {
    static const char *const names[] = {"alloc_count", "alloc_bytes", "freed_count", "freed_bytes"};
    struct selection narrowed = *selection;
    narrowed.paths = paths ? paths : selection->paths;
    const struct metric *metrics[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!(metrics[i] = selection_measured(selection, names[i]))) return;
    struct sums *sums = sums_gather(&narrowed, metrics, COUNT_OF(metrics), BY_SIZE_CLASS);
    for (size_t c = 0; c < SIZE_CLASSES; c++)
        blocks[c] =
            (struct class_blocks){(double)sums_value(sums, c, 0), (double)sums_value(sums, c, 1),
                                  (double)sums_value(sums, c, 2), (double)sums_value(sums, c, 3)};
    sums_free(sums);
}

/* Sites without samples take after the others of their class. */
static void read_steps(struct estimate *e, const struct selection *selection, const bool *growing) {
    struct growth *growth = e->growth;
    bool *groups = process_groups_whole(selection);
    VEC_EACH(row, selection->profile->lifetimes)
        if (growing[row->path] && lifetime_is_selected(selection, groups, row))
            e->timed[row->size_class] += (double)row->count;
    double timed = 0;
    double by_realloc = 0;
    VEC_EACH(row, selection->profile->lifetimes) {
        size_t c = row->size_class;
        if (!row->grown_at || !growing[row->grown_at] ||
            !lifetime_is_selected(selection, groups, row))
            continue;
        double scale = growing[row->path] ? fmax(1, e->blocks[c].freed / e->timed[c]) : 1;
        struct growth_class *steps = &growth->classes[c];
        steps->count += scale * (double)row->count;
        steps->bytes += scale * (double)row->bytes;
        steps->new_bytes += scale * (double)row->new_bytes;
        if (row->largest > steps->largest) steps->largest = row->largest;
        timed += (double)row->count;
        by_realloc += row->by_realloc ? (double)row->count : 0;
    }
    free(groups);
    growth->realloc_count = timed ? whole((double)growth->count * by_realloc / timed) : 0;
}

/* The increment of the busiest class, unless increments rise with the sizes, as under a factor. */
static double constant_increment(const struct growth_class *classes) {
    const struct growth_class *busiest = NULL;
    for (const struct growth_class *steps = classes; steps < classes + SIZE_CLASSES; steps++)
        if (has_steps(steps) && (!busiest || steps->count > busiest->count)) busiest = steps;
    if (!busiest) return 0;
    double rise = 0;
    double run = 0;
    for (const struct growth_class *steps = classes; steps < classes + SIZE_CLASSES; steps++) {
        if (!has_steps(steps)) continue;
        double apart = log(steps->bytes / steps->count / (busiest->bytes / busiest->count));
        rise += steps->count * apart * log(mean_increment(steps) / mean_increment(busiest));
        run += steps->count * apart * apart;
    }
    bool is_constant = run ? 5 * rise < run : busiest->new_bytes < 1.05 * busiest->bytes;
    return is_constant ? mean_increment(busiest) : 0;
}

static struct rule rule_of(const struct estimate *e, const struct growth_class *steps) {
    if (e->increment && fabs(log2(mean_increment(steps) / e->increment)) <= 1)
        return (struct rule){1, e->increment};
    double factor = steps->new_bytes / steps->bytes;
    /* Rounding to whole bytes outweighs a small factor at the smallest sizes. */
    if (factor < DOUBLING && mean_increment(steps) < 1.5 && steps == e->growth->classes)
        return (struct rule){1, 1};
    return (struct rule){factor, 0};
}

static double steps_between(struct rule rule, double from, double to) {
    return rule.increment ? (to - from) / rule.increment : log(to / from) / log(rule.factor);
}

static double size_after(struct rule rule, double size, double steps) {
    return size * pow(rule.factor, steps) + steps * rule.increment;
}

/* The first size past its class that a buffer of this size grows to. */
static double size_on_leaving(struct rule rule, double size, size_t size_class) {
    double limit = class_limit(size_class);
    return size > limit ? size
                        : size_after(rule, size, floor(steps_between(rule, size, limit)) + 1);
}

/* The most steps that start within the class, and lead up to `end`. */
static double steps_up_to(struct rule rule, size_t size_class, double end) {
    if (size_class && rule.factor >= DOUBLING) return 1;
    /* Sizes are rounded, and so the first may seem to lie just below the class. */
    return fmax(1, floor(steps_between(rule, class_start(size_class), end) + 0.25));
}

/* Buffers may begin anywhere in their first class. The mean of the old sizes tells where. */
static double steps_with_mean(struct rule rule, double mean, double end, double most) {
    double low = 1;
    for (double high = fmin(most, 0x1p40); low < high;) {
        double middle = floor((low + high) / 2);
        double steps = middle + 0.5;
        double its_mean = rule.increment
                              ? end - rule.increment * (steps + 1) / 2
                              : (end - size_after(rule, end, -steps)) / (rule.factor - 1) / steps;
        if (its_mean > mean)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Gives steps to a class in which none was timed. `below` is the last class before it that has
 * some, or NULL. */
static void infer_steps(struct estimate *e, size_t c, struct rule rule,
                        const struct growth_class *below) {
    const struct class_blocks *blocks = &e->blocks[c];
    if (blocks->freed <= 0 || blocks->freed_bytes <= 0 || (e->timed[c] && !below)) return;
    double count = blocks->freed;
    if (c == e->top) {
        count = below && rule.factor < DOUBLING ? fmin(count, blocks->made - below->buffers) : 0;
    } else if (rule.factor >= DOUBLING) {
        size_t next = c + 1;
        while (next < e->top && !e->blocks[next].made) next++;
        count = fmin(count, e->blocks[next].made);
    }
    /* Timed blocks that did not grow overrule this, unless the class lies on the buffers' way. */
    if (count < 1 || (e->timed[c] && (c == e->top || count > 2 * below->count + 1))) return;
    double mean = blocks->freed_bytes / blocks->freed;
    double known =
        below && (double)below->largest >= class_start(c) ? (double)below->largest : mean;
    e->growth->classes[c] = (struct growth_class){
        .count = count,
        .bytes = count * mean,
        .new_bytes = count * size_after(rule, mean, 1),
        .largest = (uint64_t)whole(size_after(rule, fmin(known, class_limit(c)), 1))};
}

/* `most` is the largest number of buffers in the classes below. */
static void count_buffers_in(struct estimate *e, size_t c, struct rule rule, double most) {
    struct growth_class *steps = &e->growth->classes[c];
    const struct class_blocks *blocks = &e->blocks[c];
    double leaving = size_on_leaving(rule, (double)steps->largest, c);
    double end = c < e->top ? leaving : (double)steps->largest;
    /* The last steps are seldom timed, but sizes lie on both sides of their exact mean. */
    if (c == e->top && most && blocks->made > 0 && rule.factor < SLOWEST_FACTOR) {
        double mean = blocks->made_bytes / blocks->made;
        end = fmax(end, fmin(2 * mean - size_after(rule, class_start(c) - 1, 1), class_limit(c)));
    }
    steps->largest = (uint64_t)whole(end);
    double each = steps_up_to(rule, c, end);
    if (!most)
        steps->buffers =
            steps->count / steps_with_mean(rule, steps->bytes / steps->count, end, each);
    else
        steps->buffers =
            fmax(steps->count / steps_up_to(rule, c, leaving), fmin(steps->count / each, most));
}

static void count_buffers(struct estimate *e) {
    struct growth *growth = e->growth;
    const struct growth_class *model = growth->classes; /* the nearest class with timed steps */
    while (!has_steps(model))
        if (++model == growth->classes + SIZE_CLASSES) return;
    e->increment = constant_increment(growth->classes);
    const struct growth_class *below = NULL;
    double most = 0;
    for (size_t c = 0; c < SIZE_CLASSES; c++) {
        struct growth_class *steps = &growth->classes[c];
        if (has_steps(steps)) model = steps;
        struct rule rule = rule_of(e, model);
        if (!steps->count) infer_steps(e, c, rule, below);
        if (!has_steps(steps)) continue;
        count_buffers_in(e, c, rule, most);
        most = fmax(most, steps->buffers);
        if (steps->largest > growth->largest_size) growth->largest_size = steps->largest;
        below = steps;
    }
    growth->buffers = whole(fmax(most, 1));
    for (size_t c = SIZE_CLASSES; c--;)
        if (growth->classes[c].count && growth->classes[c].buffers >= most / 2)
            growth->first_size = whole(growth->classes[c].bytes / growth->classes[c].count);
}

/* Each buffer has one block that no step replaced. Among the many blocks of a buffer that creeps,
 * that one is lost in the samples' error, so only the classes that such buffers begin in count. */
static int64_t count_ungrown(const struct growth *growth, const struct class_blocks *blocks) {
    enum { SMALLEST_SHARE = 16 };
    bool creeps = growth_creeps(growth);
    double last_blocks = 0;
    for (size_t c = 0; c < SIZE_CLASSES; c++) {
        double left = blocks[c].made - growth->classes[c].count;
        if (!creeps || (class_start(c) <= (double)growth->first_size &&
                        left * SMALLEST_SHARE > blocks[c].made))
            last_blocks += left;
    }
    return whole(fmax(0, creeps ? last_blocks : last_blocks - (double)growth->buffers));
}

struct growth growth_of(const struct selection *selection, bool *paths) {
    struct growth growth = {.count = lifetimes_total(selection, paths, "regrown_count"),
                            .bytes = lifetimes_total(selection, paths, "regrown_bytes")};
    size_t path_count = selection->profile->paths.nodes.count;
    int64_t *regrown = sums_by_path(selection, selection_measured(selection, "regrown_count"));
    bool *growing = xcalloc(path_count, sizeof *growing);
    for (size_t path = 0; path < path_count; path++)
        growing[path] = regrown[path] && (!paths || paths[path]);
    struct estimate e = {.growth = &growth};
    read_blocks(selection, growing, e.blocks);
    for (size_t c = 0; c < SIZE_CLASSES; c++)
        if (e.blocks[c].made) e.top = c;
    read_steps(&e, selection, growing);
    count_buffers(&e);
    read_blocks(selection, paths, e.blocks);
    growth.ungrown = count_ungrown(&growth, e.blocks);
    free(growing);
    free(regrown);
    return growth;
}

bool growth_creeps(const struct growth *growth) {
    double slow = 0;
    double all = 0;
    for (const struct growth_class *steps = growth->classes; steps < growth->classes + SIZE_CLASSES;
         steps++) {
        all += steps->count;
        if (steps->new_bytes < SLOWEST_FACTOR * steps->bytes) slow += steps->count;
    }
    return 2 * slow > all;
}

uint64_t growth_final_size(const struct growth *growth, double share) {
    size_t end = SIZE_CLASSES;
    while (end && growth->classes[end - 1].buffers <= (1 - share) * (double)growth->buffers) end--;
    uint64_t size = 0;
    for (size_t c = 0; c < end; c++)
        if (growth->classes[c].largest > size) size = growth->classes[c].largest;
    return size ? size : growth->largest_size;
}

int64_t growth_saved_steps(const struct growth *growth, uint64_t reserved_bytes,
                           bool then_doubles) {
    double count = 0;
    for (const struct growth_class *steps = growth->classes; steps < growth->classes + SIZE_CLASSES;
         steps++) {
        if (steps->bytes < steps->count * (double)reserved_bytes)
            count += steps->count;
        else if (then_doubles)
            count += steps->count - steps->buffers;
    }
    return whole(count);
}
