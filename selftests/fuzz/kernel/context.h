/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* With one thread, a lock need only check its use, and nothing runs later by itself. */
struct lock {
	bool held;
};

static inline struct lock *take_lock(struct lock *lock)
{
	assert(!lock->held);
	lock->held = true;
	return lock;
}

static inline void drop_lock(struct lock *lock)
{
	assert(lock->held);
	lock->held = false;
}

static inline void drop_guard(struct lock **lock)
{
	drop_lock(*lock);
}

#define NOTHING(...) ((void)0)

#define mutex lock
#define spinlock_t struct lock
#define rwlock_t struct lock
#define guard(kind) struct lock *UNIQUE __attribute__((cleanup(drop_guard), unused)) = take_lock
#define lockdep_assert_held(lock) assert((lock)->held)
#define lockdep_assert_held_write lockdep_assert_held
#define spin_lock_init(lock) ((lock)->held = false)
#define spin_lock take_lock
#define spin_unlock drop_lock
#define spin_lock_irq take_lock
#define spin_unlock_irq drop_lock
#define spin_lock_bh take_lock
#define spin_unlock_bh drop_lock
#define spin_lock_irqsave(lock, flags) ((flags) = 0, take_lock(lock))
#define spin_unlock_irqrestore(lock, flags) ((void)(flags), drop_lock(lock))
#define rwlock_init spin_lock_init
#define write_lock take_lock
#define write_unlock drop_lock
#define read_lock_bh take_lock
#define read_unlock_bh drop_lock
#define mutex_init spin_lock_init
#define mutex_destroy(lock) assert(!(lock)->held)
#define mutex_lock take_lock
#define mutex_trylock take_lock
#define mutex_unlock drop_lock

#define rcu_read_lock NOTHING
#define rcu_read_unlock NOTHING
#define local_bh_disable NOTHING
#define local_bh_enable NOTHING
#define cond_resched NOTHING
#define cpu_relax NOTHING
#define barrier NOTHING
#define smp_mb NOTHING
#define smp_wmb NOTHING

#define READ_ONCE(place) (place)
#define data_race READ_ONCE
#define rcu_access_pointer READ_ONCE
#define WRITE_ONCE(place, value) ((place) = (value))
#define smp_store_mb WRITE_ONCE
#define smp_load_acquire(pointer) (*(pointer))
#define smp_store_release(pointer, value) (*(pointer) = (value))
#define xchg(pointer, value) __atomic_exchange_n(pointer, value, __ATOMIC_RELAXED)
#define cmpxchg __sync_val_compare_and_swap
#define this_cpu_add(place, value) ((place) += (value))

typedef int atomic_t;
typedef long atomic_long_t;
typedef s64 atomic64_t;

#define atomic_read smp_load_acquire
#define atomic_set smp_store_release
#define atomic_inc(counter) (++*(counter))
#define atomic_dec(counter) ({ assert(*(counter) > 0); --*(counter); })
#define atomic_dec_and_test(counter) (!atomic_dec(counter))
#define atomic_add_unless(counter, step, limit) (*(counter) != (limit) && (*(counter) += (step)))
#define atomic_cond_read_relaxed(counter, condition) ({ int VAL = *(counter); assert(condition); })
#define atomic_long_read atomic_read
#define atomic_long_add(step, counter) (*(counter) += (step))
#define atomic64_read atomic_read
#define atomic64_try_cmpxchg(word, old, new) __sync_bool_compare_and_swap(word, *(old), new)
#define wait_var_event_timeout(variable, condition, timeout) (condition)
#define wake_up_var NOTHING

struct kref {};
struct rcu_head {};
struct mm_struct;
struct workqueue_struct;
struct work_struct {};
struct delayed_work {};
struct timer_list {};

extern struct task_struct {
	struct mm_struct *mm;
} *current;

#define INIT_WORK(work, function) ((void)(function))
#define queue_work(queue, work) ((void)(work))
#define cancel_work_sync NOTHING
#define timer_setup(timer, function, flags) ((void)(function))
#define timer_reduce NOTHING
#define timer_shutdown_sync NOTHING

enum hrtimer_restart { HRTIMER_NORESTART };

struct hrtimer {};

#define hrtimer_setup(timer, function, clock, mode) ((void)(function))
#define hrtimer_start NOTHING
#define hrtimer_cancel NOTHING
#define hrtimer_try_to_cancel NOTHING
#define hrtimer_is_queued(timer) false

extern unsigned long jiffies;

#define HZ 1000
#define NSEC_PER_USEC 1000L
#define usecs_to_jiffies(microseconds) ((microseconds) / 1000)
#define time_after(a, b) ((long)((b) - (a)) < 0)
#define ktime_get_ns() ((u64)jiffies * 1000000)
#define local_clock ktime_get_ns

#define TP_PROTO(...) __VA_ARGS__
#define TRACE_EVENT(name, prototype, ...) static inline void trace_##name(prototype) {}
#define DEFINE_EVENT(class, name, prototype, ...) static inline void trace_##name(prototype) {}
#define DECLARE_EVENT_CLASS(...)
