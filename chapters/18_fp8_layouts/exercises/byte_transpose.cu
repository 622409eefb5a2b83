/// @file
/// Transpose a matrix of FP8 codes, out[col][row] = x[row][col], without moving single bytes.
///
/// `rows` and `cols` are multiples of 4, so both matrices can be accessed as 32-bit words. A block
/// of 32×32 threads takes a tile of 128×128 bytes, and a thread a square of 4×4: four words.
/// `__byte_perm(a, b, selector)` picks four of the eight bytes of a (0 to 3) and b (4 to 7), and
/// each hexadecimal digit of the selector, from the right, names one.

#include <cstdint>

constexpr int side = 128;

__global__ void transpose_kernel(const std::uint8_t* x, std::uint8_t* out, int rows, int cols) {
  const auto load_word = [&](int row, int col) {
    return row < rows && col < cols ? *reinterpret_cast<const std::uint32_t*>(&x[row * cols + col])
                                    : 0;
  };
  // This stores x's elements (row, col) to (row + 3, col), which are neighbours in `out`.
  const auto store_word = [&](int row, int col, std::uint32_t word) {
    if (row < rows && col < cols) *reinterpret_cast<std::uint32_t*>(&out[col * rows + row]) = word;
  };
  const int first_row = blockIdx.y * side;
  const int first_col = blockIdx.x * side;

#if SKELETON
  // TODO: Load a square, transpose it in registers, and store words so that both sides coalesce.
  // That takes shared memory, as in "fast_transpose".
#elif NAIVE
  for (int i = 0; i < 16; ++i) {
    const int row = first_row + 4 * threadIdx.y + i / 4;
    const int col = first_col + 4 * threadIdx.x + i % 4;
    if (row < rows && col < cols) out[col * rows + row] = x[row * cols + col];
  }
#else
  __shared__ std::uint32_t squares[4][32][33];
  std::uint32_t word[4];
  for (int i = 0; i < 4; ++i) {
    word[i] = load_word(first_row + 4 * threadIdx.y + i, first_col + 4 * threadIdx.x);
  }
  for (int j = 0; j < 4; ++j) {
    const std::uint32_t byte_j_of_each = (4 + j) << 4 | j;
    const std::uint32_t low = __byte_perm(word[0], word[1], byte_j_of_each);
    const std::uint32_t high = __byte_perm(word[2], word[3], byte_j_of_each);
    squares[j][threadIdx.y][threadIdx.x] = __byte_perm(low, high, 0x5410);
  }
  __syncthreads();
  for (int j = 0; j < 4; ++j) {
    store_word(first_row + 4 * threadIdx.x, first_col + 4 * threadIdx.y + j,
               squares[j][threadIdx.x][threadIdx.y]);
  }
#endif
}

void solve(const std::uint8_t* x, std::uint8_t* out, int rows, int cols) {
  const dim3 grid((cols + side - 1) / side, (rows + side - 1) / side);
  transpose_kernel<<<grid, dim3(32, 32)>>>(x, out, rows, cols);
}
