/* glib.h: before 2.76, GLib cuts small objects from large blocks, in which a lost object goes on
 * pointing to what it held. It uses malloc for each if G_SLICE says so, or under Valgrind. */
#pragma once

/* What getenv is to answer for a variable that is not set: NULL, unless GLib itself asks for
 * G_SLICE and every block is being recorded. Context: a hook, outside cairn. */
const char *glib_default_setting(const char *name);
