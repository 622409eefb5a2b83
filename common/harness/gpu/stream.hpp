/// @file
/// Owners of CUDA streams, events and graphs.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <type_traits>

namespace ladder {

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

/// A stream that does not synchronise with the default stream.
Owned<cudaStream_t> make_stream();

Owned<cudaEvent_t> make_event();

/// A recording of launches, which can be replayed with one call.
class Graph {
 public:
  /// Records what `enqueue` puts on the stream. Anything there that allocates, synchronises or
  /// launches on the default stream is an error.
  Graph(cudaStream_t stream, const std::function<void()>& enqueue);

  [[nodiscard]] std::size_t node_count() const { return node_count_; }
  void replay(cudaStream_t stream) const;

 private:
  std::size_t node_count_ = 0;
  Owned<cudaGraphExec_t> executable_{nullptr, cudaGraphExecDestroy};
};

}  // namespace ladder
