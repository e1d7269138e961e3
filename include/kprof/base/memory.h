/* Growing arrays and arenas. Both start as all zeroes. */
#ifndef KPROF_BASE_MEMORY_H
#define KPROF_BASE_MEMORY_H

#include "kprof/base/error.h"

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(value, low, high) MAX(low, MIN(value, high))

/* A zeroed array to free(). Unlike calloc, NULL always means failure. */
void *array_new(size_t count, size_t size);

#define VECTOR(type)            \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

bool vector_grow(void *items_address, size_t *capacity, size_t wanted, size_t size);

#define vector_reserve(vector, wanted) \
    ((wanted) <= (vector)->capacity || \
     vector_grow(&(vector)->items, &(vector)->capacity, wanted, sizeof *(vector)->items))
#define vector_push(vector, ...)                    \
    (vector_reserve(vector, (vector)->count + 1) && \
     ((vector)->items[(vector)->count++] = (__VA_ARGS__), true))
#define vector_free(vector) free((vector)->items)

/* Memory that is released all at once. `failed` sticks, so a run of allocations needs one check. */
struct arena {
    struct arena_block *blocks;
    char *spare;
    size_t spare_size;
    bool failed;
};

/* Zeroed, or NULL. */
void *arena_array(struct arena *arena, size_t count, size_t size);

/* These return "" on failure. */
const char *arena_copy(struct arena *arena, const char *text, size_t length);
PRINTF_LIKE(2) const char *arena_printf(struct arena *arena, const char *format, ...);

void arena_free(struct arena *arena);

#endif
