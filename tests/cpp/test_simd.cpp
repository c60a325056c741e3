#include <doctest/doctest.h>

#include <cmath>

#include "chainreg/simd/vector.hpp"

using namespace chainreg;

TEST_CASE("the vector exp is within a few ulps, and 0 far below zero") {
  for (int step = -70800; step <= 70900; step += 7) {
    const double x = step / 100.0;
    REQUIRE(std::abs(simd::exp(simd::splat(x))[0] / std::exp(x) - 1) < 2 * 0x1p-52);
    const auto narrow = static_cast<float>(x * 0.12);
    REQUIRE(std::abs(simd::exp(simd::splat(narrow))[0] / std::exp(double{narrow}) - 1) <
            3 * 0x1p-23);
  }
  CHECK(simd::exp(simd::splat(0.0))[0] == 1);
  CHECK(simd::exp(simd::splat(-HUGE_VAL))[0] == 0);
  CHECK(simd::exp(simd::splat(-1e30F))[0] == 0);
}

TEST_CASE("reductions see every lane") {
  simd::Floats v{};
  for (std::size_t i = 0; i < simd::kFloats; ++i) v[i] = static_cast<float>(i + 1);
  CHECK(simd::sum(v) == simd::kFloats * (simd::kFloats + 1) / 2);
  CHECK(simd::smallest(v) == 1);
  CHECK(simd::largest(v) == simd::kFloats);
}
