#include "chainreg/mixture/mixture.hpp"

#include <algorithm>

#include "chainreg/support/buffer.hpp"

namespace chainreg {

Mixture::Mixture(std::vector<std::shared_ptr<Learner>> members, std::shared_ptr<Learner> aggregator)
    : members_(std::move(members)), aggregator_(std::move(aggregator)), advice_(members_.size()) {
  const Traits top = aggregator_->traits();
  if (members_.empty() || members_.size() > top.max_features) {
    throw std::invalid_argument("a Mixture takes 1 to " + std::to_string(top.max_features) +
                                " learners");
  }
  if (top.width != 0 && top.width != members_.size()) {
    throw std::invalid_argument("the aggregator is set for another number of learners");
  }
  traits_ = members_.front()->traits();
  traits_.weights = false;
  for (const auto& member : members_) {
    const Traits own = member->traits();
    if (own.width != 0 && traits_.width != 0 && own.width != traits_.width) {
      throw std::invalid_argument("the learners are set for different numbers of features");
    }
    traits_.width = std::max(traits_.width, own.width);
    traits_.max_features = std::min(traits_.max_features, own.max_features);
    traits_.ordered = traits_.ordered || own.ordered;
    traits_.missing = traits_.missing && own.missing;
    traits_.categories = traits_.categories && own.categories;
    traits_.calls_out = traits_.calls_out || own.calls_out;
  }
}

std::size_t Mixture::width() const {
  std::size_t widest = 0;
  for (const auto& member : members_) widest = std::max(widest, member->width());
  return widest;
}

void Mixture::check(Row x) const {
  for (const auto& member : members_) member->check(x);
}

void Mixture::check_label(double y) const {
  for (const auto& member : members_) member->check_label(y);
  aggregator_->check_label(y);
}

double Mixture::predict(Row x) {
  for (std::size_t k = 0; k < members_.size(); ++k) advice_[k] = members_[k]->predict(x);
  return aggregator_->predict(advice_);
}

double Mixture::learn(Row x, double y, double w) {
  for (std::size_t k = 0; k < members_.size(); ++k) advice_[k] = members_[k]->learn(x, y, w);
  return aggregator_->learn(advice_, y, w);
}

template <class Run>
std::vector<double> Mixture::gather(std::size_t rows, Run run) const {
  std::vector<double> advice(rows * members_.size());
  std::vector<double> column(rows);
  for (std::size_t k = 0; k < members_.size(); ++k) {
    run(*members_[k], column.data());
    for (std::size_t i = 0; i < rows; ++i) advice[i * members_.size() + k] = column[i];
  }
  return advice;
}

void Mixture::predict_block(Block x, double* forecasts) const {
  const std::vector<double> advice =
      gather(x.rows, [&](const Learner& member, double* out) { member.predict_block(x, out); });
  aggregator_->predict_block({advice.data(), x.rows, members_.size()}, forecasts);
}

void Mixture::learn_block(Block x, const double* y, const double* w, double* forecasts) {
  const std::vector<double> advice =
      gather(x.rows, [&](Learner& member, double* out) { member.learn_block(x, y, w, out); });
  aggregator_->learn_block({advice.data(), x.rows, members_.size()}, y, w, forecasts);
}

void Mixture::visit(Archive& archive) {
  for (std::size_t k = 0; k < members_.size(); ++k) {
    Archive part = archive.scope("member", k);
    members_[k]->visit(part);
  }
  Archive part = archive.scope("aggregator");
  aggregator_->visit(part);
  part.require(aggregator_->width() == 0 || aggregator_->width() == members_.size(), "width");
  for (const auto& member : members_) {
    archive.require(member->width() == 0 || member->width() == width() || member->traits().missing,
                    "width");
  }
}

std::size_t Mixture::nbytes() const {
  std::size_t total = sizeof(*this) + bytes_of(members_, advice_) + aggregator_->nbytes();
  for (const auto& member : members_) total += member->nbytes();
  return total;
}

}  // namespace chainreg
