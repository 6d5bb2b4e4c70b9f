//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Loops are aligned so that their jumps cross no 32-byte boundary, which is slow on Skylake.

// Offsets into a batchScratch.
#define BINS (batchScratch_runs+runScratch_rowBins)
#define RUN_BINS (batchScratch_runs+runScratch_bins)
#define RUN_ENDS (batchScratch_runs+runScratch_ends)
#define PARTS (batchScratch_runs+runScratch_parts)
#define NEXT_BINS (const_batchRows+1+const_tileRows)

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

// Appends, at row DX, those of the tile's i-th 16 derivatives that its mask selects.
#define GATHER(i) \
	MOVWLZX     (tile_mask+2*i)(SI), BX          \
	KMOVW       BX, K1                           \
	VMOVDQU32   (64*i)(R8)(AX*4), Z0             \
	PREFETCHT0  (64*i)(R8)(R11*4)                \
	VPCOMPRESSD Z0, K1, Z0                       \
	VMOVDQU32   Z0, batchScratch_rows(DI)(DX*4)  \
	POPCNTL     BX, BX                           \
	ADDQ        BX, DX

// func runningTotalsAVX512(gradients []derivatives, tiles []tile, upcoming []uint8, scratch *batchScratch) int
TEXT ·runningTotalsAVX512(SB), NOSPLIT, $0-88
	MOVQ gradients_base+0(FP), R8
	MOVQ tiles_base+24(FP), SI
	MOVQ tiles_len+32(FP), CX
	MOVQ upcoming_base+48(FP), R9
	MOVQ scratch+72(FP), DI
	XORL DX, DX

tiles:
	MOVQ tile_first(SI), AX
	MOVQ AX, R11
	CMPQ CX, $12
	JLE  gather
	MOVQ (12*tile__size+tile_first)(SI), R11

gather:
	PREFETCHT0 (R9)(AX*1)
	GATHER(0)
	GATHER(1)
	GATHER(2)
	GATHER(3)
	ADDQ       $tile__size, SI
	DECQ       CX
	JNZ        tiles

	MOVQ         DX, ret+80(FP)
	MOVQ         $((const_gradientShift-32)<<32|const_hessianShift), AX
	VPBROADCASTQ AX, Z4
	MOVL         $1, AX
	VPBROADCASTQ AX, Z5
	MOVL         $7, AX
	VPBROADCASTQ AX, Z6
	VPXORQ       Z7, Z7, Z7
	VPXORQ       Z3, Z3, Z3 // the total so far
	XORL         AX, AX

	// Pack eight rows, and add to each the one, two and four before it.
totals:
	VPMOVSXWD batchScratch_rows(DI)(AX*4), Z0
	VPSLLVD   Z4, Z0, Z0
	VPORQ     Z5, Z0, Z0
	VALIGNQ   $7, Z7, Z0, Z1
	VPADDQ    Z1, Z0, Z0
	VALIGNQ   $6, Z7, Z0, Z1
	VPADDQ    Z1, Z0, Z0
	VALIGNQ   $4, Z7, Z0, Z1
	VPADDQ    Z1, Z0, Z0
	VPERMQ    Z0, Z6, Z1
	VPADDQ    Z3, Z0, Z0
	VPADDQ    Z1, Z3, Z3
	VMOVDQU64 Z0, batchScratch_gradients(DI)(AX*8)
	ADDQ      $8, AX
	CMPQ      AX, DX
	JL        totals
	VZEROUPPER
	RET

// Appends, at row DX, those of the tile's i-th eight derivatives that its mask selects. It leaves
// their positions in X1 and their number in BX.
#define GATHER_EIGHT(i) \
	MOVBLZX   (tile_mask+i)(SI), BX         \
	VMOVQ     (R10)(BX*8), X1               \
	VPMOVZXBD X1, Y0                        \
	VPERMD    (32*i)(R8)(AX*4), Y0, Y0      \
	VMOVDQU   Y0, batchScratch_rows(DI)(DX*4) \
	POPCNTL   BX, BX                        \
	ADDQ      BX, DX

// Gathers two eights, and writes their part at R12, which moves on unless the part is empty.
#define GATHER_PART(low, high) \
	PREFETCHT0 (32*low)(R8)(R11*4)       \
	GATHER_EIGHT(low)                    \
	VMOVQ      X1, part_order(R12)       \
	MOVL       BX, R13                   \
	GATHER_EIGHT(high)                   \
	VPADDB     X2, X1, X1                \
	VMOVQ      X1, part_order(R12)(R13*1) \
	LEAL       (8*low)(AX), R14          \
	MOVL       R14, part_first(R12)      \
	LEAQ       part__size(R12), R14      \
	ADDL       BX, R13                   \
	MOVL       R13, part_rows(R12)       \
	CMOVQNE    R14, R12

