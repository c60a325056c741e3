#pragma once
#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "chainreg/protocol/archive.hpp"
#include "chainreg/protocol/traits.hpp"

namespace chainreg {

using Row = std::span<const double>;

/// Rows of one width, one after another.
struct Block {
  const double* data = nullptr;
  std::size_t rows = 0;
  std::size_t width = 0;

  Row operator[](std::size_t row) const noexcept { return {data + row * width, width}; }
};

/// Thrown by `Learner::check`. The driver adds the row and the column's name.
class BadFeature : public std::invalid_argument {
 public:
  BadFeature(std::size_t slot, const std::string& cause)
      : std::invalid_argument(cause), slot_(slot) {}
  [[nodiscard]] std::size_t slot() const noexcept { return slot_; }

 private:
  std::size_t slot_;
};

/// The mathematics of a learner, on numbers that the driver (`Model`) has validated.
///
/// Rows are finite, or NaN under `Traits::missing`. Until a row has been learned, `check` and
/// `predict` may see any width that the traits allow; after that the width is fixed or, under
/// `Traits::missing`, never less than that of the last row learned.
class Learner {
 public:
  virtual ~Learner() = default;

  [[nodiscard]] virtual Traits traits() const = 0;

  /// The width of the rows learned, 0 before any. A load checks it against the schema.
  [[nodiscard]] virtual std::size_t width() const = 0;

  /// Throws `BadFeature`, or `std::invalid_argument` about the whole row, if `x` is out of range.
  virtual void check(Row /*x*/) const {}
  /// Throws `std::invalid_argument` if `y` is out of range.
  virtual void check_label(double /*y*/) const {}

  /// May change an unsaved cache and nothing else.
  virtual double predict(Row x) = 0;
  /// Learns the row and returns what `predict` would have before.
  virtual double learn(Row x, double y, double w) = 0;

  /// Several threads may run this at once.
  virtual void predict_block(Block x, double* forecasts) const = 0;
  virtual void learn_block(Block x, const double* y, const double* w, double* forecasts) {
    for (std::size_t i = 0; i < x.rows; ++i) forecasts[i] = learn(x[i], y[i], w[i]);
  }

  /// Saves or loads the whole state, settings apart. A load may come over an earlier state.
  virtual void visit(Archive& archive) = 0;
  /// The memory held, this object included.
  [[nodiscard]] virtual std::size_t nbytes() const = 0;
};

/// A learner as two steps: a pure forecast, which leaves its intermediate results in a `Work`, and
/// an update that reuses them. A `learn` after a `predict` of the same row forecasts only once.
template <class Work>
class TwoStepLearner : public Learner {
 public:
  double predict(Row x) final {
    cached_ = false;
    forecast_ = forecast(x, work_);
    row_.assign(x.begin(), x.end());
    cached_ = true;
    return forecast_;
  }

  double learn(Row x, double y, double w) final {
    const bool reuse = cached_ && row_.size() == x.size() && !x.empty() &&
                       std::memcmp(row_.data(), x.data(), x.size_bytes()) == 0;
    cached_ = false;
    if (!reuse) forecast_ = forecast(x, work_);
    update(x, y, w, work_);
    return forecast_;
  }

  void predict_block(Block x, double* forecasts) const override {
    Work work{};
    for (std::size_t i = 0; i < x.rows; ++i) forecasts[i] = forecast(x[i], work);
  }

 protected:
  /// `work` is default-constructed, or holds what an earlier row left.
  virtual double forecast(Row x, Work& work) const = 0;
  virtual void update(Row x, double y, double w, Work& work) = 0;

  /// What the latest `predict` or `learn` left.
  [[nodiscard]] const Work& cached_work() const noexcept { return work_; }

 private:
  Work work_{};
  std::vector<double> row_;
  double forecast_ = 0;
  bool cached_ = false;
};

}  // namespace chainreg
