#pragma once
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "chainreg/chaining/hierarchy.hpp"
#include "chainreg/chaining/label_scale.hpp"
#include "chainreg/protocol/learner.hpp"
#include "chainreg/protocol/range.hpp"
#include "chainreg/support/buffer.hpp"
#include "chainreg/weights/multi_variable_eg.hpp"
#include "chainreg/weights/rule.hpp"

namespace chainreg {

/// The chaining exponentially weighted average (Gaillard and Gerchinovitz, COLT 2015). Root f_j
/// forecasts
///
///   p_j = clip(f_j(x) + sum_k sum_i u[j,k,i] g[k,i](x)),
///
/// where the g are the hierarchy's increments and u[j] is a multi-variable EG on the square loss of
/// p_j. EWA combines the roots. With one net it is EWA on that net. Time a row and memory are
/// O(N_0 sum_k N_k).
class NetChaining final : public Learner {
 public:
  struct Options {
    Hierarchy hierarchy;
    std::optional<Box> x_range;
    Range y_range{-1, 1};
    std::size_t width = 0;  ///< The features, or 0 if the first row tells.
    weights::Rule rule = weights::Rule::mean;
    std::uint64_t horizon = 0;  ///< 0 for adaptive rates.
    double rate_factor = 1;
    double max_bytes = 0x1p31;
  };

  /// Throws std::invalid_argument for bad settings, and for tables past `max_bytes`.
  explicit NetChaining(Options options);

  [[nodiscard]] Traits traits() const override;
  [[nodiscard]] std::size_t width() const override { return width_; }
  void check(Row x) const override;
  void check_label(double y) const override { scale_.range().check_label(y); }

  double predict(Row x) override;
  double learn(Row x, double y, double w) override;
  void predict_block(Block x, double* forecasts) const override;
  void learn_block(Block x, const double* y, const double* w, double* forecasts) override;

  void visit(Archive& archive) override;
  [[nodiscard]] std::size_t nbytes() const override;

  /// EWA's weight on each root.
  [[nodiscard]] std::vector<double> root_weights() const;

 private:
  /// Calls `use(row, links)` for each row, evaluating the functions on many rows at a time.
  template <class Use>
  void for_each_row(Block x, Use use) const;
  /// The links of one row. A `learn` after a `predict` of that row evaluates nothing.
  const double* links_of(Row x);
  /// Leaves each root's forecast in `roots`.
  double forecast(const double* links, Buffer<double>& roots) const;
  double step(const double* links, double y);

  Options options_;
  LabelScale scale_;
  MultiVariableEG descent_;  ///< Root after root, a block for each net below the roots.
  Buffer<double> losses_;
  std::size_t width_ = 0;

  std::vector<double> cached_row_;
  Buffer<double> cached_links_;
  Buffer<double> roots_;
  Buffer<double> gradient_;
};

}  // namespace chainreg
