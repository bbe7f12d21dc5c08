; Division of a by b, with the result in a. Each routine may change b and c.
;
; The divisor is doubled until it is more than half the dividend, and then subtracted and halved once for
; each bit of the quotient. Dividing by zero gives 0, with the dividend as the remainder.

	.cseg
	.global	$divu16, $modu16, $divi16, $modi16

; The quotient grows in dp, below a marker bit that ends the loop when it is shifted out.
$divu16:
	copy	c,a
	copy	a,b
	cmpb.eq.16 a,0,divided
	ld.16	a,0x8000
	sbr	measure
double:	shl.16	b
	copy	a,dp
	shr.16	a
measure:
	copy	dp,a
	copy	a,c
	shr.16	a
	cmp.16	a,b
	br.geu	double
	copy	a,c
next_bit:
	cmp.16	a,b
	br.ltu	record
	sub.16	a,b
record:	copy	c,a
	copy	a,dp
	adc.16	a,a
	copy	dp,a
	copy	a,c
	shr.16	b
	br.ltu	next_bit
	copy	a,dp
	copy	b,a
	xor.16	a,a
	copy	dp,a
	copy	a,b
divided:
	ret

; With no quotient to gather, it can stop as soon as what is left is less than the divisor.
	.chunk
$modu16:
	cmp.16	a,b
	br.ltu	reduced
	copy	c,a
	copy	a,b
	cmpb.eq.16 a,0,by_zero
	push	b
	copy	a,c
	shr.16	a
	sbr	compare
widen:	shl.16	b
compare:
	cmp.16	a,b
	br.geu	widen
	copy	a,c
subtract:
	sub.16	a,b
	cmp.16	a,0(sp)
	br.ltu	finished
narrow:	shr.16	b
	cmp.16	a,b
	br.ltu	narrow
	sbr	subtract
finished:
	pop	b
reduced:
	ret
by_zero:
	copy	a,c
	ret

define(`NEGATE_A', `copy	c,b
	copy	b,a
	xor.16	a,a
	sub.16	a,b
	push	c
	pop	b')

; Jumps to the second argument if b is positive, else negates b and jumps to the third.
define(`BY_SIGN_OF_B', `copy	c,a
	copy	a,b
	cmpb.lt.16 a,0,$1_negative
	copy	a,c
	br	$2
$1_negative:
	xor.16	a,a
	sub.16	a,b
	copy	b,a
	copy	a,c
	br	$3')

	.chunk
$divi16:
	cmpb.lt.16 a,0,divide_negative
	BY_SIGN_OF_B(plus, $divu16, divide_and_negate)
divide_negative:
	NEGATE_A
	BY_SIGN_OF_B(minus, divide_and_negate, $divu16)
divide_and_negate:
	call	$divu16
	br	negate

	.chunk
$modi16:
	cmpb.lt.16 a,0,modulo_below
modulo_positive:
	BY_SIGN_OF_B(modulo, $modu16, $modu16)
modulo_below:
	NEGATE_A
	call	modulo_positive
	br	negate

	.chunk
negate:	copy	b,a
	xor.16	a,a
	sub.16	a,b
	ret
