/* requests.h: cairn.h's calls for named heaps, phases, markers and snapshots. They need no event of
 * their own. */
#pragma once
#include "runtime/core/requests.h"

request_handler annotations_allocated, annotations_freed, annotations_freed_range,
    annotations_phase, annotations_marker, annotations_snapshot;
