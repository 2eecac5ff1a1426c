#include "report/text/output_buffer.h"

void output_buffer_begin(struct output_buffer *buffer, struct screen *screen) {
    *buffer = (struct output_buffer){.displaced = screen->out};
    screen->out = open_memstream(&buffer->text, &buffer->size);
    if (!screen->out) xmalloc_failed(0);
}

void output_buffer_end(struct output_buffer *buffer, struct screen *screen) {
    if (fclose(screen->out) != 0) xmalloc_failed(buffer->size);
    screen->out = buffer->displaced;
    for (size_t i = 0; i < buffer->size; i++) buffer->rows += buffer->text[i] == '\n';
}

void output_buffer_finish(struct output_buffer *buffer, struct screen *screen, bool shown) {
    if (shown) fwrite(buffer->text, 1, buffer->size, screen->out);
    free(buffer->text);
}
