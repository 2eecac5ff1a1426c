#include "runtime/os/program.h"

#include "runtime/os/modules.h"
#include "runtime/os/space.h"

/* An image has no symbol table in memory but that of its exports. */
void *os_program_function(const char *name) {
    return os_module_function((os_module)os_executable_extent().start, name);
}
