/* registry.h: which sources run. A source (cairn/source.h) turns one kind of event into metrics.
 * The registry offers each event that was asked for to the built-in sources and the plugins,
 * starts those that claim one, and passes every step of the process's life cycle on to them.
 * Context: inside cairn. The list grows under the lock; its length is stored with release. */
#pragma once
#include "cairn/source.h"
#include "runtime/util/compiler.h"

enum { MAX_SOURCES = 48 }; /* built in, their services, and MAX_PLUGINS */

/* Under the lock: the early sources, or after a fork, all that were running. */
void registry_process_start(bool forked);
/* Once libc is ready, and before there is a second thread: the other sources. Only the first call
 * does anything. */
void registry_start_late_sources(void);
/* From a source's `process_start`: starts, once, a service that claims no event. It gets every
 * later call before the source does. */
void registry_add_service(const struct cairn_source *service);
bool registry_is_eager_after_fork(void);
bool registry_watches_forks(void);

void registry_process_end(void);
void registry_thread_start(void);
void registry_thread_end(void);
void registry_before_thread_create(void);
void registry_before_fork(void);
void registry_after_fork(void);
void registry_before_exec(void);
void registry_exec_failed(void);
void registry_before_load(void);
/* Under the lock. */
void registry_pause(void);
void registry_resume(void);

struct thread;
/* cairn_thread_data, for any thread. */
void *registry_thread_data(const struct thread *thread, const struct cairn_source *source);
