/// @file
/// How the launcher of a product with an epilogue reads its arguments out of a Call.
#pragma once

#include "common/harness/binding.hpp"
#include "common/jobs/epilogue/job.hpp"
#include "common/jobs/fp8/binding.hpp"

namespace ladder {

/// These two Bindings read the product alone, and have no `job()`. One type of arguments serves
/// every epilogue, so `fused_form` is told which.
template <typename T>
struct Binding<FusedGemm<T>> {
  static constexpr ElementType type = element_type_of<T>;
  static constexpr bool fp8 = false;
  static FusedGemm<T> read(const Call& call, BLayout layout) {
    FusedGemm<T> args{GemmNT<T>{call.inputs[0].as<const T>(), call.inputs[1].as<const T>(),
                                call.outputs[0].as<T>()}};
    args.b_is_kn = layout == BLayout::k_by_n;
    return args;
  }
};

template <typename T>
struct Binding<FusedScaledGemm<T>> {
  static constexpr ElementType type = element_type_of<T>;
  static constexpr bool fp8 = true;
  static FusedScaledGemm<T> read(const Call& call, BLayout /*layout*/) {
    const ScaledGemm<e4m3> product = Binding<ScaledGemm<e4m3>>::read(call);
    return {product.a, product.b, product.a_scale, product.b_scale, call.outputs[0].as<T>()};
  }
};

/// Returns a function that reads the arguments of a product and of its epilogue out of a Call.
template <template <typename> typename Args, typename T>
auto fused_reader(const Fusion& fusion) {
  return [fusion](const Call& call) {
    const FusedCall parts(fusion, call);
    Args<T> args = Binding<Args<T>>::read(parts.product, fusion.layout);
    args.epilogue = {parts.bias.as<const T>(), parts.residual.as<const T>(), fusion.gate};
    return args;
  };
}

/// The launcher, taking a Call of this fusion's job. It is lent the Call's workspace.
template <template <typename> typename Args, typename T>
decltype(Kernel::launch) erase_fused(const Fusion& fusion,
                                     const decltype(Variant<Args<T>>::launch)& launcher) {
  return erase_types(fused_reader<Args, T>(fusion), launcher);
}

/// The Form of a launcher with this epilogue. The launcher decides the fusion's types. With an
/// empty epilogue, it is also the plain product that is timed beside the form.
template <template <typename> typename Args, typename T>
Form fused_form(Fusion fusion, Status (*launcher)(const Args<T>&, const Context&),
                std::vector<Variant<Args<T>>> (*variants)(const Args<T>&) = nullptr) {
  fusion.type = Binding<Args<T>>::type;
  fusion.fp8 = Binding<Args<T>>::fp8;
  const Job& job =
      make_epilogue_job(fusion, erase_fused<Args, T>({.layout = fusion.layout}, launcher));
  return form_for(job, fused_reader<Args, T>(fusion), launcher, variants);
}

}  // namespace ladder
