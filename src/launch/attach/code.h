/* code.h: the binaries in a target: where their functions are, and whose code a thread is in. */
#pragma once
#include "launch/attach/target.h"

enum code_owner {
    CODE_PROGRAM, /* also other libraries, and code in no file */
    CODE_LIBC,
    CODE_LOADER,
    CODE_ALLOCATOR,
    CODE_RUNTIME,
};

struct code;

struct code *code_open(const struct target *target);
/* Takes note of the libraries that have come and gone. */
void code_refresh(struct code *code);
void code_close(struct code *code);

struct extent {
    uint64_t start, size;
};
/* These are empty if there is none. `owner` is libc, the loader or the runtime. */
struct extent code_extent(struct code *code, enum code_owner owner);
struct extent code_symbol(struct code *code, enum code_owner owner, const char *name);
enum code_owner code_owner_at(struct code *code, uint64_t address);
/* NULL if no symbol covers the address. */
const char *code_name_at(struct code *code, uint64_t address);

struct code_frame {
    uint64_t address; /* inside the instruction */
    enum code_owner owner;
    bool was_interrupted;  /* by a signal, whose handler is the frames before it */
    bool starts_coroutine; /* as makecontext arranged */
};
typedef VEC(struct code_frame) code_frames;
/* The stack of a thread that we hold stopped, innermost first, as far as it can be followed. */
code_frames code_unwind(struct code *code, pid_t thread);
