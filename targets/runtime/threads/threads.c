#include <stdlib.h>
#include <threads.h>

#define KEYS 16

static struct key {
    void *value;
    tss_dtor_t destructor;
    int used;
} keys[KEYS];

static int wait_until(const struct timespec *deadline)
{
    struct timespec now;
    while (timespec_get(&now, TIME_UTC))
        if (now.tv_sec == deadline->tv_sec ? now.tv_nsec >= deadline->tv_nsec
                                           : now.tv_sec > deadline->tv_sec)
            return thrd_timedout;
    return thrd_error;
}

void call_once(once_flag *flag, void (*function)(void))
{
    if (!*flag) {
        *flag = 1;
        function();
    }
}

int thrd_create(thrd_t *thread, thrd_start_t function, void *argument)
{
    (void)thread, (void)function, (void)argument;
    return thrd_error;
}

thrd_t thrd_current(void)
{
    return 1;
}

int thrd_equal(thrd_t a, thrd_t b)
{
    return a == b;
}

int thrd_detach(thrd_t thread)
{
    return thread == thrd_current() ? thrd_success : thrd_error;
}

int thrd_join(thrd_t thread, int *result)
{
    (void)thread, (void)result;
    return thrd_error;
}

void thrd_exit(int result)
{
    (void)result;
    for (int round = 0; round < TSS_DTOR_ITERATIONS; round++) {
        for (tss_t key = 0; key < KEYS; key++) {
            void *value = keys[key].value;
            keys[key].value = NULL;
            if (value && keys[key].destructor)
                keys[key].destructor(value);
        }
    }
    exit(EXIT_SUCCESS);
}

int thrd_sleep(const struct timespec *duration, struct timespec *left)
{
    return nanosleep(duration, left) ? -2 : 0;
}

void thrd_yield(void)
{
}

int mtx_init(mtx_t *mutex, int type)
{
    *mutex = (mtx_t){type, 0};
    return thrd_success;
}

void mtx_destroy(mtx_t *mutex)
{
    (void)mutex;
}

int mtx_trylock(mtx_t *mutex)
{
    if (mutex->__depth && !(mutex->__type & mtx_recursive))
        return thrd_busy;
    mutex->__depth++;
    return thrd_success;
}

int mtx_lock(mtx_t *mutex)
{
    return mtx_trylock(mutex) ? thrd_error : thrd_success;
}

int mtx_timedlock(mtx_t *restrict mutex, const struct timespec *restrict deadline)
{
    return mtx_trylock(mutex) ? wait_until(deadline) : thrd_success;
}

int mtx_unlock(mtx_t *mutex)
{
    if (!mutex->__depth)
        return thrd_error;
    mutex->__depth--;
    return thrd_success;
}

int cnd_init(cnd_t *condition)
{
    *condition = 0;
    return thrd_success;
}

void cnd_destroy(cnd_t *condition)
{
    (void)condition;
}

int cnd_signal(cnd_t *condition)
{
    (void)condition;
    return thrd_success;
}

int cnd_broadcast(cnd_t *condition)
{
    return cnd_signal(condition);
}

int cnd_wait(cnd_t *condition, mtx_t *mutex)
{
    (void)condition, (void)mutex;
    return thrd_error;
}

int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *deadline)
{
    (void)condition, (void)mutex;
    return wait_until(deadline);
}

int tss_create(tss_t *key, tss_dtor_t destructor)
{
    for (*key = 0; *key < KEYS; ++*key) {
        if (!keys[*key].used) {
            keys[*key] = (struct key){NULL, destructor, 1};
            return thrd_success;
        }
    }
    return thrd_error;
}

void tss_delete(tss_t key)
{
    keys[key] = (struct key){NULL, NULL, 0};
}

void *tss_get(tss_t key)
{
    return keys[key].value;
}

int tss_set(tss_t key, void *value)
{
    keys[key].value = value;
    return thrd_success;
}
