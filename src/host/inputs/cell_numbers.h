/* Numbers as spreadsheets write them: 1234.5, 1,234.5, 1234,5, 1.234,5 or 1 234,5. */
#ifndef INPUTS_CELL_NUMBERS_H
#define INPUTS_CELL_NUMBERS_H

enum number_form {
    NUMBER_WHOLE,
    NUMBER_WITH_POINT, /* or with commas between its thousands */
    NUMBER_WITH_COMMA, /* or with points between them */
    NUMBER_AMBIGUOUS,  /* such as 1,234 */
    NUMBER_INVALID,
};

/* The number is finite for the first three forms. */
enum number_form cell_number_read(const char *cell, double *number);

#endif
