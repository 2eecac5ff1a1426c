/* page.h: the page's data while it is being put together.
 * Small things are JSON. Long columns of integers are packed beside it, and the JSON refers to
 * them. Frames, functions and files get the page's own ids, so that only those in use are written.
 */
#pragma once
#include "base/bytes.h"
#include "report/html/html.h"
#include "report/json.h"

/* Signed integers of variable length. All zeros is empty. */
struct packed {
    struct bytes bytes;
    size_t count;
};

struct page {
    struct json *root;
    const struct html_options *options;
    struct bytes columns;

    struct idmap frame_ids, function_ids;
    struct interned files;
    struct json *functions, *overloads;
    struct {
        struct packed function, file, line, flags, place;
    } frames;

    uint32_t *nodes; /* for each node of the call tree, the page's node that has its figures */
    VEC(uint32_t)
    origins; /* the other way; 0 for the root, and for what sums the nodes that are cut */
};

void page_init(struct page *page, const struct html_options *options);
/* Writes the document, and frees the page. */
bool page_finish(struct page *page, struct error *err);

void packed_add(struct packed *column, int64_t value);
/* Moves the column into the page, and returns the reference to it. Columns lie in the order of the
 * calls, so an expression may hold only one. */
struct json *page_column(struct page *page, struct packed *column);
/* A stored metric: how its values combine, and its two columns. */
struct json *page_stored(struct page *page, const char *combine, struct packed *row_gaps,
                         struct packed *values);

/* frames.c */

enum page_frame_flag { PAGE_INLINED = 1, PAGE_LIBRARY = 2 };
struct page_frame {
    const char *name, *module, *file;
    const char *label; /* the function's short name, if it has one */
    uint32_t line, flags;
    uint32_t function_key; /* equal for the frames of one function */
    uint32_t place;        /* the page's frame that stands for its line; 0 for itself */
    bool synthetic, unnamed;
    bool namesake; /* another module has a function of this name */
};
/* The id of the frame with this key, which is added if it is new. Ids follow the order of the
 * calls, so an expression may hold only one that adds frames. */
uint32_t page_add_frame(struct page *page, uint32_t key, const struct page_frame *frame);
/* The same for one of the report's frames. */
uint32_t page_frame(struct page *page, struct report *report, uint32_t frame);
/* {node, frames, call}: where a path's site is in the page's call tree, the site's frame and its
 * nearest callers, and the path's library call. */
struct json *page_path(struct page *page, struct report *report, const struct folding *folding,
                       uint32_t path);
/* {node, frames, site, call}: the same with all its frames, innermost first, and the site's
 * position among them. It is whole even if the tree is cut. */
struct json *page_stack(struct page *page, struct report *report, const struct folding *folding,
                        uint32_t path);
/* {node, frames, tail}: the place alone, and the rest of the path's chain as the terminal has it.
 */
struct path_labels;
struct json *page_labelled_path(struct page *page, struct report *report,
                                const struct path_labels *labels, uint32_t path);
void page_write_frames(struct page *page);

/* tree.c */

/* Whether a node's figures are its parent's to answer for, in metrics of blocks and in others. */
enum page_fold { FOLDS_SIZED = 1, FOLDS_OTHER = 2, FOLDS_ALL = 3 };

struct page_tree {
    const struct labelled_tree *tree;
    float *shares;  /* for each node, its subtree's largest share of any metric; 0 leaves it out */
    uint8_t *folds; /* for each node, enum page_fold */
    uint32_t (*frame)(struct page *page, uint32_t node, void *context);
    void *context;
};
/* Raises `shares` to each subtree's share of the first column of `own`. */
void page_weigh(const struct page_tree *source, const struct sums *own);
/* Sets `page->nodes`. Keeps the `most` largest nodes, and sums the rest under their parents. */
void page_write_tree(struct page *page, const struct page_tree *source, size_t most);
size_t page_max_nodes(const struct page *page);

/* attribution.c */

/* Each node's caller and library call, for the page's tables of places. */
void page_add_attribution(struct page *page, struct report *report);
/* The nodes in which these paths end, or null if the tree is cut above one. */
struct json *page_path_nodes(struct page *page, const struct ranking *paths);

/* The parts that every page has. */
struct json *page_unit(const struct metric *metric);
struct json *page_metric(const struct metric *metric);
struct json *page_notices(const struct selection *selection);
void page_add_figures(struct page *page, struct report *report);
void page_add_sources(struct page *page, const struct profile *profile);
void page_add_findings(struct page *page, struct report *report, struct json *heap);
