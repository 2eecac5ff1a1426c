#include "runtime/os/numa.h"

#include <linux/mempolicy.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/os/linux/proc/proc.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/os/os.h"

static int only_node = OS_NUMA_UNKNOWN;

static bool kernel_lacks_numa(void) {
    return SYSCALL(faccessat, AT_FDCWD, "/proc/self/numa_maps", F_OK) == -ENOENT &&
           SYSCALL(faccessat, AT_FDCWD, "/proc/self/maps", F_OK) == 0;
}

void os_numa_start(void) {
    char nodes[32]; /* a list such as "0" or "0-1,4" */
    long length = proc_read("/sys/devices/system/node/online", nodes, sizeof nodes);
    const char *at = nodes;
    int first = (int)proc_number(&at, 10);
    if (length < 0 ? kernel_lacks_numa() : at != nodes && *at == '\n') only_node = first;
}

static int node_by_policy(uintptr_t address) {
    int node = 0;
    long result = SYSCALL(get_mempolicy, &node, 0, 0, address, MPOL_F_NODE | MPOL_F_ADDR);
    if (result == -EFAULT) return OS_NUMA_UNKNOWN;
    return result == 0 ? node : OS_NUMA_REFUSED;
}

static int node_of_zero_page(void) {
    static int known = OS_NUMA_UNKNOWN;
    if (LOAD_RELAXED(known) != OS_NUMA_UNKNOWN) return LOAD_RELAXED(known);
    long page = SYSCALL(mmap, 0, os_page_size(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (syscall_failed(page)) return OS_NUMA_UNKNOWN;
    STORE_RELAXED(known, node_by_policy((uintptr_t)page));
    SYSCALL(munmap, page, os_page_size());
    return LOAD_RELAXED(known);
}

/* get_mempolicy answers for the shared page of zeros as for any other, although the first write
 * will put the page elsewhere, usually on the thread's own node. */
static bool may_be_remote_zero_page(int node) {
    int own = OS_NUMA_UNKNOWN;
    return node == node_of_zero_page() && (SYSCALL(getcpu, 0, &own, 0) != 0 || own != node);
}

/* Docker refuses move_pages, and allows get_mempolicy to a container with CAP_SYS_NICE. */
int os_numa_node(uintptr_t address) {
    if (only_node >= 0) return only_node;
    int node = OS_NUMA_UNKNOWN;
    if (SYSCALL(move_pages, 0, 1, &address, 0, &node, 0) == 0)
        return node >= 0 ? node : OS_NUMA_UNKNOWN;
    node = node_by_policy(address);
    return node >= 0 && may_be_remote_zero_page(node) ? OS_NUMA_UNKNOWN : node;
}
