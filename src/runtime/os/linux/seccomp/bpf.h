/* bpf.h: runs a seccomp filter, a classic BPF program, as the kernel would. */
#pragma once
#include <linux/filter.h>
#include <linux/seccomp.h>

#include "runtime/util/compiler.h"

/* The filter's verdict. A program that the kernel would not accept kills. */
uint32_t bpf_run(const struct sock_filter *code, size_t length, const struct seccomp_data *data);
