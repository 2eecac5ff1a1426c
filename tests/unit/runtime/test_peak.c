/* The heap's peak and each site's part of it, against a model that copies every site's live bytes
 * whenever the peak rises. */
#include <pthread.h>

#include "harness.h"
#include "runtime/sources/heap/heap_metrics.h"

enum { SITES = 12, MAX_THREADS = 6, BLOCKS = 200 };

struct amount {
    int64_t count, bytes;
};

struct test_block {
    uint64_t size;
    size_t site;
    bool is_live;
};

/* What a thread context has of a heap. */
static struct writer {
    _Alignas(CACHE_LINE) struct site_counters counters[SITES];
    struct thread_delta delta;
} writers[MAX_THREADS];

static struct gauge gauge;

static struct model {
    struct test_block blocks[BLOCKS];
    struct amount live[SITES];
    struct amount at_peak[SITES];
    int64_t total, peak;
} model;

static void new_heap(void) {
    memset(writers, 0, sizeof writers);
    model = (struct model){0};
    assert_int_not_equal(heap_metrics_declare("TEST", NULL, &gauge), 0);
}

/* As the format tells readers to: see METRIC_AT_PEAK. */
static struct amount read_at_peak(size_t site) {
    uint64_t count = 0;
    uint64_t bytes = 0;
    for (size_t i = 0; i < MAX_THREADS; i++) {
        const uint64_t *columns = writers[i].counters[site].columns;
        bool is_saved = columns[PEAK_STAMP] == (uint64_t)gauge.record->peak;
        count += is_saved ? columns[PEAK_COUNT] : columns[ALLOC_COUNT] - columns[FREED_COUNT];
        bytes += is_saved ? columns[PEAK_BYTES] : columns[ALLOC_BYTES] - columns[FREED_BYTES];
    }
    return (struct amount){(int64_t)count, (int64_t)bytes};
}

static void assert_sites_at_peak(void) {
    for (size_t site = 0; site < SITES; site++) {
        assert_int_equal(read_at_peak(site).bytes, model.at_peak[site].bytes);
        assert_int_equal(read_at_peak(site).count, model.at_peak[site].count);
    }
}

/* The stated bound: the true peak is at most `peak_error` above the sum of the sites' parts. */
static void assert_within_bound(int64_t true_peak, uint64_t threads) {
    int64_t sum = 0;
    for (size_t site = 0; site < SITES; site++) sum += read_at_peak(site).bytes;
    assert_in_range(true_peak - sum, 0, gauge.record->peak_error);
    assert_in_range(gauge.record->peak_error, 0, (2 * threads + 1) * GAUGE_BATCH);
}

/* `is_inline` takes the steps of the hooks' inline path. */
static void allocate(struct writer *writer, struct test_block block, bool is_inline) {
    struct site_counters *counters = &writer->counters[block.site];
    if (!is_inline) {
        heap_metrics_allocate(&gauge, &writer->delta, counters, 1, block.size);
        return;
    }
    heap_metrics_credit_allocation(&gauge, counters, 1, block.size);
    if (!gauge_try_rise(&gauge, &writer->delta, block.size)) gauge_rise(&gauge, &writer->delta, 0);
}

static void release(struct writer *writer, struct test_block block, bool is_inline) {
    struct site_counters *counters = &writer->counters[block.site];
    if (is_inline && gauge_try_fall(&writer->delta, block.size))
        heap_metrics_credit_free(&gauge, counters, 1, block.size, false);
    else
        heap_metrics_free(&gauge, &writer->delta, counters, 1, block.size, false);
}

static void model_add(struct test_block block, int64_t sign) {
    if (!block.is_live) return;
    model.live[block.site].count += sign;
    model.live[block.site].bytes += sign * (int64_t)block.size;
    model.total += sign * (int64_t)block.size;
}

/* Allocates, frees or resizes a block, whichever writer made it. */
static void random_call(struct writer *writer, uint64_t max_size, uint64_t *seed) {
    struct test_block *block = &model.blocks[random_below(seed, BLOCKS)];
    struct test_block old = *block;
    block->size = random_below(seed, max_size + 1);
    block->site = random_below(seed, SITES);
    block->is_live = !old.is_live || random_below(seed, 4) == 0;
    if (!old.is_live)
        allocate(writer, *block, random_below(seed, 2));
    else if (!block->is_live)
        release(writer, old, random_below(seed, 2));
    else
        heap_metrics_resize(
            &gauge, &writer->delta, (struct heap_change){&writer->counters[old.site], 1, old.size},
            (struct heap_change){&writer->counters[block->site], 1, block->size}, false);
    model_add(old, -1);
    model_add(*block, 1);
}

