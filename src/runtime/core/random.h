/* random.h: the random numbers that sampling draws.
 *
 * Each thread has a stream of its own. A new thread or process takes its stream from a draw by the
 * thread that creates it, so streams are independent, and under one seed each is the same in every
 * run, however the threads and processes are scheduled. Context: any. */
#pragma once
#include "runtime/util/compiler.h"

/* How a seeded process gives a stream to a program that it starts. */
#define SETTING_STREAM "CAIRN_STREAM"

/* `forget` drops whatever the thread has drawn in advance, in a child that has just been forked. */
void random_start(bool forked, void (*forget)(void));
bool random_is_started(void);
uint64_t random_word(void);

/* A stream for a new thread, which takes it with random_adopt. Never 0. */
uint64_t random_split(void);
void random_adopt(uint64_t stream);
/* The same for SETTING_STREAM, or 0 if the run need not repeat. */
uint64_t random_split_for_exec(void);

void random_before_fork(void);
void random_after_fork(void);
