/* debug_file.h: finds the files that hold a binary's debug information. Each result is verified
 * against the binary, and is NULL if there is none. */
#pragma once
#include "symbols/elf/elf_file.h"

/* Directories, separated by colons, that are searched before /usr/lib/debug. */
#define SETTING_DEBUG_PATH "CAIRN_DEBUG_PATH"

struct elf_file *debug_file_by_build_id(const uint8_t *id, size_t size);
/* By the name in the binary's .gnu_debuglink. */
struct elf_file *debug_file_by_link(const struct elf_file *binary);
/* The file that dwz moved shared parts to. `may_download` allows debuginfod. */
struct elf_file *debug_file_shared(const struct elf_file *debug, bool may_download);
/* The symbols that Fedora and Android compress into a stripped binary. `binary` may be NULL. */
struct elf_file *debug_file_embedded(const struct elf_file *binary);
/* The .dwp package of a binary, which may be NULL, or of its debug file. It cannot be verified as a
 * whole, but each of its units has an id. */
struct elf_file *debug_file_package(const struct elf_file *binary, const struct elf_file *debug);
/* The file that a skeleton unit names, also unverified. `folder` is where it was compiled. */
struct elf_file *debug_file_split(const struct elf_file *debug, const char *folder,
                                  const char *name);

/* From debuginfod, if the user has set DEBUGINFOD_URLS. */
struct elf_file *debug_file_download(const uint8_t *id, size_t size);
