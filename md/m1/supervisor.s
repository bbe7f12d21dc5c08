; The functions of <magic1.h>.

define(`FUNCTION', `.chunk
	.global	_m1_$1
_m1_$1:')

	.cseg
	FUNCTION(get_msw)
	copy	a,msw
	ret

	FUNCTION(set_msw)
	ld.16	a,4(sp)
	copy	msw,a
	ret

	FUNCTION(select_table)
	ld.16	a,4(sp)
	copy	ptb,a
	ret

define(`MAP', `FUNCTION($1)
	ld.16	b,4(sp)
	ld.16	a,6(sp)
	$2	a,(b)
	ret')
	MAP(map_data, wdpte)
	MAP(map_code, wcpte)

define(`TRANSFER', `FUNCTION($1)
	ld.16	a,8(sp)
	copy	c,a
	ld.16	a,4(sp)
	ld.16	b,6(sp)
	$2
	ret')
	TRANSFER(copy_to_user, fromsys)
	TRANSFER(copy_from_user, tosys)

; Later traps build their frames where this one lay, so it is first copied to the top of the stack.
	FUNCTION(resume)
	enter	14
	lea	a,0(sp)
	ld.16	b,20(sp)
	ld.16	c,14
	memcopy
	reti
