/* entry_points.h: allocators' functions, as X(name, shape, size argument, count argument). */
#pragma once

// clang-format off
#define BUSY_ENTRY_POINTS(X) \
    X(malloc, ALLOCATES, 0, -1) \
    X(calloc, ZEROES, 1, 0) \
    X(realloc, RESIZES, 1, -1) \
    X(free, RELEASES, -1, -1)

#define ALIGNED_ENTRY_POINTS(X) \
    X(memalign, ALLOCATES, 1, -1) \
    X(valloc, ALLOCATES, 0, -1) \
    X(pvalloc, ALLOCATES, 0, -1) \
    X(aligned_alloc, ALLOCATES, 1, -1) \
    X(posix_memalign, STORES, 2, -1)

#define SYSTEM_ENTRY_POINTS(X) BUSY_ENTRY_POINTS(X) ALIGNED_ENTRY_POINTS(X)

#define SYSTEM_SECOND_NAMES(X) \
    X(__libc_malloc, ALLOCATES, 0, -1) \
    X(__libc_calloc, ZEROES, 1, 0) \
    X(__libc_realloc, RESIZES, 1, -1) \
    X(__libc_free, RELEASES, -1, -1) \
    X(__libc_memalign, ALLOCATES, 1, -1) \
    X(__libc_valloc, ALLOCATES, 0, -1) \
    X(__libc_pvalloc, ALLOCATES, 0, -1)

/* Hooked only in a library that also supplies malloc: elsewhere they end in a call to it. */
#define STANDARD_ENTRY_POINTS(X) \
    X(_Znwm, MAY_THROW, 0, -1) \
    X(_ZnwmRKSt9nothrow_t, MAY_THROW, 0, -1) \
    X(_ZnwmSt11align_val_t, MAY_THROW, 0, -1) \
    X(_ZnwmSt11align_val_tRKSt9nothrow_t, MAY_THROW, 0, -1) \
    X(_Znam, MAY_THROW, 0, -1) \
    X(_ZnamRKSt9nothrow_t, MAY_THROW, 0, -1) \
    X(_ZnamSt11align_val_t, MAY_THROW, 0, -1) \
    X(_ZnamSt11align_val_tRKSt9nothrow_t, MAY_THROW, 0, -1) \
    X(_ZdlPv, RELEASES, -1, -1) \
    X(_ZdlPvm, RELEASES, -1, -1) \
    X(_ZdlPvRKSt9nothrow_t, RELEASES, -1, -1) \
    X(_ZdlPvSt11align_val_t, RELEASES, -1, -1) \
    X(_ZdlPvmSt11align_val_t, RELEASES, -1, -1) \
    X(_ZdlPvSt11align_val_tRKSt9nothrow_t, RELEASES, -1, -1) \
    X(_ZdaPv, RELEASES, -1, -1) \
    X(_ZdaPvm, RELEASES, -1, -1) \
    X(_ZdaPvRKSt9nothrow_t, RELEASES, -1, -1) \
    X(_ZdaPvSt11align_val_t, RELEASES, -1, -1) \
    X(_ZdaPvmSt11align_val_t, RELEASES, -1, -1) \
    X(_ZdaPvSt11align_val_tRKSt9nothrow_t, RELEASES, -1, -1) \
    X(reallocarray, RESIZES, 2, 1) \
    X(cfree, RELEASES, -1, -1) \
    X(free_sized, RELEASES, -1, -1) \
    X(free_aligned_sized, RELEASES, -1, -1) \
    X(strdup, COPIES, -1, -1) \
    X(strndup, COPIES, -1, -1)

#define JEMALLOC_ENTRY_POINTS(X) \
    X(mallocx, ALLOCATES, 0, -1) \
    X(rallocx, RESIZES, 1, -1) \
    X(xallocx, EXPANDS, 1, -1) \
    X(dallocx, RELEASES, -1, -1) \
    X(sdallocx, RELEASES, -1, -1)

