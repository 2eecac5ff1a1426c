/* pdb.h: names, lines and inlined calls from a binary's PDB file, through dbghelp. That library
 * takes one thread at a time, so these do too. */
#pragma once
#include "symbols/os/windows/pe_file.h"
#include "symbols/strings.h"

struct pdb;

/* Looks where the binary says, beside it, and along _NT_SYMBOL_PATH. NULL if none matches. */
struct pdb *pdb_open(const char *binary, const struct pe_file *file);
void pdb_close(struct pdb *pdb);
/* Replaces the frames of the queries that it knows. */
void pdb_describe(const struct pdb *pdb, struct query *queries, size_t count,
                  struct interned *strings);

/* A name that Microsoft's compiler decorated, without its parameters. */
bool pdb_undecorate(const char *name, char *out, size_t size);
