//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// func partitionAVX512(column []uint8, test binTest, rows, taken []tile) (kept, moved int)
TEXT ·partitionAVX512(SB), NOSPLIT, $0-96
	MOVQ         column_base+0(FP), R8
	MOVBLZX      test_low+24(FP), AX
	VPBROADCASTB AX, Z1
	MOVBLZX      test_count+25(FP), AX
	VPBROADCASTB AX, Z2
	MOVQ         rows_base+32(FP), SI
	MOVQ         rows_len+40(FP), CX
	MOVQ         taken_base+56(FP), DI
	MOVQ         SI, R9
	XORL         R10, R10              // twice kept
	XORL         R11, R11              // twice moved
	TESTQ        CX, CX
	JZ           done

tiles:
	CMPQ       CX, $16
	JLE        test
	MOVQ       (16*tile__size+tile_first)(SI), AX
	PREFETCHT0 (R8)(AX*1)

test:
	MOVQ     tile_first(SI), AX
	MOVQ     tile_mask(SI), BX
	VMOVDQU8 (R8)(AX*1), Z0
	VPSUBB   Z1, Z0, Z0
	VPCMPUB  $1, Z2, Z0, K1
	KMOVQ    K1, DX
	ANDQ     BX, DX
	XORQ     DX, BX
	MOVQ     AX, tile_first(R9)(R10*8)
	MOVQ     BX, tile_mask(R9)(R10*8)
	MOVQ     AX, tile_first(DI)(R11*8)
	MOVQ     DX, tile_mask(DI)(R11*8)

	// Advance past each tile that is not empty.
	NEGQ BX
	SBBQ BX, BX
	ANDL $2, BX
	ADDQ BX, R10
	NEGQ DX
	SBBQ DX, DX
	ANDL $2, DX
	ADDQ DX, R11
	ADDQ $tile__size, SI
	DECQ CX
	JNZ  tiles

done:
	SHRQ $1, R10
	SHRQ $1, R11
	MOVQ R10, kept+80(FP)
	MOVQ R11, moved+88(FP)
	VZEROUPPER
	RET

#define ADD(i) \
	KMOVW   (tile_mask+2*i)(SI), K1 \
	VMOVUPS (64*i)(DI)(AX*4), Z0    \
	VADDPS  Z1, Z0, K1, Z0          \
	VMOVUPS Z0, (64*i)(DI)(AX*4)

// func addToRowsAVX512(margins []float32, rows []tile, value float32)
TEXT ·addToRowsAVX512(SB), NOSPLIT, $0-52
	MOVQ         margins_base+0(FP), DI
	MOVQ         rows_base+24(FP), SI
	MOVQ         rows_len+32(FP), CX
	VBROADCASTSS value+48(FP), Z1
	TESTQ        CX, CX
	JZ           done

tiles:
	MOVQ tile_first(SI), AX
	ADD(0)
	ADD(1)
	ADD(2)
	ADD(3)
	ADDQ $tile__size, SI
	DECQ CX
	JNZ  tiles

done:
	VZEROUPPER
	RET
