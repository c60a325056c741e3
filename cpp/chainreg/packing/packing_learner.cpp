#include "chainreg/packing/packing_learner.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <utility>

#include "chainreg/packing/samples.hpp"
#include "chainreg/support/text.hpp"

namespace chainreg {
namespace {

/// Admits rows that were scaled to length 1 in float32.
constexpr double kBallTolerance = 1e-6;

void require_measurable(const Range& range, const std::string& setting) {
  for (const double end : {range.low, range.high}) {
    if (!is_measurable(end))
      throw std::invalid_argument(setting + ": " + describe_unmeasurable(end));
  }
  if (range.high - range.low < 2 * kLeastScale) {
    throw std::invalid_argument(setting + " must be at least " + to_text(2 * kLeastScale) +
                                " long");
  }
}

}  // namespace

void Domain::validate() const {
  if (y_range) require_measurable(*y_range, "y_range");
  if (!x_range) return;
  for (const Range& side : x_range->sides) require_measurable(side, "x_range");
}

std::vector<double> Domain::scales(std::size_t dim) const {
  std::vector<double> scales(dim, 1);
  if (!x_range) return scales;
  const double root = std::sqrt(static_cast<double>(dim));
  for (std::size_t k = 0; k < dim; ++k) {
    scales[k] = ((*x_range)[k].high - (*x_range)[k].low) / 2 * root;
  }
  return scales;
}

PackingLearner::PackingLearner(Domain domain, std::size_t width)
    : domain_(std::move(domain)), fixed_width_(width) {
  domain_.validate();
  const std::size_t sides = domain_.x_range ? domain_.x_range->width() : 0;
  if (width > 0 && sides > 0 && sides != width) {
    throw std::invalid_argument("metric has " + std::to_string(width) +
                                " features, but x_range has " + std::to_string(sides));
  }
  fixed_width_ = std::max(width, sides);
}

Traits PackingLearner::traits() const {
  return {.width = fixed_width_, .max_features = Metric::kMaxDim, .ordered = fixed_width_ > 1};
}

void PackingLearner::check(Row x) const {
  if (domain_.x_range) {
    domain_.x_range->check(x);
    return;
  }
  for (std::size_t k = 0; k < x.size(); ++k) {
    if (!is_measurable(x[k])) throw BadFeature(k, describe_unmeasurable(x[k]));
  }
  if (!domain_.unit_ball) return;
  const double length = std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0));
  if (length > 1 + kBallTolerance) {
    throw std::invalid_argument("x has length " + to_text(length) +
                                ", outside the unit ball; declare an x_range or use the practical "
                                "preset");
  }
}

void PackingLearner::check_label(double y) const {
  if (domain_.y_range) domain_.y_range->check_label(y);
  if (!is_measurable(y)) throw std::invalid_argument(describe_unmeasurable(y));
}

double PackingLearner::forecast(Row x, PackingWork& work) const {
  if (packing_ && packing_->index().size() > 0) return packing_->forecast(x, work);
  return work.forecast = std::midpoint(label_range().low, label_range().high);
}

bool PackingLearner::pack(Row x, double y, PackingWork& work) {
  if (std::exchange(loaded_, false)) forecast(x, work);
  if (rows_ == 0 && !domain_.y_range) {
    // The blind first forecast, 0, says nothing of the labels and must not serve as a prior.
    work.forecast = y;
    first_loss_ = y * y;
  }
  seen_ = rows_ == 0 ? Range{y, y} : Range{std::min(seen_.low, y), std::max(seen_.high, y)};
  ++rows_;
  return packing_.value().update(x, y, work);
}

Packing& PackingLearner::start_packing(Geometry geometry, const PackingOptions& options) {
  if (packing_) closed_cost_ += packing_->estimation_cost();
  return packing_.emplace(std::move(geometry), options);
}

void PackingLearner::check_lipschitz(double lipschitz) {
  if (!(lipschitz >= 0) || std::isinf(lipschitz)) {
    throw std::invalid_argument("lipschitz must be finite and at least 0, not " +
                                to_text(lipschitz));
  }
}

double PackingLearner::bound(double lipschitz) const noexcept {
  const double length = label_range().high - label_range().low;
  const double cost = closed_cost_ + (packing_ ? packing_->estimation_cost() : 0);
  return first_loss_ + length * length * cost + 2 * length * lipschitz * travel_;
}

std::size_t PackingLearner::visit_counters(const Archive& archive) {
  std::size_t dim = width();
  archive.value("width", dim);
  archive.value("rows", rows_);
  archive.value("least_label", seen_.low);
  archive.value("largest_label", seen_.high);
  archive.value("first_loss", first_loss_);
  archive.value("closed_cost", closed_cost_);
  archive.value("travel", travel_);
  archive.require(dim <= Metric::kMaxDim && (dim == 0) == (rows_ == 0), "width");
  archive.require(dim == 0 || fixed_width_ == 0 || dim == fixed_width_, "width");
  archive.require(is_measurable(seen_.low) && seen_.low <= seen_.high, "least_label");
  archive.require(is_measurable(seen_.high), "largest_label");
  archive.require(first_loss_ >= 0 && closed_cost_ >= 0 && travel_ >= 0, "regret bound");
  if (archive.loading()) {
    packing_.reset();
    loaded_ = true;
  }
  return dim;
}

void PackingLearner::visit_packing(const Archive& archive) {
  packing_.value().visit(archive.scope("packing"));
}

std::size_t PackingLearner::shared_nbytes() const noexcept {
  const CenterIndex::Scratch& scratch = cached_work().scratch;
  return (packing_ ? packing_->nbytes() : 0) + bytes_of(scratch.doubles, scratch.floats);
}

}  // namespace chainreg
