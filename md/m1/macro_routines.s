; What the longer macros call. With d at the address in a and s at that in b, each routine copies its operands to
; the stack and calls the C library's.

; The name, the library's name, the size of s, whether d is an operand too, and the size of the result that goes
; to d. A result of size 0 stays in a, or in b and a.
define(`ROUTINE', `.chunk
	.global	$`'$1
$`'$1:	enter	18
	st.16	18(sp),a
	lea	a,2+$4*$3(sp)
	REPEAT($3 / 4, memcopy4)
ifelse($4, 1, `	ld.16	b,18(sp)
	lea	a,2(sp)
	REPEAT($3 / 4, memcopy4)')
	FINISH($2, $5)')

define(`FINISH', `ifelse($2, 8, `ld.16	a,18(sp)')
	call	___$1
ifelse($2, 4, `	st.16	2(sp),b
	ld.16	b,18(sp)
	st.16	2(b),a
	ld.16	a,2(sp)
	st.16	0(b),a')
	leave
	ret')

; Shifts d by c.
define(`SHIFT', `.chunk
	.global	$`'$1
$`'$1:	enter	18
	st.16	18(sp),a
	copy	b,a
	copy	a,c
	st.16	6(sp),a
	lea	a,2(sp)
	memcopy4
	FINISH($2, 4)')

define(`FLOATING', `ROUTINE(fadd$1, add$2`'3, $3, 1, $3)
	ROUTINE(fsub$1, sub$2`'3, $3, 1, $3)
	ROUTINE(fmul$1, mul$2`'3, $3, 1, $3)
	ROUTINE(fdiv$1, div$2`'3, $3, 1, $3)
	ROUTINE(feq$1, eq$2`'2, $3, 1, 0)
	ROUTINE(flt$1, lt$2`'2, $3, 1, 0)
	ROUTINE(fle$1, le$2`'2, $3, 1, 0)
	ROUTINE(i4f$3, floatsi$2, 4, 0, $3)
	ROUTINE(f$3i4, fix$2si, $3, 0, 4)
	ROUTINE(f$3i2, fix$2si, $3, 0, 0)')

	.cseg
	ROUTINE(mul32, mulsi3, 4, 1, 4)
	ROUTINE(divi32, divsi3, 4, 1, 4)
	ROUTINE(divu32, udivsi3, 4, 1, 4)
	ROUTINE(modi32, modsi3, 4, 1, 4)
	ROUTINE(modu32, umodsi3, 4, 1, 4)
	SHIFT(lsh32, ashlsi3)
	SHIFT(rsh32, lshrsi3)
	FLOATING(32, sf, 4)
	FLOATING(64, df, 8)
	ROUTINE(f4f8, extendsfdf2, 4, 0, 8)
	ROUTINE(f8f4, truncdfsf2, 8, 0, 4)

; The original compiler refers to this in a file that uses floating point.
	.global	__fp_hook
__fp_hook = 0
