/* .nsys-rep and .qdrep files. Their format is private, so NVIDIA's nsys exports them to SQLite for us. */
#ifndef KPROF_SRC_IMPORT_NSYS_REPORT_H
#define KPROF_SRC_IMPORT_NSYS_REPORT_H

#include "kprof/base/parallel.h"
#include "kprof/model/profile.h"

/* Sets `exported` to a cached export of the report. `version` is that of the nsys that wrote it, or "". */
bool nsys_report_export(const char *path, const char *version, struct buffer *exported,
                        const struct progress *progress, struct error *error);

/* Warns when the export at `path` is older than a report of the same name. */
void nsys_report_warn_if_newer(const char *path, struct profile *profile);

#endif
