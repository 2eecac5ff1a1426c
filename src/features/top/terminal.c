#include "features/top/terminal.h"

#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"

enum { ESCAPE_DELAY_MS = 50 };

static SCREEN *session;

bool terminal_open(struct error *err) {
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return error_set(err, "cairn top needs a terminal; in a script, use cairn report or cairn "
                              "snapshot");
    setlocale(LC_CTYPE, "");
    /* ncurses would believe these over the terminal, even after a resize. */
    unsetenv("COLUMNS");
    unsetenv("LINES");
    const char *type = getenv("TERM");
    session = type && strcmp(type, "dumb") != 0 ? newterm(NULL, stdout, stdin) : NULL;
    if (!session)
        return error_set(err,
                         "cannot draw on a terminal of type '%.100s'; set TERM, as in "
                         "TERM=xterm",
                         type ? type : "");
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    return true;
}

void terminal_close(void) {
    endwin();
    delscreen(session);
}

struct terminal_size terminal_begin(bool afresh) {
    (afresh ? wclear : werase)(stdscr);
    return (struct terminal_size){(size_t)getmaxy(stdscr), (size_t)getmaxx(stdscr)};
}

void terminal_line(size_t row, enum terminal_style style, const char *text) {
    static const attr_t attributes[] = {A_NORMAL, A_BOLD, A_DIM, A_REVERSE};
    if (wmove(stdscr, (int)row, 0) == ERR) return;
    size_t width = (size_t)getmaxx(stdscr);
    char *safe = text_safe(text);
    /* Outside a UTF-8 locale, ncurses would spell each such byte out, and overrun the line. */
    for (char *c = safe; MB_CUR_MAX == 1 && *c; c++)
        if ((unsigned char)*c > '~') *c = '?';
    safe[text_prefix(safe, width)] = '\0';
    text_append(&safe, "%*s", (int)(width - text_width(safe)), "");
    wattrset(stdscr, (int)attributes[style]);
    waddnstr(stdscr, safe, -1);
    free(safe);
}

int terminal_key(int milliseconds) {
    static const int keys[][2] = {{KEY_UP, TERMINAL_UP},          {KEY_DOWN, TERMINAL_DOWN},
                                  {KEY_LEFT, TERMINAL_LEFT},      {KEY_RIGHT, TERMINAL_RIGHT},
                                  {KEY_HOME, TERMINAL_HOME},      {KEY_END, TERMINAL_END},
                                  {KEY_PPAGE, TERMINAL_PAGE_UP},  {KEY_ENTER, '\n'},
                                  {KEY_BACKSPACE, TERMINAL_LEFT}, {KEY_NPAGE, TERMINAL_PAGE_DOWN},
                                  {KEY_BTAB, TERMINAL_BACK_TAB},  {KEY_RESIZE, TERMINAL_NO_KEY}};
    wrefresh(stdscr);
    wtimeout(stdscr, milliseconds);
    int key = wgetch(stdscr);
    struct pollfd input = {.fd = STDIN_FILENO};
    if (key == ERR) return poll(&input, 1, 0) > 0 ? TERMINAL_HUNG_UP : TERMINAL_NO_KEY;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (key == keys[i][0]) return keys[i][1];
    return key;
}
