#include "chainreg/chaining/net_chaining.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "chainreg/chaining/net_kernels.hpp"
#include "chainreg/chaining/table_limit.hpp"
#include "chainreg/weights/exponential_weights.hpp"

namespace chainreg {
namespace {

/// The values asked for in one call: enough to hide the call's cost, few enough for the cache.
constexpr std::size_t kValuesPerCall = std::size_t{1} << 15U;

void require_fit(const Hierarchy& hierarchy, double max_bytes) {
  validate_max_bytes(max_bytes);
  const auto roots = static_cast<double>(hierarchy.roots());
  const auto below = static_cast<double>(hierarchy.parents.size());
  const auto levels = static_cast<double>(hierarchy.increments.size());
  // A weight has its sum, its gradient and a copy for rolling back; a block has five words more.
  const double bytes = sizeof(double) * (roots * (4 * below + 5 * levels + 4) + 2 * below);
  if (bytes > max_bytes) {
    refuse_tables(rounded_text(roots) + " roots with " + rounded_text(below) + " increments each",
                  bytes, max_bytes, "use smaller nets or fewer levels");
  }
}

MultiVariableEG make_descent(const NetChaining::Options& options, const LabelScale& scale) {
  const Hierarchy& hierarchy = options.hierarchy;
  hierarchy.validate();
  require_fit(hierarchy, options.max_bytes);
  MultiVariableEG::Options blocks;
  blocks.horizon = options.horizon;
  blocks.rate_factor = options.rate_factor;
  for (std::size_t j = 0; j < hierarchy.roots(); ++j) {
    for (std::size_t k = 1; k < hierarchy.sizes.size(); ++k) {
      blocks.sizes.push_back(hierarchy.sizes[k]);
      blocks.gradient_bounds.push_back(4 * hierarchy.increments[k - 1] / scale.half_width());
    }
  }
  return MultiVariableEG(blocks);
}

}  // namespace

NetChaining::NetChaining(Options options)
    : options_(std::move(options)),
      scale_(options_.y_range),
      descent_(make_descent(options_, scale_)),
      losses_(options_.hierarchy.roots()) {
  if (!options_.x_range) return;
  options_.x_range->validate();
  const std::size_t sides = options_.x_range->width();
  if (sides != 0 && options_.width != 0 && sides != options_.width) {
    throw std::invalid_argument("x_range has " + std::to_string(sides) +
                                " features, but the functions take " +
                                std::to_string(options_.width));
  }
  options_.width = std::max(options_.width, sides);
}

Traits NetChaining::traits() const {
  // The functions tell the columns apart by position, so several names need a declared order.
  return {.width = options_.width, .ordered = options_.width != 1, .calls_out = true};
}

void NetChaining::check(Row x) const {
  if (options_.x_range) options_.x_range->check(x);
}

double NetChaining::forecast(const double* links, Buffer<double>& roots) const {
  roots.resize(losses_.size());
  simd::kernels<NetKernels>().forecast(links, roots.size(), descent_.weights().data(),
                                       links + roots.size(), options_.hierarchy.parents.size(),
                                       roots.data());
  return scale_.from_unit(weights::combine(options_.rule, losses_, roots, 1));
}

double NetChaining::step(const double* links, double y) {
  const double before = forecast(links, roots_);
  const double label = scale_.label_to_unit(y);
  if (!descent_.weights().empty()) {
    gradient_.resize(descent_.weights().size());
    simd::kernels<NetKernels>().gradient(roots_.data(), label, roots_.size(), links + roots_.size(),
                                         options_.hierarchy.parents.size(), gradient_.data());
    descent_.update(gradient_);
  }
  weights::add_square_losses(losses_, roots_, label);
  return before;
}

const double* NetChaining::links_of(Row x) {
  if (cached_row_.size() != x.size() || x.empty() ||
      std::memcmp(cached_row_.data(), x.data(), x.size_bytes()) != 0) {
    cached_row_.clear();
    cached_links_.resize(options_.hierarchy.members());
    options_.hierarchy.links({x.data(), 1, x.size()}, scale_, cached_links_.data());
    cached_row_.assign(x.begin(), x.end());
  }
  return cached_links_.data();
}

double NetChaining::predict(Row x) { return forecast(links_of(x), roots_); }

double NetChaining::learn(Row x, double y, double /*w*/) {
  const double before = step(links_of(x), y);
  width_ = x.size();
  return before;
}

template <class Use>
void NetChaining::for_each_row(Block x, Use use) const {
  const std::size_t members = options_.hierarchy.members();
  const std::size_t most = std::max<std::size_t>(1, kValuesPerCall / members);
  Buffer<double> links(std::min(most, x.rows) * members);
  for (std::size_t first = 0; first < x.rows; first += most) {
    const Block part{x[first].data(), std::min(most, x.rows - first), x.width};
    options_.hierarchy.links(part, scale_, links.data());
    for (std::size_t i = 0; i < part.rows; ++i) use(first + i, links.data() + i * members);
  }
}

void NetChaining::predict_block(Block x, double* forecasts) const {
  Buffer<double> roots;
  for_each_row(x,
               [&](std::size_t i, const double* links) { forecasts[i] = forecast(links, roots); });
}

void NetChaining::learn_block(Block x, const double* y, const double* /*w*/, double* forecasts) {
  for_each_row(x, [&](std::size_t i, const double* links) { forecasts[i] = step(links, y[i]); });
  width_ = x.width;
}

void NetChaining::visit(Archive& archive) {
  // The functions are not saved. Their tree is, so that a load with other nets is caught.
  std::vector<std::size_t> sizes = options_.hierarchy.sizes;
  std::vector<std::uint32_t> parents = options_.hierarchy.parents;
  archive.array("net_sizes", sizes);
  archive.require(sizes == options_.hierarchy.sizes, "net_sizes");
  archive.array("parents", parents);
  archive.require(parents == options_.hierarchy.parents, "parents");
  archive.value("features", width_);
  archive.array("losses", std::span(losses_));
  descent_.visit(archive.scope("descent"));
}

std::size_t NetChaining::nbytes() const {
  const Hierarchy& hierarchy = options_.hierarchy;
  return sizeof(*this) + descent_.nbytes() +
         bytes_of(losses_, cached_row_, cached_links_, roots_, gradient_, hierarchy.sizes,
                  hierarchy.parents, hierarchy.increments);
}

std::vector<double> NetChaining::root_weights() const {
  std::vector<double> shares(losses_.size());
  weights::softmax(losses_, -weights::mixable_rate(options_.rule, 1), shares);
  return shares;
}

}  // namespace chainreg
