/* How to record what a profile lacks, fitted to its tool and board. Commands stand on lines of their own,
 * indented by two spaces. */
#ifndef KPROF_ANALYSIS_RECIPES_H
#define KPROF_ANALYSIS_RECIPES_H

#include "kprof/base/buffer.h"
#include "kprof/model/recording.h"

/* Adds a line break and the command that records the run again, with `options` for nsys or nvprof. */
void recipe_add_command(struct buffer *text, const struct recording *recording, bool as_root,
                        const char *options);

/* What to do; and the same, after saying that there are no ranges. */
const char *recipe_to_mark_ranges(const struct recording *recording);
const char *recipe_for_ranges(const struct recording *recording);

#define RECIPE_FOR_GRAPH_NODES "Record with nsys profile --cuda-graph-trace=node to see its kernels."

#endif
