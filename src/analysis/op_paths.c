#include "kprof/analysis/op_totals.h"

enum { MAX_PATH_LEVELS = 256 };

static bool number_paths(const struct profile *profile, uint32_t *node_of, struct numbering *keys)
{
    FOR_EACH_TRACK (ranges, profile, TRACK_RANGES) {
        FOR_EACH_EVENT (id, ranges) {
            event_id parent = event_at(profile, id)->range.parent;
            uint32_t op = group_by_op(profile, id);
            node_of[id] = parent == NONE ? NONE : node_of[parent];
            if (op != NONE && (node_of[id] = numbering_add(keys, (uint64_t)node_of[id] << 32 | op)) == NONE)
                return false;
        }
    }
    return true;
}

const struct op_paths *analysis_paths(struct analysis *analysis)
{
    if (analysis->paths)
        return analysis->paths;
    struct op_paths *paths = arena_array(&analysis->arena, 1, sizeof *paths);
    /* Only the pages that hold ranges are ever touched. */
    uint32_t *node_of = arena_array(&analysis->arena, analysis->profile->id_limit, sizeof *node_of);
    struct numbering keys = {0};
    bool ok = paths && node_of && number_paths(analysis->profile, node_of, &keys);
    struct op_node *nodes = ok ? arena_array(&analysis->arena, keys.keys.count, sizeof *nodes) : NULL;
    if (nodes) {
        for (size_t i = 0; i < keys.keys.count; i++) {
            uint32_t parent = (uint32_t)(keys.keys.items[i] >> 32);
            nodes[i] = (struct op_node){parent, (uint32_t)keys.keys.items[i],
                                        parent == NONE ? 0 : nodes[parent].depth + 1};
        }
        *paths = (struct op_paths){nodes, (uint32_t)keys.keys.count, node_of};
        analysis->paths = paths;
    }
    numbering_free(&keys);
    return analysis->paths;
}

void path_add_text(struct buffer *text, const struct profile *profile, const struct op_paths *paths,
                   uint32_t node, const char *separator)
{
    uint32_t names[MAX_PATH_LEVELS];
    size_t count = 0;
    for (; node != NONE && count < COUNT_OF(names); node = paths->nodes[node].parent)
        names[count++] = paths->nodes[node].name;
    if (node != NONE)
        buffer_printf(text, "...%s", separator);
    while (count-- > 0) {
        buffer_add(text, profile->names.items[names[count]].text);
        buffer_add(text, count ? separator : "");
    }
}
