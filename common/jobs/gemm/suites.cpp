#include <algorithm>
#include <array>

#include "common/jobs/gemm/job.hpp"

namespace ladder {
namespace {

struct Layer {
  std::string_view name;
  int n;
  int k;
};

/// Llama-3.1-8B's linear layers.
constexpr std::array<Layer, 4> llama_layers{
    {{"down", 4096, 14336}, {"qkv", 6144, 4096}, {"o", 4096, 4096}, {"gate_up", 28672, 4096}}};

std::vector<Shape> llama_shapes(const std::vector<int>& token_counts) {
  std::vector<Shape> shapes;
  for (const auto& [name, n, k] : llama_layers) {
    for (const int m : token_counts) shapes.push_back({m, n, k});
  }
  return shapes;
}

/// The values of M in FlashInfer-Bench's Llama-3.1-8B workloads.
std::vector<int> llama_token_counts() {
  std::vector<int> counts{1, 2, 4, 7, 8, 15, 16, 24, 32, 35, 40, 48, 56, 64, 70};
  for (int m = 72; m <= 256; m += 8) counts.push_back(m);
  counts.insert(counts.end(), {972, 2053, 2379, 8192});
  return counts;
}

/// Chunked prefill and large-batch decode: twelve layers of several models, each at five values of
/// M that were drawn log-uniformly from 257 to 4112.
std::vector<Shape> middle_shapes() {
  struct Draw {
    int n;
    int k;
    std::array<int, 5> m;
  };
  constexpr Draw draws[] = {
      {3584, 18944, {737, 848, 924, 3061, 3640}},   {4608, 3584, {765, 1118, 2341, 3046, 3558}},
      {5120, 13824, {301, 1000, 1104, 1908, 1969}}, {8192, 8192, {325, 1216, 3174, 3338, 4053}},
      {2048, 8192, {495, 1030, 2131, 2606, 3574}},  {12288, 8192, {275, 1162, 1978, 2296, 2577}},
      {7168, 5120, {633, 685, 686, 882, 1646}},     {2880, 4096, {375, 541, 604, 2972, 3901}},
      {11008, 4096, {284, 1058, 1379, 3114, 3700}}, {5376, 21504, {277, 402, 923, 1382, 4097}},
      {1536, 8960, {933, 1240, 1288, 1668, 2079}},  {18432, 7168, {399, 425, 621, 1867, 3297}},
  };
  std::vector<Shape> shapes;
  for (const auto& [n, k, row_counts] : draws) {
    for (const int m : row_counts) shapes.push_back({m, n, k});
  }
  return shapes;
}

}  // namespace

std::map<std::string, std::vector<Shape>> gemm_suites(ElementType type) {
  const int other = type == ElementType::fp32 ? 1024 : 8192;
  std::vector<Shape> square{{4096, 4096, 4096}, {other, other, other}};
  std::ranges::sort(square);
  return {{"square", square},
          {"skinny", {{64, 4096, 4096}}},
          {"prefill", {{8192, 4096, 14336}, {8192, 6144, 4096}}},
          {"decode", llama_shapes({1, 16, 128})},
          {"llama", llama_shapes(llama_token_counts())},
          {"middle", middle_shapes()},
          // Small models, tensor-parallel shards, routers and a long K.
          {"narrow",
           {{4096, 768, 3072},
            {4096, 896, 896},
            {512, 896, 4864},
            {512, 1280, 8192},
            {2048, 512, 3584},
            {2048, 128, 2048},
            {8192, 64, 7168},
            {1024, 1024, 65536},
            {256, 256, 65536},
            {65536, 128, 128}}},
          // Packed rows that do not start on 16 bytes: A's and B's, or in the last two only C's.
          {"unaligned",
           {{1, 4096, 4097},
            {16, 4096, 4100},
            {512, 4096, 4097},
            {1000, 1002, 1002},
            {2048, 4096, 4100},
            {4095, 4095, 4095},
            {4096, 1280, 3420},
            {2048, 768, 50257},
            {512, 32001, 4096},
            {1024, 50257, 768}}},
          // Layers of Qwen2.5-7B, Llama-2-13B, Llama-3.1-70B, Llama-3.2-1B and Gemma-2-9B.
          {"other-models",
           {{3, 3584, 18944},   {100, 4608, 3584},  {300, 37888, 3584}, {1500, 3584, 3584},
            {12, 15360, 5120},  {190, 5120, 13824}, {600, 5120, 5120},  {3000, 27648, 5120},
            {50, 10240, 8192},  {140, 8192, 28672}, {384, 8192, 8192},  {1100, 10240, 8192},
            {5, 2048, 8192},    {75, 3072, 2048},   {512, 16384, 2048}, {777, 2048, 2048},
            {20, 256000, 3584}, {230, 8192, 3584},  {450, 3584, 14336}, {4000, 3584, 4096}}}};
}

std::string_view llama_layer_of(const Shape& shape) {
  if (std::ranges::count(llama_token_counts(), shape[0]) == 0) return "";
  for (const auto& [name, n, k] : llama_layers) {
    if (n == shape[1] && k == shape[2]) return name;
  }
  return "";
}

}  // namespace ladder
