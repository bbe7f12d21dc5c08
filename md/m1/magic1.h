/* Magic-1's devices, traps and paging, for programs in ROM. */
#ifndef _MAGIC1_H
#define _MAGIC1_H

/* The devices, where they are with paging off, or with PAGE_DEVICES mapped at the top. */
#define SWITCHES (*(volatile const unsigned char *)0xFFA0)
#define IDE ((volatile struct ide_ports *)0xFFB0)
#define POST (*(volatile unsigned char *)0xFFC0)
#define RTC ((volatile struct rtc *)0xFFD0)
#define UART1 ((volatile struct uart *)0xFFE0)
#define UART0 ((volatile struct uart *)0xFFF0)

/* A 16550. With UART_DIVISOR in line_control, the first two are the divisor of 115,200 baud, low byte first. */
struct uart {
    unsigned char data, interrupt_enable, interrupt_cause, line_control;
    unsigned char modem_control, line_status, modem_status, scratch;
};
enum { UART_ON_RECEIVED = 0x01, UART_ON_EMPTY = 0x02, UART_ON_STATUS = 0x04 }; /* interrupt_enable */
enum { UART_8N1 = 0x03, UART_DIVISOR = 0x80 };                                 /* line_control */
enum { UART_RECEIVED = 0x01, UART_BREAK = 0x10, UART_EMPTY = 0x20 };           /* line_status */

/* A 72421. Each register has four bits, and the ones come before the tens. */
struct rtc {
    unsigned char second[2], minute[2], hour[2], day[2], month[2], year[2], weekday;
    unsigned char control_d, control_e, control_f;
};
enum { RTC_HOLD = 1, RTC_BUSY = 2, RTC_FLAG = 4, RTC_ROUND = 8 }; /* control_d; 0 in RTC_FLAG ends a request */
enum { RTC_MASK = 1, RTC_LATCH = 2, RTC_64_HZ = 0, RTC_SECONDS = 4, RTC_MINUTES = 8, RTC_HOURS = 12 }; /* control_e */
enum { RTC_RESET = 1, RTC_STOP = 2, RTC_24_HOURS = 4 };                                                /* control_f */

/* An 82C55 that drives the disk. The low three bits of `lines` are the number of the disk's register. */
struct ide_ports {
    unsigned char high, low, mode, lines;
};
enum { IDE_DATA_OUT = 0x80, IDE_DATA_IN = 0x92 };                                          /* mode */
enum { IDE_CS0 = 0x08, IDE_CS1 = 0x10, IDE_WRITE = 0x20, IDE_READ = 0x40, IDE_RESET = 0x80 }; /* lines */

enum { MSW_USER = 0x10, MSW_CODE_FAULT = 0x20, MSW_INTERRUPTS = 0x40, MSW_PAGING = 0x80 };

/* What a trap saves. The program goes on with any changes that the handler makes to it. */
struct trap_frame {
    unsigned dp, c, b, a, pc, sp, msw;
};

/* Define any of these, and the ROM's vector leads to it. A handler runs with interrupts off. */
#define __HANDLER(name) __attribute__((__interrupt__)) void __vector_##name(struct trap_frame *)
__HANDLER(clock);
__HANDLER(irq4);
__HANDLER(uart0);
__HANDLER(uart1);
__HANDLER(disk);
__HANDLER(irq0);
__HANDLER(system_call); /* the saved a is the call's number */
__HANDLER(overflow);
__HANDLER(privileged);
__HANDLER(breakpoint);
__HANDLER(not_writable);
__HANDLER(not_present);

unsigned m1_get_msw(void);
void m1_set_msw(unsigned msw);
#define m1_enable_interrupts() m1_set_msw(m1_get_msw() | MSW_INTERRUPTS)
#define m1_disable_interrupts() m1_set_msw(m1_get_msw() & ~MSW_INTERRUPTS)

/* Loads every register from the frame, and so can enter user mode. */
_Noreturn void m1_resume(const struct trap_frame *frame);

/* An entry is these bits and the number of a physical page. */
#define PAGE_BYTES 2048u
#define PAGE_PRESENT 0x8000u
#define PAGE_WRITABLE 0x4000u
#define PAGE_MEMORY 0x2000u
#define PAGE_FAST 0x1000u
#define PAGE_DEVICES (PAGE_PRESENT | PAGE_WRITABLE | 31)

/* Chooses the table for user mode and for the next four. The supervisor's own is 0. */
void m1_select_table(unsigned table);
void m1_map_data(unsigned address, unsigned entry);
void m1_map_code(unsigned address, unsigned entry);
void m1_copy_to_user(unsigned to, const void *from, unsigned size);
void m1_copy_from_user(void *to, unsigned from, unsigned size);

#endif
