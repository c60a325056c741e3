#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <cstring>
#include <map>
#include <random>
#include <vector>

#include "chainreg/chaining/net_chaining.hpp"
#include "chainreg/chaining/node_table.hpp"
#include "chainreg/chaining/tree_chaining.hpp"

namespace chainreg {
namespace {

void learn_random_rows(Learner& learner, std::size_t features, std::size_t rows) {
  std::mt19937_64 random(rows);
  std::vector<double> x(features);
  for (std::size_t i = 0; i < rows; ++i) {
    for (double& value : x) value = static_cast<double>(random() % 33) / 32;
    REQUIRE(std::abs(learner.learn(x, 2 * x[0] - 1, 1)) <= 1);
  }
}

template <class T>
void overwrite(State& state, const char* name, std::size_t index, T value) {
  auto& bytes = std::get<StoredArray>(state.at(name)).bytes;
  REQUIRE(bytes.size() >= (index + 1) * sizeof(T));
  std::memcpy(bytes.data() + index * sizeof(T), &value, sizeof(T));
}

TEST_CASE("a node table finds what a map finds, hashed or direct") {
  for (const auto& [words, values] :
       {std::pair<std::size_t, std::uint64_t>{1, 1000}, {1, 1ULL << 40U}, {3, 10}}) {
    const double possible = std::pow(static_cast<double>(values), static_cast<double>(words));
    NodeTable table(words, 8, possible, 100);
    std::map<std::vector<std::uint64_t>, NodeTable::Node> expected;
    std::mt19937_64 random(0);
    for (int i = 0; i < 3000; ++i) {
      std::vector<std::uint64_t> key(words);
      for (auto& word : key) word = random() % values;
      const auto found = expected.find(key);
      REQUIRE(table.find(key.data()) ==
              (found == expected.end() ? NodeTable::kAbsent : found->second));
      if (found == expected.end()) expected[key] = table.insert(key.data());
    }
    CHECK(table.size() == expected.size());
  }
}

TEST_CASE("dyadic chaining gives the known forecasts") {
  TreeChaining::Options options;
  options.tuning = {.cell_scale = 1, .cells = 2, .depth = 1};
  TreeChaining learner(options);
  const std::array x{0.1, 0.2, 0.4, 0.15, 1.0};
  const std::array y{1.0, 0.5, -1.0, 0.8, 0.0};
  const std::array expected{0.0, 0.17300035, 0.16697030, 0.07655562, 0.0};
  for (std::size_t i = 0; i < x.size(); ++i) {
    CHECK(std::abs(learner.learn({&x[i], 1}, y[i], 1) - expected[i]) < 1e-8);
  }
}

TEST_CASE("a tree learner continues alike after a load, through restarts and a full ring") {
  for (const auto& [smoothness, features] :
       {std::pair<double, std::size_t>{1, 1}, {1, 70}, {3, 1}}) {
    TreeChaining::Options options;
    options.functions = {smoothness, 6, std::vector<double>(smoothness == 3 ? 2 : 0, 1.0)};
    options.tuning.cell_scale = 0.5;
    options.replay = true;
    options.max_rows = 50;
    TreeChaining original(options);
    TreeChaining copy(options);
    learn_random_rows(original, features, 100);
    load_state(copy, save_state(original));
    learn_random_rows(original, features, 200);
    learn_random_rows(copy, features, 200);
    CHECK(save_state(copy) == save_state(original));
  }
}

TEST_CASE("a tree learner refuses a state that it could not have saved") {
  TreeChaining::Options options;
  options.replay = true;
  TreeChaining learner(options);
  learn_random_rows(learner, 1, 100);
  State state = save_state(learner);
  SUBCASE("a key past the last node") {
    overwrite<std::uint64_t>(state, "tree/depth1/keys", 0, 999);
  }
  SUBCASE("a repeated key") {
    overwrite<std::uint64_t>(state, "tree/depth0/keys", 0, 1);
    overwrite<std::uint64_t>(state, "tree/depth0/keys", 1, 1);
  }
  SUBCASE("a negative count") { overwrite(state, "tree/depth0/visits", 0, -1.0); }
  SUBCASE("a kept row out of range") { overwrite(state, "kept", 0, -0.5); }
  SUBCASE("short records") {
    std::get<StoredArray>(state.at("tree/depth0/records")).bytes.resize(64);
  }
  SUBCASE("another number of rows") { state["rows"] = std::int64_t{1} << 50; }
  SUBCASE("too many features") { state["features"] = std::int64_t{1} << 40; }
  TreeChaining damaged(options);
  CHECK_THROWS_AS(load_state(damaged, state), DamagedState);
}

TEST_CASE("chaining on nets learns alike by rows and by blocks, and checks its hierarchy") {
  NetChaining::Options options;
  options.hierarchy.sizes = {1, 3};
  options.hierarchy.parents = {0, 0, 0};
  options.hierarchy.increments = {1};
  options.hierarchy.evaluate = [](Block rows, double* values) {
    for (std::size_t i = 0; i < rows.rows; ++i) {
      for (const double slope : {0.0, -1.0, 0.5, 1.0}) *values++ = slope * rows[i][0];
    }
  };
  const std::vector<double> x(2000, 0.8);
  const std::vector<double> y(2000, -0.4);
  std::vector<double> forecasts(2000);
  NetChaining by_blocks(options);
  NetChaining by_rows(options);
  by_blocks.learn_block({x.data(), x.size(), 1}, y.data(), nullptr, forecasts.data());
  for (const double forecast : forecasts)
    REQUIRE(by_rows.learn({x.data(), 1}, y[0], 1) == forecast);
  CHECK(std::abs(forecasts.back() + 0.4) < 0.05);

  const double far = 1.5;
  CHECK_THROWS_AS(by_rows.predict({&far, 1}), std::invalid_argument);
  options.hierarchy.parents[2] = 1;
  CHECK_THROWS_AS(NetChaining{options}, std::invalid_argument);
}

}  // namespace
}  // namespace chainreg
