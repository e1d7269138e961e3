/* Stands in for libFuzzer under `make check`: the program fuzz_NAME gives its target each file of
 * tests/fuzz/cases/NAME/, as one test each. */
#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <cmocka.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void replay(void **state)
{
    const char *path = *state;
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    size_t size = (size_t)status.st_size;
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    /* No spare byte, so that AddressSanitizer sees a read past the end. */
    uint8_t *data = malloc(size ? size : 1);
    assert_non_null(data);
    assert_int_equal(fread(data, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    LLVMFuzzerTestOneInput(data, size);
    free(data);
}

int main(int count, char **arguments)
{
    char pattern[256];
    const char *name = count == 1 ? basename(arguments[0]) + strlen("fuzz_") : "";
    snprintf(pattern, sizeof pattern, "tests/fuzz/cases/%s/*", name);
    glob_t cases;
    if (glob(pattern, 0, NULL, &cases) != 0) {
        fprintf(stderr, "no file matches %s\n", pattern);
        return 1;
    }
    int failures = 0;
    for (size_t i = 0; i < cases.gl_pathc; i++) {
        char *path = cases.gl_pathv[i];
        const struct CMUnitTest tests[] = {{.name = path, .test_func = replay, .initial_state = path}};
        failures += cmocka_run_group_tests(tests, NULL, NULL);
    }
    globfree(&cases);
    return failures != 0;
}
