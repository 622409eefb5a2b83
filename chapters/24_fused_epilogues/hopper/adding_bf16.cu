/// @file
/// The kernels of adding.cuh in bf16. Each type has a file, so that they compile side by side.

#include "adding.cuh"

namespace ladder::tile_scheduling {

template Status run_adding(const Plan&, const FusedGemm<bf16>&, const Context&);

}  // namespace ladder::tile_scheduling
