/// @file
/// The `wgmma.mma_async` instruction for each N of its shape, m64nN. Call it through wgmma.cuh.
///
/// The instruction lists its accumulator's registers one by one, and an `asm` statement takes only
/// a literal string, so no template can write it. These macros do: each N has the registers of the
/// one before, and 4 more.
#pragma once

#include <cstdint>
#include <type_traits>

#include "common/core/fp8.hpp"

// clang-format off

// This macro issues one `wgmma.mma_async`. Its "1, 1" says to negate neither A nor B. For 16-bit
// types `layout` adds a flag for each: 0 if it is K-major, as FP8 operands must be, and else 1.
#define LADDER_WGMMA_ASM(n, k, type, layout)                                    \
  asm volatile("{\n"                                                            \
               ".reg .pred accumulate;\n"                                       \
               "setp.ne.b32 accumulate, %2, 0;\n"                               \
               "wgmma.mma_async.sync.aligned.m64n" #n k ".f32." type "." type   \
               " {" LADDER_NAMES_##n "}, %0, %1, accumulate, 1, 1" layout ";\n" \
               "}"                                                              \
               : "+l"(a), "+l"(b), "+r"(accumulate), LADDER_ACC_##n)

// This macro defines `wgmma` for one N. The descriptors are listed as outputs only so that they are
// %0 and %1 whatever N is.
#define LADDER_WGMMA(n)                                                         \
  template <typename T, bool a_m_major>                                         \
  __device__ void wgmma(float (&acc)[(n) / 8][4], std::uint64_t a,              \
                        std::uint64_t b, int accumulate) {                      \
    if constexpr (std::is_same_v<T, fp16> && a_m_major) {                       \
      LADDER_WGMMA_ASM(n, "k16", "f16", ", 1, 0");                              \
    } else if constexpr (std::is_same_v<T, bf16> && a_m_major) {                \
      LADDER_WGMMA_ASM(n, "k16", "bf16", ", 1, 0");                             \
    } else if constexpr (std::is_same_v<T, fp16>) {                             \
      LADDER_WGMMA_ASM(n, "k16", "f16", ", 0, 0");                              \
    } else if constexpr (std::is_same_v<T, bf16>) {                             \
      LADDER_WGMMA_ASM(n, "k16", "bf16", ", 0, 0");                             \
    } else {                                                                    \
      static_assert(std::is_same_v<T, e4m3> && !a_m_major);                     \
      LADDER_WGMMA_ASM(n, "k32", "e4m3", "");                                   \
    }                                                                           \
  }

// LADDER_NAMES_N names the accumulator's registers in the instruction's text, and LADDER_ACC_N
// binds them to `acc`.
#define LADDER_GROUP(j) "+f"(acc[j][0]), "+f"(acc[j][1]), "+f"(acc[j][2]), "+f"(acc[j][3])

#define LADDER_NAMES_8 "%3, %4, %5, %6"
#define LADDER_NAMES_16 LADDER_NAMES_8 ", %7, %8, %9, %10"
#define LADDER_NAMES_24 LADDER_NAMES_16 ", %11, %12, %13, %14"
#define LADDER_NAMES_32 LADDER_NAMES_24 ", %15, %16, %17, %18"
#define LADDER_NAMES_40 LADDER_NAMES_32 ", %19, %20, %21, %22"
#define LADDER_NAMES_48 LADDER_NAMES_40 ", %23, %24, %25, %26"
#define LADDER_NAMES_56 LADDER_NAMES_48 ", %27, %28, %29, %30"
#define LADDER_NAMES_64 LADDER_NAMES_56 ", %31, %32, %33, %34"
#define LADDER_NAMES_72 LADDER_NAMES_64 ", %35, %36, %37, %38"
#define LADDER_NAMES_80 LADDER_NAMES_72 ", %39, %40, %41, %42"
#define LADDER_NAMES_88 LADDER_NAMES_80 ", %43, %44, %45, %46"
#define LADDER_NAMES_96 LADDER_NAMES_88 ", %47, %48, %49, %50"
#define LADDER_NAMES_104 LADDER_NAMES_96 ", %51, %52, %53, %54"
#define LADDER_NAMES_112 LADDER_NAMES_104 ", %55, %56, %57, %58"
#define LADDER_NAMES_120 LADDER_NAMES_112 ", %59, %60, %61, %62"
#define LADDER_NAMES_128 LADDER_NAMES_120 ", %63, %64, %65, %66"
#define LADDER_NAMES_136 LADDER_NAMES_128 ", %67, %68, %69, %70"
#define LADDER_NAMES_144 LADDER_NAMES_136 ", %71, %72, %73, %74"
#define LADDER_NAMES_152 LADDER_NAMES_144 ", %75, %76, %77, %78"
#define LADDER_NAMES_160 LADDER_NAMES_152 ", %79, %80, %81, %82"
#define LADDER_NAMES_168 LADDER_NAMES_160 ", %83, %84, %85, %86"
#define LADDER_NAMES_176 LADDER_NAMES_168 ", %87, %88, %89, %90"
#define LADDER_NAMES_184 LADDER_NAMES_176 ", %91, %92, %93, %94"
#define LADDER_NAMES_192 LADDER_NAMES_184 ", %95, %96, %97, %98"
#define LADDER_NAMES_200 LADDER_NAMES_192 ", %99, %100, %101, %102"
#define LADDER_NAMES_208 LADDER_NAMES_200 ", %103, %104, %105, %106"
#define LADDER_NAMES_216 LADDER_NAMES_208 ", %107, %108, %109, %110"
#define LADDER_NAMES_224 LADDER_NAMES_216 ", %111, %112, %113, %114"
#define LADDER_NAMES_232 LADDER_NAMES_224 ", %115, %116, %117, %118"
#define LADDER_NAMES_240 LADDER_NAMES_232 ", %119, %120, %121, %122"
#define LADDER_NAMES_248 LADDER_NAMES_240 ", %123, %124, %125, %126"
#define LADDER_NAMES_256 LADDER_NAMES_248 ", %127, %128, %129, %130"

#define LADDER_ACC_8 LADDER_GROUP(0)
#define LADDER_ACC_16 LADDER_ACC_8, LADDER_GROUP(1)
#define LADDER_ACC_24 LADDER_ACC_16, LADDER_GROUP(2)
#define LADDER_ACC_32 LADDER_ACC_24, LADDER_GROUP(3)
#define LADDER_ACC_40 LADDER_ACC_32, LADDER_GROUP(4)
#define LADDER_ACC_48 LADDER_ACC_40, LADDER_GROUP(5)
#define LADDER_ACC_56 LADDER_ACC_48, LADDER_GROUP(6)
#define LADDER_ACC_64 LADDER_ACC_56, LADDER_GROUP(7)
#define LADDER_ACC_72 LADDER_ACC_64, LADDER_GROUP(8)
#define LADDER_ACC_80 LADDER_ACC_72, LADDER_GROUP(9)
#define LADDER_ACC_88 LADDER_ACC_80, LADDER_GROUP(10)
#define LADDER_ACC_96 LADDER_ACC_88, LADDER_GROUP(11)
#define LADDER_ACC_104 LADDER_ACC_96, LADDER_GROUP(12)
#define LADDER_ACC_112 LADDER_ACC_104, LADDER_GROUP(13)
#define LADDER_ACC_120 LADDER_ACC_112, LADDER_GROUP(14)
#define LADDER_ACC_128 LADDER_ACC_120, LADDER_GROUP(15)
#define LADDER_ACC_136 LADDER_ACC_128, LADDER_GROUP(16)
#define LADDER_ACC_144 LADDER_ACC_136, LADDER_GROUP(17)
#define LADDER_ACC_152 LADDER_ACC_144, LADDER_GROUP(18)
#define LADDER_ACC_160 LADDER_ACC_152, LADDER_GROUP(19)
#define LADDER_ACC_168 LADDER_ACC_160, LADDER_GROUP(20)
#define LADDER_ACC_176 LADDER_ACC_168, LADDER_GROUP(21)
#define LADDER_ACC_184 LADDER_ACC_176, LADDER_GROUP(22)
#define LADDER_ACC_192 LADDER_ACC_184, LADDER_GROUP(23)
#define LADDER_ACC_200 LADDER_ACC_192, LADDER_GROUP(24)
#define LADDER_ACC_208 LADDER_ACC_200, LADDER_GROUP(25)
#define LADDER_ACC_216 LADDER_ACC_208, LADDER_GROUP(26)
#define LADDER_ACC_224 LADDER_ACC_216, LADDER_GROUP(27)
#define LADDER_ACC_232 LADDER_ACC_224, LADDER_GROUP(28)
#define LADDER_ACC_240 LADDER_ACC_232, LADDER_GROUP(29)
#define LADDER_ACC_248 LADDER_ACC_240, LADDER_GROUP(30)
#define LADDER_ACC_256 LADDER_ACC_248, LADDER_GROUP(31)

namespace ladder::ptx::detail {

// NOLINTBEGIN(bugprone-branch-clone): the branches differ inside the asm strings.
LADDER_WGMMA(8) LADDER_WGMMA(16) LADDER_WGMMA(24) LADDER_WGMMA(32)
LADDER_WGMMA(40) LADDER_WGMMA(48) LADDER_WGMMA(56) LADDER_WGMMA(64)
LADDER_WGMMA(72) LADDER_WGMMA(80) LADDER_WGMMA(88) LADDER_WGMMA(96)
LADDER_WGMMA(104) LADDER_WGMMA(112) LADDER_WGMMA(120) LADDER_WGMMA(128)
LADDER_WGMMA(136) LADDER_WGMMA(144) LADDER_WGMMA(152) LADDER_WGMMA(160)
LADDER_WGMMA(168) LADDER_WGMMA(176) LADDER_WGMMA(184) LADDER_WGMMA(192)
LADDER_WGMMA(200) LADDER_WGMMA(208) LADDER_WGMMA(216) LADDER_WGMMA(224)
LADDER_WGMMA(232) LADDER_WGMMA(240) LADDER_WGMMA(248) LADDER_WGMMA(256)
// NOLINTEND(bugprone-branch-clone)

}  // namespace ladder::ptx::detail

// clang-format on
