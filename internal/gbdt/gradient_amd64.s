//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The bytes 0 … 7.
DATA laneIndex<>+0(SB)/8, $0x0706050403020100
GLOBL laneIndex<>(SB), RODATA|NOPTR, $8

// Puts a constant in every lane of a slot in the frame.
#define FLOATS(value, slot) \
	MOVSS        $(value), X0 \
	VBROADCASTSS X0, Y0       \
	VMOVUPS      Y0, slot

#define INTEGERS(value, to) \
	MOVL         value, AX \
	VMOVD        AX, X0    \
	VPBROADCASTD X0, to

#define MINUS_LOG2E 0(SP)
#define MAX_POWER 32(SP)
#define MIN_POWER 64(SP)
#define EXP4 96(SP)
#define EXP3 128(SP)
#define EXP2 160(SP)
#define EXP1 192(SP)
#define HESSIAN_STEPS 224(SP)
#define DITHER_UNIT 256(SP)

// func gradientsAVX2(margins, weights []float32, dither uint32, out []derivatives)
TEXT ·gradientsAVX2(SB), NOSPLIT, $288-80
	MOVQ margins_base+0(FP), SI
	MOVQ margins_len+8(FP), CX
	MOVQ weights_base+24(FP), DX
	MOVQ out_base+56(FP), DI
	FLOATS(-1.4426950408889634, MINUS_LOG2E)
	FLOATS(60.0, MAX_POWER)
	FLOATS(-60.0, MIN_POWER)
	FLOATS(0.00967101, EXP4)
	FLOATS(0.05590642, EXP3)
	FLOATS(0.24022349, EXP2)
	FLOATS(0.69312420, EXP1)
	FLOATS(4.0, HESSIAN_STEPS)
	FLOATS(5.9604644775390625e-8, DITHER_UNIT)
	FLOATS(12582912.0, Y8) // roundingUp
	FLOATS(1.0, Y9)
	INTEGERS($const_signBit, Y10)
	INTEGERS($const_ditherStep, Y11)
	INTEGERS(dither+48(FP), Y12)
	VPMOVZXBD laneIndex<>(SB), Y0
	VPMULLD   Y11, Y0, Y0
	VPADDD    Y0, Y12, Y12 // each row's dither
	VPSLLD    $3, Y11, Y11
	TESTQ     CX, CX
	JZ        done

rows:
	VMOVUPS    (DX), Y7
	VPAND      Y10, Y7, Y2 // sign
	VPXOR      Y2, Y7, Y1  // size
	VPXOR      (SI), Y2, Y0
	VMULPS     MINUS_LOG2E, Y0, Y0
	VMINPS     MAX_POWER, Y0, Y0
	VMAXPS     MIN_POWER, Y0, Y0 // power
	VADDPS     Y8, Y0, Y3  // whole
	VSUBPS     Y8, Y3, Y4
	VSUBPS     Y4, Y0, Y0  // x
	VMULPS     EXP4, Y0, Y4
	VADDPS     EXP3, Y4, Y4
	VMULPS     Y0, Y4, Y4
	VADDPS     EXP2, Y4, Y4
	VMULPS     Y0, Y4, Y4
	VADDPS     EXP1, Y4, Y4
	VMULPS     Y0, Y4, Y4
	VADDPS     Y9, Y4, Y4
	VPSLLD     $23, Y3, Y3
	VPADDD     Y3, Y4, Y4  // odds
	VADDPS     Y9, Y4, Y5
	VDIVPS     Y5, Y9, Y5  // wrong
	VMULPS     Y5, Y1, Y1  // steps
	VPSRLD     $8, Y12, Y6
	VPADDD     Y11, Y12, Y12
	VCVTDQ2PS  Y6, Y6
	VMULPS     DITHER_UNIT, Y6, Y6 // chance
	VMULPS     Y5, Y4, Y4
	VMULPS     HESSIAN_STEPS, Y4, Y4
	VMULPS     Y1, Y4, Y4
	VADDPS     Y6, Y4, Y4
	VADDPS     Y6, Y1, Y1
	VPXOR      Y2, Y1, Y1
	VCVTTPS2DQ Y4, Y4      // hessian
	VCVTTPS2DQ Y1, Y1      // gradient
	VPSLLD     $16, Y1, Y1
	VPOR       Y1, Y4, Y4
	VMOVDQU    Y4, (DI)
	ADDQ       $32, SI
	ADDQ       $32, DX
	ADDQ       $32, DI
	SUBQ       $8, CX
	JG         rows

done:
	VZEROUPPER
	RET
