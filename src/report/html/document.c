/* document.c: the file itself. Everything that comes from a profile is compressed and written as
 * base64, so no name can be taken for markup. */
#include "base/gzip.h"
#include "base/output.h"
#include "base/text.h"
#include "report/html/assets.h"
#include "report/html/page.h"

void page_init(struct page *page, const struct html_options *options) {
    struct json *root =
        JSON_OBJECT({"version", json_text(CAIRN_VERSION)}, {"view", json_text(options->view)},
                    {"metric", json_text(options->metric)});
    *page = (struct page){
        .root = root, .options = options, .functions = json_array(), .overloads = json_object()};
    intern(&page->files, "");
    page_add_frame(page, 0, &(struct page_frame){.name = "all", .module = "", .synthetic = true});
}

void packed_add(struct packed *column, int64_t value) {
    uint64_t zigzag = (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
    for (; zigzag >= 0x80; zigzag >>= 7) VEC_PUSH(column->bytes, (char)(zigzag | 0x80));
    VEC_PUSH(column->bytes, (char)zigzag);
    column->count++;
}

struct json *page_column(struct page *page, struct packed *column) {
    struct json *reference =
        JSON_ARRAY(json_integer(page->columns.count), json_integer(column->count));
    bytes_add(&page->columns, column->bytes.items, column->bytes.count);
    VEC_FREE(column->bytes);
    column->count = 0;
    return reference;
}

struct json *page_stored(struct page *page, const char *combine, struct packed *row_gaps,
                         struct packed *values) {
    struct json *packed_values = page_column(page, values);
    return JSON_OBJECT({"combine", json_text(combine)}, {"rowGaps", page_column(page, row_gaps)},
                       {"values", packed_values});
}

static char *base64(const char *bytes, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char *text = xcalloc((size + 2) / 3 * 4 + 1, 1);
    for (size_t at = 0; at < size; at += 3) {
        size_t taken = size - at < 3 ? size - at : 3;
        uint32_t bits = 0;
        for (size_t i = 0; i < taken; i++) bits |= (uint32_t)(uint8_t)bytes[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            text[at / 3 * 4 + i] = (char)(i <= taken ? digits[bits >> (18 - 6 * i) & 63] : '=');
    }
    return text;
}

/* gzip, which browsers can unpack themselves, of the JSON, a zero byte, and the columns. */
static void put_data(FILE *out, struct page *page) {
    char *json = json_format(page->root);
    page->root = NULL;
    struct bytes plain = {json, strlen(json) + 1, strlen(json) + 1};
    bytes_add(&plain, page->columns.items, page->columns.count);
    struct bytes gzip = gzip_compress(&plain, GZIP_DEFAULT);
    VEC_FREE(plain);
    char *text = base64(gzip.items, gzip.count);
    fputs(text, out);
    free(text);
    VEC_FREE(gzip);
}

/* An import map, through which "#page/NAME" is the module NAME.js. */
static void put_modules(FILE *out) {
    struct json *imports = json_object();
    for (const struct asset *asset = page_assets; asset->name; asset++) {
        if (!text_ends(asset->name, ".js")) continue;
        char *key =
            text_format("#page/%.*s", (int)(strlen(asset->name) - strlen(".js")), asset->name);
        char *code = text_format("%s//# sourceURL=%s", asset->text, asset->name);
        char *text = base64(code, strlen(code));
        json_set(imports, key,
                 json_take_text(text_format("data:text/javascript;charset=utf-8;base64,%s", text)));
        free(text);
        free(code);
        free(key);
    }
    json_print(JSON_OBJECT({"imports", imports}), out);
}

static void put_styles(FILE *out) {
    for (const struct asset *asset = page_assets; asset->name; asset++)
        if (text_ends(asset->name, ".css")) fputs((const char *)asset->text, out);
}

/* page.html, with each {{PART}} filled in. */
static void put_document(FILE *out, struct page *page) {
    const struct asset *shell = page_assets;
    while (!text_ends(shell->name, ".html")) shell++;
    const char *rest = (const char *)shell->text;
    for (const char *part; (part = strstr(rest, "{{")); rest = strstr(part, "}}") + 2) {
        fwrite(rest, 1, (size_t)(part - rest), out);
        if (text_starts(part, "{{styles}}")) put_styles(out);
        if (text_starts(part, "{{modules}}")) put_modules(out);
        if (text_starts(part, "{{data}}")) put_data(out, page);
    }
    fputs(rest, out);
}

bool page_finish(struct page *page, struct error *err) {
    page_write_frames(page);
    struct output output;
    bool written = output_open(&output, page->options->path, false, err);
    if (written) {
        put_document(output.stream, page);
        written = output_close(&output, true, err);
    }
    json_free(page->root);
    VEC_FREE(page->columns);
    idmap_free(&page->frame_ids);
    idmap_free(&page->function_ids);
    interned_free(&page->files);
    free(page->nodes);
    VEC_FREE(page->origins);
    return written;
}
