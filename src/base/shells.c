/* Memory for the structs behind public handles. */
#include "base/shells.h"

#include <stdlib.h>
#include <string.h>

enum {
    QUARANTINED_SHELLS = 256
};

void *shells_take(struct shells *shells)
{
    struct shell *shell = NULL;
    pthread_mutex_lock(&shells->lock);
    if (shells->retired_count > QUARANTINED_SHELLS) {
        shell = shells->oldest;
        shells->oldest = shell->next_retired;
        shells->retired_count--;
    }
    pthread_mutex_unlock(&shells->lock);

    if (!shell)
        shell = calloc(1, shells->shell_size);
    if (shell)
        *shell = (struct shell){.owner = shells};
    return shell;
}

void shells_retire(struct shells *shells, void *handle)
{
    struct shell *shell = memset(handle, 0, shells->shell_size);
    pthread_mutex_lock(&shells->lock);
    if (shells->retired_count++)
        shells->newest->next_retired = shell;
    else
        shells->oldest = shell;
    shells->newest = shell;
    pthread_mutex_unlock(&shells->lock);
}
