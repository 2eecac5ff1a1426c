#include <float.h>
#include <math.h>

#include "base/alloc.h"
#include "base/json.h"
#include "test.h"

struct capture {
    FILE *out;
    char *text;
    size_t size;
};

static FILE *capture_begin(struct capture *capture) {
    return capture->out = open_memstream(&capture->text, &capture->size);
}

static void expect_captured(struct capture *capture, const char *expected) {
    assert_int_equal(fclose(capture->out), 0);
    assert_string_equal(capture->text, expected);
    free(capture->text);
}

static void expect_printed(struct json *value, const char *expected) {
    struct capture capture;
    json_print(value, capture_begin(&capture));
    expect_captured(&capture, expected);
}

static void expect_formatted(struct json *value, const char *expected) {
    char *text = json_format(value);
    assert_string_equal(text, expected);
    free(text);
}

static void escapes_what_it_must(void **state) {
    (void)state;
    expect_formatted(json_text("\"\\/\b\f\n\r\t\x01\x1b\x1f ~"),
                     "\"\\\"\\\\/\\b\\f\\n\\r\\t\\u0001\\u001B\\u001F ~\"");
    expect_formatted(JSON_OBJECT({"a\"\n", json_text("")}), "{\"a\\\"\\n\":\"\"}");
}

static void files_are_ascii_and_strings_utf8(void **state) {
    (void)state;
    expect_printed(json_text("\xc2\x80\u00e9\u20ac\uffff\U00010000\U0001f600\U0010ffff"),
                   "\"\\u0080\\u00E9\\u20AC\\uFFFF\\uD800\\uDC00\\uD83D\\uDE00\\uDBFF\\uDFFF\"\n");
    expect_formatted(json_text("\u00e9\U0001f600"), "\"\u00e9\U0001f600\"");
}

static void stray_bytes_become_text(void **state) {
    (void)state;
    expect_formatted(JSON_OBJECT({"\xff", json_text("\x80z")}), "{\"\\\\xff\":\"\\\\x80z\"}");
    /* Cut short, overlong, a surrogate, and past U+10FFFF. */
    expect_formatted(json_text("\xe2\x82"), "\"\\\\xe2\\\\x82\"");
    expect_formatted(json_text("\xc0\xaf"), "\"\\\\xc0\\\\xaf\"");
    expect_formatted(json_text("\xed\xa0\x80"), "\"\\\\xed\\\\xa0\\\\x80\"");
    expect_formatted(json_text("\xf4\x90\x80\x80"), "\"\\\\xf4\\\\x90\\\\x80\\\\x80\"");
}

static void writes_integers_and_literals(void **state) {
    (void)state;
    expect_formatted(JSON_ARRAY(json_integer(0), json_integer(-1), json_integer(INT64_MAX),
                                json_integer(INT64_MIN)),
                     "[0,-1,9223372036854775807,-9223372036854775808]");
    expect_formatted(JSON_ARRAY(json_bool(true), json_bool(false), json_null(), json_text(NULL),
                                json_take_text(xstrdup("null"))),
                     "[true,false,null,null,\"null\"]");
}

static void writes_reals(void **state) {
    (void)state;
    expect_formatted(JSON_ARRAY(json_real(0), json_real(-0.0), json_real(-3), json_real(0.1)),
                     "[0.0,-0.0,-3.0,0.10000000000000001]");
    expect_formatted(
        JSON_ARRAY(json_real(1e16), json_real(1e17), json_real(-DBL_MAX), json_real(DBL_TRUE_MIN)),
        "[10000000000000000.0,1e17,-1.7976931348623157e308,4.9406564584124654e-324]");
    expect_formatted(JSON_ARRAY(json_rounded(0.1, 15), json_rounded(1.5e-7, 15)), "[0.1,1.5e-7]");
    expect_formatted(JSON_ARRAY(json_real(NAN), json_real(INFINITY), json_rounded(-INFINITY, 15)),
                     "[null,null,null]");
}

static void members_keep_their_order(void **state) {
    (void)state;
    struct json *object = JSON_OBJECT({"b", json_array()}, {"gone", NULL}, {"a", json_integer(1)});
    struct json *array = json_set_array(object, "c");
    json_prepend(array, json_integer(2));
    json_append(array, json_integer(3));
    json_prepend(array, json_integer(1));
    json_set(object, "b", json_text("again"));
    json_set(object, "a", NULL);
    assert_int_equal(json_count(object), 3);
    assert_ptr_equal(json_get(object, "c"), array);
    assert_null(json_get(object, "gone"));
    expect_formatted(object, "{\"b\":\"again\",\"a\":1,\"c\":[1,2,3]}");
}

static void indents_all_but_empty_containers(void **state) {
    (void)state;
    expect_printed(json_object(), "{}\n");
    expect_printed(
        JSON_OBJECT({"a", JSON_ARRAY(json_array(), JSON_OBJECT({"b", json_object()}))},
                    {"c", json_null()}),
        "{\n  \"a\": [\n    [],\n    {\n      \"b\": {}\n    }\n  ],\n  \"c\": null\n}\n");
}

static void expect_streamed(bool compact, const char *expected) {
    struct capture capture;
    struct json_stream stream = {.out = capture_begin(&capture), .compact = compact};
    json_begin_object(&stream, NULL);
    json_put(&stream, "gone", NULL);
    json_put_members(&stream, JSON_OBJECT({"a", json_array()}, {"b", json_text("\u00e9")}));
    json_begin_array(&stream, "c");
    json_put(&stream, NULL, JSON_OBJECT({"d", JSON_ARRAY(json_integer(1), json_integer(2))}));
    json_put_integer(&stream, NULL, INT64_MIN);
    json_end(&stream);
    json_end(&stream);
    expect_captured(&capture, expected);
}

static void streams_an_element_to_a_line(void **state) {
    (void)state;
    expect_streamed(
        true, "{\"a\":[],\"b\":\"\\u00E9\",\"c\":[\n{\"d\":[1,2]},\n-9223372036854775808\n]}\n");
    expect_streamed(false, "{\n  \"a\": [],\n  \"b\": \"\\u00E9\",\n"
                           "  \"c\": [\n    {\"d\": [1, 2]},\n    -9223372036854775808\n  ]\n}\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(escapes_what_it_must),
        cmocka_unit_test(files_are_ascii_and_strings_utf8),
        cmocka_unit_test(stray_bytes_become_text),
        cmocka_unit_test(writes_integers_and_literals),
        cmocka_unit_test(writes_reals),
        cmocka_unit_test(members_keep_their_order),
        cmocka_unit_test(indents_all_but_empty_containers),
        cmocka_unit_test(streams_an_element_to_a_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
