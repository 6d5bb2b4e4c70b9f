//go:build !purego

#include "textflag.h"

#define CLEAR \
	VPXOR Y0, Y0, Y0; \
	VPXOR Y1, Y1, Y1; \
	VPXOR Y2, Y2, Y2; \
	VPXOR Y3, Y3, Y3; \
	VPXOR Y4, Y4, Y4; \
	VPXOR Y5, Y5, Y5; \
	VPXOR Y6, Y6, Y6; \
	VPXOR Y7, Y7, Y7

// EACH applies a step to the eight registers of sums, whose places are a stride apart.
#define EACH(step, stride) \
	step((0*stride), X0, Y0); \
	step((1*stride), X1, Y1); \
	step((2*stride), X2, Y2); \
	step((3*stride), X3, Y3); \
	step((4*stride), X4, Y4); \
	step((5*stride), X5, Y5); \
	step((6*stride), X6, Y6); \
	step((7*stride), X7, Y7)

// A widened weight's upper half is zero, so VPMADDWD multiplies it by the factor's lower half alone.
#define ADD32(offset, low, sum) \
	VPMOVZXBD offset(SI)(AX*1), Y9; \
	VPMADDWD  Y8, Y9, Y9; \
	VPADDD    Y9, sum, sum

#define ADD16(offset, low, sum) \
	VPMOVZXBW offset(SI)(AX*1), Y9; \
	VPMULLW   Y8, Y9, Y9; \
	VPADDW    Y9, sum, sum

#define STORE32(offset, low, sum) \
	VPMOVSXDQ    low, Y8; \
	VEXTRACTI128 $1, sum, X9; \
	VPMOVSXDQ    X9, Y9; \
	VPADDQ       (offset)(DI), Y8, Y8; \
	VPADDQ       (offset+32)(DI), Y9, Y9; \
	VMOVDQU      Y8, (offset)(DI); \
	VMOVDQU      Y9, (offset+32)(DI)

#define STORE16(offset, low, sum) \
	VPMOVSXWD    low, Y10; \
	VEXTRACTI128 $1, sum, X11; \
	VPMOVSXWD    X11, Y11; \
	STORE32(offset, X10, Y10); \
	STORE32((offset+64), X11, Y11)

// SUM goes through CX terms at BX, with the weights at SI and the totals at DI.
#define SUM(broadcast, add, weights, store, bytes) \
	CLEAR; \
term: \
	MOVL      (BX), AX; \
	broadcast 4(BX), Y8; \
	EACH(add, weights); \
	ADDQ      $8, BX; \
	DECQ      CX; \
	JNZ       term; \
	EACH(store, bytes); \
	VZEROUPPER

// func add128Short(totals *int64, stream *uint8, terms []term)
TEXT ·add128Short(SB), NOSPLIT, $0-40
	MOVQ totals+0(FP), DI
	MOVQ stream+8(FP), SI
	MOVQ terms_base+16(FP), BX
	MOVQ terms_len+24(FP), CX
	SUM(VPBROADCASTW, ADD16, 16, STORE16, 128)
	RET

// func add64(totals *int64, stream *uint8, terms []term)
TEXT ·add64(SB), NOSPLIT, $0-40
	MOVQ totals+0(FP), DI
	MOVQ stream+8(FP), SI
	MOVQ terms_base+16(FP), BX
	MOVQ terms_len+24(FP), CX
	SUM(VPBROADCASTD, ADD32, 8, STORE32, 64)
	RET
