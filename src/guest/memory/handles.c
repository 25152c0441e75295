/* Memory for the structs behind public handles. */
#include "memory/handles.h"

#include <stdlib.h>
#include <string.h>

enum {
    QUARANTINED_HANDLES = 256
};

void *handles_take(struct handles *handles)
{
    struct handle_header *header = NULL;
    pthread_mutex_lock(&handles->lock);
    if (handles->retired_count > QUARANTINED_HANDLES) {
        header = handles->oldest;
        handles->oldest = header->next_retired;
        handles->retired_count--;
    }
    pthread_mutex_unlock(&handles->lock);

    if (!header)
        header = calloc(1, handles->struct_size);
    if (header)
        *header = (struct handle_header){.owner = handles};
    return header;
}

void handles_retire(struct handles *handles, void *handle)
{
    struct handle_header *header = memset(handle, 0, handles->struct_size);
    pthread_mutex_lock(&handles->lock);
    if (handles->retired_count++)
        handles->newest->next_retired = header;
    else
        handles->oldest = header;
    handles->newest = header;
    pthread_mutex_unlock(&handles->lock);
}
