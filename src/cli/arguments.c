#include <ctype.h>
#include <errno.h>

#include "base/suggest.h"
#include "cli/command.h"

struct parser {
    const struct command *command;
    char **next;
    struct arguments *arguments;
    struct error *err;
};

const struct option_spec *command_option(const struct command *command, size_t index) {
    for (size_t table = 0; table < OPTION_TABLES; table++)
        for (const struct option_spec *spec = command->options[table]; spec && spec->name; spec++)
            if (index-- == 0) return spec;
    return NULL;
}

const struct option_spec common_options[] = {
    {.name = "help", .letter = 'h', .help = "show the help"},
    {.name = "version", .letter = 'V', .help = "show the version"},
    {0},
};

static bool refuse_option(struct parser *parser, const char *word) {
    VEC(const char *) names = {0};
    const struct option_spec *spec;
    while ((spec = command_option(parser->command, names.count))) VEC_PUSH(names, spec->name);
    for (spec = common_options; spec->name; spec++) VEC_PUSH(names, spec->name);
    const char *bare = word + strspn(word, "-");
    char *name = xstrndup(bare, strcspn(bare, "="));
    const char *nearest = suggest_nearest(name, names.items, names.count);
    free(name);
    VEC_FREE(names);
    if (nearest)
        return error_set(parser->err, "unknown option '%.200s'; did you mean --%s?", word, nearest);
    return error_set(parser->err, "unknown option '%.200s'; see cairn %s --help", word,
                     parser->command->name);
}

/* `value` is what was joined to the option's own word, if anything. */
static bool take(struct parser *parser, const struct option_spec *spec, const char *value) {
    if (value && !spec->value)
        return error_set(parser->err, "--%s takes no value; leave out '=%.200s'", spec->name,
                         value);
    if (spec->value && !value) {
        if (!*parser->next)
            return error_set(parser->err, "--%s needs a value; write --%s %s", spec->name,
                             spec->name, spec->value);
        value = *parser->next++;
    }
    if (value && !spec->repeats && arguments_has(parser->arguments, spec->name))
        return error_set(parser->err, "--%s was given twice; keep one", spec->name);
    VEC_PUSH(parser->arguments->options, (struct given_option){spec, value});
    return true;
}

static bool parse_long(struct parser *parser, const char *word) {
    const char *name = word + 2;
    size_t length = strcspn(name, "=");
    const struct option_spec *spec;
    for (size_t i = 0; (spec = command_option(parser->command, i)); i++)
        if (strlen(spec->name) == length && strncmp(spec->name, name, length) == 0)
            return take(parser, spec, name[length] ? name + length + 1 : NULL);
    return refuse_option(parser, word);
}

static const struct option_spec *by_letter(const struct command *command, char letter) {
    const struct option_spec *spec;
    for (size_t i = 0; (spec = command_option(command, i)) && spec->letter != letter;) i++;
    return spec;
}

char command_letter(const struct command *command, const struct option_spec *spec) {
    const struct option_spec *owner = by_letter(command, spec->letter);
    return (char)(!owner || owner == spec ? spec->letter : 0);
}

static bool parse_letters(struct parser *parser, const char *word) {
    for (const char *letter = word + 1; *letter; letter++) {
        const struct option_spec *spec = by_letter(parser->command, *letter);
        if (!spec) return refuse_option(parser, word);
        if (spec->value) return take(parser, spec, letter[1] ? letter + 1 : NULL);
        take(parser, spec, NULL);
    }
    return true;
}

static bool parse_option(struct parser *parser, const char *word) {
    for (const struct option_alias *alias = parser->command->aliases; alias && alias->word; alias++)
        if (strcmp(alias->word, word) == 0) return parse_long(parser, alias->name);
    return word[1] == '-' ? parse_long(parser, word) : parse_letters(parser, word);
}

static bool validate_operands(const struct command *command, const struct arguments *arguments,
                              struct error *err) {
    if (arguments->operand_count < command->min_operands)
        return error_set(err, "an argument is missing; write cairn %s %s", command->name,
                         command->operands);
    if (arguments->operand_count > command->max_operands)
        return error_set(err, "unexpected argument '%.200s'; write cairn %s %s",
                         arguments->operands[command->max_operands], command->name,
                         command->operands);
    return true;
}

bool arguments_parse(const struct command *command, char **words, struct arguments *arguments,
                     struct error *err) {
    *arguments = (struct arguments){.operands = xcalloc(countargv(words) + 1, sizeof(char *))};
    struct parser parser = {command, words, arguments, err};
    bool options_ended = false;
    while (*parser.next) {
        char *word = *parser.next++;
        if (options_ended || word[0] != '-' || !word[1]) {
            arguments->operands[arguments->operand_count++] = word;
            options_ended |= command->operand_ends_options;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            arguments->wants_help = true;
            return true;
        } else if (strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0) {
            arguments->wants_version = true;
            return true;
        } else if (!parse_option(&parser, word)) {
            return false;
        }
    }
    return validate_operands(command, arguments, err);
}

void arguments_free(struct arguments *arguments) {
    VEC_FREE(arguments->options);
    free(arguments->operands);
}

bool arguments_has(const struct arguments *arguments, const char *name) {
    VEC_EACH(given, arguments->options)
        if (strcmp(given->spec->name, name) == 0) return true;
    return false;
}

const char *arguments_nth(const struct arguments *arguments, const char *name, size_t index) {
    VEC_EACH(given, arguments->options)
        if (strcmp(given->spec->name, name) == 0 && index-- == 0) return given->value;
    return NULL;
}

const char *arguments_value(const struct arguments *arguments, const char *name) {
    return arguments_nth(arguments, name, 0);
}

bool arguments_number(const struct arguments *arguments, const char *name, size_t minimum,
                      size_t *number, struct error *err) {
    const char *text = arguments_value(arguments, name);
    if (!text) return true;
    char *end;
    errno = 0;
    size_t value = strtoul(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || errno || value < minimum)
        return error_set(err, "--%s cannot be '%.200s'; give a whole number, %zu or more", name,
                         text, minimum);
    *number = value;
    return true;
}

int choice_find(const char *(*choice)(size_t, const char **), const char *kind, const char *name,
                struct error *err) {
    VEC(const char *) names = {0};
    int found = -1;
    const char *summary;
    for (const char *known; (known = choice(names.count, &summary)); VEC_PUSH(names, known))
        if (strcasecmp(known, name) == 0) found = (int)names.count;
    if (found < 0) suggest_unknown(err, kind, name, names.items, names.count);
    VEC_FREE(names);
    return found;
}
