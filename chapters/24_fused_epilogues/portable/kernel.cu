/// @file
/// Chapter 15's portable kernel with a fused epilogue. The mainloop and the division of the work
/// are that chapter's. The epilogue works on the fp32 partials, where the slices meet in shared
/// memory.

#include "kernel.hpp"

#define LADDER_TEMPLATES_ONLY
#include "chapters/15_production_shapes/portable/kernel.cu"
#include "chapters/24_fused_epilogues/either_epilogue.cuh"

namespace ladder::portable {
namespace {

/// Sources holds what a block has still to load into each half of B's tile.
template <typename T>
struct Sources {
  __device__ void move_down(int rows) {
    for (Source<T>& source : half) source.move_down(rows);
  }
  __device__ void move_right(int cols) {
    for (Source<T>& source : half) source.move_right(cols);
  }
  __device__ Source<T> operator[](int h) const {
    return h == 0 ? Source(half[0]) : Source(half[1]);
  }

  Source<T> half[2];
};

/// A HalvedTile is a tile of B whose two halves, of `width` weights each, have their own sources.
template <typename Half, int width, bool aligned>
struct HalvedTile {
  Half half[2];

  template <int threads, typename T>
  __device__ void start_copy(const Sources<T>& sources) {
    // A shifted copy is long, and two of them side by side would take too many registers.
#pragma unroll aligned ? 2 : 1
    for (int h = 0; h < 2; ++h) half[h].template start_copy<threads>(sources[h]);
  }

  template <bool is_b, typename T>
  __device__ void load_square(std::uint32_t (&square)[4], unsigned first, int k,
                              const Sources<T>& sources) {
    half[first / width].template load_square<is_b>(square, first % width, k,
                                                   sources[first / width]);
  }
};

/// A FusedForm is chapter 15's Form, with B's tile in halves.
template <typename T, int index, bool is_aligned, bool kn>
struct FusedForm : Form<T, index, is_aligned, kn> {
  using Plain = Form<T, index, is_aligned, kn>;
  using Plain::tile;
  static constexpr bool aligned = is_aligned;
  static constexpr int half_n = tile.block_n / 2;

  struct Stage {
    decltype(Plain::Stage::a) a;
    HalvedTile<typename Plain::template TileOfB<half_n>, half_n, aligned> b;
  };
  static constexpr int stages = min<int>(Plain::stages, (99 << 10) / sizeof(Stage));
  union Shared {
    Stage stage[stages];
    decltype(Plain::Shared::partials) partials;
  };
};

/// Returns the sources of the tile whose first column in the accumulator is `col`. Past the last
/// gate weights a tile may hold up weights, whose products are not stored.
template <typename F, typename T>
__device__ Sources<T> sources_of(const Matrix<const T>& b, bool gated, int col, int k) {
  const int first = gated ? col / 2 : col;
  const int second = gated ? first : first + F::half_n;
  if constexpr (F::kn) {
    return {{Source(b, k, first), Source(b.from(0, gated ? b.cols / 2 : 0), k, second)}};
  } else {
    Source<T> lower(b.from(gated ? b.rows / 2 : 0, 0), second, k);
    lower.aligned = b.rows_aligned();  // It is so anyway, but now both halves share one branch.
    return {{Source(b, first, k), lower}};
  }
}

/// Addends holds a thread's part of the bias and the residual: the vectors of four elements that it
/// later stores, which all lie in the same columns. With a small tile they are few, and wait in
/// registers during the mainloop. With a large tile they wait in L2.
template <typename F, typename T = typename F::T>
class Addends {
 public:
  /// Starts the loads for the tile at `corner`.
  __device__ Addends(const AddEpilogue<T>& epilogue, Position corner, bool wanted)
      : epilogue_(epilogue), corner_(corner), count_(wanted ? epilogue.count : 0) {
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      if (i >= count_) continue;
      if constexpr (held) {
        if (has_vectors(own_part(i))) load(held_[i], own_part(i));
      } else {
        prefetch(epilogue.addends[i].from(corner.row, corner.col));
      }
    }
  }

  /// Adds them to a tile of partials.
  template <typename Partials>
  __device__ void add_to(Partials& partials) {
#pragma unroll held ? 2 : 1
    for (int i = 0; i < (held ? 2 : count_); ++i) {
      if (i >= count_) continue;
      const Matrix<const T> part = own_part(i);
      if (has_vectors(part)) {
        if constexpr (!held) load(held_[0], part);
        add_vectors(partials, held_[held ? i : 0]);
      } else {
        add_elements(partials, part);
      }
    }
  }

 private:
  static constexpr int row_step = F::tile.threads() * vec_width / F::tile.block_n;
  static constexpr int vectors = (F::tile.block_m + row_step - 1) / row_step;
  static constexpr bool held = vectors <= 2 && F::aligned;  // Shifted tiles leave no registers.

