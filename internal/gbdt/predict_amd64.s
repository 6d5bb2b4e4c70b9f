//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Points AX at row R9 of the step SI's column, among the slices at R8.
#define VALUES \
	MOVL condition_feature(SI), AX \
	LEAQ (AX)(AX*2), AX            \
	MOVQ (R8)(AX*8), AX            \
	LEAQ (AX)(R9*4), AX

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

// func sweepAVX512(steps []step, leaves []float32, columns [][]float32, first int, margins *[blockRows]float32)
TEXT ·sweepAVX512(SB), NOSPLIT, $0-88
	MOVQ  steps_base+0(FP), SI
	MOVQ  steps_len+8(FP), CX
	MOVQ  columns_base+48(FP), R8
	MOVQ  first+72(FP), R9
	MOVQ  margins+80(FP), DI
	BLOCK(START)
	TESTQ CX, CX
	JZ    leaves

steps:
	VALUES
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

// Applies a macro to each 8 rows of a tile: their number and their leaves.
#define TILE(macro) \
	macro(0, Y0) \
	macro(1, Y1) \
	macro(2, Y2) \
	macro(3, Y3) \
	macro(4, Y4) \
	macro(5, Y5) \
	macro(6, Y6) \
	macro(7, Y7)

#define START_AVX2(i, leaf) \
	VPXOR leaf, leaf, leaf

// A step always leads to a higher leaf, so a maximum takes it.
#define STEP_AVX2(i, leaf) \
	VPXOR    (32*i)(AX), Y8, Y12 \
	VCMPPS   $0x1d, Y9, Y12, Y12 \
	VPAND    Y11, Y12, Y12       \
	VPCMPEQD Y10, leaf, Y13      \
	VPAND    Y13, Y12, Y12       \
	VPMAXSD  Y12, leaf, leaf

#define FINISH_AVX2(i, leaf) \
	VMOVDQU leaf, (32*i)(DI)

// func sweepAVX2(steps []step, columns [][]float32, first int, leaves *[tileRows]int32)
TEXT ·sweepAVX2(SB), NOSPLIT, $0-64
	MOVQ  steps_base+0(FP), SI
	MOVQ  steps_len+8(FP), CX
	MOVQ  columns_base+24(FP), R8
	MOVQ  first+48(FP), R9
	MOVQ  leaves+56(FP), DI
	TILE(START_AVX2)
	TESTQ CX, CX
	JZ    done

steps:
	VALUES
	VPBROADCASTD condition_flip(SI), Y8
	VBROADCASTSS condition_threshold(SI), Y9
	VPBROADCASTD step_from(SI), Y10
	VPBROADCASTD step_to(SI), Y11
	TILE(STEP_AVX2)
	ADDQ         $step__size, SI
	DECQ         CX
	JNZ          steps

done:
	TILE(FINISH_AVX2)
	VZEROUPPER
	RET