/* From sizes that make ties common to sizes beyond a batch. */
static const uint64_t max_sizes[] = {1, 8, 300, 5000, GAUGE_BATCH, 8 * GAUGE_BATCH};

static void update_exact_peak(void) {
    if (model.total <= model.peak) return;
    model.peak = model.total;
    memcpy(model.at_peak, model.live, sizeof model.live);
}

static void one_thread_has_the_exact_peak_after_every_call(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (size_t run = 0; run < 2 * COUNT_OF(max_sizes); run++) {
        new_heap();
        /* Small steps above a large heap take a path of their own, which reads no clock. */
        struct test_block large = {.size = run % 2 << 20, .is_live = run % 2};
        if (large.is_live) allocate(&writers[0], large, false);
        model_add(large, 1);
        update_exact_peak();
        for (int i = 0; i < 10000; i++) {
            random_call(&writers[0], max_sizes[run / 2], &seed);
            update_exact_peak();
            assert_int_equal(gauge.record->peak, model.peak);
            assert_sites_at_peak();
        }
        assert_int_equal(gauge.record->peak_error, 0);
    }
}

/* Writers take turns on one thread, so the true peak is known and each run is the same. The sites'
 * parts must also be those of one real moment: when the recorded peak last rose. */
static void several_writers_stay_within_the_bound_after_every_call(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (size_t run = 0; run < (MAX_THREADS - 1) * COUNT_OF(max_sizes); run++) {
        size_t threads = 2 + run / COUNT_OF(max_sizes);
        new_heap();
        for (int i = 0; i < 5000; i++) {
            int64_t recorded = gauge.record->peak;
            struct writer *writer = &writers[random_below(&seed, threads)];
            if (random_below(&seed, 3000) == 0)
                gauge_leave(&gauge, &writer->delta); /* and it goes on, as a destructor would */
            else
                random_call(writer, max_sizes[run % COUNT_OF(max_sizes)], &seed);
            if (model.total > model.peak) model.peak = model.total;
            if (gauge.record->peak != recorded)
                memcpy(model.at_peak, model.live, sizeof model.live);
            assert_sites_at_peak();
            assert_within_bound(model.peak, threads);
        }
    }
}

enum { ROUNDS = 30, RACING_SIZE = 700, BLOCKS_PER_ROUND = 500 };

static pthread_barrier_t all_allocated;

/* Each round is larger than the last, and all threads hold their blocks at its barrier. */
static void *race(void *writer) {
    for (size_t round = 1; round <= ROUNDS; round++) {
        for (size_t i = 0; i < round * BLOCKS_PER_ROUND; i++)
            allocate(writer, (struct test_block){RACING_SIZE, i % SITES, true}, i % 2);
        pthread_barrier_wait(&all_allocated);
        for (size_t i = 0; i < round * BLOCKS_PER_ROUND; i++)
            release(writer, (struct test_block){RACING_SIZE, i % SITES, true}, i % 2);
    }
    gauge_leave(&gauge, &((struct writer *)writer)->delta);
    return NULL;
}

static void racing_threads_stay_within_the_bound(void **state) {
    (void)state;
    new_heap();
    pthread_t threads[MAX_THREADS];
    pthread_barrier_init(&all_allocated, NULL, MAX_THREADS);
    for (size_t i = 0; i < MAX_THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, race, &writers[i]), 0);
    for (size_t i = 0; i < MAX_THREADS; i++) assert_int_equal(pthread_join(threads[i], NULL), 0);
    assert_within_bound(MAX_THREADS * ROUNDS * BLOCKS_PER_ROUND * RACING_SIZE, MAX_THREADS);
    assert_int_equal(gauge.published, 0);
}

int main(void) {
    /* The gauge takes other paths once the process has had a second thread. */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_thread_has_the_exact_peak_after_every_call),
        cmocka_unit_test(racing_threads_stay_within_the_bound),
        cmocka_unit_test(one_thread_has_the_exact_peak_after_every_call),
        cmocka_unit_test(several_writers_stay_within_the_bound_after_every_call),
    };
    return cmocka_run_group_tests(tests, runtime_start, runtime_stop);
}
