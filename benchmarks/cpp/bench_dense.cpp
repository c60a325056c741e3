#include <benchmark/benchmark.h>

#include "chainreg/linalg/dense.hpp"
#include "chainreg/support/buffer.hpp"

namespace {

void symmetric_eigen(benchmark::State& state) {
  const auto n = static_cast<std::size_t>(state.range(0));
  chainreg::Buffer<double> a(n * n), values(n), vectors(n * n);
  for (std::size_t i = 0; i < n * n; ++i) a[i] = 1.0 / static_cast<double>(1 + i / n + i % n);
  for (auto _ : state) {
    benchmark::DoNotOptimize(
        chainreg::dense().symmetric_eigen(n, a.data(), values.data(), vectors.data()));
  }
}
BENCHMARK(symmetric_eigen)->Arg(10)->Arg(100)->Arg(300);

}  // namespace
