#include "chainreg/chaining/tree_chaining.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <string>
#include <utility>

#include "chainreg/chaining/table_limit.hpp"

namespace chainreg {

TreeChaining::TreeChaining(Options options)
    : options_(std::move(options)), scale_(options_.y_range) {
  options_.x_range.validate();
  if (options_.x_range.width() != 0) options_.width = options_.x_range.width();
  if (!(options_.tree.rate_factor > 0 && options_.tree.rate_factor <= 1e100)) {
    throw std::invalid_argument("rate_factor must be positive and at most 1e100");
  }
  if (options_.max_rows == 0) throw std::invalid_argument("max_rows must be at least 1");
  validate_max_bytes(options_.tree.max_bytes);
  require_fit(std::max<std::size_t>(options_.width, 1));
}

Traits TreeChaining::traits() const {
  return {.width = options_.width, .ordered = options_.x_range.width() != 0};
}

bool TreeChaining::doubles() const noexcept {
  return !options_.horizon && !(options_.tuning.cells && options_.tuning.depth);
}

TreeShape TreeChaining::shape(std::size_t features, std::size_t epoch) const {
  const double length = std::ldexp(1.0, static_cast<int>(epoch));
  const double tuned_for = options_.replay ? 2 * length - 1 : length;
  // A fixed tree without a horizon may come to hold every one of its nodes.
  const double horizon =
      doubles() ? tuned_for : static_cast<double>(options_.horizon.value_or(1ULL << 53U));
  return {options_.functions, options_.tuning, features, horizon};
}

bool TreeChaining::fits(const TreeShape& shape) const noexcept {
  return shape.resolvable() && shape.max_bytes() <= options_.tree.max_bytes;
}

void TreeChaining::require_fit(std::size_t features) const {
  const TreeShape first = shape(features, 0);
  const std::string tree =
      "a tree of depth " + std::to_string(first.depth()) + " on " + rounded_text(first.cells()) +
      " cells" + (features > 1 ? " along each of " + std::to_string(features) + " features" : "");
  const std::string constant = options_.functions.smoothness == 1 ? "lipschitz" : "constant";
  if (!first.resolvable()) {
    throw std::invalid_argument(
        tree + " is finer than floating-point numbers: lower cells, depth or " + constant);
  }
  if (!fits(first)) {
    std::string advice = first.terms() > 1 ? "lower smoothness, " : "lower ";
    advice += options_.tuning.cells ? "cells" : "cell_scale";
    advice += options_.horizon ? ", depth or horizon" : " or depth";
    if (!options_.horizon && !doubles()) advice += ", give a horizon";
    // A small constant makes a fine grid of experts, which a single cell cannot coarsen.
    if (first.cells() == 1 && first.experts() > TreeShape::kLanes)
      advice = "raise " + constant + ", " + advice;
    refuse_tables(tree + ", with " + rounded_text(first.experts()) + " experts a cell,",
                  first.max_bytes(), options_.tree.max_bytes, advice);
  }
  accepted_width_ = features;
}

void TreeChaining::check(Row x) const {
  options_.x_range.check(x);
  if (!tree_ && x.size() != accepted_width_) require_fit(x.size());
}

void TreeChaining::locate(Row x, TreeWork& work) const {
  work.x.resize(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    const Range& side = options_.x_range[i];
    work.x[i] = (x[i] - side.low) / (side.high - side.low);
  }
  if (tree_) tree_->locate(work.x, work.path);
}

double TreeChaining::forecast(Row x, TreeWork& work) const {
  locate(x, work);
  return scale_.from_unit(tree_ ? tree_->forecast(work.path, work.path) : 0);
}

template <class After>
void TreeChaining::forecast_rows(Block x, std::size_t first, double* forecasts, After after) const {
  std::array<TreeWork, 2> works;
  for (std::size_t i = first, located_in = epoch_ + 1; i < x.rows; ++i) {
    TreeWork& work = works[i % 2];
    TreeWork& next = i + 1 < x.rows ? works[(i + 1) % 2] : work;
    if (std::exchange(located_in, epoch_) != epoch_) locate(x[i], work);
    if (i + 1 < x.rows) locate(x[i + 1], next);
    forecasts[i] = scale_.from_unit(tree_ ? tree_->forecast(work.path, next.path) : 0);
    after(i, work);
  }
}

void TreeChaining::predict_block(Block x, double* forecasts) const {
  forecast_rows(x, 0, forecasts, [](std::size_t /*row*/, TreeWork& /*work*/) {});
}

void TreeChaining::learn_block(Block x, const double* y, const double* /*w*/, double* forecasts) {
  if (x.rows == 0) return;
  forecasts[0] = learn(x[0], y[0], 1);  // makes the tree, and drops the cached forecast
  forecast_rows(x, 1, forecasts,
                [&](std::size_t i, TreeWork& work) { update(x[i], y[i], 1, work); });
}

void TreeChaining::update(Row x, double y, double /*w*/, TreeWork& work) {
  const double label = scale_.label_to_unit(y);
  if (tree_) {
    tree_->update(label, work.path);
  } else {
    start_epoch(x.size(), 0);
    tree_->learn(work.x, label, work.path);
  }
  keep(work.x, label);
  if (++rows_ == restart_at_) restart(work.path);
}

void TreeChaining::start_epoch(std::size_t features, std::size_t epoch) {
  tree_.emplace(shape(features, epoch), options_.tree);
  epoch_ = epoch;
  restart_at_ = doubles() && fits(shape(features, epoch + 1)) ? (2ULL << epoch) - 1 : 0;
  rows_to_keep_ = 0;
  if (options_.replay && restart_at_ != 0) {
    const auto affordable =
        static_cast<std::size_t>(options_.tree.max_bytes) / (sizeof(double) * (features + 1));
    rows_to_keep_ = std::clamp<std::size_t>(affordable, 1, options_.max_rows);
  }
}

void TreeChaining::keep(Row x, double y) {
  if (rows_to_keep_ == 0) return;
  const std::size_t size = x.size() + 1;
  if (rows_ < rows_to_keep_) {
    if (kept_.size() + size > kept_.capacity()) {
      kept_.reserve(std::min<std::size_t>(rows_to_keep_, restart_at_) * size);
    }
    kept_.insert(kept_.end(), x.begin(), x.end());
    kept_.push_back(y);
  } else {
    *std::ranges::copy(x, kept_.data() + rows_ % rows_to_keep_ * size).out = y;
  }
}

void TreeChaining::restart(DyadicTree::Path& path) {
  const std::size_t features = width();
  start_epoch(features, epoch_ + 1);
  const std::size_t count = kept_.size() / (features + 1);
  for (std::size_t i = 0, slot = count == 0 ? 0 : rows_ % count; i < count; ++i) {
    const double* row = kept_.data() + slot * (features + 1);
    tree_->learn({row, features}, row[features], path);
    if (++slot == count) slot = 0;
  }
  if (rows_to_keep_ == 0) kept_ = std::vector<double>();
}

std::size_t TreeChaining::epoch_after(std::uint64_t rows, std::size_t features) const {
  const auto reached = static_cast<std::size_t>(std::bit_width(rows + 1)) - 1;
  std::size_t epoch = 0;
  while (doubles() && epoch < reached && fits(shape(features, epoch + 1))) ++epoch;
  return epoch;
}

void TreeChaining::visit(Archive& archive) {
  std::size_t features = width();
  archive.value("features", features);
  archive.value("rows", rows_);
  if (archive.loading()) {
    tree_.reset();
    rows_to_keep_ = 0;
    archive.require((rows_ == 0) == (features == 0) && features <= traits().max_features,
                    "features");
    if (features != 0) {
      const bool allowed = options_.width == 0 ? options_.functions.smoothness == 1 || features == 1
                                               : features == options_.width;
      archive.require(allowed && fits(shape(features, 0)), "features");
      start_epoch(features, epoch_after(rows_, features));
    }
  }
  archive.array("kept", kept_, std::min<std::size_t>(rows_, rows_to_keep_) * (features + 1));
  for (std::size_t i = 0; archive.loading() && i < kept_.size(); ++i) {
    const double least = i % (features + 1) == features ? -1 : 0;
    archive.require(kept_[i] >= least && kept_[i] <= 1, "kept");
  }
  if (!tree_) return;
  Archive tree = archive.scope("tree");
  tree_->visit(tree);
}

std::vector<TreeShape> TreeChaining::shapes() const {
  const std::size_t features = std::max({width(), options_.width, std::size_t{1}});
  std::vector<TreeShape> all;
  for (std::size_t epoch = 0; epoch <= (tree_ ? epoch_ : 0); ++epoch) {
    all.push_back(shape(features, epoch));
  }
  return all;
}

std::size_t TreeChaining::nbytes() const {
  return sizeof(*this) + (tree_ ? tree_->nbytes() : 0) + cached_work().path.nbytes() +
         bytes_of(kept_, cached_work().x, options_.x_range.sides);
}

}  // namespace chainreg
