/* The shared counter that threads draw work from, and a way to wait on it. */
#ifndef COVEY_ATOMIC_H
#define COVEY_ATOMIC_H

#include <stdatomic.h>
#include <stddef.h>

#ifdef _WIN32
/* windows.h would take names such as `near` and `far` for macros. */
__declspec(dllimport) int __stdcall SwitchToThread(void);
#define yield_core() SwitchToThread()
#else
#include <sched.h>
#define yield_core() sched_yield()
#endif

typedef struct { atomic_ptrdiff_t value; } counter;

static inline ptrdiff_t counter_get(counter *c) { return atomic_load(&c->value); }
static inline void counter_set(counter *c, ptrdiff_t n) { atomic_store(&c->value, n); }
/* Returns the value before the addition. */
static inline ptrdiff_t counter_add(counter *c, ptrdiff_t n) { return atomic_fetch_add(&c->value, n); }

/* Takes one off a positive counter and returns the value it had; returns 0 if it is spent. */
static inline ptrdiff_t counter_take(counter *c) {
    ptrdiff_t seen = atomic_load(&c->value);
    while (seen > 0 && !atomic_compare_exchange_weak(&c->value, &seen, seen - 1)) {}
    return seen;
}

/* A counter at 0 as a lock, which is held for a few nanoseconds. */
static inline void counter_lock(counter *c) {
    for (int tries = 1; atomic_exchange_explicit(&c->value, 1, memory_order_acquire); tries++)
        if (tries % 64 == 0) yield_core();
}
static inline void counter_unlock(counter *c) { atomic_store_explicit(&c->value, 0, memory_order_release); }

#endif
