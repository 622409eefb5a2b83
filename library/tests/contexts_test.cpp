/// @file
/// The library works from any thread and in any CUDA context, and leaves both as it found them.

#include <cudaTypedefs.h>
#include <gmock/gmock.h>

#include <thread>
#include <vector>

#include "common/core/device.hpp"
#include "common/tests/needs_gpu.hpp"
#include "kernel_ladder/kernels.hpp"

/// Calls a function of the driver without linking to it, so that this starts without a driver.
#define DRIVER(name, ...) ASSERT_EQ(look_up<decltype(&(name))>(#name)(__VA_ARGS__), CUDA_SUCCESS)

namespace kernel_ladder {
namespace {

template <typename Function>
Function look_up(const char* name) {
  void* address = nullptr;
  EXPECT_EQ(cudaGetDriverEntryPointByVersion(name, &address, CUDART_VERSION, cudaEnableDefault),
            cudaSuccess);
  return reinterpret_cast<Function>(address);
}

CUcontext current_context() {
  CUcontext context = nullptr;
  EXPECT_EQ(look_up<decltype(&cuCtxGetCurrent)>("cuCtxGetCurrent")(&context), CUDA_SUCCESS);
  return context;
}

/// A product of ones, in the memory of the context that is current when it is made.
class Product {
 public:
  Product(int m, int n, int k) : a_(ones(m, k)), b_(ones(n, k)), c_(ones(m, n)) {}
  ~Product() {
    for (void* data : {a_.data, b_.data, c_.data}) cudaFree(data);
  }
  Product(const Product&) = delete;
  Product& operator=(const Product&) = delete;

  void queue(cudaStream_t stream = nullptr) const {
    const CUcontext before = current_context();
    const Status status = gemm(a_, b_, c_, {stream});
    EXPECT_TRUE(status.ok()) << status.message;
    EXPECT_EQ(current_context(), before);
  }

  void expect_right() const {
    std::vector<fp16> c(c_.rows * c_.cols);
    ASSERT_EQ(cudaMemcpy(c.data(), c_.data, c.size() * sizeof(fp16), cudaMemcpyDefault),
              cudaSuccess);
    EXPECT_THAT(std::vector<float>(c.begin(), c.end()), testing::Each(float(a_.cols)));
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  }

 private:
  static Matrix<fp16> ones(int rows, int cols) {
    const std::vector<fp16> values(std::size_t{1} * rows * cols, fp16(1.0F));
    void* data = nullptr;
    EXPECT_EQ(cudaMalloc(&data, values.size() * sizeof(fp16)), cudaSuccess);
    EXPECT_EQ(cudaMemcpy(data, values.data(), values.size() * sizeof(fp16), cudaMemcpyDefault),
              cudaSuccess);
    return row_major(static_cast<fp16*>(data), rows, cols);
  }

  Matrix<fp16> a_;
  Matrix<fp16> b_;
  Matrix<fp16> c_;
};

/// These shapes take split-K, multicast and the persistent kernel on Hopper.
void expect_right_products() {
  for (const auto& [m, n] : {std::pair{16, 4096}, {16, 64}, {256, 1024}, {2048, 512}}) {
    const Product product(m, n, 2048);
    product.queue();
    product.expect_right();
  }
}

class LibraryAsAGuest : public testing::Test {
 protected:
  void SetUp() override { LADDER_NEED_GPU(); }
};

TEST_F(LibraryAsAGuest, WorksInANewThreadAndLeavesItWithoutAContext) {
  for (int thread = 0; thread < 2; ++thread) {  // The second finds the kernel already set up.
    const Product product(16, 4096, 4096);
    std::thread([&] {
      ASSERT_EQ(current_context(), nullptr);
      product.queue();
    }).join();
    product.expect_right();
  }
}

TEST_F(LibraryAsAGuest, WorksAfterAReset) {
  expect_right_products();
  ASSERT_EQ(cudaDeviceReset(), cudaSuccess);
  expect_right_products();
}

TEST_F(LibraryAsAGuest, WorksInAContextOfTheCallersOwn) {
  expect_right_products();
  CUcontext own = nullptr;
  CUctxCreateParams plain{};
  ASSERT_EQ(look_up<PFN_cuCtxCreate_v12050>("cuCtxCreate")(&own, &plain, 0, 0), CUDA_SUCCESS);
  expect_right_products();
  EXPECT_EQ(current_context(), own);
  DRIVER(cuCtxDestroy, own);
  expect_right_products();
}

TEST_F(LibraryAsAGuest, PlansForTheSmsOfAGreenContext) {
  expect_right_products();
  const int all_sms = ladder::current_device().sm_count;
  for (const unsigned wanted : {8U, 16U}) {
    CUdevResource whole{};
    CUdevResource part{};
    unsigned parts = 1;
    CUdevResourceDesc description = nullptr;
    CUgreenCtx green = nullptr;
    CUcontext context = nullptr;
    DRIVER(cuDeviceGetDevResource, 0, &whole, CU_DEV_RESOURCE_TYPE_SM);
    DRIVER(cuDevSmResourceSplitByCount, &part, &parts, &whole, nullptr, 0, wanted);
    DRIVER(cuDevResourceGenerateDesc, &description, &part, 1);
    DRIVER(cuGreenCtxCreate, &green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
    DRIVER(cuCtxFromGreenCtx, &context, green);
    DRIVER(cuCtxPushCurrent, context);
    EXPECT_EQ(ladder::current_device().sm_count, int(part.sm.smCount));
    expect_right_products();
    DRIVER(cuCtxPopCurrent, nullptr);
    DRIVER(cuGreenCtxDestroy, green);
    EXPECT_EQ(ladder::current_device().sm_count, all_sms);
  }
}

TEST_F(LibraryAsAGuest, ItsFirstCallInAContextCanBeCaptured) {
  ASSERT_EQ(cudaDeviceReset(), cudaSuccess);
  const Product product(16, 4096, 4096);
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  ASSERT_EQ(cudaStreamCreate(&stream), cudaSuccess);
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  product.queue(stream);
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&replay, graph), cudaSuccess);
  ASSERT_EQ(cudaGraphLaunch(replay, stream), cudaSuccess);
  product.expect_right();
}

}  // namespace
}  // namespace kernel_ladder
