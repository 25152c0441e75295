/* Table registration. */
#ifndef CORE_REGISTRATION_H
#define CORE_REGISTRATION_H

#include <stdbool.h>

void registration_before_fork(void);
void registration_after_fork(bool in_child);

#endif
