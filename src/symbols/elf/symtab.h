/* symtab.h: names from symbol tables. An address gets a symbol only if it lies inside it. */
#pragma once
#include "symbols/elf/elf_file.h"
#include "symbols/symbol.h"

/* Offers all of a table such as ".symtab". False if there is none. `file` may be NULL. */
bool symtab_search(const struct elf_file *file, const char *table, struct query *queries,
                   size_t count);
/* Names the queries in procedure linkage tables after the functions that they lead to. */
void symtab_search_stubs(const struct elf_file *file, struct query *queries, size_t count);

/* Visits each address that the loader fills with a symbol's. */
void symtab_each_slot(const struct elf_file *file,
                      void (*visit)(void *context, uint64_t slot, const char *name), void *context);
