/* What to do about a finding. The rules know no runtime, but their advice is in the terms of the one in hand. */
#ifndef FINDINGS_ADVICE_H
#define FINDINGS_ADVICE_H

#include "findings/tallies.h"

/* `general` with what the runtime offers for that rule, if anything is known. For free(). */
char *advice_for(const char *general, enum rule rule, const char *runtime);

#endif
