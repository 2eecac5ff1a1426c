#include "model/process_groups.h"

bool *process_groups_whole(const struct selection *selection) {
    const struct profile *profile = selection->profile;
    bool *whole = xcalloc(profile->process_groups.count + 1, sizeof *whole);
    for (size_t id = 1; id < profile->process_groups.count; id++) whole[id] = true;
    for (size_t i = 0; profile->process_groups.count && i < profile->threads.count; i++) {
        uint32_t process = profile->threads.items[i].process;
        if (!selection->threads[i] || !selection->processes[process])
            whole[profile->processes.items[process].process_group] = false;
    }
    return whole;
}

bool process_groups_are_split(const struct selection *selection) {
    const struct profile *profile = selection->profile;
    bool *whole = process_groups_whole(selection);
    bool split = false;
    for (size_t i = 0; i < profile->processes.count; i++) {
        uint32_t process_group = profile->processes.items[i].process_group;
        split |= process_group && selection->processes[i] && !whole[process_group];
    }
    free(whole);
    return split;
}
