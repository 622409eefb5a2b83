/// @file
/// The scalar instructions, on awkward values and on random ones.

#include "probe.cuh"

namespace ladder::probe {
namespace {

using Long = unsigned long long;
constexpr int samples = 2048;

/// Each is awkward as an integer of some width, as a float, or as a pair of 16-bit numbers.
constexpr Word awkward[] = {0,          1,          2,          7,          31,         32,
                            33,         64,         0x7fff,     0x8000,     0xffff,     0x7fffffff,
                            0x80000000, 0xffffffff, 0x3f800000, 0x3fc00000, 0xc0200000, 0x3f000000,
                            0x7f800000, 0xff800000, 0x7f7fffff, 0x00800000, 0x477ff000, 0x4f000000,
                            0x3c003e00, 0x7c00fbff, 0x40040000, 0x7ff00000, 0x33000000, 0x43e80000};

const Long* awkward_values() {
  static const Word* const words = input(6 * samples, [](Word bits) {
    return bits % 3 == 0 ? bits * 2654435761U : awkward[bits / 3 % std::size(awkward)];
  });
  return reinterpret_cast<const Long*>(words);
}

/// The sign and payload of a NaN are left open for a double, so they are not compared.
template <typename Instruction>
__global__ void apply(Word* output, const Long* in, Instruction instruction, bool is_double) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const Long result = instruction(in[3 * i], in[3 * i + 1], in[3 * i + 2]);
  reinterpret_cast<Long*>(output)[i] =
      is_double && isnan(__longlong_as_double(result)) ? 1 : result;
}

template <typename Instruction>
void probe_scalar(const std::string& name, Instruction instruction) {
  const bool is_double = name.find("f64 D") != name.npos || name.find("rn.f64.") != name.npos;
  run<apply<Instruction>>(name, {samples / 256, 256}, 2 * samples, awkward_values(), instruction,
                          is_double);
}

/// The text names its operands `a`, `b`, `c` and `d`, in 32 bits. Capitals are 64 bits, `ha` and so
/// on are 16, and `p` is a predicate. The result is D, d, hd or p, whichever the text sets.
#define PROBE(text)                                                                               \
  probe_scalar(text, [] __device__(Long a, Long b, Long c) {                                      \
    asm("{.reg .b64 A, B, C, D; .reg .b32 a, b, c, d, e; .reg .b16 ha, hb, hc, hd; .reg .pred p;" \
        "mov.b64 A, %0; mov.b64 B, %1; mov.b64 C, %2; mov.b64 {a, e}, A; mov.b64 {b, e}, B;"      \
        "mov.b64 {c, e}, C; mov.b32 {ha, hd}, a; mov.b32 {hb, hd}, b; mov.b32 {hc, hd}, c;"       \
        "mov.b64 D, 0; mov.b32 d, 0; mov.b16 hd, 0; mov.pred p, 0;" text                          \
        "; cvt.u32.u16 e, hd; @p mov.b32 e, 1; mov.b64 A, {d, e}; xor.b64 %0, A, D;}"             \
        : "+l"(a)                                                                                 \
        : "l"(b), "l"(c));                                                                        \
    return a;                                                                                     \
  });

void integer_probes() {
  // clang-format off
  PROBE("mul.hi.s32 d, a, b") PROBE("mul.hi.u64 D, A, B") PROBE("mul.hi.s64 D, A, B")
  PROBE("mul.wide.s16 d, ha, hb") PROBE("mad.wide.s32 D, a, b, C") PROBE("mad.hi.u32 d, a, b, c")
  PROBE("mul24.hi.s32 d, a, b") PROBE("mad24.lo.u32 d, a, b, c") PROBE("sad.s32 d, a, b, c")
  PROBE("div.u32 d, a, b") PROBE("rem.u32 d, a, b") PROBE("or.b32 b, b, 2; div.s32 d, a, b")
  PROBE("or.b64 B, B, 2; rem.s64 D, A, B") PROBE("dp4a.s32.u32 d, a, b, c") PROBE("abs.s32 d, a")
  PROBE("min.s16 hd, ha, hb") PROBE("max.u64 D, A, B") PROBE("neg.s64 D, A")
  PROBE("add.cc.u32 e, a, b; addc.u32 d, c, 0") PROBE("sub.cc.u64 D, A, B; subc.u32 d, c, 0")
  PROBE("mad.lo.cc.u32 e, a, b, c; madc.hi.u32 d, a, b, 0")
  PROBE("shl.b32 d, a, b") PROBE("shr.s32 d, a, b") PROBE("shr.s64 D, A, b") PROBE("shr.u64 D, A, b")
  PROBE("and.b32 b, b, 31; shr.s16 hd, ha, b") PROBE("shf.l.wrap.b32 d, a, b, c")
  PROBE("shf.r.clamp.b32 d, a, b, c") PROBE("popc.b64 d, A") PROBE("clz.b32 d, a")
  PROBE("brev.b64 D, A") PROBE("bfind.s32 d, a") PROBE("bfind.shiftamt.u64 d, A")
  PROBE("bfe.s32 d, a, b, c") PROBE("bfe.u64 D, A, 13, 40") PROBE("bfi.b32 d, a, b, c, 9")
  PROBE("bmsk.clamp.b32 d, a, b") PROBE("prmt.b32 d, a, b, c") PROBE("lop3.b32 d, a, b, c, 0x6a")
  PROBE("and.b32 b, b, 31; rem.s32 c, c, 5; fns.b32 d, a, b, c") PROBE("slct.b32.s32 d, a, b, c")
  PROBE("setp.lt.s16 p, ha, hb") PROBE("setp.hs.u64 p, A, B") PROBE("set.gt.u32.s32 d, a, b")
  PROBE("cvt.s32.s8 d, a") PROBE("cvt.sat.u16.s32 hd, a") PROBE("cvt.sat.s32.u64 d, A")
  // clang-format on
}

void float_probes() {
  // clang-format off
  PROBE("add.rn.f32 d, a, b") PROBE("add.rm.f32 d, a, b") PROBE("mul.rp.ftz.f32 d, a, b")
  PROBE("fma.rn.f32 d, a, b, c") PROBE("fma.rz.f32 d, a, b, c") PROBE("fma.rn.sat.f32 d, a, b, c")
  PROBE("div.rn.f32 d, a, b") PROBE("sqrt.rn.f32 d, a") PROBE("rcp.rz.f32 d, a")
  PROBE("min.f32 d, a, b") PROBE("max.NaN.f32 d, a, b") PROBE("copysign.f32 d, a, b")
  PROBE("fma.rn.f64 D, A, B, C") PROBE("add.rp.f64 D, A, B") PROBE("div.rn.f64 D, A, B")
  PROBE("add.rn.f16x2 d, a, b") PROBE("fma.rn.f16 hd, ha, hb, hc") PROBE("max.f16x2 d, a, b")
  PROBE("fma.rn.relu.f16x2 d, a, b, c") PROBE("mul.rn.bf16x2 d, a, b") PROBE("fma.rn.bf16x2 d, a, b, c")
  PROBE("setp.ltu.f32 p, a, b") PROBE("setp.ne.ftz.f32 p, a, b") PROBE("setp.nan.f64 p, A, B")
  PROBE("setp.ge.f16 p, ha, hb") PROBE("set.lt.f16x2.f16x2 d, a, b") PROBE("testp.finite.f32 p, a")
  PROBE("cvt.rn.f16.f32 hd, a") PROBE("cvt.rz.f16.f32 hd, a") PROBE("cvt.rn.bf16x2.f32 d, a, b")
  PROBE("cvt.rn.relu.f16x2.f32 d, a, b") PROBE("cvt.rn.satfinite.e5m2x2.f32 hd, a, b")
  PROBE("cvt.rn.f16x2.e4m3x2 d, ha") PROBE("cvt.f32.f16 d, ha")
  PROBE("max.f64 A, A, 0dFFF0000000000000; cvt.rn.f16.f64 hd, A")
  PROBE("max.f32 a, a, 0fFF800000; cvt.rna.tf32.f32 d, a") PROBE("cvt.rni.f32.f32 d, a")
  PROBE("cvt.sat.f32.f32 d, a") PROBE("cvt.rzi.s32.f32 d, a") PROBE("cvt.rmi.u32.f32 d, a")
  PROBE("cvt.rni.s64.f32 D, a") PROBE("cvt.rpi.s32.f64 d, A") PROBE("cvt.rzi.u64.f64 D, A")
  PROBE("cvt.rn.f32.s64 d, A") PROBE("cvt.rm.f32.u32 d, a") PROBE("cvt.rn.f64.u64 D, A")
  PROBE("cvt.rz.f64.s64 D, A") PROBE("cvt.rn.f16.s32 hd, a")
  // clang-format on
}

/// The operands come from every lane of a full warp.
void exchange_probes() {
  // clang-format off
  PROBE("shfl.sync.up.b32 d|p, a, 3, 0x1000, -1") PROBE("match.any.sync.b32 d, a, -1")
  PROBE("and.b32 a, a, 0; match.all.sync.b32 d|p, a, -1") PROBE("redux.sync.add.u32 d, a, -1")
  PROBE("redux.sync.min.s32 d, a, -1") PROBE("setp.lt.u32 p, a, b; vote.sync.ballot.b32 d, !p, -1")
  PROBE("setp.eq.u32 p, a, b; vote.sync.any.pred p, p, -1")
  PROBE("movmatrix.sync.aligned.m8n8.trans.b16 d, a")
  // clang-format on
}

}  // namespace

void arithmetic_probes() {
  integer_probes();
  float_probes();
  exchange_probes();
}

}  // namespace ladder::probe
