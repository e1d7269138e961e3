#include "kprof/base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { TEXT_BLOCK_SIZE = 32 * 1024 };

struct arena_block {
    struct arena_block *next;
    max_align_t data[];
};

void *array_new(size_t count, size_t size)
{
    return calloc(MAX(count, 1), size);
}

bool vector_grow(void *items_address, size_t *capacity, size_t wanted, size_t size)
{
    size_t grown = MAX(wanted, *capacity + *capacity / 2 + 4), bytes = 0;
    void *items = NULL;
    memcpy(&items, items_address, sizeof items);
    if (__builtin_mul_overflow(grown, size, &bytes))
        return false;
    items = realloc(items, bytes);
    if (!items)
        return false;
    memcpy(items_address, &items, sizeof items);
    *capacity = grown;
    return true;
}

void *arena_array(struct arena *arena, size_t count, size_t size)
{
    size_t bytes = 0;
    struct arena_block *block = NULL;
    if (!__builtin_mul_overflow(count, size, &bytes) && bytes < SIZE_MAX / 2)
        block = calloc(1, sizeof *block + bytes);
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    block->next = arena->blocks;
    arena->blocks = block;
    return block->data;
}

static char *take_text(struct arena *arena, size_t size)
{
    if (size > TEXT_BLOCK_SIZE / 4)
        return arena_array(arena, size, 1);
    if (size > arena->spare_size) {
        arena->spare = arena_array(arena, TEXT_BLOCK_SIZE, 1);
        arena->spare_size = arena->spare ? TEXT_BLOCK_SIZE : 0;
    }
    char *text = arena->spare;
    if (text) {
        arena->spare += size;
        arena->spare_size -= size;
    }
    return text;
}

const char *arena_copy(struct arena *arena, const char *text, size_t length)
{
    char *copy = length ? take_text(arena, length + 1) : NULL;
    return copy ? memcpy(copy, text, length) : "";
}

const char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    char *text = length > 0 ? take_text(arena, (size_t)length + 1) : NULL;
    if (!text)
        return "";
    va_start(arguments, format);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
    *arena = (struct arena){0};
}
