#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

#include "chainreg/weights/exponential_weights.hpp"
#include "chainreg/weights/multi_variable_eg.hpp"

using chainreg::weights::Rule;
namespace weights = chainreg::weights;

namespace {

// Exactly n long, so that the sanitizer sees any access past the end.
std::vector<double> draw(std::mt19937_64& random, std::size_t n, double low, double high) {
  std::vector<double> values(n);
  std::ranges::generate(values, [&] { return std::uniform_real_distribution(low, high)(random); });
  return values;
}

std::vector<double> normalized(std::vector<double> values) {
  const double total = std::accumulate(values.begin(), values.end(), 0.0);
  for (double& value : values) value /= total;
  return values;
}

void check_close(const std::vector<double>& actual, const std::vector<double>& expected) {
  for (std::size_t i = 0; i < expected.size(); ++i)
    CHECK(std::abs(actual[i] - expected[i]) < 1e-13);
}

}  // namespace

TEST_CASE("softmax and the fixed-share step follow their formulas at every length") {
  std::mt19937_64 random(0);
  for (std::size_t n = 1; n <= 35; ++n) {
    const auto scores = draw(random, n, -5, 5);
    for (const double scale : {-2.0, 0.0, 0.7}) {
      std::vector<double> expected(n);
      std::vector<double> actual(n);
      std::ranges::transform(scores, expected.begin(),
                             [&](double s) { return std::exp(scale * s); });
      weights::softmax(scores, scale, actual);
      check_close(actual, normalized(expected));
    }
    auto shares = normalized(draw(random, n, 0.1, 1));
    auto expected = shares;
    for (std::size_t i = 0; i < n; ++i) expected[i] *= std::exp(-0.5 * scores[i]);
    expected = normalized(expected);
    for (double& share : expected) share = 0.9 * share + 0.1 / static_cast<double>(n);
    weights::fixed_share(shares, scores, 0.5, 0.1);
    check_close(shares, expected);
  }
}

TEST_CASE("extreme scores give finite weights") {
  std::vector<double> out(3);
  weights::softmax(std::vector{1e300, -1e300, 1e300}, 1e5, out);
  CHECK(out == std::vector{0.5, 0.0, 0.5});
  std::vector shares{0.0, 1.0};
  weights::fixed_share(shares, std::vector{0.0, 1e9}, 1, 0.5);
  CHECK(shares == std::vector{0.25, 0.75});
}

TEST_CASE("each rule loses no more than the mix loss") {
  std::mt19937_64 random(1);
  constexpr double kBound = 3;
  for (std::size_t trial = 0; trial < 300; ++trial) {
    const std::size_t n = 1 + trial % 19;
    const auto losses = draw(random, n, 1e4, 1e4 + 100);
    const auto forecasts = draw(random, n, -kBound, kBound);
    for (const Rule rule : {Rule::mean, Rule::substitution}) {
      const double rate = weights::mixable_rate(rule, kBound);
      const double forecast = weights::combine(rule, losses, forecasts, kBound);
      std::vector<double> w(n);
      weights::softmax(losses, -rate, w);
      for (const double y : {-kBound, 0.4, kBound}) {
        std::vector<double> round(n);
        weights::add_square_losses(round, forecasts, y);
        double mix = 0;
        for (std::size_t i = 0; i < n; ++i) mix += w[i] * std::exp(-rate * round[i]);
        CHECK((y - forecast) * (y - forecast) <= -std::log(mix) / rate + 1e-12);
      }
    }
  }
}

TEST_CASE("a saved MultiVariableEG loads only into the same shape") {
  chainreg::MultiVariableEG eg({.sizes = {2, 3}, .gradient_bounds = {1, 2}});
  eg.update(std::vector{1.0, 0.0, -1.0, 0.5, 1.0}, 0.5);
  chainreg::MultiVariableEG same({.sizes = {2, 3}, .gradient_bounds = {1, 2}});
  chainreg::load_state(same, chainreg::save_state(eg));
  CHECK(std::ranges::equal(same.weights(), eg.weights()));
  chainreg::MultiVariableEG other({.sizes = {2, 4}, .gradient_bounds = {1, 2}});
  CHECK_THROWS_AS(chainreg::load_state(other, chainreg::save_state(eg)), chainreg::DamagedState);
}