#define TCMALLOC_ENTRY_POINTS(X) \
    X(tc_malloc, ALLOCATES, 0, -1) \
    X(tc_calloc, ZEROES, 1, 0) \
    X(tc_realloc, RESIZES, 1, -1) \
    X(tc_free, RELEASES, -1, -1) \
    X(tc_memalign, ALLOCATES, 1, -1) \
    X(tc_valloc, ALLOCATES, 0, -1) \
    X(tc_pvalloc, ALLOCATES, 0, -1) \
    X(tc_posix_memalign, STORES, 2, -1) \
    X(tc_malloc_skip_new_handler, ALLOCATES, 0, -1) \
    X(tc_cfree, RELEASES, -1, -1) \
    X(tc_free_sized, RELEASES, -1, -1) \
    X(tc_new, MAY_THROW, 0, -1) \
    X(tc_new_nothrow, MAY_THROW, 0, -1) \
    X(tc_new_aligned, MAY_THROW, 0, -1) \
    X(tc_new_aligned_nothrow, MAY_THROW, 0, -1) \
    X(tc_newarray, MAY_THROW, 0, -1) \
    X(tc_newarray_nothrow, MAY_THROW, 0, -1) \
    X(tc_newarray_aligned, MAY_THROW, 0, -1) \
    X(tc_newarray_aligned_nothrow, MAY_THROW, 0, -1) \
    X(tc_delete, RELEASES, -1, -1) \
    X(tc_delete_sized, RELEASES, -1, -1) \
    X(tc_delete_nothrow, RELEASES, -1, -1) \
    X(tc_delete_aligned, RELEASES, -1, -1) \
    X(tc_delete_sized_aligned, RELEASES, -1, -1) \
    X(tc_delete_aligned_nothrow, RELEASES, -1, -1) \
    X(tc_deletearray, RELEASES, -1, -1) \
    X(tc_deletearray_sized, RELEASES, -1, -1) \
    X(tc_deletearray_nothrow, RELEASES, -1, -1) \
    X(tc_deletearray_aligned, RELEASES, -1, -1) \
    X(tc_deletearray_sized_aligned, RELEASES, -1, -1) \
    X(tc_deletearray_aligned_nothrow, RELEASES, -1, -1)

#define MIMALLOC_ENTRY_POINTS(X) \
    X(mi_malloc, ALLOCATES, 0, -1) \
    X(mi_calloc, ZEROES, 1, 0) \
    X(mi_realloc, RESIZES, 1, -1) \
    X(mi_free, RELEASES, -1, -1) \
    X(mi_memalign, ALLOCATES, 1, -1) \
    X(mi_valloc, ALLOCATES, 0, -1) \
    X(mi_pvalloc, ALLOCATES, 0, -1) \
    X(mi_aligned_alloc, ALLOCATES, 1, -1) \
    X(mi_posix_memalign, STORES, 2, -1) \
    X(mi_zalloc, ZEROES, 0, -1) \
    X(mi_malloc_small, ALLOCATES, 0, -1) \
    X(mi_zalloc_small, ZEROES, 0, -1) \
    X(mi_malloc_aligned, ALLOCATES, 0, -1) \
    X(mi_zalloc_aligned, ZEROES, 0, -1) \
    X(mi_malloc_aligned_at, ALLOCATES, 0, -1) \
    X(mi_zalloc_aligned_at, ZEROES, 0, -1) \
    X(mi_mallocn, ALLOCATES, 1, 0) \
    X(mi_calloc_aligned, ZEROES, 1, 0) \
    X(mi_calloc_aligned_at, ZEROES, 1, 0) \
    X(mi_rezalloc, RESIZES, 1, -1) \
    X(mi_expand, RESIZES, 1, -1) \
    X(mi_realloc_aligned, RESIZES, 1, -1) \
    X(mi_rezalloc_aligned, RESIZES, 1, -1) \
    X(mi_realloc_aligned_at, RESIZES, 1, -1) \
    X(mi_reallocn, RESIZES, 2, 1) \
    X(mi_recalloc, RESIZES, 2, 1) \
    X(mi_reallocarray, RESIZES, 2, 1) \
    X(mi_recalloc_aligned, RESIZES, 2, 1) \
    X(mi_reallocf, RESIZES, 1, -1) \
    X(mi_rezalloc_aligned_at, RESIZES, 1, -1) \
    X(mi_recalloc_aligned_at, RESIZES, 2, 1) \
    X(mi_heap_strdup, COPIES, -1, -1) \
    X(mi_umalloc, ALLOCATES, 0, -1) \
    X(mi_umalloc_small, ALLOCATES, 0, -1) \
    X(mi_umalloc_aligned, ALLOCATES, 0, -1) \
    X(mi_uzalloc_small, ZEROES, 0, -1) \
    X(mi_uzalloc_aligned, ZEROES, 0, -1) \
    X(mi_ucalloc, ZEROES, 1, 0) \
    X(mi_urealloc, RESIZES, 1, -1) \
    X(mi_strdup, COPIES, -1, -1) \
    X(mi_strndup, COPIES, -1, -1) \
    X(mi_new, MAY_THROW, 0, -1) \
    X(mi_new_nothrow, MAY_THROW, 0, -1) \
    X(mi_new_aligned, MAY_THROW, 0, -1) \
    X(mi_new_aligned_nothrow, MAY_THROW, 0, -1) \
    X(mi_new_n, MAY_THROW, 1, 0) \
    X(mi_cfree, RELEASES, -1, -1) \
    X(mi_ufree, RELEASES, -1, -1) \
    X(mi_free_small, RELEASES, -1, -1) \
    X(mi_free_small_nonnull, RELEASES, -1, -1) \
    X(mi_free_small_local, RELEASES, -1, -1) \
    X(mi_free_small_local_nonnull, RELEASES, -1, -1) \
    X(mi_free_size, RELEASES, -1, -1) \
    X(mi_free_aligned, RELEASES, -1, -1) \
    X(mi_free_size_aligned, RELEASES, -1, -1)

