/// @file
/// Chapter 15's instances of the repacking kernel, which is in common/tile/repack.cuh.

#include "common/tile/repack.cuh"
#include "kernel.hpp"

namespace ladder::production {

template <typename T>
Status repack_inputs(AnyGemm<T>& args, Context& context) {
  return repack(args.a, args.b, context);
}

template Status repack_inputs(AnyGemm<fp16>&, Context&);
template Status repack_inputs(AnyGemm<bf16>&, Context&);

}  // namespace ladder::production
