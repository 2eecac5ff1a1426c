/* page.c: the line on suppressed leaks. The leaks themselves reach the page as findings. */
#include "features/leaks/feature.h"

json_t *suppressed_page(struct page *page, struct report *report) {
    (void)page;
    char *text = leaks_suppressed_text(report->selection);
    json_t *string = json_text(text);
    free(text);
    return string;
}
