/* A boot ROM for Magic-1. It loads Intel HEX from the console into main memory, and runs it in user mode.
 *
 *     lcc -o boot.bin boot.c
 *     lcc --rom=none --ram=0..0xFFFF -o hello.hex ../hello.c calls.s
 *     tilecc run --target=m1 boot.bin < hello.hex
 */
#include <magic1.h>
#include <stdio.h>
#include <stdlib.h>

enum { SUPERVISOR_TABLE, USER_TABLE };
enum { CALL_EXIT, CALL_PUT, CALL_GET };
enum { RECORD_DATA = 0, RECORD_END = 1, RECORD_START = 5 };
enum { PAGES = 32, ROM_PAGES = 8, RAM_PAGES = 8, SECONDS_ALLOWED = 5 };

static volatile unsigned ticks;

static _Noreturn void stop(const char *reason, unsigned address)
{
    POST = 0xEE;
    printf("boot: %s at %04X\n", reason, address);
    exit(1);
}

static void start_console(void)
{
    UART0->line_control = UART_DIVISOR;
    UART0->data = 115200 / 9600;
    UART0->interrupt_enable = 0;
    UART0->line_control = UART_8N1;
}

/* The supervisor keeps the ROM, the RAM and the devices where they are. The user gets 64 KiB of main memory, as
 * both code and data. */
static void start_paging(void)
{
    m1_select_table(SUPERVISOR_TABLE);
    for (unsigned page = 0; page < PAGES; page++) {
        unsigned entry = page < ROM_PAGES               ? PAGE_PRESENT | page
                         : page < ROM_PAGES + RAM_PAGES ? PAGE_PRESENT | PAGE_WRITABLE | page
                         : page == PAGES - 1            ? PAGE_DEVICES
                                                        : 0;
        m1_map_code(page * PAGE_BYTES, entry);
        m1_map_data(page * PAGE_BYTES, entry);
    }
    m1_select_table(USER_TABLE);
    for (unsigned page = 0; page < PAGES; page++) {
        unsigned entry = PAGE_PRESENT | PAGE_WRITABLE | PAGE_MEMORY | PAGE_FAST | page;
        m1_map_code(page * PAGE_BYTES, entry);
        m1_map_data(page * PAGE_BYTES, entry);
    }
    m1_set_msw(m1_get_msw() | MSW_PAGING);
}

static unsigned char read_digit(unsigned address)
{
    int letter = getchar();
    if (letter >= '0' && letter <= '9')
        return letter - '0';
    if ((letter | 0x20) < 'a' || (letter | 0x20) > 'f')
        stop("expected a digit", address);
    return (letter | 0x20) - 'a' + 10;
}

/* Gives the address to start at. */
static unsigned load(void)
{
    static unsigned char record[4 + 255 + 1];
    unsigned address = 0, start = 0;
    for (;;) {
        for (int letter; (letter = getchar()) != ':';)
            if (letter == EOF)
                stop("the input ends", address);
        unsigned char sum = 0;
        for (unsigned at = 0; at == 0 || at < record[0] + 5u; at++) {
            unsigned char high = read_digit(address);
            sum += record[at] = high << 4 | read_digit(address);
        }
        address = (unsigned)record[1] << 8 | record[2];
        if (sum != 0)
            stop("bad checksum", address);
        if (record[3] == RECORD_END)
            return start;
        if (record[3] == RECORD_START)
            start = (unsigned)record[6] << 8 | record[7];
        if (record[3] == RECORD_DATA)
            m1_copy_to_user(address, record + 4, record[0]);
    }
}

void __vector_system_call(struct trap_frame *user)
{
    switch (user->a) {
    case CALL_PUT:
        putchar(user->b);
        break;
    case CALL_GET:
        user->a = getchar();
        break;
    case CALL_EXIT:
        POST = 0;
        exit(user->b);
    default:
        stop("unknown system call", user->pc);
    }
}

void __vector_privileged(struct trap_frame *user)
{
    stop("privileged instruction", user->pc);
}

void __vector_clock(struct trap_frame *user)
{
    RTC->control_d = 0;
    if (++ticks == 64 * SECONDS_ALLOWED)
        stop("out of time", user->pc);
}

int main(void)
{
    POST = 1;
    start_console();
    start_paging();
    POST = 2;
    puts("boot: send Intel HEX");
    struct trap_frame user = {.pc = load(), .msw = MSW_USER | MSW_PAGING | MSW_INTERRUPTS};
    POST = 3;
    puts("boot: running");
    RTC->control_e = RTC_LATCH | RTC_64_HZ;
    m1_resume(&user);
}
