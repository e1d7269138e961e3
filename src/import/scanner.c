/* Ways of adding an event that the database formats share. */
#include "sql_format.h"

uint32_t *scanner_memo(struct scanner *scanner, uint64_t key)
{
    uint32_t index = numbering_add(&scanner->label_keys, key);
    if (index < scanner->labels.count || (index != NONE && vector_push(&scanner->labels, NONE)))
        return &scanner->labels.items[index];
    scanner->builder.failed = true;
    scanner->spare_memo = NONE;
    return &scanner->spare_memo;
}

void scanner_add_named(struct scanner *scanner, const struct track_key *track, struct event *event,
                       enum event_kind kind, int64_t string_id)
{
    uint32_t *label = scanner_memo(scanner, (uint64_t)string_id);
    if (*label == NONE) {
        struct label_parts parts = {.kind = kind,
                                    .text = sql_string(scanner->file, scanner->worker, string_id)};
        if (!parts.text.text) {
            scanner->builder.skipped[ODD_UNNAMED]++;
            return;
        }
        *label = builder_label(&scanner->builder, &parts);
    }
    event->label = *label & LABEL_MASK;
    builder_add(&scanner->builder, track, event);
}

void scanner_add_copy(struct scanner *scanner, const struct track_key *track, const struct event *event,
                      int64_t direction, int64_t from_memory, int64_t to_memory, int64_t bytes)
{
    static const char *const directions[] = {"copy", "HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD",
                                             "DtoA", "DtoD", "HtoH", "PtoP", "HtoD", "DtoH", "DtoD"};
    static const char *const memories[] = {"pageable", "pinned",        "device",         "array",
                                           "managed",  "device static", "managed static", "unknown"};
    const uint64_t unknown = COUNT_OF(memories) - 1;
    uint64_t from = MIN((uint64_t)from_memory, unknown), to = MIN((uint64_t)to_memory, unknown);
    direction = (uint64_t)direction < COUNT_OF(directions) ? direction : 0;

    buffer_clear(&scanner->text);
    buffer_add(&scanner->text, directions[direction]);
    if (direction >= COPY_UNIFIED_TO_DEVICE) {
        buffer_add(&scanner->text, " (unified memory)");
    } else if (from != unknown || to != unknown) {
        const char *const pieces[] = {" (", memories[from], " -> ", memories[to], ")"};
        for (size_t i = 0; i < COUNT_OF(pieces); i++)
            buffer_add(&scanner->text, pieces[i]);
    }
    struct label_parts parts = {.kind = EVENT_COPY, .text = slice_of(buffer_text(&scanner->text))};
    builder_add_transfer(&scanner->builder, track, *event, parts, bytes);
}

void scanner_add_memset(struct scanner *scanner, const struct track_key *track, const struct event *event,
                        int64_t bytes)
{
    struct label_parts parts = {.kind = EVENT_MEMSET, .text = slice_of("memset")};
    builder_add_transfer(&scanner->builder, track, *event, parts, bytes);
}
