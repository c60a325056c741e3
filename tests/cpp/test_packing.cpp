#include <doctest/doctest.h>

#include <cmath>
#include <random>
#include <vector>

#include "chainreg/packing/ellipsoid_packing.hpp"
#include "chainreg/packing/learned_metric_packing.hpp"

namespace chainreg {
namespace {

TEST_CASE("the paper's radius jumps up with the effective rank, and the balanced one does not") {
  const std::vector<double> spectrum{1, 0.01};
  const RadiusSchedule paper(spectrum, RadiusRule::kPaper, 1);
  CHECK(paper.radius(1) == 1);
  CHECK(paper.effective_rank(99) == 1);
  CHECK(paper.effective_rank(101) == 2);
  CHECK(paper.radius(99) == doctest::Approx(0.100504));
  CHECK(paper.radius(101) == doctest::Approx(0.214730));
  const RadiusSchedule balanced(spectrum, RadiusRule::kBalanced, 1);
  CHECK(balanced.radius(99) == doctest::Approx(0.100504));
  CHECK(balanced.radius(101) == doctest::Approx(std::cbrt(0.1 / 101)));
}

TEST_CASE("a learned metric finds the feature that matters, and survives a save at any row") {
  const PhaseOptions options{
      .packing = {.radius_rule = RadiusRule::kBalanced, .follow_spread = true, .prior = true},
      .metric = {.gradient = {.gate_radius = 1, .gate_count = 5, .gradient_rows = 50},
                 .standardize = true,
                 .relative_spectrum = true,
                 .spectrum_powers = {1, 2},
                 .radius_scales = {1, 0.5}},
      .replay = true,
      .max_rows = 300};
  LearnedMetricPacking learner({}, options);
  LearnedMetricPacking resumed({}, options);
  std::mt19937_64 random(3);
  std::normal_distribution<double> normal;
  std::vector<double> x(3);
  for (int t = 0; t < 1100; ++t) {
    for (double& value : x) value = normal(random);
    if (t % 7 == 0) load_state(resumed, save_state(learner));
    REQUIRE(learner.learn(x, std::tanh(x[1]), 1) == resumed.learn(x, std::tanh(x[1]), 1));
  }
  CHECK(save_state(learner) == save_state(resumed));
  CHECK(learner.importances()[1] > 0.6);
}

TEST_CASE("a rollback between a forecast and its update changes nothing") {
  EllipsoidPacking rolled_back({}, {}, {.radius_scale = 1e-6});
  EllipsoidPacking plain({}, {}, {.radius_scale = 1e-6});
  std::mt19937_64 random(4);
  std::normal_distribution<double> normal;
  for (int t = 0; t < 1500; ++t) {
    const std::vector<double> x{normal(random), normal(random)};
    rolled_back.predict(x);
    if (t % 50 == 0) load_state(rolled_back, save_state(rolled_back));
    REQUIRE(rolled_back.learn(x, x[0], 1) == plain.learn(x, x[0], 1));
  }
}

}  // namespace
}  // namespace chainreg
