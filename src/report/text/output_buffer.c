#include "report/text/output_buffer.h"

void draft_begin(struct draft *draft, struct screen *screen) {
    *draft = (struct draft){.displaced = screen->out};
    screen->out = open_memstream(&draft->text, &draft->size);
    if (!screen->out) xmalloc_failed(0);
}

void draft_end(struct draft *draft, struct screen *screen) {
    if (fclose(screen->out) != 0) xmalloc_failed(draft->size);
    screen->out = draft->displaced;
    for (size_t i = 0; i < draft->size; i++) draft->rows += draft->text[i] == '\n';
}

void draft_finish(struct draft *draft, struct screen *screen, bool shown) {
    if (shown) fwrite(draft->text, 1, draft->size, screen->out);
    free(draft->text);
}