// func runningTotalsAVX2(gradients []derivatives, tiles []tile, upcoming []uint8, scratch *batchScratch) (rows, parts int)
TEXT ·runningTotalsAVX2(SB), NOSPLIT, $0-96
	MOVQ         gradients_base+0(FP), R8
	MOVQ         tiles_base+24(FP), SI
	MOVQ         tiles_len+32(FP), CX
	MOVQ         upcoming_base+48(FP), R9
	MOVQ         scratch+72(FP), DI
	LEAQ         ·setBits(SB), R10
	LEAQ         PARTS(DI), R12
	VPBROADCASTB wordIndex<>+16(SB), X2 // eights
	XORL         DX, DX

tiles:
	MOVQ tile_first(SI), AX
	MOVQ AX, R11
	CMPQ CX, $12
	JLE  gather
	MOVQ (12*tile__size+tile_first)(SI), R11

gather:
	PREFETCHT0 (R9)(AX*1)
	GATHER_PART(0, 1)
	GATHER_PART(2, 3)
	GATHER_PART(4, 5)
	GATHER_PART(6, 7)
	ADDQ       $tile__size, SI
	DECQ       CX
	JNZ        tiles

	MOVQ         DX, rows+80(FP)
	MOVQ         DX, CX
	LEAQ         -PARTS(R12), AX
	SUBQ         DI, AX
	XORL         DX, DX
	MOVL         $part__size, BX
	DIVL         BX
	MOVQ         AX, parts+88(FP)
	MOVQ         $((const_gradientShift-32)<<32|const_hessianShift), AX
	VMOVQ        AX, X4
	VPBROADCASTQ X4, Y4
	VPCMPEQQ     Y5, Y5, Y5 // −1
	VPXOR        Y7, Y7, Y7
	VPXOR        Y3, Y3, Y3 // the total so far
	XORL         AX, AX
	PCALIGN      $32

	// Pack four rows, and add to each the one and two before it.
totals:
	VPMOVSXWD batchScratch_rows(DI)(AX*4), Y0
	VPSLLVD   Y4, Y0, Y0
	VPSUBQ    Y5, Y0, Y0
	VPSLLDQ   $8, Y0, Y1
	VPADDQ    Y1, Y0, Y0
	VPERMQ    $0x55, Y0, Y1
	VPBLENDD  $0x0f, Y7, Y1, Y1
	VPADDQ    Y1, Y0, Y0
	VPERMQ    $0xff, Y0, Y1
	VPADDQ    Y3, Y0, Y0
	VPADDQ    Y1, Y3, Y3
	VMOVDQU   Y0, batchScratch_gradients(DI)(AX*8)
	ADDQ      $4, AX
	CMPQ      AX, CX
	JL        totals
	VZEROUPPER
	RET

// func packAVX512(column, upcoming []uint8, tiles []tile, into *rowBins)
TEXT ·packAVX512(SB), NOSPLIT, $0-80
	MOVQ column_base+0(FP), R8
	MOVQ upcoming_base+24(FP), R9
	MOVQ tiles_base+48(FP), SI
	MOVQ tiles_len+56(FP), CX
	MOVQ into+72(FP), DI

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
	VZEROUPPER
	RET

// func findRunsAVX512(rows int, scratch *batchScratch) int
TEXT ·findRunsAVX512(SB), NOSPLIT, $0-24
	MOVQ         rows+0(FP), CX
	MOVQ         scratch+8(FP), R10
	LEAQ         BINS(R10), SI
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
	VMOVDQU8      Z0, RUN_BINS(R10)(DX*1)
	VMOVDQU16     Z1, RUN_ENDS(R10)(DX*2)
	VMOVDQU16     Z2, RUN_ENDS(R10)(BX*2)
	ADDQ          AX, DX
	ADDQ          $64, SI
	SUBQ          $64, CX
	JG            ends

	MOVQ DX, ret+16(FP)
	VZEROUPPER
	RET

// Appends the runs that end among the i-th eight rows at SI, which the low byte of AX marks.
#define EMIT(i) \
	MOVBLZX   AX, BX                     \
	SHRL      $8, AX                     \
	VMOVQ     (R8)(BX*8), X1             \
	VMOVQ     (8*i)(SI), X0              \
	VPSHUFB   X1, X0, X0                 \
	VPMOVZXBW X1, X1                     \
	VPADDW    X4, X1, X1                 \
	VPADDW    X5, X4, X4                 \
	VMOVQ     X0, RUN_BINS(R10)(DX*1)    \
	VMOVDQU   X1, RUN_ENDS(R10)(DX*2)    \
	POPCNTL   BX, BX                     \
	ADDQ      BX, DX

