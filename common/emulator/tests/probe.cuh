/// @file
/// A probe runs an instruction on fixed inputs and prints the bytes that it made. The same sources
/// are built for the GPU and for the emulator, and test_instructions_on_gpu.py
/// compares them.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

#include "common/core/fp8.hpp"
#include "common/core/launch.cuh"

namespace ladder::probe {

using Word = std::uint32_t;

void warp_probes();
void copy_probes();
void wgmma_probes();
void matrix_probes();
void arithmetic_probes();

inline void require(Status status, const std::string& what) {
  if (status.ok()) return;
  std::fprintf(stderr, "%s: %s\n", what.c_str(), status.message);
  std::exit(1);
}

/// `count` values where a kernel can reach them, each made from 32 random bits. Never freed.
template <typename Make>
auto* input(int count, const Make& make) {
  std::mt19937 random(count);
  std::vector<decltype(make(Word{}))> values(count);
  for (auto& value : values) value = make(random());
  const std::size_t bytes = count * sizeof values[0];
  void* memory = nullptr;
  require(Status::of(cudaMalloc(&memory, bytes)), "allocating");
  require(Status::of(cudaMemcpy(memory, values.data(), bytes, cudaMemcpyHostToDevice)),
          "uploading");
  return static_cast<typename decltype(values)::value_type*>(memory);
}

inline Word* random_words(int count) {
  return input(count, [](Word bits) { return bits; });
}
inline Word* zeros(int count) {
  return input(count, [](Word) { return Word{0}; });
}

/// Words of `T`s. Exact ones are whole numbers from -4 to 4, whose sums no tensor core rounds. The
/// others are from 1/4 to 4 in size, with every bit of the fraction in use.
template <typename T>
Word* numbers(int words, bool exact) {
  return reinterpret_cast<Word*>(input(words * sizeof(Word) / sizeof(T), [exact](Word bits) {
    if constexpr (std::is_same_v<T, e4m3>) {
      constexpr std::uint8_t whole[] = {0, 0x38, 0x40, 0x44, 0x48};
      return e4m3{static_cast<std::uint8_t>((bits >> 24 & 0x80) |
                                            (exact ? whole[bits % 5] : 0x28 + bits % 32))};
    } else {
      const float size = exact ? bits % 5 : 0.25F + static_cast<float>(bits % 61440) / 16384;
      return T(bits >> 31 == 0 ? size : -size);
    }
  }));
}

/// Runs `kernel(output, args...)`, and prints a line: the name, a colon and the output's words. A
/// name that ends "within X" says that they are floats, which may differ by X times the largest.
template <auto kernel, typename... Args>
void run_into(Word* output, const std::string& name, const Grid& grid, int words,
              const Args&... args) {
  require(launch<kernel>(grid, {}, output, args...), name);
  std::vector<Word> result(words);
  require(
      Status::of(cudaMemcpy(result.data(), output, words * sizeof(Word), cudaMemcpyDeviceToHost)),
      name);
  std::printf("%s: ", name.c_str());
  for (const Word word : result) std::printf("%08x", word);
  std::printf("\n");
}

template <auto kernel, typename... Args>
void run(const std::string& name, const Grid& grid, int words, const Args&... args) {
  run_into<kernel>(zeros(words), name, grid, words, args...);
}

/// The whole block copies words, and then waits for itself.
__device__ inline void copy(Word* to, const Word* from, int words) {
  for (int i = threadIdx.x; i < words; i += blockDim.x) to[i] = from[i];
  __syncthreads();
}

/// Writes this thread's `count` floats, with one pattern for every NaN.
__device__ inline void put(Word* output, const float* values, int count) {
  for (int i = 0; i < count; ++i) {
    output[threadIdx.x * count + i] = isnan(values[i]) ? 0x7fffffff : __float_as_uint(values[i]);
  }
}

}  // namespace ladder::probe
