#include "common/core/number_types.hpp"
#include "common/jobs/gemm/job.hpp"
#include "common/jobs/gemm/sum_products.cuh"

namespace ladder {
namespace {

template <typename T>
struct PlainTerms {
  Matrix<const T> a;
  const T* b;
  std::int64_t b_n_step;  ///< The elements from one n to the next, whichever way B is stored.
  std::int64_t b_k_step;

  __host__ __device__ double left(int row, int k) const { return float(a(row, k)); }
  __host__ __device__ double right(int col, int k) const {
    return float(b[col * b_n_step + k * b_k_step]);
  }
};

template <typename T>
void multiply(Place place, const Call& call, BLayout layout) {
  const auto b = call.inputs[1].as<const T>();
  const bool transposed = layout == BLayout::n_by_k;
  const PlainTerms<T> terms{call.inputs[0].as<const T>(), b.data, transposed ? b.stride : 1,
                            transposed ? 1 : b.stride};
  sum_products(place, terms, terms.a.cols, call.outputs[0].as<float>());
}

}  // namespace

void gemm_reference(Place place, const Call& call, BLayout layout) {
  const ElementType type = call.inputs[0].type;
  switch (type) {
    case ElementType::fp32:
      return multiply<float>(place, call, layout);
    case ElementType::fp16:
      return multiply<fp16>(place, call, layout);
    case ElementType::bf16:
      return multiply<bf16>(place, call, layout);
    case ElementType::int32:
    case ElementType::e4m3fn:
    case ElementType::e4m3fnuz:
      break;
  }
  throw unsupported_type("the plain GEMM's reference", type);
}

}  // namespace ladder
