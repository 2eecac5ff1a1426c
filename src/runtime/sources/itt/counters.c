/* counters.c: ITT's counters become user counters. */
#include "runtime/base/arena.h"
#include "runtime/sources/annotations/user_counters.h"
#include "runtime/sources/itt/collector.h"

typedef unsigned long long amount;

static struct user_counter *user_counter_named(const char *name, const char *domain) {
    return user_counter_of(name_of(name), domain && *domain ? name_of(domain) : NULL);
}

static struct user_counter *user_counter_behind(struct itt_counter *counter) {
    if (counter && !LOAD_ACQUIRE(counter->spare))
        STORE_RELEASE(counter->spare, user_counter_named(counter->name, counter->domain));
    return counter ? counter->spare : NULL;
}

/* One handle for each user counter and type, so that creating them over and over takes no more
 * memory. */
static struct itt_counter *counter_create_typed(const char *text, const char *domain, int type) {
    struct name *name = name_of(text);
    struct user_counter *user_counter = user_counter_named(name->text, domain);
    struct itt_counter *fresh = NULL;
    for (void **link = &name->uses[USE_COUNTERS]; user_counter;) {
        void *there = LOAD_ACQUIRE(*link);
        if (!there) {
            if (!fresh && !(fresh = arena_allocate_inherited(sizeof *fresh))) break;
            *fresh = (struct itt_counter){.name = name->text, .type = type, .spare = user_counter};
            if (COMPARE_SWAP(*link, there, fresh)) return fresh;
        }
        struct itt_counter *counter = there;
        if (counter->spare == user_counter && counter->type == type) return counter;
        link = &counter->next;
    }
    return NULL;
}

static struct itt_counter *counter_create(const char *name, const char *domain) {
    return counter_create_typed(name, domain, ITT_U64);
}

static struct itt_counter *counter_create_v3(const struct itt_domain *domain, const char *name,
                                             int type) {
    return counter_create_typed(name, domain ? domain->name : NULL, type);
}

static double value_at(const void *value, int type) {
    switch (type) {
    case ITT_S64: return (double)*(const int64_t *)value;
    case ITT_U32: return *(const uint32_t *)value;
    case ITT_S32: return *(const int32_t *)value;
    case ITT_U16: return *(const uint16_t *)value;
    case ITT_S16: return *(const int16_t *)value;
    case ITT_FLOAT: return *(const float *)value;
    case ITT_DOUBLE: return *(const double *)value;
    default: return (double)*(const uint64_t *)value;
    }
}

static void counter_set_value(struct itt_counter *counter, const void *value) {
    if (!counter || !value) return;
    ITT_RECORD(call) user_counter_set(user_counter_behind(counter), value_at(value, counter->type));
}

static void counter_set_value_ex(struct itt_counter *counter, void *clock, amount time,
                                 const void *value) {
    (void)clock, (void)time;
    counter_set_value(counter, value);
}

static void add(struct user_counter *user_counter, double change) {
    ITT_RECORD(call) user_counter_add(user_counter, change);
}

static void counter_inc_delta(struct itt_counter *counter, amount change) {
    add(user_counter_behind(counter), (double)change);
}

static void counter_dec_delta(struct itt_counter *counter, amount change) {
    add(user_counter_behind(counter), -(double)change);
}

static void counter_inc(struct itt_counter *counter) { counter_inc_delta(counter, 1); }
static void counter_dec(struct itt_counter *counter) { counter_dec_delta(counter, 1); }

static void counter_inc_delta_v3(const struct itt_domain *domain, const struct itt_string *name,
                                 amount change) {
    add(user_counter_of(itt_string_name(name), itt_domain_name(domain)), (double)change);
}

static void counter_dec_delta_v3(const struct itt_domain *domain, const struct itt_string *name,
                                 amount change) {
    add(user_counter_of(itt_string_name(name), itt_domain_name(domain)), -(double)change);
}

static void counter_inc_v3(const struct itt_domain *domain, const struct itt_string *name) {
    counter_inc_delta_v3(domain, name, 1);
}

static void counter_dec_v3(const struct itt_domain *domain, const struct itt_string *name) {
    counter_dec_delta_v3(domain, name, 1);
}

const struct itt_function itt_counter_functions[] = {
    ITT_FUNCTION(counter_create),
    ITT_FUNCTION(counter_create_typed),
    ITT_FUNCTION(counter_create_v3),
    ITT_FUNCTION(counter_set_value),
    ITT_FUNCTION(counter_set_value_ex),
    ITT_ALIAS(counter_set_value_v3, counter_set_value),
    ITT_FUNCTION(counter_inc),
    ITT_FUNCTION(counter_dec),
    ITT_FUNCTION(counter_inc_delta),
    ITT_FUNCTION(counter_dec_delta),
    ITT_FUNCTION(counter_inc_v3),
    ITT_FUNCTION(counter_dec_v3),
    ITT_FUNCTION(counter_inc_delta_v3),
    ITT_FUNCTION(counter_dec_delta_v3),
    {0},
};
