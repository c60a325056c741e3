#include <doctest/doctest.h>

#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "chainreg/aggregation/aggregator.hpp"

using chainreg::aggregation::Aggregator;
using chainreg::aggregation::Method;

namespace {

constexpr double kAsleep = std::numeric_limits<double>::quiet_NaN();
constexpr Method kMethods[] = {Method::hedge, Method::fixed_share, Method::boa, Method::ml_poly};

}  // namespace

TEST_CASE("a row that grows is a row whose later experts slept, through saves and loads") {
  for (const Method method : kMethods) {
    std::mt19937_64 random(0);
    std::normal_distribution<double> normal;
    Aggregator full({.method = method});
    chainreg::State saved = chainreg::save_state(full);
    for (std::size_t t = 0; t < 100; ++t) {
      Aggregator growing({.method = method});
      chainreg::load_state(growing, saved);
      std::vector<double> row(1 + t / 4);
      for (double& p : row) p = normal(random) > 1 ? kAsleep : normal(random);
      std::vector<double> whole = row;
      whole.resize(25, kAsleep);
      const double y = normal(random);
      double in_block = 0;
      growing.predict_block({row.data(), 1, row.size()}, &in_block);
      CHECK(growing.learn(row, y, 1) == in_block);
      CHECK(full.learn(whole, y, 1) == in_block);
      saved = chainreg::save_state(growing);
    }
  }
}

TEST_CASE("an aggregator refuses a state with any array cut short") {
  for (const Method method : kMethods) {
    Aggregator trained({.method = method});
    trained.learn(std::vector{1.0, 2.0, 4.0}, 2, 1);
    const chainreg::State saved = chainreg::save_state(trained);
    for (const auto& [name, entry] : saved) {
      if (!std::holds_alternative<chainreg::StoredArray>(entry)) continue;
      chainreg::State damaged = saved;
      std::get<chainreg::StoredArray>(damaged[name]).bytes.resize(3 * sizeof(double));
      Aggregator fresh({.method = method});
      CHECK_THROWS_AS(chainreg::load_state(fresh, damaged), chainreg::DamagedState);
    }
  }
}