/* These have a fifth column, for the argument that is the block. Each takes a heap first. */
#define MIMALLOC_HEAP_ENTRY_POINTS(X) \
    X(mi_heap_malloc, ALLOCATES, 1, -1, 0) \
    X(mi_heap_malloc_small, ALLOCATES, 1, -1, 0) \
    X(mi_heap_malloc_aligned, ALLOCATES, 1, -1, 0) \
    X(mi_heap_malloc_aligned_at, ALLOCATES, 1, -1, 0) \
    X(mi_heap_mallocn, ALLOCATES, 2, 1, 0) \
    X(mi_heap_zalloc, ZEROES, 1, -1, 0) \
    X(mi_heap_zalloc_small, ZEROES, 1, -1, 0) \
    X(mi_heap_zalloc_aligned, ZEROES, 1, -1, 0) \
    X(mi_heap_zalloc_aligned_at, ZEROES, 1, -1, 0) \
    X(mi_heap_calloc, ZEROES, 2, 1, 0) \
    X(mi_heap_calloc_aligned, ZEROES, 2, 1, 0) \
    X(mi_heap_calloc_aligned_at, ZEROES, 2, 1, 0) \
    X(mi_heap_realloc, RESIZES, 2, -1, 1) \
    X(mi_heap_reallocf, RESIZES, 2, -1, 1) \
    X(mi_heap_reallocn, RESIZES, 3, 2, 1) \
    X(mi_heap_realloc_aligned, RESIZES, 2, -1, 1) \
    X(mi_heap_realloc_aligned_at, RESIZES, 2, -1, 1) \
    X(mi_heap_rezalloc, RESIZES, 2, -1, 1) \
    X(mi_heap_rezalloc_aligned, RESIZES, 2, -1, 1) \
    X(mi_heap_rezalloc_aligned_at, RESIZES, 2, -1, 1) \
    X(mi_heap_recalloc, RESIZES, 3, 2, 1) \
    X(mi_heap_recalloc_aligned, RESIZES, 3, 2, 1) \
    X(mi_heap_recalloc_aligned_at, RESIZES, 3, 2, 1) \
    X(mi_heap_strndup, COPIES, -1, -1, 0) \
    X(mi_heap_alloc_new, MAY_THROW, 1, -1, 0) \
    X(mi_heap_alloc_new_n, MAY_THROW, 2, 1, 0) \
    X(mi_theap_malloc, ALLOCATES, 1, -1, 0) \
    X(mi_theap_malloc_small, ALLOCATES, 1, -1, 0) \
    X(mi_theap_malloc_aligned, ALLOCATES, 1, -1, 0) \
    X(mi_theap_zalloc, ZEROES, 1, -1, 0) \
    X(mi_theap_zalloc_small, ZEROES, 1, -1, 0) \
    X(mi_theap_zalloc_aligned, ZEROES, 1, -1, 0) \
    X(mi_theap_calloc, ZEROES, 2, 1, 0) \
    X(mi_theap_realloc, RESIZES, 2, -1, 1) \
    X(mi_theap_rezalloc, RESIZES, 2, -1, 1) \
    X(mi_theap_alloc_new, MAY_THROW, 1, -1, 0) \
    X(mi_theap_alloc_new_nothrow, MAY_THROW, 1, -1, 0) \
    X(mi_theap_alloc_new_n, MAY_THROW, 2, 1, 0)

#define EXTRA_ENTRY_POINTS(X) \
    STANDARD_ENTRY_POINTS(X) JEMALLOC_ENTRY_POINTS(X) TCMALLOC_ENTRY_POINTS(X) MIMALLOC_ENTRY_POINTS(X)
// clang-format on