// func packAVX2(column, upcoming []uint8, parts []part, into *rowBins)
TEXT ·packAVX2(SB), NOSPLIT, $0-80
	MOVQ column_base+0(FP), R8
	MOVQ upcoming_base+24(FP), R9
	MOVQ parts_base+48(FP), SI
	MOVQ parts_len+56(FP), CX
	MOVQ into+72(FP), DI
	PCALIGN $64

gather:
	MOVL       part_first(SI), AX
	MOVL       part_rows(SI), BX
	VMOVDQU    (R8)(AX*1), X0
	PREFETCHT0 (R9)(AX*1)
	VPSHUFB    part_order(SI), X0, X0
	VMOVDQU    X0, (DI)
	ADDQ       BX, DI
	ADDQ       $part__size, SI
	DECQ       CX
	JNZ        gather
	RET

// func findRunsAVX2(rows int, scratch *batchScratch) int
TEXT ·findRunsAVX2(SB), NOSPLIT, $0-24
	MOVQ         rows+0(FP), CX
	MOVQ         scratch+8(FP), R10
	LEAQ         BINS(R10), SI
	LEAQ         ·setBits(SB), R8
	VPXOR        X4, X4, X4 // the position of the eight rows
	VPBROADCASTW wordIndex<>+16(SB), X5
	XORL         DX, DX

ends:
	VMOVDQU   (SI), Y0
	VPCMPEQB  1(SI), Y0, Y0
	VPMOVMSKB Y0, AX
	NOTL      AX
	CMPQ      CX, $32
	JG        emit
	LEAQ      -1(CX), BX
	BZHIL     BX, AX, AX
	BTSL      BX, AX

emit:
	EMIT(0)
	EMIT(1)
	EMIT(2)
	EMIT(3)
	ADDQ $32, SI
	SUBQ $32, CX
	JG   ends

	MOVQ DX, ret+16(FP)
	VZEROUPPER
	RET

// Adds the run i places after run DX. before holds the total at the end of the run before it, and
// after receives the total at its own end.
#define RUN(i, before, after) \
	MOVWLZX (RUN_ENDS+2*i)(SI)(DX*2), AX \
	MOVBLZX (RUN_BINS+i)(SI)(DX*1), BX   \
	MOVQ    batchScratch_gradients(SI)(AX*8), after  \
	SUBQ    after, before                            \
	SUBQ    before, (DI)(BX*8)

#define FOUR_RUNS \
	RUN(0, R8, R9) \
	RUN(1, R9, R8) \
	RUN(2, R8, R9) \
	RUN(3, R9, R8) \
	ADDQ $4, DX

// func addRuns(runs int, scratch *batchScratch, out *binSums, upcoming []uint8, tiles []tile)
TEXT ·addRuns(SB), NOSPLIT, $0-72
	MOVQ runs+0(FP), CX
	MOVQ scratch+8(FP), SI
	MOVQ out+16(FP), DI
	MOVQ upcoming_base+24(FP), R10
	MOVQ tiles_base+48(FP), R11
	MOVQ tiles_len+56(FP), R12
	XORL DX, DX
	XORL R8, R8

	// Empty runs after the last let the loops take four at a time.
	MOVWLZX (RUN_ENDS-2)(SI)(CX*2), AX
	MOVQ    $0x0001000100010001, BX
	IMULQ   BX, AX
	MOVQ    AX, RUN_ENDS(SI)(CX*2)

	// Fetch a tile for every four runs, while there are both.
	SHLQ    $2, R12
	CMPQ    CX, R12
	CMOVQLT CX, R12
	PCALIGN $64

fetching:
	MOVQ       tile_first(R11)(DX*4), AX
	PREFETCHT0 (R10)(AX*1)
	FOUR_RUNS
	CMPQ       DX, R12
	JL         fetching
	PCALIGN    $32
	CMPQ       DX, CX
	JGE        done
	PCALIGN    $64

rest:
	FOUR_RUNS
	CMPQ DX, CX
	JL   rest

done:
	RET

// Adds the row i places after row DX to the four columns' sums, in the manner of RUN.
#define ROW(i, before, after) \
	MOVQ    (batchScratch_gradients+8*i)(SI)(DX*8), after \
	MOVBLZX (BINS+i)(SI)(DX*1), AX                        \
	MOVBLZX (BINS+NEXT_BINS+i)(SI)(DX*1), BX              \
	SUBQ    after, before                                 \
	SUBQ    before, (R10)(AX*8)                           \
	SUBQ    before, (R11)(BX*8)                           \
	MOVBLZX (BINS+2*NEXT_BINS+i)(SI)(DX*1), AX            \
	MOVBLZX (BINS+3*NEXT_BINS+i)(SI)(DX*1), BX            \
	SUBQ    before, (R12)(AX*8)                           \
	SUBQ    before, (R13)(BX*8)

