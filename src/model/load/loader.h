/* loader.h: the ended processes of a run, added up while the others still work, so that its
 * closing report neither reads them again nor holds them all. Their paths are pooled by program
 * (see pools.h), and go by address until the report, as names may come late. Each process keeps its
 * totals and its tables over time: all that the default report needs when nothing is filtered. */
#pragma once
#include "model/profile.h"

/* The names must last, and be told of each image. */
struct incremental_load *incremental_new(struct names *names);
void incremental_free(struct incremental_load *incremental);

/* Takes the image of an ended process, which is now saved as `file`. One that a report needs whole,
 * such as a rank's or a damaged one, is passed over, and read from its file like any other. */
void incremental_add(struct incremental_load *incremental, struct image *image, const char *file);

/* The steps of profile_load. First: an empty profile, or NULL if some gathered file is not among
 * the paths, and so must not count. */
struct profile *incremental_begin_profile(struct incremental_load *incremental,
                                          const char *location, char *const *paths, size_t count);
/* In place of profile_add_image. False if the file was not gathered. */
bool incremental_add_process(struct incremental_load *incremental, struct profile *profile,
                             const char *path);
/* In place of profile_finish. */
void incremental_load(struct incremental_load *incremental, struct profile *profile);
