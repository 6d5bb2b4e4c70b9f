//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The 16-bit numbers 0 … 31.
DATA wordIndex<>+0(SB)/8, $0x0003000200010000
DATA wordIndex<>+8(SB)/8, $0x0007000600050004
DATA wordIndex<>+16(SB)/8, $0x000b000a00090008
DATA wordIndex<>+24(SB)/8, $0x000f000e000d000c
DATA wordIndex<>+32(SB)/8, $0x0013001200110010
DATA wordIndex<>+40(SB)/8, $0x0017001600150014
DATA wordIndex<>+48(SB)/8, $0x001b001a00190018
DATA wordIndex<>+56(SB)/8, $0x001f001e001d001c
GLOBL wordIndex<>(SB), RODATA|NOPTR, $64

// Appends, at row DX, those of the tile's i-th eight gradients that its mask selects.
#define GATHER(i) \
	MOVBLZX       (tile_mask+i)(SI), BX \
	KMOVB         BX, K1                \
	VMOVDQU64     (64*i)(R8)(AX*8), Z0  \
	PREFETCHT0    (64*i)(R8)(R11*8)     \
	VPCOMPRESSQ   Z0, K1, Z0            \
	VMOVDQU64     Z0, (DI)(DX*8)        \
	POPCNTL       BX, BX                \
	ADDQ          BX, DX

// func runningTotals(gradients []packed, tiles []tile, upcoming []uint8, scratch *batchScratch) int
TEXT ·runningTotals(SB), NOSPLIT, $0-88
	MOVQ gradients_base+0(FP), R8
	MOVQ tiles_base+24(FP), SI
	MOVQ tiles_len+32(FP), CX
	MOVQ upcoming_base+48(FP), R9
	MOVQ scratch+72(FP), DI
	ADDQ $batchScratch_gradients, DI
	XORL DX, DX

tiles:
	MOVQ       tile_first(SI), AX
	MOVQ       AX, R11
	CMPQ       CX, $4
	JLE        gather
	MOVQ       (4*tile__size+tile_first)(SI), R11

gather:
	PREFETCHT0 (R9)(AX*1)
	GATHER(0)
	GATHER(1)
	GATHER(2)
	GATHER(3)
	GATHER(4)
	GATHER(5)
	GATHER(6)
	GATHER(7)
	ADDQ       $tile__size, SI
	DECQ       CX
	JNZ        tiles

	MOVQ DX, ret+80(FP)
	XORL AX, AX

total:
	ADDQ (DI), AX
	MOVQ AX, (DI)
	ADDQ 8(DI), AX
	MOVQ AX, 8(DI)
	ADDQ $16, DI
	SUBQ $2, DX
	JG   total
	VZEROUPPER
	RET

// func findRuns(column, upcoming []uint8, tiles []tile, rows int, scratch *batchScratch) int
TEXT ·findRuns(SB), NOSPLIT, $0-96
	MOVQ column_base+0(FP), R8
	MOVQ upcoming_base+24(FP), R9
	MOVQ tiles_base+48(FP), SI
	MOVQ tiles_len+56(FP), CX
	MOVQ scratch+80(FP), R10
	LEAQ batchScratch_bins(R10), DI

	// Pack the selected rows' bins together.
gather:
	MOVQ        tile_first(SI), AX
	KMOVQ       tile_mask(SI), K1
	POPCNTQ     tile_mask(SI), BX
	VMOVDQU8    (R8)(AX*1), Z0
	PREFETCHT0  (R9)(AX*1)
	VPCOMPRESSB Z0, K1, Z0
	VMOVDQU8    Z0, (DI)
	ADDQ        BX, DI
	ADDQ        $tile__size, SI
	DECQ        CX
	JNZ         gather

	MOVQ         rows+72(FP), CX
	LEAQ         batchScratch_bins(R10), SI
	VMOVDQU16    wordIndex<>(SB), Z4        // the rows' positions
	MOVL         $32, AX
	VPBROADCASTW AX, Z5
	XORL         DX, DX                     // runs so far

	// A run ends at a row whose bin differs from the next row's, and at the last row.
ends:
	VMOVDQU8 (SI), Z0
	VPCMPB   $4, 1(SI), Z0, K1
	KMOVQ    K1, AX
	CMPQ     CX, $64
	JG       emit
	LEAQ     -1(CX), BX
	BZHIQ    BX, AX, AX
	BTSQ     BX, AX
	KMOVQ    AX, K1

emit:
	KSHIFTRQ      $32, K1, K2
	VPCOMPRESSB   Z0, K1, Z0
	VPCOMPRESSW.Z Z4, K1, Z1
	VPADDW        Z5, Z4, Z4
	VPCOMPRESSW.Z Z4, K2, Z2
	VPADDW        Z5, Z4, Z4
	POPCNTL       AX, BX
	POPCNTQ       AX, AX
	ADDQ          DX, BX
	VMOVDQU8      Z0, batchScratch_runBins(R10)(DX*1)
	VMOVDQU16     Z1, batchScratch_runEnds(R10)(DX*2)
	VMOVDQU16     Z2, batchScratch_runEnds(R10)(BX*2)
	ADDQ          AX, DX
	ADDQ          $64, SI
	SUBQ          $64, CX
	JG            ends

	MOVQ DX, ret+88(FP)
	VZEROUPPER
	RET

// Adds the run i places after run DX. before holds the total at the end of the run before it, and
// after receives the total at its own end.
#define RUN(i, before, after) \
	MOVWLZX (batchScratch_runEnds+2*i)(SI)(DX*2), AX \
	MOVBLZX (batchScratch_runBins+i)(SI)(DX*1), BX   \
	MOVQ    batchScratch_gradients(SI)(AX*8), after  \
	SUBQ    after, before                            \
	SUBQ    before, (DI)(BX*8)

// func addRuns(runs int, scratch *batchScratch, out *binSums)
TEXT ·addRuns(SB), NOSPLIT, $0-24
	MOVQ runs+0(FP), CX
	MOVQ scratch+8(FP), SI
	MOVQ out+16(FP), DI
	XORL DX, DX
	XORL R8, R8

	// Three empty runs after the last let the loop take four at a time.
	MOVWLZX (batchScratch_runEnds-2)(SI)(CX*2), AX
	MOVQ    $0x0001000100010001, BX
	IMULQ   BX, AX
	MOVQ    AX, batchScratch_runEnds(SI)(CX*2)

	PCALIGN $64

runs:
	RUN(0, R8, R9)
	RUN(1, R9, R8)
	RUN(2, R8, R9)
	RUN(3, R9, R8)
	ADDQ $4, DX
	CMPQ DX, CX
	JL   runs
	RET
