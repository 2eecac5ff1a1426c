/* demangle_cpp.c: libiberty parses a C++ name into a tree whose nodes may be shared, and prints it
 * as if they were not. The tree is measured first, as printing can also take exponential time
 * without any output, and stack in proportion to the product of two counts. */
#include <ctype.h>
#include <pthread.h>

#include "base/alloc.h"
#include "base/text.h"
#include "symbols/demanglers.h"

#include <demangle.h>

enum {
    MAX_NODES = 2 * MAX_NAME_LENGTH,
    MAX_DEPTH = 1024, /* the printer's own limit; each item of a list is one deeper */
    MAX_SAVED_SCOPES = 1 << 16,
    MAX_BACKTRACKS = 12,
    /* The parser may recurse for each byte, so longer symbols get a stack of their own. */
    SHORT_SYMBOL = 2048,
    MAX_SYMBOL = 1 << 20,
    STACK_PER_BYTE = 512,
    STACK_TO_PRINT = 4 << 20,
};

typedef struct demangle_component node;

struct walk {
    const node *first, *end; /* the parser's array of nodes */
    bool abbreviate;
    node dots;
    size_t nodes, templates, references;
};

/* The places of a node's children, of which either may be NULL. */
static void find_children(node *parent, node ***left, node ***right) {
    *left = *right = NULL;
    switch (parent->type) {
    case DEMANGLE_COMPONENT_NAME:
    case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
    case DEMANGLE_COMPONENT_FUNCTION_PARAM:
    case DEMANGLE_COMPONENT_SUB_STD:
    case DEMANGLE_COMPONENT_BUILTIN_TYPE:
    case DEMANGLE_COMPONENT_OPERATOR:
    case DEMANGLE_COMPONENT_CHARACTER:
    case DEMANGLE_COMPONENT_NUMBER:
    case DEMANGLE_COMPONENT_UNNAMED_TYPE:
    case DEMANGLE_COMPONENT_FIXED_TYPE: break;
    case DEMANGLE_COMPONENT_CTOR: *left = &parent->u.s_ctor.name; break;
    case DEMANGLE_COMPONENT_DTOR: *left = &parent->u.s_dtor.name; break;
    case DEMANGLE_COMPONENT_EXTENDED_OPERATOR: *left = &parent->u.s_extended_operator.name; break;
    case DEMANGLE_COMPONENT_LAMBDA:
    case DEMANGLE_COMPONENT_DEFAULT_ARG: *left = &parent->u.s_unary_num.sub; break;
    default: *left = &parent->u.s_binary.left, *right = &parent->u.s_binary.right;
    }
}

static void drop_arguments(struct walk *walk, node *parent) {
    if (parent->type == DEMANGLE_COMPONENT_TEMPLATE_PARAM) *parent = walk->dots;
    if (parent->type == DEMANGLE_COMPONENT_LAMBDA) parent->u.s_unary_num.sub = &walk->dots;
    if (parent->type == DEMANGLE_COMPONENT_FUNCTION_TYPE) parent->u.s_binary.left = NULL;
    if (parent->type == DEMANGLE_COMPONENT_FUNCTION_TYPE ||
        parent->type == DEMANGLE_COMPONENT_TEMPLATE)
        parent->u.s_binary.right = &walk->dots;
}

static bool is_parsed(const struct walk *walk, const node *candidate) {
    return (uintptr_t)candidate >= (uintptr_t)walk->first &&
           (uintptr_t)candidate < (uintptr_t)walk->end;
}

static bool is_printable(struct walk *walk, node *parent, int depth) {
    if (!parent || !is_parsed(walk, parent)) return true;
    if (depth > MAX_DEPTH || ++walk->nodes > MAX_NODES) return false;
    if (walk->abbreviate) drop_arguments(walk, parent);
    node **left, **right;
    find_children(parent, &left, &right);
    /* A newer libiberty has more kinds of leaf, which point to its own tables. */
    if (!left || (*left && !is_parsed(walk, *left))) return true;
    walk->templates += parent->type == DEMANGLE_COMPONENT_TEMPLATE;
    walk->references += (parent->type == DEMANGLE_COMPONENT_REFERENCE ||
                         parent->type == DEMANGLE_COMPONENT_RVALUE_REFERENCE) &&
                        *left && (*left)->type == DEMANGLE_COMPONENT_TEMPLATE_PARAM;
    return walk->templates * walk->references <= MAX_SAVED_SCOPES &&
           is_printable(walk, *left, depth + 1) &&
           (!right || is_printable(walk, *right, depth + 1));
}

/* In a conversion operator's type, the parser reads the arguments of a template parameter twice,
 * and so takes exponential time if those nest. */
static bool backtracks_too_much(const char *symbol) {
    size_t count = 0;
    for (const char *at = strstr(symbol, "cv"); at && (at = strchr(at, 'T'));) {
        while (isdigit((unsigned char)*++at)) continue;
        count += text_starts(at, "_I");
    }
    return count > MAX_BACKTRACKS;
}

static bool print_tree(const void *root, demangler_output *put, void *context) {
    return cplus_demangle_print_callback(DMGL_ANSI, (node *)root, put, context);
}

static bool print_symbol(const void *symbol, demangler_output *put, void *context) {
    return cplus_demangle_v3_callback(symbol, DMGL_ANSI, put, context);
}

struct request {
    const char *symbol;
    bool abbreviate, with_parameters;
};

static void *parse_and_print(void *argument) {
    const struct request *request = argument;
    void *nodes = NULL;
    int options = DMGL_ANSI | DMGL_NO_RECURSE_LIMIT | (request->with_parameters ? DMGL_PARAMS : 0);
    node *root = cplus_demangle_v3_components(request->symbol, options, &nodes);
    if (!root) return NULL;
    struct walk walk = {.first = nodes,
                        .end = (node *)nodes + 2 * strlen(request->symbol),
                        .abbreviate = request->abbreviate};
    cplus_demangle_fill_name(&walk.dots, "...", 3);
    char *name = is_printable(&walk, root, 0) ? demangler_collect(print_tree, root) : NULL;
    free(nodes);
    return name;
}

static char *on_large_stack(struct request *request, size_t size) {
    pthread_attr_t attributes;
    pthread_t thread;
    void *name = NULL;
    pthread_attr_init(&attributes);
    if (pthread_attr_setstacksize(&attributes, size) == 0 &&
        pthread_create(&thread, &attributes, parse_and_print, request) == 0)
        pthread_join(thread, &name);
    pthread_attr_destroy(&attributes);
    return name;
}

static char *perform(struct request request) {
    size_t length = strlen(request.symbol);
    if (length > MAX_SYMBOL || backtracks_too_much(request.symbol)) return NULL;
    return length <= SHORT_SYMBOL
               ? parse_and_print(&request)
               : on_large_stack(&request, STACK_TO_PRINT + length * STACK_PER_BYTE);
}

char *demangle_signature(const char *symbol) {
    return text_starts(symbol, "_Z") ? perform((struct request){symbol, false, true}) : NULL;
}

char *demangle_cpp(const char *symbol, bool abbreviate) {
    /* Such as _GLOBAL__I_a, "global constructors keyed to a". */
    if (!text_starts(symbol, "_Z"))
        return abbreviate || strstr(symbol, "_Z") ? NULL : demangler_collect(print_symbol, symbol);
    return perform((struct request){symbol, abbreviate, false});
}
