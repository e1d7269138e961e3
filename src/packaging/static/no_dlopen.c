/* SQLite refers to dlopen for extensions, which are never loaded here. In a static program the real one
 * would need the C library of the machine that built it, so the linker is told to call this instead. */
#include <stddef.h>

void *refuse_dlopen(const char *path, int flags) __asm__("__wrap_dlopen");

void *refuse_dlopen(const char *path, int flags)
{
    (void)path;
    (void)flags;
    return NULL;
}
