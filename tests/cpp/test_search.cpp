#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <random>
#include <tuple>
#include <vector>

#include "chainreg/search/center_index.hpp"

namespace chainreg {
namespace {

using Coordinate = std::function<double(std::size_t point, std::size_t axis)>;

Neighbor brute_force(const CenterIndex& index, const std::vector<double>& x) {
  Neighbor best{.index = 0, .squared_distance = std::numeric_limits<double>::infinity()};
  for (std::size_t i = 0; i < index.size(); ++i) {
    double squared = 0;
    for (std::size_t k = 0; k < x.size(); ++k) {
      const double gap = index.centers()[i * x.size() + k] - x[k];
      squared += gap * gap;
    }
    if (squared < best.squared_distance) best = {.index = i, .squared_distance = squared};
  }
  return best;
}

/// Grows a Euclidean index, checking some of the queries on the way.
CenterIndex grow(std::size_t dim, std::size_t count, const Coordinate& coordinate) {
  CenterIndex index(Metric(std::vector<double>(dim, 1), dim));
  CenterIndex::Scratch scratch;
  std::vector<double> x(dim);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t k = 0; k < dim; ++k) x[k] = coordinate(i, k);
    if (i % (count / 200) == 1) {
      const Neighbor found = index.nearest(x, scratch);
      const Neighbor expected = brute_force(index, x);
      REQUIRE(found.index == expected.index);
      REQUIRE(found.squared_distance == expected.squared_distance);
    }
    if (i % 3 == 1) {
      std::ignore = index.nearest(x, scratch);
      index.add_queried(x, scratch);
    } else {
      index.add(x);
    }
  }
  return index;
}

TEST_CASE("the index is exact, and keeps a tree only where it prunes") {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> uniform;
  const auto noise = [&](std::size_t, std::size_t) { return uniform(random); };
  CHECK_FALSE(grow(2, 500, noise).uses_tree());
  CHECK(grow(2, 16'000, noise).uses_tree());
  CHECK_FALSE(grow(40, 2500, noise).uses_tree());

  const auto curve = [&](std::size_t i, std::size_t k) {
    return std::sin(1e-3 * static_cast<double>(i + 99 * k));
  };
  CHECK(grow(40, 4000, curve).uses_tree());
  const auto far_clusters = [&](std::size_t i, std::size_t) {
    return 1e9 * static_cast<double>(i % 3) + uniform(random);
  };
  CHECK(grow(6, 3000, far_clusters).uses_tree());
  const auto grid = [&](std::size_t, std::size_t) { return std::floor(20 * uniform(random)); };
  CHECK(grow(3, 12'000, grid).uses_tree());
  const auto sorted = [&](std::size_t i, std::size_t k) {
    return k == 0 ? static_cast<double>(i) : 300 * uniform(random);
  };
  CHECK(grow(2, 16'000, sorted).uses_tree());
}

TEST_CASE("copies take no room in the search") {
  const auto few = [](std::size_t i, std::size_t k) { return static_cast<double>(i % 7 + k); };
  const CenterIndex index = grow(2, 5000, few);
  CHECK(index.size() == 5000);
  CHECK_FALSE(index.uses_tree());
}

TEST_CASE("the distance kernels agree with a plain loop for any number of blocks") {
  constexpr std::size_t kDim = 3;
  const std::vector<float> x{1, 2, 3};
  const auto& kernels = simd::kernels<DistanceKernels>();
  std::mt19937 random(2);
  for (std::size_t count = 1; count < 150; count += 13) {
    const std::size_t room = block_count(count) * kBlockPoints;
    Buffer<float> blocks(room * kDim, std::numeric_limits<float>::infinity());
    std::vector<float> expected(count);
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t k = 0; k < kDim; ++k) {
        const auto value = static_cast<float>(random() % 5);  // exact, and full of ties
        blocks[block_offset(i, kDim) + k * kBlockPoints] = value;
        expected[i] += (value - x[k]) * (value - x[k]);
      }
    }
    std::vector<float> squared(room);
    kernels.squared_distances(x.data(), blocks.data(), kDim, block_count(count), squared.data());
    CHECK(std::equal(expected.begin(), expected.end(), squared.begin()));
    float least = 0;
    const auto first = std::ranges::min_element(expected);
    CHECK(kernels.nearest(x.data(), blocks.data(), kDim, block_count(count), &least) ==
          first - expected.begin());
    CHECK(least == *first);
  }
}

}  // namespace
}  // namespace chainreg
