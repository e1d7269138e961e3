/* Seeded random profiles, crowded into a short time so that spans often touch, coincide and are empty. */
#ifndef KPROF_TESTS_SUPPORT_CROWD_H
#define KPROF_TESTS_SUPPORT_CROWD_H

#include "kprof/model/profile.h"

/* Two processes that use the same thread, stream and correlation IDs, and two GPUs. Spans overlap without
 * nesting, launches lie inside each other, and some work has no launch. */
struct profile crowd_profile(uint64_t *seed, uint32_t events, uint32_t length_ns, uint32_t longest_ns);

#endif
