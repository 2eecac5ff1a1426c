/* libdw.h: what the shared code in symbols/ uses of libdw, over the DWARF that mingw leaves in a PE
 * file. libdw reads only ELF, and Microsoft's dbghelp reads no DWARF. Names and meanings are
 * libdw's. Once the units are read, threads may share them. */
#pragma once
#include <stddef.h>
#include <stdint.h>

typedef uint64_t Dwarf_Addr, Dwarf_Word;

typedef struct {
    const void *addr;
    struct Dwarf_CU *cu;
} Dwarf_Die;

typedef struct {
    uint64_t form, value;
    const char *text; /* with DW_FORM_string */
    struct Dwarf_CU *cu;
} Dwarf_Attribute;

int dwarf_tag(Dwarf_Die *die);
/* These return 0 if there is one. */
int dwarf_child(Dwarf_Die *die, Dwarf_Die *child);
int dwarf_siblingof(Dwarf_Die *die, Dwarf_Die *sibling);
Dwarf_Die *dwarf_diecu(Dwarf_Die *die, Dwarf_Die *root, const void *unused, const void *unused_too);
int dwarf_srclang(Dwarf_Die *root);

/* NULL if it is missing, which the dwarf_form functions accept. */
Dwarf_Attribute *dwarf_attr(Dwarf_Die *die, unsigned name, Dwarf_Attribute *out);
const char *dwarf_formstring(Dwarf_Attribute *attribute);
int dwarf_formudata(Dwarf_Attribute *attribute, Dwarf_Word *number);
int dwarf_formaddr(Dwarf_Attribute *attribute, Dwarf_Addr *address);
Dwarf_Die *dwarf_formref_die(Dwarf_Attribute *attribute, Dwarf_Die *out);

/* Start with `next` at 0, and pass on the result and `base`; it is 0 past the last range. Code
 * that the linker discarded has a `low` of 0. */
ptrdiff_t dwarf_ranges(Dwarf_Die *die, ptrdiff_t next, Dwarf_Addr *base, Dwarf_Addr *low,
                       Dwarf_Addr *high);
