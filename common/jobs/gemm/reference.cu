#include "common/core/number_types.hpp"
#include "common/jobs/gemm/job.hpp"
#include "common/jobs/gemm/sum_products.cuh"

namespace ladder {
namespace {

template <typename T, bool transposed>
struct PlainTerms {
  Matrix<const T> a;
  Matrix<const T> b;

  __host__ __device__ double left(int row, int k) const { return float(a(row, k)); }
  __host__ __device__ double right(int col, int k) const {
    return float(transposed ? b(col, k) : b(k, col));
  }
};

template <typename T>
void multiply(Place place, const Call& call) {
  const PlainTerms<T, b_is_transposed(element_type_of<T>)> terms{call.inputs[0].as<const T>(),
                                                                 call.inputs[1].as<const T>()};
  sum_products(place, terms, terms.a.cols, call.outputs[0].as<float>());
}

}  // namespace

void gemm_reference(Place place, const Call& call) {
  const ElementType type = call.inputs[0].type;
  switch (type) {
    case ElementType::fp32:
      return multiply<float>(place, call);
    case ElementType::fp16:
      return multiply<fp16>(place, call);
    case ElementType::bf16:
      return multiply<bf16>(place, call);
    case ElementType::e4m3fn:
    case ElementType::e4m3fnuz:
      break;
  }
  throw unsupported_type("the plain GEMM's reference", type);
}

}  // namespace ladder
