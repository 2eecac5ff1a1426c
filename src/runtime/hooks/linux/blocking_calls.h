/* blocking_calls.h: the C library's functions that may block, and the bytes that they move.
 * Its functions call each other directly, so a call passes through only one of these. */
#pragma once

/* X(name) */
/* clang-format off */
#define WAITING_CALLS(X) \
    X(sleep) X(usleep) X(nanosleep) X(clock_nanosleep) X(thrd_sleep) X(pause) X(sched_yield) \
    X(poll) X(ppoll) X(__poll_chk) X(__ppoll_chk) X(select) X(pselect) \
    X(epoll_wait) X(epoll_pwait) X(epoll_pwait2) \
    X(sigsuspend) X(sigwait) X(sigwaitinfo) X(sigtimedwait) \
    X(wait) X(waitpid) X(waitid) X(wait3) X(wait4) X(system) X(pclose) \
    X(pthread_join) X(pthread_timedjoin_np) X(pthread_clockjoin_np) X(pthread_barrier_wait) \
    X(pthread_cond_wait) X(pthread_cond_timedwait) X(pthread_cond_clockwait) \
    X(pthread_mutex_timedlock) X(pthread_mutex_clocklock) \
    X(pthread_rwlock_timedrdlock) X(pthread_rwlock_timedwrlock) \
    X(pthread_rwlock_clockrdlock) X(pthread_rwlock_clockwrlock) \
    X(thrd_join) X(cnd_wait) X(cnd_timedwait) X(mtx_lock) X(mtx_timedlock) \
    X(sem_wait) X(sem_timedwait) X(sem_clockwait) X(semop) X(semtimedop) X(msgrcv) X(msgsnd) \
    X(mq_receive) X(mq_timedreceive) X(mq_send) X(mq_timedsend) X(aio_suspend) X(aio_suspend64) \
    X(accept) X(accept4) X(connect) X(getaddrinfo) X(getnameinfo) X(gethostbyname) \
    X(open) X(open64) X(openat) X(openat64) X(__open_2) X(__open64_2) X(fopen) X(fopen64) \
    X(openat2) X(__openat_2) X(__openat64_2) \
    X(fflush) X(fflush_unlocked) X(fclose) X(tcdrain) X(ioctl) \
    X(flock) X(lockf) X(lockf64) X(fcntl) X(fcntl64) \
    X(fsync) X(fdatasync) X(sync) X(syncfs) X(msync) X(sync_file_range)

/* X(name, a function that does the same if that needs no wait) */
#define LOCKING_CALLS(X) \
    X(pthread_mutex_lock, pthread_mutex_trylock) \
    X(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock) \
    X(pthread_rwlock_wrlock, pthread_rwlock_trywrlock)

