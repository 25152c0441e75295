/* What tells a secret from an ordinary value. */
#include "support/secret_signs.h"

#include <stdio.h>
#include <string.h>

#include "base/compiler.h"
#include "base/text.h"

enum {
    MAX_WORD_BYTES = 32,
    MAX_COUNT_DIGITS = 3,
    MIN_RANDOM_BYTES = 16,
};

/* The last word of a name says what the value is: --token is a secret, and --token-file and --max-tokens are not. */
static const char *const secret_endings[] = {"password",   "passwd",        "passphrase", "secret", "cookie",
                                             "credential", "authorization", "bearer",     "jwt"};
/* These may also name a count, a switch or a file. */
#define DOUBTFUL_WORDS "pass,pwd,pw,auth,pat,credentials,creds,secrets,passwords,cookies"
#define URL_WORDS "key,sig,signature,code"
#define SECRET_KEY_KINDS                                                                                        \
    "api,access,secret,private,auth,license,licence,client,master,account,app,encryption,signing,subscription," \
    "shared,session,service,admin"
#define PLAIN_KEY_KINDS "sort,cache,primary,partition,public,group,input,output,label,text"
/* A language model's. */
#define PLAIN_TOKEN_KINDS "bos,eos,eot,pad,unk,mask,sep,cls,stop,start,end,special,per,max,min,num,n,first,last,next"

static const struct {
    const char *prefix;
    const char *letters;
    size_t least; /* of those letters */
} token_shapes[] = {
    {"ghp_", LETTERS_AND_DIGITS, 30},
    {"gho_", LETTERS_AND_DIGITS, 30},
    {"ghu_", LETTERS_AND_DIGITS, 30},
    {"ghs_", LETTERS_AND_DIGITS, 30},
    {"ghr_", LETTERS_AND_DIGITS, 30},
    {"github_pat_", LETTERS_AND_DIGITS "_", 30},
    {"glpat-", NAME_LETTERS, 20},
    {"hf_", LETTERS_AND_DIGITS, 30},
    {"npm_", LETTERS_AND_DIGITS, 30},
    {"pypi-Ag", NAME_LETTERS, 30},
    {"nvapi-", NAME_LETTERS, 30},
    {"sk-", LETTERS_AND_DIGITS, 20},
    {"sk-proj-", NAME_LETTERS, 20},
    {"sk-ant-", NAME_LETTERS, 20},
    {"sk_live_", LETTERS_AND_DIGITS, 16},
    {"xoxb-", NAME_LETTERS, 16},
    {"xoxp-", NAME_LETTERS, 16},
    {"AKIA", "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", 16},
    {"ASIA", "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", 16},
    {"AIza", NAME_LETTERS, 30},
    {"ya29.", NAME_LETTERS, 30},
    {"eyJ", NAME_LETTERS, 30}, /* a JSON web token */
};

static bool is_upper(char letter)
{
    return letter >= 'A' && letter <= 'Z';
}

static bool is_lower(char letter)
{
    return letter >= 'a' && letter <= 'z';
}

static size_t count_letters(struct piece piece, const char *letters)
{
    size_t count = 0;
    for (size_t i = 0; i < piece.length; i++)
        count += strchr(letters, piece.start[i]) != NULL;
    return count;
}

/* Moves the last word of a name such as "api-key", "API_KEY_2" or "apiKey" to `word`, in lower case. */
static void take_last_word(struct piece *name, char word[MAX_WORD_BYTES])
{
    const char *end = name->start + name->length;
    while (end > name->start && !is_upper(end[-1]) && !is_lower(end[-1]))
        end--;
    const char *start = end;
    while (start > name->start && is_lower(start[-1]))
        start--;
    bool is_capitals = start == end;
    while (start > name->start && is_upper(start[-1]) && (is_capitals || !is_upper(*start)))
        start--;
    name->length = (size_t)(start - name->start);
    for (start = end - MIN(end - start, (ptrdiff_t)MAX_WORD_BYTES - 1); start < end; start++)
        *word++ = ascii_lower(*start);
    *word = '\0';
}

static bool ends_with(const char *word, const char *ending)
{
    return strlen(word) >= strlen(ending) && strcmp(word + strlen(word) - strlen(ending), ending) == 0;
}

static bool is_count_switch_or_file(struct piece value)
{
    char word[MAX_WORD_BYTES] = "";
    memcpy(word, value.start, MIN(value.length, sizeof word - 1));
    return (value.length <= MAX_COUNT_DIGITS && count_letters(value, "0123456789") == value.length) ||
           list_has_name("true,false,yes,no,on,off,none,auto", word) || *word == '/' || strncmp(word, "./", 2) == 0;
}

static bool looks_random(struct piece value)
{
    return value.length >= MIN_RANDOM_BYTES && count_letters(value, "0123456789") &&
           count_letters(value, LETTERS_AND_DIGITS "+/=-") == value.length;
}

/* Such as "api key", "secretkey" or "myapikeys". */
static bool is_secret_key(const char *kind, const char *last)
{
    char joined[MAX_WORD_BYTES] = "";
    size_t ending_length = ends_with(last, "key") ? strlen("key") : ends_with(last, "keys") ? strlen("keys") : 0;
    snprintf(joined, sizeof joined, "%.*s", (int)(strlen(last) - ending_length), last);
    return ending_length && (list_has_name(SECRET_KEY_KINDS, *joined ? joined : kind) || ends_with(joined, "api"));
}

bool is_secret_setting(struct piece name, struct piece value, bool is_in_url)
{
    bool is_variable = !count_letters(name, "abcdefghijklmnopqrstuvwxyz");
    char last[MAX_WORD_BYTES];
    char kind[MAX_WORD_BYTES];
    take_last_word(&name, last);
    if (list_has_name("base,value", last))
        take_last_word(&name, last);
    take_last_word(&name, kind);
    if (!value.length || !*last || strcmp(kind, "no") == 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(secret_endings); i++) {
        if (ends_with(last, secret_endings[i]))
            return true;
    }
    if (ends_with(last, "token"))
        return !list_has_name(PLAIN_TOKEN_KINDS, kind) || looks_random(value);
    if (is_secret_key(kind, last))
        return true;
    if (is_count_switch_or_file(value))
        return false;
    if (list_has_name(DOUBTFUL_WORDS, last) || (is_in_url && list_has_name(URL_WORDS, last)))
        return true;
    return strcmp(last, "key") == 0 && !list_has_name(PLAIN_KEY_KINDS, kind) && (is_variable || looks_random(value));
}

size_t known_token_length(const char *text)
{
    if (strncmp(text, "-----BEGIN ", strlen("-----BEGIN ")) == 0 && strstr(text, "PRIVATE KEY"))
        return strlen(text);
    for (size_t i = 0; i < COUNT_OF(token_shapes); i++) {
        size_t prefix_length = strlen(token_shapes[i].prefix);
        if (strncmp(text, token_shapes[i].prefix, prefix_length) != 0)
            continue;
        size_t length = strspn(text + prefix_length, token_shapes[i].letters);
        if (length >= token_shapes[i].least || strcmp(text + prefix_length + length, CUT_MARK) == 0)
            return prefix_length + length;
    }
    return 0;
}
