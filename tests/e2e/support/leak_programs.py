"""Random C programs that know what they lose: an object graph, its roots, and stale pointers."""
import random

ALLOCATORS = {"glibc": [], "jemalloc": ["-ljemalloc"], "tcmalloc": ["-l:libtcmalloc_minimal.so.4"],
              "mimalloc": ["-lmimalloc"]}
WORD = 8

# Each runs `work`, which leaves stale pointers on whatever stack it has.
RUNNERS = [
    "run_deep({work});",
    "run_in_thread({work}, NULL, 4096);",
    "run_in_thread({work}, NULL, 0);",
    "run_in_thread({work}, static_stack, 0);",
    "run_in_thread({work}, (void *)map_private(0), 0);",
    "run_in_thread({work}, (void *)(global[{slot}] = (uintptr_t)malloc(STACK_SIZE)), 0);",
    "run_in_coroutine({work});",
]
ENDINGS = [
    "", "", "exit(0);", "_exit(0);", "exit_from_thread();",
    "exit_on_signal_stack((void *)map_private(0));",
]
# Each stores `value` where it stays a root, when the first thread runs it.
ROOTS = [
    "global[{slot}] = {value};",
    "local[{slot}] = {value};",
    "pthread_key_t key; pthread_key_create(&key, NULL); "
    "pthread_setspecific(key, (void *)({value}));",
    "map_private(0)[{slot}] = {value};",
    "map_private(MAP_NORESERVE)[{slot} * 512] = {value};",
    "slot *table = map(MAPPING_SIZE, MAP_SHARED | MAP_ANONYMOUS, -1); "
    "table[{slot} * 512] = {value}; madvise((void *)table, MAPPING_SIZE, MADV_DONTNEED);",
    "int fd = new_file(); slot *table = map(MAPPING_SIZE, MAP_SHARED, fd); "
    "table[{slot} * 512] = {value}; munmap((void *)table, MAPPING_SIZE); "
    "keep(mmap(NULL, MAPPING_SIZE, PROT_READ, MAP_SHARED, fd, 0)); close(fd);",
]
# Each leaves `value` in `words` words where it is stale, and perhaps keeps that memory.
FILL = "for (int i = 0; i < {words}; i++) table[i] = {value}; "
STALE = [
    "slot *table = malloc({words} * 8); " + FILL + "free((void *)table);",
    "slot *table = malloc({words} * 8); " + FILL + "free((void *)table); "
    "global[{slot}] = (uintptr_t)malloc({words} * 8 - 7);",
    "slot *table = malloc({words} * 8); " + FILL + "free((void *)table); "
    "global[{slot}] = (uintptr_t)realloc(keep(malloc(1)), {words} * 8);",
    "slot *table = malloc({words} * 8 + 8); "
    "memset((void *)table, 0, {words} * 8); table[{words}] = {value}; "
    "global[{slot}] = (uintptr_t)realloc((void *)table, {words} * 8);",
    "slot table[{words}]; " + FILL + "keep((void *)table);",
    "slot *table = map_private(0); " + FILL + "munmap((void *)table, MAPPING_SIZE);",
]


