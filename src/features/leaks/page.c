/* page.c: the line on suppressed leaks. The leaks themselves reach the page as findings. */
#include "features/leaks/feature.h"

struct json *suppressed_page(struct page *page, struct report *report) {
    (void)page;
    return json_take_text(leaks_suppressed_text(report->selection));
}
