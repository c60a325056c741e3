// Each stage of the Regressor, on a fit to 4,096 rows of as many features as the argument says.
#include <benchmark/benchmark.h>

#include "chainreg/regressor/regressor.hpp"
#include "chainreg/regressor/ridge.hpp"

namespace {

using namespace chainreg;
using namespace chainreg::regressor;

constexpr std::int64_t kRows = 4096;

struct Fitted {
  explicit Fitted(const benchmark::State& state) {
    for (std::int64_t t = 0; t < kRows; ++t) {
      std::vector<double>& x = rows.emplace_back(state.range(0));
      for (double& value : x) value = random.uniform();
      labels.push_back(std::sin(6 * x[0] * x[1]) + x.back() + 0.3 * random.uniform());
      window.append(x, labels.back(), 1);
    }
    places = window.places(0, kRows);
    for (int step = 0; step < 3; ++step) fit = design();
    targets = fit.labels().targets(window, places);
    z = fit.scaler().apply(window, places);
    corrector.adopt(fit, window, places, 1);
  }

  SmoothFit design() {
    return {window, 0, kRows, {window, places}, fit, Options{}.centers, random};
  }
  const std::vector<double>& next_row() { return rows[next++ % kRows]; }

  /// The normal equations, packed.
  std::vector<double> equations() {
    Ridge ridge(fit.basis().size());
    ridge.add_rows(fit.basis(), z.data(), fit.scaler().stride(), targets);
    for (const Group& group : fit.basis().groups()) ridge.add_penalty(group);
    std::vector<double> packed;
    ridge.pack(packed);
    return packed;
  }

  Random random{0};
  std::vector<std::vector<double>> rows;
  std::vector<double> labels;
  RowWindow window{kRows};
  std::vector<std::uint32_t> places;
  SmoothFit fit;
  Targets targets;
  Buffer<float> z;
  Corrector corrector{false};
  std::size_t next = 0;
};

/// Times `step`, which handles `rows` rows.
template <class Step>
void run(benchmark::State& state, std::int64_t rows, Step step) {
  for (auto _ : state) benchmark::DoNotOptimize(step());
  state.SetItemsProcessed(state.iterations() * rows);
}

void regressor_scaler(benchmark::State& state) {
  Fitted f(state);
  run(state, kRows, [&] { return Scaler(f.window, f.places, f.targets, {}).size(); });
}

void regressor_tame_range(benchmark::State& state) {
  Fitted f(state);
  run(state, kRows, [&] { return tame_range(f.window, f.places).high; });
}

void regressor_survey(benchmark::State& state) {
  Fitted f(state);
  run(state, 384, [&] { return f.fit.survey(f.window, Places(f.places).first(384)).misfit[0]; });
}

void regressor_packings(benchmark::State& state) {
  Fitted f(state);
  const std::size_t d = f.fit.scaler().size();
  const Sample sample{f.z, f.fit.scaler().stride(), std::vector<double>(384, 1.0)};
  const Spectrum metric = metric_spectrum(std::vector<double>(d * d), d, kRows);
  run(state, 1, [&] {
    return Basis(sample, metric, d, {99, 99, 99}, kRows, Options{}.centers, f.random).size();
  });
}

void regressor_features(benchmark::State& state) {
  Fitted f(state);
  Features features;
  run(state, 1,
      [&] { return f.fit.evaluate(&f.z[f.next++ % kRows * f.fit.scaler().stride()], features); });
}

void regressor_gram(benchmark::State& state) {
  Fitted f(state);
  run(state, kRows, [&] { return f.equations()[0]; });
  state.counters["features"] = static_cast<double>(f.fit.basis().size());
}

void regressor_solve(benchmark::State& state) {
  Fitted f(state);
  const std::vector<double> packed = f.equations();
  run(state, 1, [&] { return Ridge(f.fit.basis().size(), packed).solve(packed)[0]; });
}

void regressor_evidence(benchmark::State& state) {
  Fitted f(state);
  const std::vector<double> packed = f.equations();
  run(state, 1, [&] {
    std::vector<Group> groups = f.fit.basis().groups();
    return Ridge(f.fit.basis().size(), packed).tune(groups, kRows).noise;
  });
}

void regressor_local_fit(benchmark::State& state) {
  Fitted f(state);
  LocalFit local(f.fit.basis().finest());
  std::vector<Features> features(kRows);
  for (std::size_t i = 0; i < kRows; ++i) {
    const double value = f.fit.evaluate(&f.z[i * f.fit.scaler().stride()], features[i]);
    local.add(features[i], f.targets.values[i], f.targets.values[i] - value, 1);
  }
  run(state, 1, [&] { return local.estimate(features[f.next++ % 256], 0).mass; });
}

/// The cells, trackers, stacks and mixer.
void regressor_corrector_update(benchmark::State& state) {
  Fitted f(state);
  Forecast row{};
  f.corrector.forecast(f.fit, f.next_row(), row);
  run(state, 1, [&] {
    f.corrector.update(row, f.targets.values[f.next++ % kRows], 1);
    return f.next;
  });
}

void regressor_forecast(benchmark::State& state) {
  Fitted f(state);
  Forecast row{};
  run(state, 1, [&] {
    f.corrector.forecast(f.fit, f.next_row(), row);
    return row.value;
  });
}

void regressor_stream(benchmark::State& state) {
  Fitted f(state);
  run(state, kRows, [&] {
    Regressor model;
    for (std::size_t i = 0; i < kRows; ++i) model.learn(f.rows[i], f.labels[i], 1);
    return model.interval_radius(0.9);
  });
}

void widths(benchmark::internal::Benchmark* stage) { stage->Arg(8)->Arg(64); }

BENCHMARK(regressor_scaler)->Apply(widths);
BENCHMARK(regressor_tame_range)->Arg(2);
BENCHMARK(regressor_survey)->Apply(widths);
BENCHMARK(regressor_packings)->Apply(widths);
BENCHMARK(regressor_features)->Apply(widths);
BENCHMARK(regressor_gram)->Apply(widths);
BENCHMARK(regressor_solve)->Apply(widths);
BENCHMARK(regressor_evidence)->Apply(widths);
BENCHMARK(regressor_local_fit)->Apply(widths);
BENCHMARK(regressor_corrector_update)->Apply(widths);
BENCHMARK(regressor_forecast)->Apply(widths);
BENCHMARK(regressor_stream)->Apply(widths);

}  // namespace
