; Multiplication. The operands are in a and b, and so is a 32-bit product, with its high word in b.
; Each routine may change c.
;
; Only a can be tested, and only b can be added to without losing it. So the sum grows in b, the
; multiplier is tested in a and kept in c, and the multiplicand waits in dp, which is 0 again on return.
; The smaller operand is the multiplier, so that its leading zeros can be skipped.

define(`ADD_IF', `bclr.$1	a,$2,$3$2
	copy	a,dp
	sh0add	b,a,b
	copy	a,c
$3$2:')
define(`LOW_STEP', `shl.16	b
	ADD_IF($1, $2, low)')
define(`HIGH_STEP', `ADD_IF($1, $2, high)
	shr.16	b')

	.cseg
	.global	$mulu16, $muli16
$muli16:
$mulu16:
	cmp.16	a,b
	br.ltu	ordered
	copy	c,b
	copy	b,a
	copy	a,c
ordered:
	copy	c,a
	copy	a,b
	copy	dp,a
	copy	a,c
low_word:
	ld.16	b,0
	bclr.16	a,0xFFF0,nibble
	bclr.16	a,0xFF00,byte
	bclr.16	a,0xF000,three_nibbles
	LOW_STEP(16, 0x8000)
	LOW_STEP(16, 0x4000)
	LOW_STEP(16, 0x2000)
	LOW_STEP(16, 0x1000)
three_nibbles:
	LOW_STEP(16, 0x800)
	LOW_STEP(16, 0x400)
	LOW_STEP(16, 0x200)
	LOW_STEP(16, 0x100)
byte:	LOW_STEP(8, 0x80)
	LOW_STEP(8, 0x40)
	LOW_STEP(8, 0x20)
	LOW_STEP(8, 0x10)
nibble:	LOW_STEP(8, 0x8)
	LOW_STEP(8, 0x4)
	LOW_STEP(8, 0x2)
	LOW_STEP(8, 0x1)
	xor.16	a,a
	copy	dp,a
	copy	a,b
	ret

; The whole product of two numbers, the larger of which is at most 0x8000. Halving the sum after each
; step then gives the high word exactly, and never overflows.
	.chunk
product:
	cmp.16	a,b
	br.ltu	product_ordered
	copy	c,b
	copy	b,a
	copy	a,c
product_ordered:
	copy	c,a
	copy	a,b
	copy	dp,a
	copy	a,c
	ld.16	b,0
	HIGH_STEP(8, 0x1)
	HIGH_STEP(8, 0x2)
	HIGH_STEP(8, 0x4)
	HIGH_STEP(8, 0x8)
	HIGH_STEP(8, 0x10)
	HIGH_STEP(8, 0x20)
	HIGH_STEP(8, 0x40)
	HIGH_STEP(8, 0x80)
	bclr.16	a,0xFF00,eight_left
	HIGH_STEP(16, 0x100)
	HIGH_STEP(16, 0x200)
	HIGH_STEP(16, 0x400)
	HIGH_STEP(16, 0x800)
	bclr.16	a,0xF000,four_left
	HIGH_STEP(16, 0x1000)
	HIGH_STEP(16, 0x2000)
	HIGH_STEP(16, 0x4000)
	HIGH_STEP(16, 0x8000)
	sbr	high_done
eight_left:
	REPEAT(4, shr.16 b)
four_left:
	REPEAT(4, shr.16 b)
high_done:
	push	b
	call	low_word
	pop	b
	ret

; The product of c and -b, negated.
	.chunk
negative:
	xor.16	a,a
	sub.16	a,b
	copy	b,a
	copy	a,c
	call	product_of_any
	push	b
	copy	b,a
	xor.16	a,a
	sub.16	a,b
	copy	c,a
	pop	b
	ld.16	a,0
	sbc.16	a,b
	copy	b,a
	copy	a,c
	ret

; The same as the routine above, but only b need be at most 0x8000.
product_of_any:
	cmpb.lt.16 a,0,product_ordered
	br	product

	.chunk
	.global	$widemuli16
$widemuli16:
	copy	c,a
	cmpb.lt.16 a,0,first_negative
	copy	a,b
	cmpb.lt.16 a,0,negative
	copy	a,c
	br	product
first_negative:
	copy	a,b
	cmpb.lt.16 a,0,both_negative
	copy	a,c
	copy	c,b
	copy	b,a
	br	negative
both_negative:
	xor.16	a,a
	sub.16	a,b
	copy	b,a
	copy	a,c
	copy	c,b
	copy	b,a
	xor.16	a,a
	sub.16	a,b
	copy	b,a
	copy	a,c
	br	product

; A multiplicand with its top bit set is 0x10000 more than it is as a signed number.
	.chunk
	.global	$widemulu16
$widemulu16:
	copy	c,a
	copy	a,b
	cmpb.lt.16 a,0,large
	copy	a,c
	br	product_of_any
large:	push	c
	call	negative
	copy	c,a
	pop	a
	sh0add	b,a,b
	copy	a,c
	ret

; The same in few bytes. The multiplier is in c, and the sum in dp.
	.chunk
	.global	$mulshort16
$mulshort16:
	bclr.8	a,1,short_next
	copy	c,a
	copy	a,dp
	add.16	a,b
	copy	dp,a
	copy	a,c
short_next:
	shl.16	b
	shr.16	a
	cmpb.ne.16 a,0,$mulshort16
	copy	a,dp
	copy	b,a
	xor.16	a,a
	copy	dp,a
	copy	a,b
	ret

; The multiplier leaves the top of b as the product enters it. The stack has a count and the multiplicand.
	.chunk
	.global	$wideshort16
$wideshort16:
	push	a
	ld.16	a,16
	push	a
	xor.16	a,a
wide_next:
	add.16	a,a
	copy	c,a
	copy	a,b
	adc.16	a,a
	copy	b,a
	copy	a,c
	br.ltu	wide_count
	add.16	a,2(sp)
	br.ltu	wide_count
	lea	b,1(b)
wide_count:
	copy	c,a
	pop	a
	sub.16	a,1
	push	a
	copy	a,c
	br.ne	wide_next
	pop	c
	pop	c
	ret

; Each negative operand has made the product too large by the other, times 0x10000.
	.chunk
	.global	$wideshorti16
$wideshorti16:
	push	a
	push	b
	call	$wideshort16
	copy	c,a
	pop	a
	cmpb.le.16 a,-1,second_negative
	sbr	first
second_negative:
	push	a
	copy	a,b
	sub.16	a,2(sp)
	copy	b,a
	pop	a
first:	push	a
	ld.8	a,2(sp)
	bclr.8	a,0x80,corrected
	copy	a,b
	sub.16	a,0(sp)
	copy	b,a
corrected:
	pop	a
	pop	a
	copy	a,c
	ret
