#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "chainreg/linalg/dense.hpp"
#include "chainreg/regressor/regressor.hpp"

using namespace chainreg;
using namespace chainreg::regressor;

TEST_CASE("smallest and nearest agree with a stable sort, also on ties") {
  Random random(1);
  for (std::size_t count = kPad; count <= 400; count += kPad) {
    for (const std::size_t distinct : {1, 3, 100000}) {
      std::vector<float> values(count);
      for (float& value : values) value = static_cast<float>(random.below(distinct));
      std::vector<std::uint32_t> order(count);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::sort(order, {}, [&](std::uint32_t i) { return std::pair(values[i], i); });
      CHECK(kernels().nearest(values.data(), count) == order[0]);
      for (const std::size_t k : {1, 3, 16}) {
        std::array<std::uint32_t, kNeighbors> found{};
        kernels().smallest(values.data(), count, k, found.data());
        CHECK(std::equal(found.begin(), found.begin() + k, order.begin()));
      }
    }
  }
}

TEST_CASE("dot counts each entry once, at every length") {
  for (std::size_t count = 0; count < 40; ++count) {
    const std::vector<float> ones(count, 1);
    std::vector<double> weights(count);
    std::iota(weights.begin(), weights.end(), 1);
    CHECK(2 * kernels().dot(ones.data(), weights.data(), count) ==
          static_cast<double>(count * (count + 1)));
  }
}

TEST_CASE("the kriging weights solve their system") {
  Random random(2);
  std::array<float, kNeighbors> line{}, squared{}, noise{}, weights{};
  for (std::size_t i = 0; i < kNeighbors; ++i) {
    line[i] = static_cast<float>(random.uniform());
    squared[i] = line[i] * line[i];
    noise[i] = static_cast<float>(0.1 + random.uniform());
  }
  kernels().krige({line.data(), 1, kNeighbors}, squared.data(), noise.data(), 4, weights.data());
  for (std::size_t i = 0; i < kNeighbors; ++i) {
    double sum = noise[i] * weights[i];
    for (std::size_t j = 0; j < kNeighbors; ++j)
      sum += std::exp(-2 * std::abs(line[i] - line[j])) * weights[j];
    CHECK(sum == doctest::Approx(std::exp(-2 * line[i])).epsilon(1e-5));
  }
}

TEST_CASE("a Gram matrix is factored and solved in place, within a larger one") {
  std::array<double, 4> vectors{2, 1, 0, 3};
  std::array<double, 6> sum{0, 0, -1, 0, 0, -1};
  const Submatrix view{sum.data(), 2, 2, 3};
  CHECK_FALSE(dense().factor(view));
  dense().add_gram(view, {vectors.data(), 2, 2, 2});
  REQUIRE(dense().factor(view));
  CHECK(sum == std::array<double, 6>{2, 1, -1, 0, 3, -1});
  std::array<double, 2> b{8, 22};
  dense().solve(view, b.data());
  CHECK(b == std::array<double, 2>{1, 2});
}

TEST_CASE("the window keeps the latest rows as columns turn from constants to flags to numbers") {
  RowWindow window(4);
  const std::vector<std::vector<double>> rows{{0}, {0}, {1}, {0, 7}, {kMissing, 7}, {2.5, 7}};
  for (const auto& row : rows) window.append(row, 0, 1);
  CHECK(window.begin() == 2);
  std::array<double, 4> column{};
  window.read(0, window.places(2, 6), column.data());
  CHECK(std::ranges::equal(column, std::array{1.0, 0.0, kMissing, 2.5}, same));
  window.read(1, window.places(2, 6), column.data());
  CHECK(std::ranges::equal(column, std::array{kMissing, 7.0, 7.0, 7.0}, same));
}

TEST_CASE("the fence stops two outliers and lets a third pass") {
  Extremes extremes;
  for (int i = 0; i < 10; ++i) extremes.add(i);
  for (const double expected : {8.0, 9.0, 1e6}) {
    extremes.add(1e6);
    CHECK(extremes.fenced(1e6) == expected);
  }
}

TEST_CASE("the tame range crosses small gaps, and counts an outage as one label") {
  RowWindow window(256);
  for (int i = 0; i < 40; ++i) window.append({}, i % 10, 1);
  for (int i = 0; i < 100; ++i) window.append({}, -9999, 1);
  for (const double label : {50.0, 400.0, 1e6}) window.append({}, label, 1);
  const std::vector<std::uint32_t> places = window.places(0, window.end());
  const LabelRange tame = tame_range(window, places);
  CHECK(tame.low == 0);
  CHECK(tame.high == 400);
  CHECK(wild_runs(tame, window, places) == std::vector<std::size_t>{40, 142});
}

TEST_CASE("the alarm ignores an outlier and sounds 12 rows into a change") {
  LossAlarm alarm;
  for (int i = 0; i < 2000; ++i) REQUIRE_FALSE(alarm.observe(i == 500 ? 1000 : 1));
  int rows = 1;
  while (rows < 100 && !alarm.observe(10)) ++rows;
  CHECK(rows >= alarm.delay());
  CHECK(rows < 20);
}

TEST_CASE("a challenger is due only after the loss or the inputs have moved") {
  DriftWatch watch(200, {.loss = 1, .gap = 1}, false);
  const auto challengers = [&](double loss, double gap) {
    int count = 0;
    for (int i = 0; i < 1000; ++i) count += watch.observe(loss, gap) ? 1 : 0;
    return count;
  };
  CHECK(challengers(1.05, 1) == 0);
  CHECK(challengers(1.5, 1) == 3);
  CHECK(challengers(1.5, 2) == 3);
  CHECK(challengers(1.5, 2) == 0);
}

TEST_CASE("Regressor resumes exactly through phases, changes and rows that grow") {
  const Options options{.autoregressive = true, .max_rows = 128, .centers = 40};
  Regressor unbroken(options);
  Regressor resumed(options);
  Random random(3);
  for (std::size_t t = 0; t < 1200; ++t) {
    std::vector<double> x(t < 300 ? t / 100 : 40);
    for (double& value : x) value = random.uniform() < 0.05 ? kMissing : random.uniform();
    const double y = (t < 700 ? 0 : 20) + random.uniform();
    const double w = 0.5 + random.uniform();
    REQUIRE(resumed.learn(x, y, w) == unbroken.learn(x, y, w));
    if (t % 37 == 0) load_state(resumed, save_state(resumed));
  }
  CHECK(unbroken.predict(std::vector<double>(40, 0.5)) == doctest::Approx(20.5).epsilon(0.05));
}
