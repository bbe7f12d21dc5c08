divert(-1)
Magic-1's macros for values wider than a register. An operand is a memory reference such as 6(sp), so
2+$1 is its low word. A macro may change a, b, c and the flags.

Whether the operand $1 has the register $2 as its base.
define(`M1_VIA', `eval(index(translit(`$1', `AB ', `ab'), `($2)') >= 0)')

One operand of a copy may be 0(a) or 0(b), so the other's address is taken second.
define(`M1_POINT', `ifelse(M1_VIA(`$2', a), 0, `lea a,$3+$1
	lea b,$3+$2', M1_VIA(`$1', b), 0, `lea b,$3+$2
	lea a,$3+$1', `push b
	lea b,$3+$2
	pop a
	lea a,$3+patsubst(`$1', `( *[bB] *)', `(a)')')')

The count of a shift may wait in b or c during a copy, unless a third argument lets it use any register.
define(`COPY32', `ifelse(`$#':M1_VIA(`$1$2', a):M1_VIA(`$1$2', b), 2:0:0, `ld.16 a,$2
	st.16 $1,a
	ld.16 a,2+$2
	st.16 2+$1,a', `M1_POINT(`$1', `$2', 0)
	memcopy4')')
define(`COPY64', `COPY32(`$1', `$2', any)
	memcopy4')

define(`REPEAT', `ifelse(eval($1), 0, `', `$2
	REPEAT(eval($1 - 1), `$2')')')

Stores the constant $2.
define(`M1_WORD', `ld.16 a,($2) >> (48 - 8 * $3) & 0xFFFF
	st.16 $3+$1,a')
define(`SET64', `M1_WORD($@, 0)
	M1_WORD($@, 2)
	M1_WORD($@, 4)
	M1_WORD($@, 6)')

define(`M1_PAIR', `M1_POINT(`$3', `$4', 4)
	$1.16 (--a),(--b)
	$2.16 (--a),(--b)')
define(`ADD32', `M1_PAIR(`add', `adc', $@)')
define(`SUB32', `M1_PAIR(`sub', `sbc', $@)')
define(`ADD64', `M1_POINT(`$1', `$2', 8)
	add.16 (--a),(--b)
	REPEAT(3, `adc.16 (--a),(--b)')')
define(`SUB64', `M1_POINT(`$1', `$2', 8)
	sub.16 (--a),(--b)
	REPEAT(3, `sbc.16 (--a),(--b)')')
define(`AND32', `M1_PAIR(`and', `and', $@)')
define(`OR32', `M1_PAIR(`or', `or', $@)')
define(`XOR32', `M1_PAIR(`xor', `xor', $@)')

define(`BCOM32', `ld.16 a,-1
	sub.16 a,$1
	st.16 $1,a
	ld.16 a,-1
	sub.16 a,2+$1
	st.16 2+$1,a')
define(`NEGI32', `ld.16 b,$2
	xor.16 a,a
	sub.16 a,2+$2
	st.16 2+$1,a
	ld.16 a,0
	sbc.16 a,b
	st.16 $1,a')

define(`CVTUU4', `st.16 2+$1,$2
	xor.16 a,a
	st.16 $1,a')
define(`CVTII4', `st.16 2+$1,$2
	copy a,$2
	add.16 a,a
	ld.16 a,0
	adc.16 a,a
	copy b,a
	xor.16 a,a
	sub.16 a,b
	st.16 $1,a')

Subtracts $2 from $1, for the sign, overflow and carry alone.
define(`M1_ORDER', `ld.16 a,2+$1
	sub.16 a,2+$2
	ld.16 a,$1
	ld.16 b,$2
	sbc.16 a,b')
define(`CMPBLT32', `M1_ORDER(`$1', `$2')
	br.lt $3')
define(`CMPBLE32', `M1_ORDER(`$2', `$1')
	br.ge $3')
define(`CMPBLTU32', `M1_ORDER(`$1', `$2')
	br.ltu $3')
define(`CMPBLEU32', `M1_ORDER(`$2', `$1')
	br.geu $3')
define(`CMPBNE32', `ld.16 a,2+$1
	cmpb.ne.16 a,2+$2,$3
	ld.16 a,$1
	cmpb.ne.16 a,$2,$3')
define(`CMPBEQ32', `ld.16 a,2+$1
	sub.16 a,2+$2
	copy b,a
	ld.16 a,$1
	sub.16 a,$2
	or.16 a,b
	br.eq $3')

The rest call the routine $1 of m1/macro_routines.s, with the addresses of the operands.
define(`M1_CALL', `M1_POINT(`$2', `$3', 0)
	call $`'$1')
define(`M1_ALIAS', `define(`$1', `M1_CALL($2, $'`@)')')
M1_ALIAS(`MULI32', mul32) M1_ALIAS(`DIVI32', divi32) M1_ALIAS(`MODI32', modi32)
M1_ALIAS(`MULU32', mul32) M1_ALIAS(`DIVU32', divu32) M1_ALIAS(`MODU32', modu32)
M1_ALIAS(`CVTF4F8', f4f8) M1_ALIAS(`CVTF8F4', f8f4)

define(`LSH32', `lea a,$1
	call $lsh32')
define(`RSH32', `lea a,$1
	call $rsh32')

The macros for a floating-point type of $1 bits and $2 bytes.
define(`M1_FLOATING', `
	M1_ALIAS(`FADD$1', fadd$1) M1_ALIAS(`FSUB$1', fsub$1) M1_ALIAS(`FMUL$1', fmul$1) M1_ALIAS(`FDIV$1', fdiv$1)
	M1_ALIAS(`CVTI4F$2', i4f$2) M1_ALIAS(`CVTF$2I4', f$2i4)
	define(`FNEG$1', `M1_NEGATE($1, $'`@)')
	define(`CVTI2F$2', `M1_FROM_INT($2, $'`@)')
	define(`CVTF$2I2', `M1_TO_INT($2, $'`@)')
	define(`CMPBEQF$1', `M1_COMPARE(feq$1, eq, $'`@)')
	define(`CMPBNEF$1', `M1_COMPARE(feq$1, ne, $'`@)')
	define(`CMPBLTF$1', `M1_COMPARE(flt$1, lt, $'`@)')
	define(`CMPBLEF$1', `M1_COMPARE(fle$1, le, $'`@)')')
define(`M1_NEGATE', `COPY$1(`$2', `$3')
	ld.8 a,$2
	add.8 a,0x80
	st.8 $2,a')
define(`M1_FROM_INT', `CVTII4(`$2', `$3')
	CVTI4F$1(`$2', `$2')')
define(`M1_TO_INT', `lea b,$3
	call $f$1i2
	copy $2,a')
define(`M1_COMPARE', `M1_CALL($1, `$3', `$4')
	cmpb.$2.16 a,0,$5')
M1_FLOATING(32, 4)
M1_FLOATING(64, 8)
divert(0)dnl
