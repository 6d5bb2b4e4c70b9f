//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Applies a macro to each 16 rows of the block: their number, their leaves and their margins.
#define BLOCK(macro) \
	macro(0, Z0, Z16) \
	macro(1, Z1, Z17) \
	macro(2, Z2, Z18) \
	macro(3, Z3, Z19) \
	macro(4, Z4, Z20) \
	macro(5, Z5, Z21) \
	macro(6, Z6, Z22) \
	macro(7, Z7, Z23)

#define START(i, leaf, margin) \
	VPXORD  leaf, leaf, leaf \
	VMOVUPS (64*i)(DI), margin

#define STEP(i, leaf, margin) \
	VPXORD    (64*i)(AX), Z8, Z12 \
	VCMPPS    $0x1d, Z9, Z12, K1  \
	VPCMPEQD  Z10, leaf, K1, K1   \
	VMOVDQA32 Z11, K1, leaf

// Adds the group of leaves in Z9 to the rows that are at one of them, and counts from the next group.
#define GROUP(i, leaf, margin) \
	VPCMPUD $1, Z8, leaf, K1        \
	VPERMPS Z9, leaf, Z12           \
	VADDPS  Z12, margin, K1, margin \
	VPSUBD  Z8, leaf, leaf

#define FINISH(i, leaf, margin) \
	VMOVUPS margin, (64*i)(DI)

// func sweepTree(steps []step, leaves []float32, columns [][]float32, first int, margins *[blockRows]float32)
TEXT ·sweepTree(SB), NOSPLIT, $0-88
	MOVQ  steps_base+0(FP), SI
	MOVQ  steps_len+8(FP), CX
	MOVQ  columns_base+48(FP), R8
	MOVQ  first+72(FP), R9
	MOVQ  margins+80(FP), DI
	BLOCK(START)
	TESTQ CX, CX
	JZ    leaves

steps:
	MOVL         condition_feature(SI), AX
	LEAQ         (AX)(AX*2), AX            // a slice is three words
	MOVQ         (R8)(AX*8), AX
	LEAQ         (AX)(R9*4), AX
	VPBROADCASTD condition_flip(SI), Z8
	VBROADCASTSS condition_threshold(SI), Z9
	VPBROADCASTD step_from(SI), Z10
	VPBROADCASTD step_to(SI), Z11
	BLOCK(STEP)
	ADDQ         $step__size, SI
	DECQ         CX
	JNZ          steps

leaves:
	MOVQ         leaves_base+24(FP), SI
	MOVQ         leaves_len+32(FP), CX
	MOVL         $const_leafGroup, AX
	VPBROADCASTD AX, Z8

groups:
	VMOVUPS (SI), Z9
	BLOCK(GROUP)
	ADDQ    $64, SI
	SUBQ    $const_leafGroup, CX
	JG      groups

	BLOCK(FINISH)
	VZEROUPPER
	RET
