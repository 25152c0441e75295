#include "runtimes/environment.h"

#include <string.h>

#include "runtimes/table.h"
#include "testing.h"

static struct environment with_list(const char *list)
{
    struct environment environment = environment_inherit();
    environment_set(&environment, "LIST", list);
    environment_set(&environment, "LISTS", "other");
    return environment;
}

static void expect_list(struct environment *environment, const char *expected)
{
    if (expected)
        assert_string_equal(environment_get(environment, "LIST"), expected);
    else
        assert_null(environment_get(environment, "LIST"));
    assert_string_equal(environment_get(environment, "LISTS"), "other");
    assert_null(environment->entries.items[environment->entries.count]);
    assert_null(getenv("LIST"));
    environment_free(environment);
}

TEST(a_list_keeps_the_users_entries_and_the_place_that_they_chose)
{
    struct environment environment = with_list("/a:/ours");
    environment_prepend(&environment, "LIST", strdup("/ours"));
    environment_prepend(&environment, "LIST", strdup("/our"));
    environment_append(&environment, "LIST", strdup("/z"));
    environment_set_default(&environment, "LIST", strdup("/unused"));
    expect_list(&environment, "/our:/a:/ours:/z");
}

TEST(only_paths_inside_a_folder_are_dropped_with_it)
{
    struct environment environment = with_list("/outer:/outermost/a:/outer/b:/c");
    environment_drop_paths_under(&environment, "ABSENT,LIST", "/outer");
    expect_list(&environment, "/outermost/a:/c");
    environment = with_list("/outer/b");
    environment_drop_paths_under(&environment, "LIST", "/outer");
    expect_list(&environment, NULL);
}

TEST(every_runtime_in_the_table_has_what_is_required)
{
    EACH_RUNTIME (runtime) {
        assert_true(runtime->variables && runtime->enter);
        assert_true(!runtime->name || (runtime_named(runtime->name) == runtime && runtime->check));
    }
}

RUN_TESTS(cmocka_unit_test(a_list_keeps_the_users_entries_and_the_place_that_they_chose),
          cmocka_unit_test(only_paths_inside_a_folder_are_dropped_with_it),
          cmocka_unit_test(every_runtime_in_the_table_has_what_is_required))