#define FETCH(i) \
	MOVQ       (8*i)(DI), BX \
	PREFETCHT0 (BX)(AX*1)

// func addRows(rows, rowsPerTile int, scratch *batchScratch, out *[abreast]*binSums, upcoming *[2 * abreast]*uint8, tiles []tile)
TEXT ·addRows(SB), NOSPLIT, $0-64
	MOVQ rows+0(FP), CX
	MOVQ scratch+16(FP), SI
	MOVQ out+24(FP), AX
	MOVQ (AX), R10
	MOVQ 8(AX), R11
	MOVQ 16(AX), R12
	MOVQ 24(AX), R13
	MOVQ upcoming+32(FP), DI
	MOVQ tiles_base+40(FP), R14
	XORL DX, DX
	XORL R8, R8

	// Rows after the last that add nothing let the loop take four at a time.
	MOVQ (batchScratch_gradients-8)(SI)(CX*8), AX
	MOVQ AX, batchScratch_gradients(SI)(CX*8)
	MOVQ AX, (batchScratch_gradients+8)(SI)(CX*8)
	MOVQ AX, (batchScratch_gradients+16)(SI)(CX*8)

	// A tile is fetched, then the rows up to R15 are added. These are over a tile's share, so the
	// rows end before the tiles do.
fetch:
	MOVQ    tile_first(R14), AX
	FETCH(0)
	FETCH(1)
	FETCH(2)
	FETCH(3)
	FETCH(4)
	FETCH(5)
	FETCH(6)
	FETCH(7)
	ADDQ    $tile__size, R14
	MOVQ    rowsPerTile+8(FP), R15
	LEAQ    1(DX)(R15*1), R15
	CMPQ    CX, R15
	CMOVQLT CX, R15
	PCALIGN $32

add:
	ROW(0, R8, R9)
	ROW(1, R9, R8)
	ROW(2, R8, R9)
	ROW(3, R9, R8)
	ADDQ $4, DX
	CMPQ DX, R15
	JL   add
	CMPQ DX, CX
	JL   fetch
	RET

// Which of eight bins each word of their sums comes from.
DATA wordBins<>+0(SB)/8, $0x0202010101000000
DATA wordBins<>+8(SB)/8, $0x0504040403030302
DATA wordBins<>+16(SB)/8, $0x0707070606060505
GLOBL wordBins<>(SB), RODATA|NOPTR, $24

// Adds the i-th eight words of the sums of the bins in Z0, if DX marks them. The masks pick the
// words that are hessians and rows.
#define UNPACK(i, order, hessians, rows) \
	VPERMQ      Z0, order, Z1                       \
	VPSRAQ      $const_gradientShift, Z1, Z2        \
	VPANDQ      Z8, Z1, rows, Z2                    \
	VPSLLQ      $(64-const_gradientShift), Z1, Z1   \
	VPSRLQ      $(64-const_gradientShift+const_hessianShift), Z1, hessians, Z2 \
	KMOVB       DX, K1                              \
	VPADDQ      (64*i)(DI), Z2, K1, Z2              \
	VMOVDQU64   Z2, K1, (64*i)(DI)                  \
	SHRL        $8, DX

// func drainAVX512(from *binSums, to []sums)
TEXT ·drainAVX512(SB), NOSPLIT, $0-32
	MOVQ         from+0(FP), SI
	MOVQ         to_base+8(FP), DI
	MOVQ         to_len+16(FP), CX
	LEAQ         (CX)(CX*2), CX // words
	VPMOVZXBQ    wordBins<>+0(SB), Z4
	VPMOVZXBQ    wordBins<>+8(SB), Z5
	VPMOVZXBQ    wordBins<>+16(SB), Z6
	VPXORQ       Z7, Z7, Z7
	MOVL         $const_packedRows, AX
	VPBROADCASTQ AX, Z8
	MOVL         $0x49, AX // every third word, from the first, second and third on
	KMOVB        AX, K2
	KSHIFTLB     $1, K2, K3
	KSHIFTLB     $2, K2, K4

bins:
	MOVL $-1, DX
	CMPQ CX, $24
	JGE  unpack
	BZHIL CX, DX, DX

unpack:
	VMOVDQU64 (SI), Z0
	VMOVDQU64 Z7, (SI)
	UNPACK(0, Z4, K3, K4)
	UNPACK(1, Z5, K4, K2)
	UNPACK(2, Z6, K2, K3)
	ADDQ      $64, SI
	ADDQ      $192, DI
	SUBQ      $24, CX
	JG        bins
	VZEROUPPER
	RET
