#include <doctest/doctest.h>

#include <array>
#include <cmath>

#include "chainreg/protocol/model.hpp"
#include "chainreg/schema/input_error.hpp"

using namespace chainreg;

namespace {

/// Forecasts the sum of its labels, and fails on a label of 13, as a user's callable might.
class Summer final : public TwoStepLearner<int> {
 public:
  [[nodiscard]] Traits traits() const override { return {.width = 1, .calls_out = true}; }
  [[nodiscard]] std::size_t width() const override { return 1; }
  void visit(Archive& archive) override { archive.value("sum", sum_); }
  [[nodiscard]] std::size_t nbytes() const override { return sizeof(*this); }
  mutable int forecasts = 0;

 private:
  double forecast(Row /*x*/, int& /*work*/) const override {
    ++forecasts;
    return sum_;
  }
  void update(Row /*x*/, double y, double /*w*/, int& /*work*/) override {
    if (y == 13) throw std::runtime_error("unlucky");
    sum_ += y;
  }
  double sum_ = 0;
};

Table column(const std::vector<double>& values) {
  return {.values = values.data(), .rows = values.size(), .columns = 1, .row_stride = 1};
}

}  // namespace

TEST_CASE("learning a row that was just predicted reuses the forecast") {
  const auto learner = std::make_shared<Summer>();
  Model model(learner);
  const std::vector<double> x{0.5};
  model.predict_one(column(x));
  model.learn_one(column(x), 1, 1);
  CHECK(learner->forecasts == 1);
  model.learn_one(column(x), 1, 1);
  CHECK(learner->forecasts == 2);
}

TEST_CASE("a batch that fails late, in validation or in the user's code, changes nothing") {
  Model model(std::make_shared<Summer>());
  const State before = save_state(model);
  std::vector<double> x(1000), y(1000, 1.0), forecasts(1000);
  Batch batch;
  y.back() = NAN;
  CHECK_THROWS_AS(model.progressive(column(x), y.data(), nullptr, forecasts.data(), batch),
                  InputError);
  y.back() = 13;
  CHECK_THROWS_WITH(model.progressive(column(x), y.data(), nullptr, forecasts.data(), batch),
                    "unlucky");
  CHECK(batch.rows_done == 0);
  CHECK(save_state(model) == before);
}

TEST_CASE("a load refuses an entry that is absent, extra, mistyped or not finite") {
  Model model(std::make_shared<Summer>());
  const State good = save_state(model);
  std::array<State, 5> bad{good, good, good, good, good};
  bad[0].erase("learner/sum");
  bad[1]["extra"] = 1.0;
  bad[2]["learner/sum"] = StoredArray{};
  bad[3]["learner/sum"] = double{NAN};
  bad[4]["n_rows"] = std::int64_t{-1};
  for (const State& state : bad) CHECK_THROWS_AS(load_state(model, state), DamagedState);
}
