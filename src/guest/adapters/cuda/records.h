/* Translates CUPTI's activity records for the join. */
#ifndef ADAPTERS_CUDA_RECORDS_H
#define ADAPTERS_CUDA_RECORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A record with no end is of work that CUPTI could not time, or if `may_be_unfinished`, of unknown outcome. */
void records_take(uint8_t *buffer, size_t bytes, bool may_be_unfinished);

#endif
