/* screen.h: text and tables that fit the terminal. All text is made safe on its way out. */
#pragma once
#include "model/sums.h"
#include "report/text/chain.h"

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_RED, STYLE_YELLOW, STYLE_CYAN };

struct screen {
    FILE *out;
    size_t width, height;
    bool colour, unicode;
    uint32_t marks_shown; /* for the legend */
};

void screen_init(struct screen *screen, FILE *out);
__attribute__((format(printf, 3, 4))) void screen_put(struct screen *screen, enum style style,
                                                      const char *format, ...);
/* Whole lines, wrapped at spaces. `label` fills the first `indent` columns of the first. A
 * suggested command can still be pasted. */
void screen_wrap(struct screen *screen, enum style style, const char *label, size_t indent,
                 const char *text);
/* The same for clauses joined by " | ", which are kept whole where they can be. */
void screen_clauses(struct screen *screen, enum style style, const char *text);
/* Prints a chain (chain.h) from column `indent` of a line that has `used` columns, and ends the
 * line. A place that does not fit there goes on below. */
void screen_chain(struct screen *screen, enum style style, size_t indent, size_t used,
                  const char *chain);
/* The same for safe text that is shown whole. A line is broken only between words, so that a name
 * or a file:line stays in one piece. */
void screen_words(struct screen *screen, enum style style, size_t indent, size_t used,
                  const char *safe);
/* Explains the marks that were shown, if any. */
void screen_legend(struct screen *screen);

/* As metric_figure, and notes the marks for the legend. */
struct figure screen_figure(struct screen *screen, const struct metric *metric, int64_t value,
                            uint32_t marks);
struct figure screen_cell(struct screen *screen, const struct sums *sums, size_t row,
                          size_t column);

/* Figures on the left, aligned right, and then a label. The first row is the
 * heading. All zeros is empty. */
struct table {
    VEC(char *) cells;
    size_t columns;
    bool cuts_labels; /* they are command lines, which lose their middle and take one line */
};
/* A table with these headings, of which the last is the label's. */
#define TABLE_OF(...) table_of((const char *const[]){__VA_ARGS__, NULL})
struct table table_of(const char *const *headings);
void table_cell(struct table *table, const char *text);
/* Adds the label, which ends the row; any cells that it lacks are blank. It is shortened as a
 * chain (chain.h). */
__attribute__((format(printf, 2, 3))) void table_label(struct table *table, const char *format,
                                                       ...);
/* The cells for a row of sums: its figures, with the first one's share of `overall` after it. */
void table_headings(struct table *table, const struct sums *sums);
void table_figures(struct table *table, struct screen *screen, const struct sums *sums, size_t row,
                   const struct sums *overall);
/* Prints and frees it. */
void table_print(struct table *table, struct screen *screen);
