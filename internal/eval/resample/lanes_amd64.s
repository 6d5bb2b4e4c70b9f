//go:build !purego

#include "textflag.h"

// A widened weight's upper half is zero, so VPMADDWD multiplies it by the factor's lower half alone.
#define ADD(offset, sum) \
	VPMOVZXBD offset(SI)(AX*1), Y9; \
	VPMADDWD  Y8, Y9, Y9; \
	VPADDD    Y9, sum, sum

#define STORE(offset, low, sum) \
	VPMOVSXDQ    low, Y8; \
	VEXTRACTI128 $1, sum, X9; \
	VPMOVSXDQ    X9, Y9; \
	VPADDQ       offset(DI), Y8, Y8; \
	VPADDQ       (offset+32)(DI), Y9, Y9; \
	VMOVDQU      Y8, offset(DI); \
	VMOVDQU      Y9, (offset+32)(DI)

// func addLanesAVX2(totals *[lanes]int64, stream []uint8, terms []term)
TEXT ·addLanesAVX2(SB), NOSPLIT, $0-56
	MOVQ  totals+0(FP), DI
	MOVQ  stream_base+8(FP), SI
	MOVQ  terms_base+32(FP), BX
	MOVQ  terms_len+40(FP), CX
	VPXOR Y0, Y0, Y0
	VPXOR Y1, Y1, Y1
	VPXOR Y2, Y2, Y2
	VPXOR Y3, Y3, Y3
	VPXOR Y4, Y4, Y4
	VPXOR Y5, Y5, Y5
	VPXOR Y6, Y6, Y6
	VPXOR Y7, Y7, Y7

term:
	MOVL         (BX), AX
	VPBROADCASTD 4(BX), Y8
	ADD(0, Y0)
	ADD(8, Y1)
	ADD(16, Y2)
	ADD(24, Y3)
	ADD(32, Y4)
	ADD(40, Y5)
	ADD(48, Y6)
	ADD(56, Y7)
	ADDQ         $8, BX
	DECQ         CX
	JNZ          term

	STORE(0, X0, Y0)
	STORE(64, X1, Y1)
	STORE(128, X2, Y2)
	STORE(192, X3, Y3)
	STORE(256, X4, Y4)
	STORE(320, X5, Y5)
	STORE(384, X6, Y6)
	STORE(448, X7, Y7)
	VZEROUPPER
	RET
