/* The bus-error report. A file cut short stands in for a pool that has run out. */
#include "test/support/allocator_test.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HANDLED = 42 };

static void earlier_handler(int number, siginfo_t *info, void *context)
{
    (void)context;
    _exit(number == SIGBUS && info->si_addr ? HANDLED : 1);
}

static void install_earlier_handler(void)
{
    struct sigaction action = {.sa_sigaction = earlier_handler, .sa_flags = SA_SIGINFO};
    assert_int_equal(sigaction(SIGBUS, &action, NULL), 0);
}

static void fault_in(const struct mapping *mapping)
{
    assert_int_equal(ftruncate(mapping->handle.descriptor, 0), 0);
    *(volatile char *)mapping->base = 1;
}

static void fault_in_an_array(void)
{
    install_earlier_handler();
    start_allocator(usual_settings());
    fault_in(&new_span(MIB).segment->mapping);
}

static void fault_elsewhere(void)
{
    start_allocator(usual_settings());
    struct mapping other;
    assert_ok(mapping_create("other", 100, true, &other));
    fault_in(&other);
}

static void fault_elsewhere_after_a_restart(void)
{
    install_earlier_handler();
    start_allocator(usual_settings());
    allocator_stop();
    fault_elsewhere();
}

static void a_fault_in_our_memory_gets_one_message(void **state)
{
    (void)state;
    struct outcome outcome = run_in_child(fault_in_an_array);
    assert_true(WIFSIGNALED(outcome.status) && WTERMSIG(outcome.status) == SIGBUS);
    assert_contains(outcome.messages, "dtl: bus error at the first touch of 0x");
    assert_int_equal(occurrences(outcome.messages, "\n"), 1);
}

static void another_fault_goes_to_the_earlier_handler(void **state)
{
    (void)state;
    struct outcome outcome = run_in_child(fault_elsewhere_after_a_restart);
    assert_int_equal(WEXITSTATUS(outcome.status), HANDLED);
    assert_string_equal(outcome.messages, "");
}

static void with_no_earlier_handler_it_is_fatal_as_ever(void **state)
{
    (void)state;
    struct outcome outcome = run_in_child(fault_elsewhere);
    assert_true(WIFSIGNALED(outcome.status) && WTERMSIG(outcome.status) == SIGBUS);
    assert_string_equal(outcome.messages, "");
}

static void a_stop_puts_the_earlier_handler_back(void **state)
{
    (void)state;
    install_earlier_handler();
    start_allocator(usual_settings());
    allocator_stop();
    struct sigaction current;
    sigaction(SIGBUS, NULL, &current);
    assert_true(current.sa_sigaction == earlier_handler);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        allocator_test(a_fault_in_our_memory_gets_one_message),
        allocator_test(another_fault_goes_to_the_earlier_handler),
        allocator_test(with_no_earlier_handler_it_is_fatal_as_ever),
        allocator_test(a_stop_puts_the_earlier_handler_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
