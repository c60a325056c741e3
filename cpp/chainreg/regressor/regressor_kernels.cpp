#include "chainreg/regressor/kernels.hpp"
#include "chainreg/regressor/selection.hpp"
#include "chainreg/search/distance_blocks.hpp"
#include "chainreg/simd/vector.hpp"

namespace chainreg::regressor {
namespace {

using simd::Doubles;
using simd::kDoubles;

Doubles load_widened(const float* from) {
#if defined(__AVX512F__)
  return _mm512_cvtps_pd(_mm256_loadu_ps(from));
#elif defined(__AVX2__)
  return _mm256_cvtps_pd(_mm_loadu_ps(from));
#else
  return Doubles{from[0], from[1]};
#endif
}

/// The distance, capped where the kernels are as good as 0, which keeps them from going subnormal.
Floats radius(Floats squared) { return simd::sqrt(simd::min(squared, splat(900.0F))); }

void squash(float* values, size_t padded_count) {
  for (size_t j = 0; j < padded_count; j += kFloats) {
    const Floats v = load(values + j);
    store(values + j, v / simd::sqrt(simd::sqrt(1.0F + v * v * (1.0F / 12))));
  }
}

void project(Columns map, const float* z, float* out) {
  for (size_t j = 0; j < map.stride; j += kFloats) {
    Floats sum{};
    for (size_t k = 0; k < map.dim; ++k)
      sum = simd::fma(splat(z[k]), load(map.data + k * map.stride + j), sum);
    store(out + j, sum);
  }
}

template <size_t N>
[[gnu::always_inline]] inline void store_distances(Columns points, const float* point, float* out) {
  Floats sums[N];
  simd::squared_distances(points.data, points.stride, point, points.dim, sums);
  for (size_t v = 0; v < N; ++v) store(out + v * kFloats, sums[v]);
}

void distances(Columns points, const float* point, float* out) {
  size_t j = 0;
  const auto from = [&] { return Columns{points.data + j, points.dim, points.stride}; };
  for (; j + 3 * kPad <= points.stride; j += 3 * kPad)
    store_distances<3 * kVectors>(from(), point, out + j);
  if (j + 2 * kPad == points.stride) store_distances<2 * kVectors>(from(), point, out + j);
  if (j + kPad == points.stride) store_distances<kVectors>(from(), point, out + j);
}

void block_distances(const float* pool, const std::uint32_t* blocks, size_t count, size_t dim,
                     const float* point, float* out) {
  for (size_t b = 0; b < count; ++b) {
    store_distances<kVectors>({pool + blocks[b] * dim * kPad, dim, kPad}, point, out + b * kPad);
  }
}

void locate(Columns centers, const float* rotated, const float* stretches, float* point,
            float* out) {
  for (size_t k = 0; k < centers.dim; k += kFloats)
    store(point + k, load(rotated + k) * load(stretches + k));
  distances(centers, point, out);
}

// Two short loops overlap their iterations better than one long chain of dependent steps.
void matern(const float* squared, size_t padded_count, float* out) {
  for (size_t j = 0; j < padded_count; j += kFloats) store(out + j, -radius(load(squared + j)));
  for (size_t j = 0; j < padded_count; j += kFloats) {
    const Floats exponent = load(out + j);
    store(out + j, (1.0F - exponent) * simd::exp(exponent));
  }
}

void matern_gradient(Columns centers, const float* point, const float* squared,
                     const double* weights, size_t count, float* out) {
  alignas(64) float slopes[kMaxRanked];
  for (size_t j = padded(count) - kPad; j < padded(count); j += kFloats)
    store(slopes + j, Floats{});
  for (size_t j = 0; j < count; ++j) slopes[j] = static_cast<float>(weights[j]);
  for (size_t j = 0; j < padded(count); j += kFloats) {
    store(slopes + j, simd::exp(-radius(load(squared + j))) * load(slopes + j));
  }
  for (size_t k = 0; k < centers.dim; ++k) {
    Floats sum{};
    for (size_t j = 0; j < padded(count); j += kFloats) {
      sum =
          simd::fma(load(slopes + j), load(centers.data + k * centers.stride + j) - point[k], sum);
    }
    out[k] = simd::sum(sum);
  }
}

void shrink_gaps(const float* squared, const float* weights, size_t padded_count, float* gaps,
                 float* mass) {
  for (size_t b = 0; b < padded_count / kPad; ++b) {
    Floats sum{};
    for (size_t j = b * kPad; j < (b + 1) * kPad; j += kFloats) {
      const Floats gap = simd::min(simd::sqrt(load(squared + j)), load(gaps + j));
      store(gaps + j, gap);
      sum = simd::fma(gap, load(weights + j), sum);
    }
    mass[b] = simd::sum(sum);
  }
}

double dot(const float* features, const double* weights, size_t count) {
  Doubles even{};
  Doubles odd{};
  size_t j = 0;
  for (; j + 2 * kDoubles <= count; j += 2 * kDoubles) {
    even = simd::fma(load_widened(features + j), load(weights + j), even);
    odd = simd::fma(load_widened(features + j + kDoubles), load(weights + j + kDoubles), odd);
  }
  if (j + kDoubles <= count) {
    even = simd::fma(load_widened(features + j), load(weights + j), even);
    j += kDoubles;
  }
  if (j > 0) {  // the last whole vector, less the lanes already counted
    const size_t last = count - kDoubles;
    const auto fresh = simd::lane_numbers<simd::Longs>() >= static_cast<std::int64_t>(j - last);
    return simd::sum(even + odd +
                     (fresh ? load_widened(features + last) * load(weights + last) : Doubles{}));
  }
  double rest = 0;
  for (; j < count; ++j) rest += features[j] * weights[j];
  return rest;
}

void widen(const float* values, size_t count, double scale, double* out) {
#pragma omp simd
  for (size_t j = 0; j < count; ++j) out[j] = scale * values[j];
}

/// A block's rows in the order of their pieces on one axis.
struct Pieces {
  std::uint16_t starts[kMaxKnots + 2]{};
  std::uint16_t rows[kBlockRows];
  double left[kBlockRows];
  double right[kBlockRows];
};

/// N vectors of columns. A knot's sums stay in registers through the pieces on both its sides.
template <size_t N>
void add_pieces(const Pieces& pieces, const double* rows, size_t width, size_t knots,
                double* sums) {
  Doubles left[N]{};
  for (size_t knot = 0; knot < knots; ++knot, sums += width) {
    Doubles right[N]{};
    for (size_t i = pieces.starts[knot]; i < pieces.starts[knot + 1]; ++i) {
#pragma GCC unroll 16
      for (size_t v = 0; v < N; ++v) {
        const Doubles values = load(rows + pieces.rows[i] * width + v * kDoubles);
        left[v] = simd::fma(splat(pieces.left[i]), values, left[v]);
        right[v] = simd::fma(splat(pieces.right[i]), values, right[v]);
      }
    }
#pragma GCC unroll 16
    for (size_t v = 0; v < N; ++v) {
      store(sums + v * kDoubles, load(sums + v * kDoubles) + left[v]);
      left[v] = right[v];
    }
  }
}

void add_hat_products(const Hat* hats, size_t hat_stride, const double* scales, const double* rows,
                      size_t count, size_t width, size_t knots, double* sums) {
  Pieces pieces;
  for (size_t i = 0; i < count; ++i) ++pieces.starts[hats[i * hat_stride].knot + 2];
  for (size_t knot = 0; knot < knots; ++knot) pieces.starts[knot + 2] += pieces.starts[knot + 1];
  for (size_t i = 0; i < count; ++i) {
    const Hat hat = hats[i * hat_stride];
    const size_t at = pieces.starts[hat.knot + 1]++;
    pieces.rows[at] = i;
    pieces.right[at] = scales[i] * hat.fraction;
    pieces.left[at] = scales[i] - pieces.right[at];
  }
  constexpr size_t kWide = kDoubles == 8 ? 14 : 6;  // twice this many registers, and a few spare
  size_t j = 0;
  for (; j + kWide * kDoubles <= width; j += kWide * kDoubles)
    add_pieces<kWide>(pieces, rows + j, width, knots, sums + j);
  for (; j + 4 * kDoubles <= width; j += 4 * kDoubles)
    add_pieces<4>(pieces, rows + j, width, knots, sums + j);
  for (; j < width; j += 2 * kDoubles) add_pieces<2>(pieces, rows + j, width, knots, sums + j);
}

void discounted_outer(double* matrix, const double* v, size_t count, size_t stride, double keep,
                      double weight) {
  for (size_t i = 0; i < count; ++i, matrix += stride) {
    const Doubles scale = splat(weight * v[i]);
    for (size_t j = 0; j < stride; j += kDoubles) {
      store(matrix + j, simd::fma(scale, load(v + j), keep * load(matrix + j)));
    }
  }
}

// Gauss-Jordan elimination, a whole column at a time. The last column is the right-hand side.
void krige(Columns points, const float* squared, const float* noise, float gain, float* weights) {
  static_assert(kNeighbors == kPad);
  alignas(64) float system[kNeighbors + 1][kNeighbors];
  for (size_t v = 0; v < kNeighbors; v += kFloats) {
    Floats sums[kNeighbors + 1];
#pragma GCC unroll 16
    for (size_t j = 0; j < kNeighbors; ++j) sums[j] = Floats{};
    sums[kNeighbors] = load(squared + v);
    for (size_t k = 0; k < points.dim; ++k) {
      const float* coordinates = points.data + k * points.stride;
#pragma GCC unroll 16
      for (size_t j = 0; j < kNeighbors; ++j) {
        const Floats gap = load(coordinates + v) - coordinates[j];
        sums[j] = simd::fma(gap, gap, sums[j]);
      }
    }
#pragma GCC unroll 17
    for (size_t j = 0; j <= kNeighbors; ++j) store(&system[j][v], -radius(gain * sums[j]));
    for (auto& column : system) store(&column[v], simd::exp(load(&column[v])));
  }
  float inverses[kNeighbors];
#pragma GCC unroll 16
  for (size_t pivot = 0; pivot < kNeighbors; ++pivot) {
    inverses[pivot] = 1 / (system[pivot][pivot] + noise[pivot]);
    Floats multiples[kVectors];
    for (size_t v = 0; v < kVectors; ++v) {
      const Ints lanes = simd::lane_numbers<Ints>() + static_cast<int>(v * kFloats);
      const Floats column = load(&system[pivot][v * kFloats]) * -inverses[pivot];
      multiples[v] = lanes == static_cast<int>(pivot) ? Floats{} : column;
    }
    for (size_t j = pivot + 1; j <= kNeighbors; ++j) {
      const Floats entry = splat(system[j][pivot]);
      for (size_t v = 0; v < kVectors; ++v) {
        store(&system[j][v * kFloats],
              simd::fma(multiples[v], entry, load(&system[j][v * kFloats])));
      }
    }
  }
  for (size_t j = 0; j < kNeighbors; ++j) weights[j] = system[kNeighbors][j] * inverses[j];
}

constexpr Kernels kTable{squash, project,         distances,        block_distances,  locate,
                         matern, matern_gradient, shrink_gaps,      smallest,         nearest,
                         dot,    widen,           add_hat_products, discounted_outer, krige};

}  // namespace

template <>
const Kernels& Kernels::at<simd::kLevel>() {
  return kTable;
}

}  // namespace chainreg::regressor