/* X(name, direction, how the amount is found, the argument that it needs, the stream's argument) */
#define MOVING_CALLS(X) \
    X(read, IN, SIZE, 0, NO_STREAM) X(__read_chk, IN, SIZE, 0, NO_STREAM) \
    X(pread, IN, SIZE, 0, NO_STREAM) X(__pread_chk, IN, SIZE, 0, NO_STREAM) \
    X(pread64, IN, SIZE, 0, NO_STREAM) X(__pread64_chk, IN, SIZE, 0, NO_STREAM) \
    X(readv, IN, SIZE, 0, NO_STREAM) X(preadv, IN, SIZE, 0, NO_STREAM) \
    X(preadv64, IN, SIZE, 0, NO_STREAM) X(preadv2, IN, SIZE, 0, NO_STREAM) \
    X(preadv64v2, IN, SIZE, 0, NO_STREAM) \
    X(recv, IN, RECEIVED, 3, NO_STREAM) X(__recv_chk, IN, RECEIVED, 4, NO_STREAM) \
    X(recvfrom, IN, RECEIVED, 3, NO_STREAM) X(__recvfrom_chk, IN, RECEIVED, 4, NO_STREAM) \
    X(recvmsg, IN, RECEIVED, 2, NO_STREAM) X(recvmmsg, IN, MESSAGES, 1, NO_STREAM) \
    X(write, OUT, SIZE, 0, NO_STREAM) X(pwrite, OUT, SIZE, 0, NO_STREAM) \
    X(pwrite64, OUT, SIZE, 0, NO_STREAM) X(writev, OUT, SIZE, 0, NO_STREAM) \
    X(pwritev, OUT, SIZE, 0, NO_STREAM) X(pwritev64, OUT, SIZE, 0, NO_STREAM) \
    X(pwritev2, OUT, SIZE, 0, NO_STREAM) X(pwritev64v2, OUT, SIZE, 0, NO_STREAM) \
    X(send, OUT, SIZE, 0, NO_STREAM) X(sendto, OUT, SIZE, 0, NO_STREAM) \
    X(sendmsg, OUT, SIZE, 0, NO_STREAM) X(sendmmsg, OUT, MESSAGES, 1, NO_STREAM) \
    X(sendfile, BOTH, SIZE, 0, NO_STREAM) X(sendfile64, BOTH, SIZE, 0, NO_STREAM) \
    X(splice, BOTH, SIZE, 0, NO_STREAM) X(copy_file_range, BOTH, SIZE, 0, NO_STREAM) \
    X(fread, IN, ITEMS, 1, 3) X(fread_unlocked, IN, ITEMS, 1, 3) \
    X(__fread_chk, IN, ITEMS, 2, 4) X(__fread_unlocked_chk, IN, ITEMS, 2, 4) \
    X(fgets, IN, LINE, 0, 2) X(fgets_unlocked, IN, LINE, 0, 2) \
    X(__fgets_chk, IN, LINE, 0, 3) X(__fgets_unlocked_chk, IN, LINE, 0, 3) \
    X(getline, IN, SIZE, 0, 2) X(getdelim, IN, SIZE, 0, 3) X(__getdelim, IN, SIZE, 0, 3) \
    X(fgetc, IN, CHARACTER, 0, 0) X(fgetc_unlocked, IN, CHARACTER, 0, 0) \
    X(getc, IN, CHARACTER, 0, 0) X(getc_unlocked, IN, CHARACTER, 0, 0) \
    X(_IO_getc, IN, CHARACTER, 0, 0) X(ungetc, BACK, CHARACTER, 0, 1) \
    X(getchar, IN, CHARACTER, 0, STANDARD) X(getchar_unlocked, IN, CHARACTER, 0, STANDARD) \
    X(fwrite, OUT, ITEMS, 1, 3) X(fwrite_unlocked, OUT, ITEMS, 1, 3) \
    X(fputs, OUT, STRING, 0, 1) X(fputs_unlocked, OUT, STRING, 0, 1) \
    X(puts, OUT, STRING, 1, STANDARD) \
    X(fputc, OUT, CHARACTER, 0, 1) X(fputc_unlocked, OUT, CHARACTER, 0, 1) \
    X(putc, OUT, CHARACTER, 0, 1) X(putc_unlocked, OUT, CHARACTER, 0, 1) \
    X(_IO_putc, OUT, CHARACTER, 0, 1) \
    X(putchar, OUT, CHARACTER, 0, STANDARD) X(putchar_unlocked, OUT, CHARACTER, 0, STANDARD) \
    X(vprintf, OUT, INTEGER, 0, STANDARD) X(__vprintf_chk, OUT, INTEGER, 0, STANDARD) \
    X(vfprintf, OUT, INTEGER, 0, 0) X(__vfprintf_chk, OUT, INTEGER, 0, 0) \
    X(vdprintf, OUT, INTEGER, 0, NO_STREAM) X(__vdprintf_chk, OUT, INTEGER, 0, NO_STREAM) \
    X(vscanf, IN, UNKNOWN, 0, STANDARD) X(vfscanf, IN, UNKNOWN, 0, 0) \
    X(__isoc99_vscanf, IN, UNKNOWN, 0, STANDARD) X(__isoc99_vfscanf, IN, UNKNOWN, 0, 0) \
    X(__isoc23_vscanf, IN, UNKNOWN, 0, STANDARD) X(__isoc23_vfscanf, IN, UNKNOWN, 0, 0) \
    X(__uflow, IN, UNKNOWN, 0, 0) X(__overflow, OUT, UNKNOWN, 0, 0) \
    X(fgetwc, IN, UNKNOWN, 0, 0) X(getwc, IN, UNKNOWN, 0, 0) X(fgetws, IN, UNKNOWN, 0, 2) \
    X(fputwc, OUT, UNKNOWN, 0, 1) X(putwc, OUT, UNKNOWN, 0, 1) X(fputws, OUT, UNKNOWN, 0, 1) \
    X(vwprintf, OUT, UNKNOWN, 0, STANDARD) X(vfwprintf, OUT, UNKNOWN, 0, 0)

/* X(name, the function above that takes its other arguments as a list, how many come before) */
#define VARIADIC_CALLS(X) \
    X(printf, vprintf, 1) X(__printf_chk, __vprintf_chk, 2) \
    X(fprintf, vfprintf, 2) X(__fprintf_chk, __vfprintf_chk, 3) \
    X(dprintf, vdprintf, 2) X(__dprintf_chk, __vdprintf_chk, 3) \
    X(scanf, vscanf, 1) X(fscanf, vfscanf, 2) \
    X(__isoc99_scanf, __isoc99_vscanf, 1) X(__isoc99_fscanf, __isoc99_vfscanf, 2) \
    X(__isoc23_scanf, __isoc23_vscanf, 1) X(__isoc23_fscanf, __isoc23_vfscanf, 2) \
    X(wprintf, vwprintf, 1) X(fwprintf, vfwprintf, 2)
/* clang-format on */
