// The packing learners without Python, and the kernel of the gradient outer product.
#include <benchmark/benchmark.h>

#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

#include "chainreg/packing/ellipsoid_packing.hpp"
#include "chainreg/packing/learned_metric_packing.hpp"

namespace chainreg {
namespace {

constexpr PackingOptions kPractical{
    .radius_rule = RadiusRule::kBalanced, .follow_spread = true, .prior = true};
constexpr GradientOptions kGradient{.bandwidth_scale = 1.5,
                                    .step_scale = 0.25,
                                    .gate_radius = 1,
                                    .gate_count = 5,
                                    .gradient_rows = 200};

/// Uniform rows, labeled by a noisy function of two features.
struct Stream {
  explicit Stream(const benchmark::State& state) {
    std::mt19937_64 random(0);
    std::uniform_real_distribution<double> uniform;
    for (std::int64_t row = 0; row < state.range(0); ++row) {
      for (std::int64_t k = 0; k < state.range(1); ++k) x.push_back(uniform(random));
      y.push_back(std::sin(4 * x.back()) * x[x.size() - 2] + uniform(random) / 4);
    }
  }

  [[nodiscard]] Samples samples() const { return {.x = x, .y = y}; }

  std::vector<double> x;
  std::vector<double> y;
};

template <class Make>
void learn_stream(benchmark::State& state, Make make) {
  const Stream stream(state);
  for ([[maybe_unused]] auto iteration : state) {
    auto learner = make();
    for (std::size_t i = 0; i < stream.y.size(); ++i) {
      benchmark::DoNotOptimize(learner.learn(stream.samples().row(i), stream.y[i], 1));
    }
  }
  state.SetItemsProcessed(state.iterations() * state.range(0));
}

void ellipsoid_packing(benchmark::State& state) {
  learn_stream(state, [] { return EllipsoidPacking({}, {}, kPractical); });
}

/// With one candidate for each constant, so without trials.
void learned_metric_packing(benchmark::State& state) {
  const PhaseOptions options{.packing = kPractical,
                             .metric = {.gradient = kGradient,
                                        .standardize = true,
                                        .relative_spectrum = true,
                                        .floor_exponent = 1},
                             .replay = true};
  learn_stream(state, [&] { return LearnedMetricPacking({}, options); });
}

/// An item is one coordinate of one pair of a gradient row and a sample.
void gradient_estimate(benchmark::State& state) {
  const Stream stream(state);
  const std::vector<double> scales =
      standard_scales(feature_variations(stream.samples()), kGradient.bandwidth(stream.samples()));
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(gradient_outer_product(stream.samples(), scales, kGradient));
  }
  state.SetItemsProcessed(state.iterations() * std::ssize(stream.x) * 200);
}

void sizes(benchmark::internal::Benchmark* family) {
  family->ArgNames({"rows", "dim"})->ArgsProduct({{20'000}, {2, 8, 32}});
  family->Unit(benchmark::kMillisecond);
}

BENCHMARK(ellipsoid_packing)->Apply(sizes);
BENCHMARK(learned_metric_packing)->Apply(sizes);
BENCHMARK(gradient_estimate)->Apply(sizes);

}  // namespace
}  // namespace chainreg
