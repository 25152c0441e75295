#include "base/text.h"

#include "testing.h"

TEST(a_cut_is_marked_and_splits_no_character)
{
    char copy[10];
    assert_int_equal(string_copy_or_cut(copy, sizeof copy, "123456789"), 9);
    assert_string_equal(copy, "123456789");
    string_copy_or_cut(copy, sizeof copy, "1234567890");
    assert_string_equal(copy, "1234[cut]");
    string_copy_or_cut(copy, sizeof copy, "123\xC3\xA9xyzxyz");
    assert_string_equal(copy, "123[cut]");
}

TEST(names_in_a_list_match_whole_in_any_case_and_spacing)
{
    assert_true(list_has_name("hip, OpenCL ,cuda", "opencl"));
    assert_true(list_has_name(",,opencl", "opencl"));
    assert_false(list_has_name("opencl2,open", "opencl"));
    assert_false(list_has_name("", "opencl"));
}

RUN_TESTS(cmocka_unit_test(a_cut_is_marked_and_splits_no_character),
          cmocka_unit_test(names_in_a_list_match_whole_in_any_case_and_spacing))
