#include <regex.h>
#include <string.h>

#include "inputs/job_files.h"
#include "testing.h"

static job_list read_jobs(const char *text)
{
    job_list jobs = {0};
    char *copy = strdup(text);
    assert_true(jobs_add_text(&jobs, "file", copy));
    free(copy);
    return jobs;
}

static bool chooses(const char *text, const char *kernel)
{
    job_list jobs = read_jobs(text);
    regex_t pattern;
    assert_int_equal(regcomp(&pattern, jobs.items[0].filters.kernel, REG_EXTENDED | REG_NOSUB), 0);
    bool is_chosen = regexec(&pattern, kernel, 0, NULL, 0) == 0;
    regfree(&pattern);
    jobs_free(&jobs);
    return is_chosen;
}

TEST(a_kernel_line_finds_a_mangled_name_by_its_spelling_in_the_source)
{
    assert_true(chooses("pmc: a\nkernel: outer::kernel", "_ZN5outer6kernelILi3EEEvPf"));
    assert_false(chooses("pmc: a\nkernel: other::kernel", "_ZN5outer6kernelILi3EEEvPf"));
    const char *signature = "pmc: a\nkernel: \"copy(double*, int) [clone .kd]\"";
    assert_true(chooses(signature, "_Z4copyPdi"));
    assert_false(chooses(signature, "_Z12print_clonesPdi"));
}

TEST(a_pattern_for_rocprofv3_keeps_its_meaning)
{
    const char *text = "jobs: [{pmc: a, kernel_include_regex: '^(?:gemm)_\\d+[\\d_]\\D[]\\w]$'}]";
    assert_true(chooses(text, "gemm_16_xy"));
    assert_false(chooses(text, "gemm_dd_xy"));
    assert_false(chooses(text, "gemm_16dxy"));
}

TEST(counters_for_the_same_devices_share_a_pass)
{
    job_list jobs = read_jobs("pmc: a:device=0 b:device=2 c a:device=2 b:device=0");
    assert_int_equal(jobs.count, 2);
    assert_int_equal(jobs.items[0].names.count, 2);
    assert_string_equal(jobs.items[0].devices, "0-0,2-2");
    assert_null(jobs.items[1].devices);
    jobs_free(&jobs);
}

RUN_TESTS(cmocka_unit_test(a_kernel_line_finds_a_mangled_name_by_its_spelling_in_the_source),
          cmocka_unit_test(a_pattern_for_rocprofv3_keeps_its_meaning),
          cmocka_unit_test(counters_for_the_same_devices_share_a_pass))
