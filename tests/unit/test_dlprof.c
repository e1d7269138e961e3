#include "support/listing.h"
#include "support/samples.h"

static void ops_have_module_source_type_and_direction(void **state)
{
    (void)state;
    sample_write(FORMAT_DLPROF, "run", 1);
    file_sql("run", "INSERT INTO dictionary VALUES (20, 'float16');"
                    "UPDATE read_only_ops SET direction_id = 11, data_type_id = 20 WHERE id = 2");
    assert_listing_has("run", " aten::mm (8x3 float16, 3x5 float16) backward in step\n");
    struct profile profile = must_import("run");
    const struct label *label = event_label(&profile, event_named(&profile, "aten::mm"));
    assert_string_equal(label->module, "/net/fc");
    assert_string_equal(label->source, "train.py:12");
    profile_free(&profile);
}

static void made_up_ops_own_nothing_and_other_calls_launch_nothing(void **state)
{
    (void)state;
    sample_write(FORMAT_DLPROF, "run", 1);
    file_sql("run", "UPDATE read_only_ops SET op_name = 'unassociated_1' WHERE id = 2;"
                    "INSERT INTO dictionary VALUES (20, 'cudaDeviceSynchronize');"
                    "CREATE TABLE read_only_cuda_syncs AS SELECT 5 api_start, 6 api_stop, 10 process_id,"
                    " 11 thread_id, 20 name_id");
    assert_listing_has("run", " gemm0 by kernel launch in step\n");
    assert_listing_has("run", "  5..6 cudaDeviceSynchronize in step\n");
}

static void ranges_without_their_ops_are_counted(void **state)
{
    (void)state;
    sample_write(FORMAT_DLPROF, "run", 1);
    file_sql("run", "DROP TABLE read_only_ops");
    assert_listing_has("run", "skipped 2 with a dangling string ID\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(ops_have_module_source_type_and_direction),
        scratch_test(made_up_ops_own_nothing_and_other_calls_launch_nothing),
        scratch_test(ranges_without_their_ops_are_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
