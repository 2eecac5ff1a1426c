/* terminal.h: the whole screen and the keyboard, through ncurses. */
#pragma once
#include <stddef.h>

#include "base/error.h"

enum terminal_style { LINE_PLAIN, LINE_BOLD, LINE_DIM, LINE_REVERSE };

/* Other keys are their characters. */
enum terminal_key {
    TERMINAL_NO_KEY = -1, /* time passed, or the window changed size */
    TERMINAL_HUNG_UP = -2,
    TERMINAL_ESCAPE = 27,
    TERMINAL_UP = 0x1000,
    TERMINAL_DOWN,
    TERMINAL_LEFT,
    TERMINAL_RIGHT,
    TERMINAL_PAGE_UP,
    TERMINAL_PAGE_DOWN,
    TERMINAL_HOME,
    TERMINAL_END,
    TERMINAL_BACK_TAB,
};

struct terminal_size {
    size_t rows, columns;
};

bool terminal_open(struct error *err);
void terminal_close(void);

/* Starts an empty screen. `afresh`: something else may have written to the terminal. */
struct terminal_size terminal_begin(bool afresh);
/* Any text: it is made safe, and cut or padded to the width. Rows past the last are ignored. */
void terminal_line(size_t row, enum terminal_style style, const char *text);
/* Shows the screen, and waits for a key. */
int terminal_key(int milliseconds);
