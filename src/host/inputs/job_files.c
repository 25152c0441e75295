/* The files of 'pitot record -i'. */
#include "inputs/job_files.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "inputs/job_documents.h"
#include "inputs/job_lines.h"
#include "inputs/text_file.h"

/* By its content, since a pipe has no suffix: a line begins with the key 'jobs', a brace or YAML's dashes. */
static bool is_document(const char *text)
{
    for (; *(text += strspn(text, " \t\n\"'")); text = strchrnul(text, '\n')) {
        if (*text == '{' || strncasecmp(text, "jobs", strlen("jobs")) == 0 || strncmp(text, "---", strlen("---")) == 0)
            return true;
    }
    return false;
}

bool jobs_add_text(job_list *jobs, const char *path, char *text)
{
    return is_document(text) ? job_document_read(jobs, path, text) : job_lines_read(jobs, path, text);
}

bool jobs_add_file(job_list *jobs, const char *path)
{
    char *text = text_file_read(path, MAX_INPUT_BYTES);
    bool is_read = text && jobs_add_text(jobs, path, text);
    free(text);
    return is_read;
}
