; The console of a program that boot.c runs. These take the place of the library's routines, which use the UART.

	.cseg
	.global	___halt, ___console_put, ___console_get
___halt:
	ld.16	b,4(sp)
	syscall	0

___console_put:
	ld.16	b,4(sp)
	syscall	1
	ret

___console_get:
	syscall	2
	ret
