/* libsupc++'s demangler, kept on a leash.
 *
 * A mangled name refers back to its own parts, so 300 bytes can stand for gigabytes. __cxa_demangle would
 * write them all. The variant with a callback takes no heap memory, so it can be left at any point. */
#include "kprof/model/kernel_name.h"

#include <setjmp.h>

enum { MAX_MANGLED_LENGTH = 4096, MAX_DEMANGLED_LENGTH = 64 * 1024 };

/* It has no C header. */
int demangle_with_callback(const char *symbol, void (*add)(const char *text, size_t length, void *context),
                           void *context) __asm__("__gcclibcxx_demangle_callback");

struct demangling {
    struct buffer *out;
    size_t start;
    jmp_buf too_long;
};

static void add_piece(const char *text, size_t length, void *context)
{
    struct demangling *demangling = context;
    buffer_append(demangling->out, text, length);
    if (demangling->out->failed || demangling->out->length - demangling->start > MAX_DEMANGLED_LENGTH)
        longjmp(demangling->too_long, 1);
}

static bool demangle(struct demangling *demangling, const char *symbol)
{
    if (setjmp(demangling->too_long))
        return false;
    return demangle_with_callback(symbol, add_piece, demangling) == 0;
}

void name_add_demangled(struct buffer *out, const char *symbol)
{
    struct demangling demangling = {.out = out, .start = out->length};
    if (strlen(symbol) <= MAX_MANGLED_LENGTH && demangle(&demangling, symbol))
        return;
    out->length = demangling.start;
    buffer_add(out, symbol);
}
