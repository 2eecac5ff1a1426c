#!/bin/sh
# Beside a full cache and a small leak, each request takes a 4 MiB buffer and frees it at once. Over time, that path
# holds all of the buffer or nothing, and the cache stays level: the timeline must not draw a ramp, or dents.
# wall-clock: it judges shares of the run's time
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#include <stdlib.h>
#include <unistd.h>

#define FRAME __attribute__((noipa))

void *volatile cache[500], *volatile sessions[400], *volatile buffer;

FRAME void fill_cache(void) {
    for (int i = 0; i < 500; i++) cache[i] = malloc(16384);
}

FRAME void open_session(int number) { sessions[number] = malloc(1024); }

FRAME void handle_request(void) {
    buffer = malloc(4 << 20);
    free(buffer);
    buffer = NULL;
}

int main(void) {
    fill_cache();
    for (int i = 0; i < 400; i++) {
        open_session(i);
        handle_request();
        usleep(10000);
    }
    return 0;
}
END
cc -O2 -g -Wall -Wextra case.c -o case
"$cairn" run --quiet -o profile -- ./case
"$cairn" export profile --format chrome -o trace.json
python3 - <<'END'
import json
import sys

BUFFER, CACHE = 4 << 20, 500 * 16384
trace = json.load(open("trace.json"))
counters = [event for event in trace["traceEvents"] if event["ph"] == "C"]
end = max(event["ts"] for event in counters)


def share_of_time(function, condition):
    """For how much of the run's middle the counter of the function's path meets the condition."""
    points = sorted((event["ts"], sum(event["args"].values())) for event in counters if function in event["name"])
    moments = [end * percent / 100 for percent in range(30, 80)]
    values = [next((value for time, value in reversed(points) if time <= moment), 0) for moment in moments]
    return sum(map(condition, values)) / len(values)


partly = share_of_time("handle_request", lambda value: 0.1 * BUFFER < value < 0.9 * BUFFER)
if partly > 0.25:
    sys.exit(f"handle_request holds a part of its one buffer for {partly:.0%} of the time, not for 25% at most")
level = share_of_time("fill_cache", lambda value: abs(value - CACHE) < 0.05 * CACHE)
if level < 0.9:
    sys.exit(f"fill_cache holds its {CACHE} bytes for {level:.0%} of the time, not for 90% at least")
END
