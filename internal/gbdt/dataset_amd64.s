//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Looks up the nodes Z1 among the i-th 32 of the search tree.
#define LOOKUP(i, to) \
	VMOVUPS   (searchTree_nodes+128*i)(R8), to        \
	VPERMT2PS (searchTree_nodes+128*i+64)(R8), Z1, to

// Moves the nodes Z1 down by comparing the values Z0 with the cuts Z2, and leaves after the last level.
#define DESCEND \
	VCMPPS $0x1d, Z2, Z0, K2 \
	VPADDD Z1, Z1, Z1        \
	VPORD  Z8, Z1, K2, Z1    \
	DECQ   BX                \
	JZ     store

// func binValuesAVX512(s *searchTree, values []float32, bins []uint8)
TEXT ·binValuesAVX512(SB), NOSPLIT, $0-56
	MOVQ         s+0(FP), R8
	MOVQ         values_base+8(FP), SI
	MOVQ         values_len+16(FP), DX
	MOVQ         bins_base+32(FP), DI
	MOVL         $1, AX
	VPBROADCASTD AX, Z8
	VPSLLD       $5, Z8, Z9
	VPSLLD       $6, Z8, Z10
	MOVQ         searchTree_levels(R8), CX
	SHLL         CX, AX
	VPBROADCASTD AX, Z11
	TESTQ        DX, DX
	JZ           done

rows:
	MOVL      $0xffff, AX
	CMPQ      DX, $16
	JGE       load
	BZHIL     DX, AX, AX

load:
	KMOVW     AX, K1
	VMOVUPS.Z (SI), K1, Z0
	PREFETCHT0 256(SI) // the next stay's, most likely
	PREFETCHT0 64(DI)
	VMOVDQA32 Z8, Z1
	MOVQ      CX, BX
	LOOKUP(0, Z2)
	DESCEND
	LOOKUP(0, Z2)
	DESCEND
	LOOKUP(0, Z2)
	DESCEND
	LOOKUP(0, Z2)
	DESCEND
	LOOKUP(0, Z2)
	DESCEND
	LOOKUP(1, Z2)
	DESCEND
	LOOKUP(2, Z2)
	LOOKUP(3, Z3)
	VPTESTMD  Z9, Z1, K3
	VMOVAPS   Z3, K3, Z2
	DESCEND
	LOOKUP(4, Z2)
	LOOKUP(5, Z3)
	LOOKUP(6, Z4)
	LOOKUP(7, Z5)
	VPTESTMD  Z9, Z1, K3
	VPTESTMD  Z10, Z1, K4
	VMOVAPS   Z3, K3, Z2
	VMOVAPS   Z5, K3, Z4
	VMOVAPS   Z4, K4, Z2
	DESCEND

store:
	VPSUBD   Z11, Z1, Z1
	VPMOVDB  Z1, X1
	VMOVDQU8 X1, K1, (DI)
	ADDQ     $64, SI
	ADDQ     $16, DI
	SUBQ     $16, DX
	JG       rows

done:
	VZEROUPPER
	RET
