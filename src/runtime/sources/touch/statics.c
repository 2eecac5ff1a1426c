/* Readers name a variable from any address in it. The runtime needs only the extents of those that
 * span pages, so that each gets one frame, not one for every page. */
#include "runtime/sources/touch/statics.h"

#include "runtime/base/arena.h"
#include "runtime/base/lock.h"
#include "runtime/os/contents.h"
#include "runtime/profile/call_tree.h"
#include "runtime/sources/touch/sparse_array.h"
#include "runtime/unwind/modules.h"
#include "runtime/util/text.h"

/* With no symbol table, data up to this size still gets frames by address, for a debug file. */
enum { SMALL_DATA = 256 << 10 };

struct variable {
    struct address_range in_file;
    struct variable *next;
    struct origin *origin;
    struct touch_picture_record *picture;
};

struct module_data {
    struct module *module;
    struct variable *variables;
    bool is_read, has_all_names;
    struct origin *constants, *unnamed;
    struct sparse by_address;
};

static struct sparse by_module;
static uint64_t followed_size;

void statics_start(uint64_t threshold) {
    by_module = (struct sparse){0};
    followed_size = threshold;
}

static void add_variable(void *argument, struct address_range in_file) {
    struct module_data *data = argument;
    struct variable *variable = arena_allocate(sizeof *variable);
    if (!variable) return;
    *variable = (struct variable){.in_file = in_file, .next = data->variables};
    data->variables = variable;
}

static void read_variables(void *argument) {
    struct module_data *data = argument;
    if (data->is_read) return;
    data->has_all_names = os_each_variable(data->module->path, data->module->record, os_page_size(),
                                           add_variable, data);
    STORE_RELEASE(data->is_read, true);
}

static struct origin *origin_of_frame(cairn_frame frame) {
    return origin_for(OBJECT_STATIC, cairn_extend(CAIRN_ROOT, frame));
}

static struct origin *origin_at(const struct module *module, uintptr_t in_file) {
    return origin_of_frame(call_tree_add_frame(
        &(struct frame_record){.kind = FRAME_DATA, .module = module->id, .address = in_file}));
}

static struct origin *part_of(const struct module *module, const char *what, struct origin **kept) {
    if (LOAD_ACQUIRE(*kept)) return *kept;
    char buffer[320];
    struct text name = text_in(buffer, sizeof buffer);
    text_add(&name, what);
    text_add(&name, text_base_name(module->path));
    text_add(&name, ">");
    STORE_RELEASE(*kept, origin_of_frame(cairn_synthetic_frame(buffer)));
    return *kept;
}

struct request {
    const struct module *module;
    struct variable *variable;
};

static void add_origin(void *argument) {
    const struct request *request = argument;
    struct variable *variable = request->variable;
    struct address_range range = variable->in_file;
    struct origin *origin = variable->origin ? NULL : origin_at(request->module, range.start);
    if (!origin) return;
    range.start += request->module->bias;
    if (range.size >= followed_size) {
        origin->record->count = 1;
        origin->record->bytes = range.size;
        variable->picture = origin_add_picture(origin, range);
    }
    STORE_RELEASE(variable->origin, origin);
}

static void describe_variable(const struct module *module, struct variable *variable,
                              struct object *out) {
    if (!LOAD_ACQUIRE(variable->origin))
        run_locked(add_origin, &(struct request){module, variable});
    out->base = module->bias + variable->in_file.start;
    out->range = (struct address_range){out->base, variable->in_file.size};
    out->origin = variable->origin;
    out->is_followed = variable->in_file.size >= followed_size;
    /* The module may have been loaded again, elsewhere. */
    if (variable->picture && variable->picture->address == out->base)
        out->picture = variable->picture;
}

static struct module_data *data_of(struct module *module) {
    struct module_data *data = sparse_get(&by_module, module->id);
    if (data || !(data = arena_allocate(sizeof *data))) return data;
    data->module = module;
    return sparse_offer(&by_module, module->id, data);
}

static struct origin *small_variable(struct module_data *data, uintptr_t in_file) {
    struct origin *origin = sparse_get(&data->by_address, in_file);
    return origin ? origin
                  : sparse_offer(&data->by_address, in_file, origin_at(data->module, in_file));
}

bool statics_find(uintptr_t address, struct object *out) {
    os_module loaded = os_module_at(address);
    struct module *module = loaded ? module_at(address) : NULL;
    struct module_data *data = module && module->id ? data_of(module) : NULL;
    if (!data) return false;
    struct os_data_segment segment = os_data_segment_at(loaded, address);
    *out = (struct object){.range = segment.whole.size ? segment.whole : module->extent,
                           .base = module->extent.start,
                           .is_anonymous = range_holds(segment.zeroed, address)};
    if (!segment.whole.size) {
        out->origin = part_of(module, "<code and constants of ", &data->constants);
        return true;
    }
    if (!LOAD_ACQUIRE(data->is_read)) run_locked(read_variables, data);
    uintptr_t in_file = address - module->bias;
    struct variable *variable = data->variables;
    while (variable && !range_holds(variable->in_file, in_file)) variable = variable->next;
    if (variable)
        describe_variable(module, variable, out);
    else if (data->has_all_names || segment.whole.size <= SMALL_DATA)
        out->origin = small_variable(data, in_file);
    else
        out->origin = part_of(module, "<static data of ", &data->unnamed);
    return true;
}
