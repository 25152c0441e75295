/* Spans: what outlives the call that began it. */
#ifndef CORE_SPANS_H
#define CORE_SPANS_H

/* Both need the core lock. */
void spans_before_fork(void);
void spans_after_fork(void);

#endif
