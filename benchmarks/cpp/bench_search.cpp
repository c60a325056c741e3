// The nearest-center search, beside nanoflann's dynamic index. An item is one query and one insert.
#include <benchmark/benchmark.h>

#include <chrono>
#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

#include "chainreg/search/center_index.hpp"
#include "chainreg/search/distance_kernels.hpp"

#if !defined(__clang__)
#pragma GCC diagnostic ignored \
    "-Wmaybe-uninitialized"  // nanoflann copies a tree before building it
#endif
#include <nanoflann.hpp>

namespace chainreg {
namespace {

/// Points of the unit cube, or of a smooth two-dimensional surface. Each is exact in float32, so
/// both indexes see the same points.
std::vector<float> make_points(std::size_t count, std::size_t dim, bool surface) {
  std::mt19937_64 random(count + dim);
  std::uniform_real_distribution<float> uniform;
  std::normal_distribution<float> normal(0, 2);
  std::vector<float> waves(3 * dim);
  for (float& coefficient : waves) coefficient = normal(random);
  std::vector<float> points(count * dim);
  for (std::size_t i = 0; i < count; ++i) {
    const float u = uniform(random);
    const float v = uniform(random);
    for (std::size_t k = 0; k < dim; ++k) {
      const float* wave = &waves[3 * k];
      points[i * dim + k] =
          surface ? std::sin(wave[0] * u + wave[1] * v + wave[2]) : uniform(random);
    }
  }
  return points;
}

/// The index grows from half to one and a half times the nominal size, which takes in its
/// rebuilds. Where queries are slow, only every `stride`-th point is queried, and the time of those
/// queries counts `stride` times.
struct Workload {
  explicit Workload(const benchmark::State& state)
      : centers(static_cast<std::size_t>(state.range(0))),
        dim(static_cast<std::size_t>(state.range(1))),
        stride(static_cast<std::size_t>(state.range(3))),
        points(make_points(centers * 3 / 2, dim, state.range(2) != 0)) {}

  template <class Index>
  void run(benchmark::State& state) const {
    using Clock = std::chrono::steady_clock;
    std::size_t checksum = 0;
    for ([[maybe_unused]] auto iteration : state) {
      Index index(*this);
      for (std::size_t i = 0; i < centers / 2; ++i) index.add(i);
      checksum = 0;
      Clock::duration sampled{};
      const auto start = Clock::now();
      for (std::size_t i = centers / 2; i < centers * 3 / 2; ++i) {
        if (stride == 1) {
          checksum += index.nearest(i);
        } else if (i % stride == 0) {
          const auto before = Clock::now();
          checksum += index.nearest(i);
          sampled += Clock::now() - before;
        }
        index.add(i);
      }
      const std::chrono::duration<double> total = Clock::now() - start + sampled * (stride - 1);
      state.SetIterationTime(total.count());
    }
    state.SetItemsProcessed(state.iterations() * state.range(0));
    state.counters["checksum"] = static_cast<double>(checksum);
  }

  std::size_t centers;
  std::size_t dim;
  std::size_t stride;
  std::vector<float> points;
};

class Ours {
 public:
  explicit Ours(const Workload& work)
      : dim_(work.dim),
        points_(work.points.begin(), work.points.end()),
        index_(Metric(std::vector<double>(dim_, 1), dim_)) {}

  void add(std::size_t i) { index_.add(point(i)); }
  std::size_t nearest(std::size_t i) { return index_.nearest(point(i), scratch_).index; }

 private:
  [[nodiscard]] std::span<const double> point(std::size_t i) const {
    return {&points_[i * dim_], dim_};
  }

  std::size_t dim_;
  std::vector<double> points_;
  CenterIndex index_;
  CenterIndex::Scratch scratch_;
};

/// With the dimension fixed at compile time and the distance that nanoflann advises for it.
template <int kDim>
class Nanoflann {
 public:
  explicit Nanoflann(const Workload& work)
      : points_(work.points.data()), index_(kDim, *this, {}, 2 * work.centers) {}

  void add(std::size_t i) {
    count_ = i + 1;
    index_.addPoints(static_cast<std::uint32_t>(i), static_cast<std::uint32_t>(i));
  }
  std::size_t nearest(std::size_t i) {
    std::size_t found = 0;
    float squared = 0;
    nanoflann::KNNResultSet<float> result(1);
    result.init(&found, &squared);
    index_.findNeighbors(result, points_ + i * kDim, {});
    return found;
  }

  [[nodiscard]] std::size_t kdtree_get_point_count() const { return count_; }
  [[nodiscard]] float kdtree_get_pt(std::size_t i, std::size_t k) const {
    return points_[i * kDim + k];
  }
  template <class Bounds>
  bool kdtree_get_bbox(Bounds& /*bounds*/) const {
    return false;
  }

 private:
  using Distance = std::conditional_t<(kDim <= 3), nanoflann::L2_Simple_Adaptor<float, Nanoflann>,
                                      nanoflann::L2_Adaptor<float, Nanoflann>>;

  const float* points_;
  std::size_t count_ = 0;
  nanoflann::KDTreeSingleIndexDynamicAdaptor<Distance, Nanoflann, kDim> index_;
};

void insert_query_ours(benchmark::State& state) { Workload(state).run<Ours>(state); }

void insert_query_nanoflann(benchmark::State& state) {
  const Workload work(state);
  if (work.dim == 2) work.run<Nanoflann<2>>(state);
  if (work.dim == 8) work.run<Nanoflann<8>>(state);
  if (work.dim == 32) work.run<Nanoflann<32>>(state);
}

void cases(benchmark::internal::Benchmark* family) {
  family->ArgNames({"centers", "dim", "surface", "stride"});
  family->UseManualTime()->Unit(benchmark::kMillisecond);
  for (const int dim : {2, 8, 32}) family->Args({1'000, dim, 0, 1});
  family->Args({100'000, 2, 0, 1})->Args({100'000, 8, 0, 8})->Args({100'000, 32, 0, 500});
  for (const int dim : {8, 32}) family->Args({100'000, dim, 1, 1});
}

BENCHMARK(insert_query_ours)->Apply(cases);
BENCHMARK(insert_query_nanoflann)->Apply(cases);

/// The bare float32 scan; its bytes a second show how near the caches' limit it runs.
void distance_scan(benchmark::State& state) {
  const auto count = static_cast<std::size_t>(state.range(0));
  const auto dim = static_cast<std::size_t>(state.range(1));
  const std::vector<float> points = make_points(count, dim, false);
  const Buffer<float> blocks(points.begin(), points.end());
  const auto& kernels = simd::kernels<DistanceKernels>();
  float squared = 0;
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(
        kernels.nearest(points.data(), blocks.data(), dim, count / kBlockPoints, &squared));
  }
  state.SetBytesProcessed(state.iterations() * std::ssize(blocks) * std::int64_t{sizeof(float)});
}

BENCHMARK(distance_scan)->ArgNames({"points", "dim"})->ArgsProduct({{1024, 100'000}, {2, 8, 32}});

}  // namespace
}  // namespace chainreg
