/// @file
/// `ldmatrix` (sm_75) and `stmatrix` (sm_90): a warp moves four 8×8 matrices of 16-bit elements
/// between shared memory and the register layout of the tensor cores.
///
/// Lane `l` gives the address of row `l % 8` of matrix `l / 8`. Register `i` of lane `l` holds
/// row `l / 4`, columns `2 * (l % 4)` and the next, of matrix `i`.
#pragma once

#include "common/ptx/address.cuh"

namespace ladder::ptx {

/// `ldmatrix.x4` loads four 8×8 matrices from shared memory, one into each of `regs`. `row` is the
/// address of the 16-byte row that this lane supplies.
__device__ inline void ldmatrix(std::uint32_t (&regs)[4], const void* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(regs[0]), "=r"(regs[1]), "=r"(regs[2]), "=r"(regs[3])
               : "r"(cvta_to_shared(row))
               : "memory");
}

/// `ldmatrix.x4.trans` loads four 8×8 matrices as `ldmatrix` does, but transposes each of them.
__device__ inline void ldmatrix_trans(std::uint32_t (&regs)[4], const void* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(regs[0]), "=r"(regs[1]), "=r"(regs[2]), "=r"(regs[3])
               : "r"(cvta_to_shared(row))
               : "memory");
}

/// `stmatrix.x4` stores four 8×8 matrices to shared memory, one from each of `regs`. `row` is the
/// address of the 16-byte row that this lane supplies.
__device__ inline void stmatrix(void* row, const std::uint32_t (&regs)[4]) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
               :
               : "r"(cvta_to_shared(row)), "r"(regs[0]), "r"(regs[1]), "r"(regs[2]), "r"(regs[3])
               : "memory");
}

/// `stmatrix.x4.trans` stores four 8×8 matrices as `stmatrix` does, but transposes each of them.
__device__ inline void stmatrix_trans(void* row, const std::uint32_t (&regs)[4]) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};"
               :
               : "r"(cvta_to_shared(row)), "r"(regs[0]), "r"(regs[1]), "r"(regs[2]), "r"(regs[3])
               : "memory");
}

}  // namespace ladder::ptx
