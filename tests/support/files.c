#include "support/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

struct scratch {
    char parent[PATH_MAX], folder[PATH_MAX + 32], home[PATH_MAX];
};

static void point_inside(const struct scratch *scratch, const char *variable, const char *name)
{
    char path[sizeof scratch->folder + 16];
    snprintf(path, sizeof path, "%s/%s", scratch->folder, name);
    assert_int_equal(setenv(variable, path, 1), 0);
}

int scratch_enter(void **state)
{
    struct scratch *scratch = *state = array_new(1, sizeof *scratch);
    const char *parent = getenv("TMPDIR");
    if (!scratch || !realpath(parent && *parent ? parent : "/tmp", scratch->parent) ||
        !getcwd(scratch->home, sizeof scratch->home))
        return -1;
    snprintf(scratch->folder, sizeof scratch->folder, "%s/kprof-test-XXXXXX", scratch->parent);
    if (!mkdtemp(scratch->folder) || chdir(scratch->folder) != 0)
        return -1;
    point_inside(scratch, "TMPDIR", "tmp");
    point_inside(scratch, "XDG_CACHE_HOME", "cache");
    return mkdir("tmp", 0700);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

int scratch_leave(void **state)
{
    struct scratch *scratch = *state;
    bool ok = rmdir("tmp") == 0;
    if (!ok)
        print_error("a temporary file was left behind\n");
    ok &= chdir(scratch->home) == 0 && nftw(scratch->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0;
    ok &= setenv("TMPDIR", scratch->parent, 1) == 0;
    free(scratch);
    return ok ? 0 : -1;
}

void file_write(const char *path, const void *bytes, size_t length)
{
    char folder[PATH_MAX];
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0700);
    }
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    assert_int_equal(write(descriptor, bytes, length), length);
    assert_int_equal(close(descriptor), 0);
}

void file_write_text(const char *path, const char *text)
{
    file_write(path, text, strlen(text));
}

struct buffer file_read(const char *path)
{
    struct buffer content = {0};
    char chunk[16384];
    int descriptor = open(path, O_RDONLY);
    for (ssize_t length = 0; (length = read(descriptor, chunk, sizeof chunk)) > 0;)
        buffer_append(&content, chunk, (size_t)length);
    assert_int_equal(close(descriptor), 0);
    return content;
}

void file_copy(const char *from, const char *to)
{
    struct buffer content = file_read(from);
    file_write(to, buffer_text(&content), content.length);
    buffer_free(&content);
}

void file_gzip(const char *from, const char *to)
{
    struct buffer content = file_read(from);
    gzFile file = gzopen(to, "wb1");
    assert_int_equal(gzwrite(file, buffer_text(&content), (unsigned)content.length), content.length);
    assert_int_equal(gzclose(file), Z_OK);
    buffer_free(&content);
}

void file_patch(const char *path, size_t offset, const void *bytes, size_t length)
{
    int descriptor = open(path, O_WRONLY);
    assert_int_equal(pwrite(descriptor, bytes, length, (off_t)offset), length);
    assert_int_equal(close(descriptor), 0);
}

void file_cut(const char *path, size_t length)
{
    assert_int_equal(truncate(path, (off_t)length), 0);
}

void file_age(const char *path, int seconds)
{
    struct timespec then = {.tv_sec = time(NULL) - seconds};
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){then, then}, 0), 0);
}

size_t file_length(const char *path)
{
    struct stat status = {0};
    assert_int_equal(stat(path, &status), 0);
    return (size_t)status.st_size;
}

void file_sql(const char *path, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *sql = NULL;
    assert_true(vasprintf(&sql, format, arguments) > 0);
    va_end(arguments);
    sqlite3 *database = NULL;
    if (sqlite3_open(path, &database) != SQLITE_OK ||
        sqlite3_exec(database, "PRAGMA synchronous = OFF", NULL, NULL, NULL) != SQLITE_OK ||
        sqlite3_exec(database, sql, NULL, NULL, NULL) != SQLITE_OK)
        fail_msg("%s in: %s", sqlite3_errmsg(database), sql);
    assert_int_equal(sqlite3_close(database), SQLITE_OK);
    free(sql);
}

static int is_not_dots(const struct dirent *entry)
{
    return !slice_is_any(slice_of(entry->d_name), ". ..");
}

size_t folder_count(const char *path)
{
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_not_dots, NULL);
    assert_true(count >= 0);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return (size_t)count;
}

uint32_t random_below(uint64_t *seed, uint32_t limit)
{
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)((*seed >> 32) * limit >> 32);
}
