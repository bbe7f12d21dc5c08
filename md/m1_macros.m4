divert(-1)
Magic-1's macros for values wider than a register. An operand is a memory reference such as 6(sp), so
2+$1 is its low word. A macro may change a, b, c and the flags.

One operand of a copy may be 0(a) or 0(b), so the other's address is taken second.
define(`M1_POINT', `ifelse(index(`$2', `(a)'), -1, `lea a,$3+$1
	lea b,$3+$2', index(`$1', `(b)'), -1, `lea b,$3+$2
	lea a,$3+$1', `push b
	lea b,$3+$2
	pop a
	lea a,$3+substr(`$1', 0, index(`$1', `(b)'))(a)')')

define(`COPY32', `M1_POINT(`$1', `$2', 0)
	memcopy4')
define(`COPY64', `COPY32(`$1', `$2')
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
divert(0)dnl
