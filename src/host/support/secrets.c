/* Finds where the secrets of a command line begin and end, and masks them. */
#include "support/secrets.h"

#include <string.h>

#include "base/text.h"
#include "support/messages.h"
#include "support/secret_signs.h"
#include "support/shell_words.h"

#define BLANKS " \t\n"

enum {
    MAX_SCRIPT_DEPTH = 4,
    MIN_URL_TOKEN_BYTES = 16,
};

static const struct piece nothing;

static struct piece whole(const char *text)
{
    return (struct piece){text, strlen(text)};
}

static struct piece until(const char *text, const char *ends)
{
    return (struct piece){text, strcspn(text, ends)};
}

/* `start` follows a "://". A password may hold a '/' or an '@', and a cut may have taken its host away. */
static struct piece find_url_password(const char *start)
{
    size_t length = strcspn(start, "/?#" BLANKS);
    const char *colon = *start == '[' ? NULL : memchr(start, ':', length);
    const char *end = memrchr(start, '@', length);
    if (!end && colon && colon + 1 + strspn(colon + 1, "0123456789") < start + length) {
        end = memchr(colon, '@', strcspn(colon, BLANKS));
        end = end ? end : strstr(colon, CUT_MARK);
    }
    if (end && colon && colon < end)
        return (struct piece){colon + 1, (size_t)(end - colon - 1)};
    return end && end - start >= MIN_URL_TOKEN_BYTES ? (struct piece){start, (size_t)(end - start)} : nothing;
}

/* For NAME=VALUE, "NAME": "VALUE" and a header's NAME: VALUE, where the name is at `start` of `word`. */
static struct piece find_named_value(const char *word, const char *start, bool is_script)
{
    struct piece name = {start, strspn(start, NAME_LETTERS)};
    const char *sign = start + name.length;
    bool is_quoted = *sign == '"' || *sign == '\'';
    sign += is_quoted;
    sign += strspn(sign, "] ");
    if (*sign != '=' && *sign != ':')
        return nothing;
    const char *text = sign + 1 + strspn(sign + 1, " ");
    bool is_header = *sign == ':' && !is_quoted;
    if (is_header && text == sign + 1 && ascii_lower(*start) == *start && !memchr(start, '-', name.length))
        return nothing; /* a host and its port, or an image and its tag */
    if (sign[-1] != ' ' && *sign == '=' && text > sign + 1)
        return nothing; /* an empty value, and the next word */
    bool is_in_url = start > word && (start[-1] == '?' || start[-1] == '&');
    struct piece value;
    if (!is_script && !is_in_url && (start == word || start[-1] == '='))
        value = whole(text);
    else if (*text == '"' || *text == '\'')
        value = until(text + 1, *text == '"' ? "\"" : "'");
    else
        value = until(text, is_header ? "\"'\n" : is_in_url ? "&#\"'" BLANKS : ",;&})\"'" BLANKS);
    return is_secret_setting(name, value, is_in_url) ? value : nothing;
}

static struct piece find_secret_at(const char *word, const char *place, bool is_script)
{
    if (strncmp(place, "://", strlen("://")) == 0)
        return find_url_password(place + strlen("://"));
    if (!strchr(NAME_LETTERS, *place) || (place > word && strchr(NAME_LETTERS, place[-1])))
        return nothing;
    if (strncmp(place, "Bearer ", strlen("Bearer ")) == 0)
        return until(place + strlen("Bearer "), "\"'" BLANKS);
    struct piece token = {place, known_token_length(place)};
    return token.length ? token : find_named_value(word, place, is_script);
}

/* For free(). */
static char *mask_inside(const char *word, bool is_script)
{
    char *masked;
    size_t length;
    FILE *file = must_have(open_memstream(&masked, &length));
    for (const char *place = word; *place;) {
        struct piece secret = find_secret_at(word, place, is_script);
        if (secret.length) {
            fprintf(file, "%.*s" SECRET_MASK, (int)(secret.start - place), place);
            place = secret.start + secret.length;
        } else {
            fputc(*place++, file);
        }
    }
    must(fclose(file) == 0);
    return masked;
}

static bool is_option(const char *word)
{
    return *word == '-' && !word[strspn(word, NAME_LETTERS)];
}

/* Such as the -c and -lc of a shell. */
static bool announces_script(const char *word)
{
    return is_option(word) && word[1] != '-' && strlen(word) <= strlen("-euxc") && word[strlen(word) - 1] == 'c';
}

/* How much of "USER:PASSWORD" may be shown after an option such as curl's -u, or 0. Ids, as in "1000:1000", may. */
static size_t measure_user(const char *option, const char *word)
{
    const char *colon = list_has_name("-u,--user,--proxy-user", option) ? strchr(word, ':') : NULL;
    return colon && word[strspn(word, "0123456789:")] ? (size_t)(colon + 1 - word) : 0;
}

static char *mask_line(const char *line, unsigned depth);

/* For free(). `previous` is the word before it. */
/* NOLINTNEXTLINE(misc-no-recursion): MAX_SCRIPT_DEPTH bounds it */
static char *mask_word(const char *previous, const char *word, unsigned depth)
{
    bool is_next_option = *word == '-' && (word[1] == '-' || strlen(word) <= strlen("-x"));
    if (is_option(previous) && !is_next_option && is_secret_setting(whole(previous), whole(word), false))
        return format_string(SECRET_MASK);
    size_t user_length = measure_user(previous, word);
    if (user_length)
        return format_string("%.*s" SECRET_MASK, (int)user_length, word);
    bool is_script = announces_script(previous);
    if (depth == MAX_SCRIPT_DEPTH || !strpbrk(word, BLANKS))
        return mask_inside(word, false);
    /* Any word with blanks may be a command line of its own, as that of ssh is. */
    char *inner = is_script ? must_have(strdup(word)) : mask_inside(word, false);
    char *line = mask_line(inner, depth + 1);
    char *masked = mask_inside(line, true);
    free(line);
    free(inner);
    return masked;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static char *mask_line(const char *line, unsigned depth)
{
    char *text;
    size_t length;
    FILE *file = must_have(open_memstream(&text, &length));
    char *previous = must_have(strdup(""));
    while (*line) {
        if (strchr(SHELL_SEPARATORS, *line)) {
            fputc(*line++, file);
            continue;
        }
        const char *start = line;
        char *word = shell_take_word(&line);
        char *masked = mask_word(previous, word, depth);
        if (strcmp(masked, word) == 0)
            fwrite(start, 1, (size_t)(line - start), file);
        else
            shell_put_word(file, masked);
        free(masked);
        free(previous);
        previous = word;
    }
    free(previous);
    must(fclose(file) == 0);
    return text;
}

char *mask_secrets(const char *line)
{
    return mask_line(line, 0);
}
