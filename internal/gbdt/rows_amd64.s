//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Writes the tile at row AX to a list, and counts it unless its mask is empty.
#define APPEND(mask, list, length) \
	LEAQ (length)(length*1), R12      \
	MOVQ AX, tile_first(list)(R12*8)  \
	MOVQ mask, tile_mask(list)(R12*8) \
	NEGQ mask                         \
	ADCQ $0, length

// Partitions CX tiles from SI on, of the column R8, into R9 and DI, and counts them in R10 and R11.
// TEST sets DX to the rows of the tile at row AX that pass.
#define PARTITION(TEST) \
	MOVQ       SI, R9                             \
	XORL       R10, R10                           \
	XORL       R11, R11                           \
	TESTQ      CX, CX                             \
	JZ         done                               \
tiles:                                            \
	CMPQ       CX, $16                            \
	JLE        test                               \
	MOVQ       (16*tile__size+tile_first)(SI), AX \
	PREFETCHT0 (R8)(AX*1)                         \
test:                                             \
	MOVQ       tile_first(SI), AX                 \
	TEST                                          \
	MOVQ       tile_mask(SI), BX                  \
	ANDQ       BX, DX                             \
	XORQ       DX, BX                             \
	APPEND(BX, R9, R10)                           \
	APPEND(DX, DI, R11)                           \
	ADDQ       $tile__size, SI                    \
	DECQ       CX                                 \
	JNZ        tiles                              \
done:                                             \
	VZEROUPPER

#define TEST_AVX512 \
	VMOVDQU8 (R8)(AX*1), Z0 \
	VPSUBB   Z1, Z0, Z0     \
	VPCMPUB  $1, Z2, Z0, K1 \
	KMOVQ    K1, DX

// func partitionAVX512(column []uint8, test binTest, rows, taken []tile) (kept, moved int)
TEXT ·partitionAVX512(SB), NOSPLIT, $0-96
	MOVQ         column_base+0(FP), R8
	VPBROADCASTB test_low+24(FP), Z1
	VPBROADCASTB test_count+25(FP), Z2
	MOVQ         rows_base+32(FP), SI
	MOVQ         rows_len+40(FP), CX
	MOVQ         taken_base+56(FP), DI
	PARTITION(TEST_AVX512)
	MOVQ         R10, kept+80(FP)
	MOVQ         R11, moved+88(FP)
	RET

// Marks those of the 32 rows at an offset that fail.
#define FAIL(offset, to) \
	VMOVDQU   offset(R8)(AX*1), Y0 \
	VPSUBB    Y1, Y0, Y0           \
	VPMAXUB   Y2, Y0, Y3           \
	VPCMPEQB  Y3, Y0, Y0           \
	VPMOVMSKB Y0, to

#define TEST_AVX2 \
	FAIL(0, DX)  \
	FAIL(32, BX) \
	SHLQ $32, BX \
	ORQ  BX, DX  \
	NOTQ DX

// func partitionAVX2(column []uint8, test binTest, rows, taken []tile) (kept, moved int)
TEXT ·partitionAVX2(SB), NOSPLIT, $0-96
	MOVQ         column_base+0(FP), R8
	VPBROADCASTB test_low+24(FP), Y1
	VPBROADCASTB test_count+25(FP), Y2
	MOVQ         rows_base+32(FP), SI
	MOVQ         rows_len+40(FP), CX
	MOVQ         taken_base+56(FP), DI
	PARTITION(TEST_AVX2)
	MOVQ         R10, kept+80(FP)
	MOVQ         R11, moved+88(FP)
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
