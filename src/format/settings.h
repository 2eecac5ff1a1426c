/* settings.h: the variables through which a launcher, or a person, configures the runtime.
 * The runtime hands every variable with the prefix on to the programs that a process starts. */
#pragma once

#define SETTING_PREFIX "CAIRN_"

/* The profile's directory. Default: cairn-PROGRAM-PID, under the first process's directory. */
#define SETTING_OUTPUT "CAIRN_OUTPUT"
/* EVENT[@PERIOD], separated by commas. Default: MEMLEAK. */
#define SETTING_EVENTS "CAIRN_EVENTS"
/* Files are named RUN.PID.SEQUENCE.cairn, so a launcher knows its own. Default: the host's name. */
#define SETTING_RUN "CAIRN_RUN"
/* 1: record nothing until the program calls cairn_resume. */
#define SETTING_START_PAUSED "CAIRN_START_PAUSED"
/* The chance that each process is profiled: a decimal or X/Y. Default: 1. */
#define SETTING_PROCESS_FRACTION "CAIRN_PROCESS_FRACTION"
/* Shared objects, separated by colons. Each defines PLUGIN_SYMBOL. */
#define SETTING_PLUGINS "CAIRN_PLUGINS"
#define PLUGIN_SYMBOL "cairn_plugin"
enum { MAX_PLUGINS = 16 };
/* Classes of debug messages (log.h), separated by commas. */
#define SETTING_DEBUG "CAIRN_DEBUG"
/* 1: check each return address against the call before it. */
#define SETTING_VALIDATE "CAIRN_VALIDATE"
/* Set to anything: the runtime is loaded only for its symbols, and does nothing. */
#define SETTING_DORMANT "CAIRN_DORMANT"
/* Set by the runtime: the seccomp filters that a program inherits from the one that started it. */
#define SETTING_SECCOMP "CAIRN_SECCOMP"
/* Limits, past which the profile degrades visibly. */
#define SETTING_MAX_NODES "CAIRN_MAX_NODES"
#define SETTING_MAX_DEPTH "CAIRN_MAX_DEPTH"
#define SETTING_MAX_SCAN "CAIRN_MAX_SCAN" /* words of stack; 0 turns the scan off */
#define SETTING_MAX_THREADS "CAIRN_MAX_THREADS"
/* The chance, as a decimal, that MEMLEAK records each allocation. Default: 1. */
#define SETTING_MEMLEAK_PROBABILITY "CAIRN_MEMLEAK_PROBABILITY"
/* The bytes from which MEMCENTRIC follows an object page by page. Default: 65536. */
#define SETTING_TOUCH_THRESHOLD "CAIRN_TOUCH_THRESHOLD"
/* Makes MEMLEAK's random choices the same in every run. */
#define SETTING_SEED "CAIRN_SEED"
