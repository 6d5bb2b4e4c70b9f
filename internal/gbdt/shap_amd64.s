//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Appends to AX the bits of the i-th 16 values, of those that DX marks, that go left.
#define LEFT(i) \
	KMOVW     DX, K1                \
	VMOVUPS.Z (64*i)(SI), K1, Z0    \
	VCMPPS    $0x11, Z1, Z0, K1, K2 \
	VCMPPS    $0x03, Z0, Z0, K4, K3 \
	KORW      K2, K3, K2            \
	KMOVW     K2, BX                \
	SHLQ      $(16*i), BX           \
	ORQ       BX, AX                \
	SHRQ      $16, DX

// func goLeftAVX512(values []float32, threshold float32, missingLeft bool) uint64
TEXT ·goLeftAVX512(SB), NOSPLIT, $0-40
	MOVQ         values_base+0(FP), SI
	MOVQ         values_len+8(FP), CX
	VBROADCASTSS threshold+24(FP), Z1
	MOVBLZX      missingLeft+28(FP), AX
	NEGL         AX
	KMOVW        AX, K4
	MOVQ         $-1, DX
	BZHIQ        CX, DX, DX
	XORL         AX, AX
	LEFT(0)
	LEFT(1)
	LEFT(2)
	LEFT(3)
	MOVQ         AX, ret+32(FP)
	VZEROUPPER
	RET

// Applies a macro to each 8 rows of the tile, with their number and their credit.
#define TILE(macro) \
	macro(0, Z16) \
	macro(1, Z17) \
	macro(2, Z18) \
	macro(3, Z19) \
	macro(4, Z20) \
	macro(5, Z21) \
	macro(6, Z22) \
	macro(7, Z23)

// Loads the three terms at an offset from R8.
#define TERMS(offset) \
	VBROADCASTSD (offset)(R8), Z4    \
	VBROADCASTSD (offset+8)(R8), Z5  \
	VBROADCASTSD (offset+16)(R8), Z6

// Sets Z0 to each row's term. K6 marks the rows that followed, and K7 those that follow.
#define CHOOSE(i) \
	KSHIFTRQ  $(8*i), K6, K1 \
	KSHIFTRQ  $(8*i), K7, K2 \
	VBLENDMPD Z5, Z4, K1, Z0 \
	VMOVAPD   Z6, K2, Z0

#define DESCEND(i, unused) \
	CHOOSE(i)                  \
	VMULPD  (64*i)(SI), Z0, Z0 \
	VMOVUPD Z0, (64*i)(DI)

// func descendAVX512(terms []edgeTerms, followed, follows uint64, scale float64, from, to []lanes)
TEXT ·descendAVX512(SB), NOSPLIT, $0-96
	MOVQ         terms_base+0(FP), R8
	MOVQ         terms_len+8(FP), CX
	KMOVQ        followed+24(FP), K6
	KMOVQ        follows+32(FP), K7
	VBROADCASTSD scale+40(FP), Z7
	MOVQ         from_base+48(FP), SI
	MOVQ         to_base+72(FP), DI

points:
	TERMS(edgeTerms_factor)
	VMULPD Z7, Z4, Z4
	VMULPD Z7, Z5, Z5
	VMULPD Z7, Z6, Z6
	TILE(DESCEND)
	ADDQ   $edgeTerms__size, R8
	ADDQ   $(8*const_tileRows), SI
	ADDQ   $(8*const_tileRows), DI
	DECQ   CX
	JNZ    points
	VZEROUPPER
	RET

#define LOAD(i, total) \
	VMOVUPD (64*i)(DX), total

#define ASCEND(i, total) \
	CHOOSE(i)                  \
	VMOVUPD (64*i)(SI), Z1     \
	VADDPD  (64*i)(DI), Z1, Z2 \
	VMOVUPD Z2, (64*i)(DI)     \
	VMULPD  Z1, Z0, Z0         \
	VADDPD  Z0, total, total

#define STORE(i, total) \
	VMOVUPD total, (64*i)(DX)

// func ascendAVX512(terms []edgeTerms, followed, follows uint64, child, parent []lanes, credit *lanes)
TEXT ·ascendAVX512(SB), NOSPLIT, $0-96
	MOVQ  terms_base+0(FP), R8
	MOVQ  terms_len+8(FP), CX
	KMOVQ followed+24(FP), K6
	KMOVQ follows+32(FP), K7
	MOVQ  child_base+40(FP), SI
	MOVQ  parent_base+64(FP), DI
	MOVQ  credit+88(FP), DX
	TILE(LOAD)

points:
	TERMS(edgeTerms_credit)
	TILE(ASCEND)
	ADDQ $edgeTerms__size, R8
	ADDQ $(8*const_tileRows), SI
	ADDQ $(8*const_tileRows), DI
	DECQ CX
	JNZ  points

	TILE(STORE)
	VZEROUPPER
	RET
