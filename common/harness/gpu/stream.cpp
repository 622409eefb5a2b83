#include "common/harness/gpu/stream.hpp"

#include "common/harness/errors.hpp"

namespace ladder {

Owned<cudaStream_t> make_stream() {
  cudaStream_t stream = nullptr;
  require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return {stream, cudaStreamDestroy};
}

Owned<cudaEvent_t> make_event() {
  cudaEvent_t event = nullptr;
  require(cudaEventCreate(&event), "creating an event");
  return {event, cudaEventDestroy};
}

Graph::Graph(cudaStream_t stream, const std::function<void()>& enqueue) {
  require(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), "starting a capture");
  cudaGraph_t recorded = nullptr;
  try {
    enqueue();
  } catch (...) {
    if (cudaStreamEndCapture(stream, &recorded) == cudaSuccess) cudaGraphDestroy(recorded);
    throw;
  }
  require(cudaStreamEndCapture(stream, &recorded), "capturing a graph");
  const Owned<cudaGraph_t> graph(recorded, cudaGraphDestroy);
  require(cudaGraphGetNodes(recorded, nullptr, &node_count_), "reading a graph");

  cudaGraphExec_t executable = nullptr;
  require(cudaGraphInstantiate(&executable, recorded), "instantiating a graph");
  executable_.reset(executable);
  require(cudaGraphUpload(executable, stream), "uploading a graph");
}

void Graph::replay(cudaStream_t stream) const {
  require(cudaGraphLaunch(executable_.get(), stream), "replaying a graph");
}

}  // namespace ladder
