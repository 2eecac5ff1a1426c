/* object.h: one binary's files on this machine, kept open so that later lookups are cheap.
 * Only object_search_unit may run on several threads at once, each with its own worker. */
#pragma once
#include "symbols/dwarf/unit.h"

enum { MAX_WORKERS = 8 };

struct object;
typedef VEC(uint64_t) unit_list;

/* Reads `open_fd`, or `path` if that is -1, unless the file is not the module's. Never NULL. */
struct object *object_open(const char *path, int open_fd, const struct module_record *module);
void object_close(struct object *object);
bool object_is_unchanged(const struct object *object);

/* Finds the debug file as far as `effort` allows. False if more effort might find or read more. */
bool object_locate(struct object *object, enum names_effort effort);
enum names_quality object_quality(const struct object *object);
/* The earliest time that its files bear, in Unix nanoseconds; 0 if unknown. */
uint64_t object_built_ns(const struct object *object);
/* Whether its linker is one that can fold identical functions. */
bool object_linker_folds(const struct object *object);

/* Sets the queries' symbols. False if the object has no symbols. */
bool object_find_symbols(struct object *object, struct query *queries, size_t count);
/* Sets the queries' units. */
void object_find_units(struct object *object, struct query *queries, size_t count);
/* Adds the units in which to look for the query's twins, if it may have any. */
void object_find_twin_units(struct object *object, struct query *query, unit_list *units);
/* Runs the search for queries that share a unit. */
void object_search_unit(struct object *object, size_t worker, unit_search *search,
                        struct query *queries, size_t count, struct interned *strings);
