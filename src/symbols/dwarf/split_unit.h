/* split_unit.h: the entries of a unit whose skeleton alone is in the binary.
 * libdw reads them only from a plain .dwo file at the path that the skeleton gives, and has no call
 * to link another. So for an object file (-gsplit-dwarf=single), a package or a file that has
 * moved, we make such a file in memory, and a copy of the skeleton that names it. */
#pragma once
#include <elfutils/libdw.h>

#include "symbols/dwarf/split_file.h"

struct split_unit {
    Dwarf_Die root; /* the unit itself if it is not split, or its entries are not to be found */
    Dwarf *dwarf;
    char *image;
};

/* `debug` is the file that holds `unit`. */
struct split_unit split_unit_open(Dwarf_Die *unit, const struct split_file *package,
                                  const struct elf_file *debug);
void split_unit_close(struct split_unit *split);