class Program:
    """Block n comes from the function make_n. `lost` maps those that are lost to their sizes."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.allocator = list(ALLOCATORS)[seed % len(ALLOCATORS)]
        self.flags = [self.random.choice(["-O0", "-O2"]), "-pie", "-fPIE",
                      "-Wl,--no-as-needed", *ALLOCATORS[self.allocator], "-ldl"]
        self.functions, self.steps, self.slots = [], [], iter(range(256))
        self.sizes = [self.choose_size() for _ in range(self.random.randint(5, 60))]
        self.edges = {block: set() for block in range(len(self.sizes))}
        self.roots = set()
        self.make_blocks()
        self.link_blocks()
        self.plant_roots()
        self.leave_stale_pointers()
        kept = self.reachable_from(self.roots)
        self.lost = {block: size for block, size in enumerate(self.sizes) if block not in kept}

    def choose_size(self):
        return self.random.randint(WORD, self.random.choice(
            [32, 128, 128, 1024, 4096, 4096, 70_000, 3 << 20]))

    def function(self, statements):
        name = f"step_{len(self.functions)}"
        body = "".join(f"    {{ {statement} }}\n" for statement in statements)
        self.functions.append(f"SITE static void {name}(void) {{\n{body}}}")
        return name

    def run_anywhere(self, statements):
        """In a few groups, each on a stack that is dead by the end."""
        while statements:
            count = self.random.randint(1, len(statements))
            self.steps.append(self.random.choice(RUNNERS).format(
                work=self.function(statements[:count]), slot=next(self.slots)))
            statements = statements[count:]

    def make_blocks(self):
        for block, size in enumerate(self.sizes):
            calls = [f"malloc({size})", f"malloc({size})", f"calloc(1, {size})",
                     f"realloc(keep(malloc(1)), {size})", f"aligned(64, {size})",
                     f"realloc(keep(malloc({size * 3 // 2})), {size})"]
            if self.allocator == "mimalloc":
                calls.append(f"mi_heap_malloc(mi_heap_new(), {size})")
            call = self.random.choice(calls)
            self.functions.append(f"SITE static void make_{block}(void) "
                                  f"{{ number({block}, keep({call})); }}")
        self.run_anywhere([f"make_{block}();" for block in range(len(self.sizes))])

    def pointer_to(self, block):
        size = self.sizes[block]
        forms = [f"BLOCK({block})"] * 3 + [
            f"BLOCK({block}) + {self.random.randrange(min(size, 1 << 15))}",
            f"TAGGED(BLOCK({block}), {self.random.randint(1, 0xffff)})"]
        if size % WORD:  # otherwise the next block may start there
            forms.append(f"BLOCK({block}) + {size}")
        return self.random.choice(forms)

    def link_blocks(self):
        links = {}
        for _ in range(self.random.randint(0, 2 * len(self.sizes))):
            source, target = (self.random.randrange(len(self.sizes)) for _ in range(2))
            words = self.sizes[source] // WORD
            place = f"WORDS({source})[{self.random.randrange(words - 1)}]" if words > 1 else None
            if not place or self.random.random() < 0.3:
                place = f"LAST_USABLE({source})"
            links[place] = source, target
        for source, target in links.values():
            self.edges[source].add(target)
        self.run_anywhere([f"{place} = {self.pointer_to(target)};"
                           for place, (_, target) in links.items()])

    def some_blocks(self, most):
        return self.random.choices(range(len(self.sizes)), k=self.random.randint(0, most))

    def plant(self, ways, most):
        blocks = self.some_blocks(most)
        self.roots.update(blocks)
        return self.function([self.random.choice(ways).format(
            slot=next(self.slots), value=self.pointer_to(block)) for block in blocks])

    def plant_roots(self):
        if self.random.random() < 0.3:
            self.steps.append('CHECK(dlopen("libz.so.1", RTLD_NOW));')
        self.steps.append(f"run_deep({self.plant(ROOTS, 6)});")
        for _ in range(self.random.randint(0, 2)):
            ways = ["planted[{slot}] = {value};", "local[{slot}] = {value};"]
            self.steps.append(f"start_holder({self.plant(ways, 2)});")

    def leave_stale_pointers(self):
        self.run_anywhere([self.random.choice(STALE).format(
            slot=next(self.slots), value=f"BLOCK({block})",
            words=self.random.randint(2, self.random.choice([8, 128, 512, 4000])))
            for block in self.some_blocks(20)])

    def reachable_from(self, starts):
        found, waiting = set(), list(starts)
        while waiting:
            block = waiting.pop()
            if block not in found:
                found.add(block)
                waiting += self.edges[block]
        return found

    def directly_lost_count(self):
        """One for each group of blocks that lead to each other, and that nothing else leads to."""
        reach = {block: self.reachable_from([block]) for block in self.lost}
        return len({frozenset(reach[block]) for block in self.lost if all(
            other in reach[block] for other in self.lost if block in reach[other])})

    def source(self):
        includes = ['#include "leaks/generated.h"'] + ["#include <mimalloc.h>"] * (
            self.allocator == "mimalloc")
        everything = self.function(self.steps)
        main = f"int main(void) {{ run_deep({everything}); {self.random.choice(ENDINGS)} }}"
        return "\n".join([*includes, *self.functions, main, ""])
