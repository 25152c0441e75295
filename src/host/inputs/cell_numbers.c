/* Numbers as spreadsheets write them. */
#include "inputs/cell_numbers.h"

#include <math.h>
#include <string.h>

#include "support/messages.h"

#define DIGITS "0123456789"

enum {
    GROUP_DIGITS = 3
};

static bool parse(const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return end != text && !*end && isfinite(*number);
}

/* The mark between its thousands, or 0. One point or comma alone is not taken for such a mark. */
static char find_grouping(const char *text, bool *is_ambiguous)
{
    text += *text == '-' || *text == '+';
    size_t length = strspn(text, DIGITS);
    char mark = text[length];
    if (!length || length > GROUP_DIGITS || *text == '0' || !mark || !strchr(",. ", mark))
        return '\0';
    size_t count = 0;
    for (text += length; *text == mark && strspn(text + 1, DIGITS) == GROUP_DIGITS; text += 1 + GROUP_DIGITS)
        count++;
    bool is_alone = count == 1 && !*text && mark != ' ';
    *is_ambiguous = is_alone && mark == ',';
    return count && !is_alone && (!*text || strchr(",.", *text)) && !strchr(text, mark) ? mark : '\0';
}

enum number_form cell_number_read(const char *cell, double *number)
{
    bool is_ambiguous = false;
    char grouping = find_grouping(cell, &is_ambiguous);
    if (is_ambiguous)
        return NUMBER_AMBIGUOUS;
    enum number_form form = grouping == ',' ? NUMBER_WITH_POINT : grouping == '.' ? NUMBER_WITH_COMMA : NUMBER_WHOLE;
    char *plain = must_have(strdup(cell));
    char *end = plain;
    for (; *cell; cell++) {
        if (*cell == grouping)
            continue;
        if (*cell == ',' || *cell == '.')
            form = *cell == ',' ? NUMBER_WITH_COMMA : NUMBER_WITH_POINT;
        *end++ = *cell == ',' ? '.' : *cell;
    }
    *end = '\0';
    bool is_valid = parse(plain, number);
    free(plain);
    return is_valid ? form : NUMBER_INVALID;
}
