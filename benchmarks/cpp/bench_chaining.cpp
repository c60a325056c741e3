#include <benchmark/benchmark.h>

#include <cmath>
#include <numbers>
#include <random>
#include <vector>

#include "chainreg/chaining/net_chaining.hpp"
#include "chainreg/chaining/tree_chaining.hpp"

namespace chainreg {
namespace {

constexpr std::size_t kRows = 100'000;

/// Uniform rows, and a noisy sine of the first feature.
struct Stream {
  explicit Stream(std::size_t features) : width(features), x(kRows * features), y(kRows) {
    std::mt19937_64 random(0);
    std::uniform_real_distribution<double> uniform;
    for (double& value : x) value = uniform(random);
    for (std::size_t i = 0; i < kRows; ++i) {
      y[i] = std::sin(2 * std::numbers::pi * x[i * width]) / 2 + uniform(random) - 0.5;
    }
  }

  std::size_t width;
  std::vector<double> x;
  std::vector<double> y;
};

/// An iteration is one row: its forecast and its update. Rows come in blocks, as from the driver.
void learn_rows(benchmark::State& state, Learner& learner, const Stream& stream) {
  constexpr std::size_t kBlock = 250;
  const std::vector<double> ones(kBlock, 1.0);
  std::vector<double> forecasts(kBlock);
  for (std::size_t i = 0; state.KeepRunningBatch(kBlock); i = (i + kBlock) % kRows) {
    const Block rows{stream.x.data() + i * stream.width, kBlock, stream.width};
    learner.learn_block(rows, &stream.y[i], ones.data(), forecasts.data());
    benchmark::DoNotOptimize(forecasts.data());
  }
  state.SetItemsProcessed(state.iterations());
}

void tree_row(benchmark::State& state, const HolderClass& functions, double cell_scale,
              weights::Rule rule, std::size_t features) {
  TreeChaining::Options options;
  options.functions = functions;
  options.tuning.cell_scale = cell_scale;
  options.tree.rule = rule;
  options.width = features;
  options.horizon = kRows;
  TreeChaining learner(options);
  learn_rows(state, learner, Stream(features));
  const TreeShape shape = learner.shapes().back();
  state.counters["tanh"] = shape.experts() * static_cast<double>(shape.amplitudes().size());
}

constexpr double kTau = 2 * std::numbers::pi;
using enum weights::Rule;
BENCHMARK_CAPTURE(tree_row, practical, {1, kTau, {}}, 0.25, substitution, 1);
BENCHMARK_CAPTURE(tree_row, paper, {1, 1, {}}, 1, mean, 1);
BENCHMARK_CAPTURE(tree_row, two_features, {1, kTau, {}}, 0.25, substitution, 2);
BENCHMARK_CAPTURE(tree_row, twenty_features, {1, kTau, {}}, 0.25, substitution, 20);
BENCHMARK_CAPTURE(tree_row, smoothness_2, {2, 40, {kTau}}, 0.25, substitution, 1);
BENCHMARK_CAPTURE(tree_row, smoothness_3, {3, 250, {kTau, 40}}, 0.25, substitution, 1);

/// The functions |x - theta|, with range(0) roots and range(1) levels below them.
void net_row(benchmark::State& state) {
  Hierarchy hierarchy;
  std::vector<double> thetas;
  for (int k = 0; k <= state.range(1); ++k) {
    const auto size = static_cast<std::uint32_t>(state.range(0) << k);
    hierarchy.sizes.push_back(size);
    if (k > 0) hierarchy.increments.push_back(0.5 / size);
    for (std::uint32_t i = 0; i < size; ++i) {
      thetas.push_back((i + 0.5) / size);
      if (k > 0) hierarchy.parents.push_back(i / 2);
    }
  }
  hierarchy.evaluate = [thetas](Block rows, double* values) {
    for (std::size_t i = 0; i < rows.rows; ++i) {
      for (const double theta : thetas) *values++ = std::abs(rows[i][0] - theta);
    }
  };
  NetChaining::Options options;
  options.hierarchy = hierarchy;
  NetChaining learner(options);
  learn_rows(state, learner, Stream(1));
  state.counters["weights"] =
      static_cast<double>(hierarchy.roots() * (hierarchy.parents.size() + 1));
}
BENCHMARK(net_row)->Args({1024, 0})->Args({4, 6})->Args({16, 6});

}  // namespace
}  // namespace chainreg
