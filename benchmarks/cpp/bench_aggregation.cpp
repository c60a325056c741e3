// A row of each aggregator, and the exponential-weights unit, against the number of experts.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <random>
#include <vector>

#include "chainreg/aggregation/aggregator.hpp"
#include "chainreg/weights/exponential_weights.hpp"
#include "chainreg/weights/multi_variable_eg.hpp"

namespace chainreg {
namespace {

using aggregation::Method;
using aggregation::Options;
using weights::Rule;

constexpr std::size_t kRows = 256;

std::vector<double> draw(std::size_t n, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<double> values(n);
  std::ranges::generate(values, [&] { return std::uniform_real_distribution(-1.0, 1.0)(random); });
  return values;
}

void aggregator_learn(benchmark::State& state, const Options& options) {
  const auto experts = static_cast<std::size_t>(state.range(0));
  const std::vector<double> x = draw(kRows * experts, 0);
  const std::vector<double> y = draw(kRows, 1);
  aggregation::Aggregator aggregator(options);
  std::size_t row = 0;
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(aggregator.learn({&x[row * experts], experts}, y[row], 1));
    row = (row + 1) % kRows;
  }
}

void weights_combine(benchmark::State& state, Rule rule) {
  const auto experts = static_cast<std::size_t>(state.range(0));
  const std::vector<double> losses = draw(experts, 0);
  const std::vector<double> forecasts = draw(experts, 1);
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(weights::combine(rule, losses, forecasts, 1));
  }
}

void multi_variable_eg_update(benchmark::State& state) {
  constexpr std::size_t kBlocks = 16;
  const auto size = static_cast<std::size_t>(state.range(0));
  MultiVariableEG eg({std::vector(kBlocks, size), std::vector(kBlocks, 1.0)});
  const std::vector<double> gradient = draw(kBlocks * size, 0);
  double sign = 1;
  for ([[maybe_unused]] auto _ : state) {
    eg.update(gradient, sign);
    sign = -sign;
  }
}

void expert_counts(benchmark::internal::Benchmark* benchmark) {
  benchmark->Arg(3)->Arg(8)->Arg(100)->Arg(1000);
}

const Options kSubstitution{
    .gradient_trick = false, .y_range = Range{-1, 1}, .rule = Rule::substitution};

BENCHMARK_CAPTURE(aggregator_learn, ewa, Options{.gradient_trick = false})->Apply(expert_counts);
BENCHMARK_CAPTURE(aggregator_learn, ewa_substitution, kSubstitution)->Apply(expert_counts);
BENCHMARK_CAPTURE(aggregator_learn, eg, Options{})->Apply(expert_counts);
BENCHMARK_CAPTURE(aggregator_learn, fixed_share, Options{Method::fixed_share})
    ->Apply(expert_counts);
BENCHMARK_CAPTURE(aggregator_learn, boa, Options{Method::boa})->Apply(expert_counts);
BENCHMARK_CAPTURE(aggregator_learn, ml_poly, Options{Method::ml_poly})->Apply(expert_counts);
BENCHMARK_CAPTURE(weights_combine, mean, Rule::mean)->Apply(expert_counts);
BENCHMARK_CAPTURE(weights_combine, substitution, Rule::substitution)->Apply(expert_counts);
BENCHMARK(multi_variable_eg_update)->Apply(expert_counts);

}  // namespace
}  // namespace chainreg
