//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The bytes 0 … 15.
DATA laneIndex<>+0(SB)/8, $0x0706050403020100
DATA laneIndex<>+8(SB)/8, $0x0f0e0d0c0b0a0908
GLOBL laneIndex<>(SB), RODATA|NOPTR, $16

#define FLOATS(value, to) \
	MOVSS        $(value), X0 \
	VBROADCASTSS X0, to

#define INTEGERS(value, to) \
	MOVL         $(value), AX \
	VPBROADCASTD AX, to

// func gradientsAVX512(margins, weights []float32, dither uint32, out []derivatives)
TEXT ·gradientsAVX512(SB), NOSPLIT, $0-80
	MOVQ margins_base+0(FP), SI
	MOVQ margins_len+8(FP), CX
	MOVQ weights_base+24(FP), DX
	MOVQ out_base+56(FP), DI
	FLOATS(-1.4426950408889634, Z16) // −log₂ e
	FLOATS(60.0, Z17)                // maxPower
	FLOATS(-60.0, Z18)
	FLOATS(12582912.0, Z19)          // roundingUp
	FLOATS(0.00967101, Z20)          // exp4 … exp1
	FLOATS(0.05590642, Z21)
	FLOATS(0.24022349, Z22)
	FLOATS(0.69312420, Z23)
	FLOATS(1.0, Z24)
	FLOATS(4.0, Z25)                 // hessianSteps
	FLOATS(5.9604644775390625e-8, Z26) // 2⁻²⁴
	INTEGERS(const_signBit, Z27)
	INTEGERS(const_ditherStep, Z29)
	VPMOVZXBD    laneIndex<>(SB), Z14
	VPMULLD      Z29, Z14, Z14
	MOVL         dither+48(FP), AX
	VPBROADCASTD AX, Z0
	VPADDD       Z0, Z14, Z14         // each row's dither
	VPSLLD       $4, Z29, Z29
	TESTQ        CX, CX
	JZ           done

rows:
	VMOVUPS    (DX), Z1
	VPMOVD2M   Z1, K1          // true labels
	VPANDD     Z27, Z1, Z2     // sign
	VPXORD     Z2, Z1, Z1      // size
	VPXORD     (SI), Z2, Z0
	VMULPS     Z16, Z0, Z0
	VMINPS     Z17, Z0, Z0
	VMAXPS     Z18, Z0, Z0     // power
	VADDPS     Z19, Z0, Z3     // whole
	VSUBPS     Z19, Z3, Z4
	VSUBPS     Z4, Z0, Z0      // x
	VMULPS     Z20, Z0, Z4
	VADDPS     Z21, Z4, Z4
	VMULPS     Z0, Z4, Z4
	VADDPS     Z22, Z4, Z4
	VMULPS     Z0, Z4, Z4
	VADDPS     Z23, Z4, Z4
	VMULPS     Z0, Z4, Z4
	VADDPS     Z24, Z4, Z4
	VPSLLD     $23, Z3, Z3
	VPADDD     Z3, Z4, Z4      // odds
	VADDPS     Z24, Z4, Z5
	VDIVPS     Z5, Z24, Z5     // wrong
	VMULPS     Z5, Z1, Z1      // steps
	VPSRLD     $8, Z14, Z6
	VPADDD     Z29, Z14, Z14
	VCVTDQ2PS  Z6, Z6
	VMULPS     Z26, Z6, Z6     // chance
	VMULPS     Z5, Z4, Z4
	VMULPS     Z25, Z4, Z4
	VMULPS     Z1, Z4, Z4
	VADDPS     Z6, Z4, Z4
	VADDPS     Z6, Z1, Z1
	VCVTTPS2DQ Z4, Z4          // hessian
	VCVTTPS2DQ Z1, Z1          // gradient
	VPXORD     Z7, Z7, Z7
	VPSUBD     Z1, Z7, K1, Z1
	VPSLLD     $16, Z1, Z1
	VPORD      Z1, Z4, Z4
	VMOVDQU32  Z4, (DI)
	ADDQ       $64, SI
	ADDQ       $64, DX
	ADDQ       $64, DI
	SUBQ       $16, CX
	JG         rows

done:
	VZEROUPPER
	RET
