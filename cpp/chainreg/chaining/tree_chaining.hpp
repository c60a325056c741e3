#pragma once
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "chainreg/chaining/dyadic_tree.hpp"
#include "chainreg/chaining/label_scale.hpp"
#include "chainreg/protocol/learner.hpp"
#include "chainreg/protocol/range.hpp"

namespace chainreg {

struct TreeWork {
  std::vector<double> x;  ///< The row, mapped onto [0, 1]^d.
  DyadicTree::Path path;
};

/// The learner behind `DyadicChaining` and `HolderChaining`: a `DyadicTree` in the user's units.
///
/// With a horizon, or with both cells and depth fixed, there is one tree. Otherwise rounds 2^i to
/// 2^(i+1) - 1 get a fresh one, tuned for 2^i rows or, with replay, tuned for 2^(i+1) - 1 and
/// taught the earlier rows. When the next tree would not fit, the present one stays for good.
class TreeChaining final : public TwoStepLearner<TreeWork> {
 public:
  struct Options {
    HolderClass functions;  ///< On the unit cube, with values in [-1, 1].
    TreeTuning tuning;
    DyadicTree::Options tree;
    Box x_range;
    Range y_range{-1, 1};
    std::size_t width = 0;  ///< The features, or 0 if the first row tells.
    std::optional<std::uint64_t> horizon;
    bool replay = false;
    std::size_t max_rows = 1'000'000;  ///< Replay uses the latest rows, this many at most.
  };

  /// Throws std::invalid_argument for bad settings, and for tables past `max_bytes`.
  explicit TreeChaining(Options options);

  [[nodiscard]] Traits traits() const override;
  [[nodiscard]] std::size_t width() const override { return tree_ ? tree_->shape().features() : 0; }
  void check(Row x) const override;
  void check_label(double y) const override { scale_.range().check_label(y); }
  void predict_block(Block x, double* forecasts) const override;
  void learn_block(Block x, const double* y, const double* w, double* forecasts) override;
  void visit(Archive& archive) override;
  [[nodiscard]] std::size_t nbytes() const override;

  /// The shapes of the trees so far, the present one last.
  [[nodiscard]] std::vector<TreeShape> shapes() const;
  [[nodiscard]] std::uint64_t rows() const noexcept { return rows_; }
  [[nodiscard]] std::size_t nodes() const noexcept { return tree_ ? tree_->nodes() : 0; }
  [[nodiscard]] bool overflowed() const noexcept { return tree_ && tree_->overflowed(); }
  [[nodiscard]] bool replays() const noexcept { return options_.replay && doubles(); }

 private:
  double forecast(Row x, TreeWork& work) const override;
  void update(Row x, double y, double w, TreeWork& work) override;

  void locate(Row x, TreeWork& work) const;
  /// Forecasts the rows from `first` on, looking one row ahead so that a tree larger than the cache
  /// costs no waiting. `after(row, work)` follows each forecast.
  template <class After>
  void forecast_rows(Block x, std::size_t first, double* forecasts, After after) const;

  [[nodiscard]] bool doubles() const noexcept;
  [[nodiscard]] TreeShape shape(std::size_t features, std::size_t epoch) const;
  [[nodiscard]] bool fits(const TreeShape& shape) const noexcept;
  void require_fit(std::size_t features) const;
  /// The epoch after `rows` rows: that of the next row, or the last whose tree fits.
  [[nodiscard]] std::size_t epoch_after(std::uint64_t rows, std::size_t features) const;
  void start_epoch(std::size_t features, std::size_t epoch);
  void keep(Row x, double y);
  void restart(DyadicTree::Path& path);

  Options options_;
  LabelScale scale_;
  mutable std::size_t accepted_width_ = 0;  ///< Spares `check` sizing a tree for each row.
  std::optional<DyadicTree> tree_;
  std::uint64_t rows_ = 0;
  std::size_t epoch_ = 0;
  std::uint64_t restart_at_ = 0;  ///< The number of rows that ends this epoch; 0 for never.
  std::size_t rows_to_keep_ = 0;  ///< 0 if no replay is to come.
  std::vector<double> kept_;      ///< A ring of mapped rows, each followed by its label.
};

}  // namespace chainreg