  __device__ static Position own() { return vector_position<float>(threadIdx.x, F::tile.block_n); }

  /// Returns addend `i` from this thread's first element to the tile's last row.
  [[nodiscard]] __device__ Matrix<const T> own_part(int i) const {
    Matrix<const T> tile =
        (i == 0 ? epilogue_.addends[0] : epilogue_.addends[1]).from(corner_.row, corner_.col);
    tile.rows = min(tile.rows, F::tile.block_m);
    return tile.from(own().row, own().col);
  }

  __device__ static bool has_vectors(const Matrix<const T>& part) {
    return part.cols >= vec_width && part.stride % vec_width == 0 &&
           reinterpret_cast<std::uintptr_t>(part.data) % sizeof(uint2) == 0;
  }

  __device__ static void load(uint2 (&bits)[vectors], const Matrix<const T>& part) {
#pragma unroll
    for (int v = 0; v < vectors; ++v) {
      bits[v] = {};
      if (v * row_step < part.rows)
        bits[v] = *reinterpret_cast<const uint2*>(&part(v * row_step, 0));
    }
  }

  /// Prefetches the tile at the top left of `addend`, a cache line for each thread at a time.
  __device__ static void prefetch(const Matrix<const T>& addend) {
    constexpr int lines = F::tile.block_n / swizzle_cols;
    const int rows = addend.stride == 0 ? 1 : F::tile.block_m;
#pragma unroll 1
    for (int line = threadIdx.x; line < rows * lines; line += F::tile.threads()) {
      const Position at{line / lines, line % lines * swizzle_cols};
      if (addend.contains(at.row, at.col)) ptx::prefetch_global_l2(&addend(at.row, at.col));
    }
  }

  template <typename Partials>
  __device__ static void add_vectors(Partials& partials, const uint2 (&bits)[vectors]) {
    if (own().row >= F::tile.block_m) return;
#pragma unroll
    for (int v = 0; v < vectors; ++v) {
      float* at = partial_at(partials, own().row + v * row_step, own().col);
      const Vector<float> sum = load_vector(at);
      const float2 left = unpack<T>(bits[v].x);
      const float2 right = unpack<T>(bits[v].y);
      store_vector(at, {sum[0] + left.x, sum[1] + left.y, sum[2] + right.x, sum[3] + right.y});
    }
  }

  /// Adds an addend that is unaligned or ends within this thread's columns.
  template <typename Partials>
  __device__ static void add_elements(Partials& partials, const Matrix<const T>& part) {
#pragma unroll 1
    for (int row = 0; row < part.rows; row += row_step) {
      float* at = partial_at(partials, own().row + row, own().col);
#pragma unroll
      for (int e = 0; e < vec_width; ++e) {
        if (e < part.cols) at[e] += float(part(row, e));
      }
    }
  }

  const AddEpilogue<T>& epilogue_;
  Position corner_;
  int count_;
  uint2 held_[held ? 2 : 1][vectors];
};

/// Adds up the slices' partials, gates the sums and stores them. A gate is not linear, so with
/// split-K they go to the workspace as they are, each gate beside its up value.
template <typename F, typename T>
__device__ void store_gated(typename F::Shared& shared, const Params<T>& params,
                            const GateEpilogue& gate, Position corner, int split) {
  constexpr Tile tile = F::tile;
  Matrix<T> c = params.args.c;
  const int partials_row = split * c.rows + corner.row;
  c.cols /= 2;
  c = c.from(corner.row, corner.col / 2);
  const int vectors = min(c.rows, tile.block_m) * F::half_n / vec_width;
#pragma unroll 1
  for (int v = threadIdx.x; v < vectors; v += tile.threads()) {
    const Position at = vector_position<float>(v, F::half_n);
    if (at.col >= c.cols) continue;
    const auto sum = [&](int col) {
      return sum_vectors(partial_at(shared.partials[0], at.row, col), tile.block_m * tile.block_n,
                         tile.warps_k);
    };
    const Vector<float> g = sum(at.col);
    const Vector<float> u = sum(at.col + F::half_n);
    if (params.partials.data == nullptr) {
      store_rounded(c, at.row, at.col,
                    {gate(g[0], u[0]), gate(g[1], u[1]), gate(g[2], u[2]), gate(g[3], u[3])});
    } else {
      float* pairs = &params.partials(partials_row + at.row, corner.col + 2 * at.col);
      store_global(pairs, {g[0], u[0], g[1], u[1]});
      if (at.col + 2 < c.cols) store_global(pairs + vec_width, {g[2], u[2], g[3], u[3]});
    }
  }
}

/// With a gate, the C in `params` has the accumulator's 2N columns, of which N exist.
template <typename F, typename T = typename F::T>
__global__ void __launch_bounds__(F::tile.threads(), F::tile.blocks_per_sm())
    fused_kernel(Params<T> params, const __grid_constant__ EitherEpilogue<T> epilogue) {
  auto& shared = shared_memory<typename F::Shared>();
  const auto [corner, split, first_k, k_tiles, own, warp_k] = Work<F>(params);
  ptx::griddepcontrol_wait_and_launch_dependents();
  Addends<F> addends(epilogue.add, corner, split == 0);
  typename F::Accumulator acc = {};
  mainloop<F>(acc, shared, Source(params.args.a, corner.row, first_k),
              sources_of<F>(params.args.b, epilogue.gated, corner.col, first_k), k_tiles, own,
              warp_k * ptx::mma_k);
  __syncthreads();
  write_partials(shared.partials[warp_k], acc, own);
  __syncthreads();
  if (epilogue.gated) return store_gated<F>(shared, params, epilogue.gate, corner, split);
  addends.add_to(shared.partials[0]);  // A thread adds to the very partials that it reads next.
  store_sums<F>(shared, params, corner, split);
}

/// The second kernel of a gated split-K. Each thread adds up two gates and their up values.
template <typename T>
__global__ void __launch_bounds__(adding_partials::threads)
    gate_partials_kernel(Matrix<const float> partials, Matrix<T> c, int splits, Divisor row_pairs,
                         GateEpilogue gate) {
  const int index = blockIdx.x * adding_partials::threads + threadIdx.x;
  const int row = index / row_pairs;
  const int col = (index - row * ceil_div(c.cols, 2)) * 2;
  ptx::griddepcontrol_wait_and_launch_dependents();
  if (row >= c.rows) return;
  const Vector<float> sum = sum_vectors(&partials(row, 2 * col), c.rows * partials.stride, splits);
  c(row, col) = T(gate(sum[0], sum[1]));
  if (col + 1 < c.cols) c(row, col + 1) = T(gate(sum[2], sum[3]));
}

template <typename T>
Status gate_partials(const Matrix<float>& partials, const Matrix<T>& c, const GateEpilogue& gate,
                     const Context& context) {
  const int row_pairs = ceil_div(c.cols, 2);
  const Grid grid{ceil_div(c.rows * row_pairs, adding_partials::threads), adding_partials::threads,
                  0, 1, ptx::has_griddepcontrol(current_device().architecture)};
  return launch<gate_partials_kernel<T>>(grid, context, partials.read_only(), c,
                                         partials.rows / c.rows, Divisor(row_pairs), gate);
}

/// Returns the accumulator's columns, which are B's weights: 2N with a gate, and otherwise N.
template <typename T>
int weights_of(const FusedGemm<T>& args) {
  return args.b_is_kn ? args.b.cols : args.b.rows;
}

/// Launches the kernel for the plan's tile, which is `index` or a later one.
template <bool aligned, bool kn, int index = 0, typename T>
Status launch_fused(const Plan& plan, const FusedGemm<T>& args, const Context& context) {
  if constexpr (index < tiles.size()) {
    if (plan.tile != index) return launch_fused<aligned, kn, index + 1>(plan, args, context);
    if constexpr (is_fused(tiles[index], kn, aligned)) {
      using F = FusedForm<T, index, aligned, kn>;
      AnyGemm<T> product = args;
      product.c.cols = weights_of(args);
      const auto [params, grid] = divide<F>(plan.splits, product, context);
      const EitherEpilogue<T> epilogue(args.epilogue, args.c);
      const Status status = launch<fused_kernel<F>>(grid, context, params, epilogue);
      if (!status.ok() || params.partials.empty()) return status;
      return epilogue.gated ? gate_partials(params.partials, args.c, epilogue.gate, context)
                            : add_partials(params.partials, args.c, context);
    }
  }
  return Status::refused("no fused kernel was compiled for the plan's tile and this layout");
}

}  // namespace

template <typename T>
Status run_fused(const Plan& plan, const FusedGemm<T>& args, const Context& context) {
  if (const auto status = early_exit(args, context)) return *status;
  if (args.a.cols == 0) return Status::refused("the portable kernel needs a K above 0");
  const std::size_t workspace =
      usable_workspace(args, with_workspace_apart(context, args.epilogue));
  const Status status = check_splits(plan, args.c.rows, weights_of(args), workspace);
  if (!status.ok()) return status;
  const bool aligned = rows_half_aligned(args.a) && rows_half_aligned(args.b);
  if (!args.b_is_kn) {
    return aligned ? launch_fused<true, false>(plan, args, context)
                   : launch_fused<false, false>(plan, args, context);
  }
  // The up weights start in the middle of each row.
  const bool up_aligned = !args.epilogue.gated() || rows_half_aligned(args.b.from(0, args.c.cols));
  return aligned && up_aligned ? launch_fused<true, true>(plan, args, context)
                               : launch_fused<false, true>(plan, args, context);
}

template Status run_fused(const Plan&, const FusedGemm<fp16>&, const Context&);
template Status run_fused(const Plan&, const FusedGemm<bf16>&, const Context&);

}  // namespace ladder::portable
