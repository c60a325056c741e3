#include "chainreg/chaining/dyadic_tree.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace chainreg {

DyadicTree::DyadicTree(TreeShape shape, const Options& options)
    : shape_(std::move(shape)),
      options_(options),
      kernels_(&simd::kernels<PathKernels>()),
      cells_(static_cast<std::uint64_t>(shape_.cells())),
      experts_(static_cast<std::size_t>(shape_.experts())),
      stride_(static_cast<std::size_t>(shape_.stride())),
      features_per_word_(shape_.features_per_word()),
      key_words_(shape_.key_words()),
      bytes_(shape_.root_bytes()) {
  depths_.reserve(shape_.depth() + 1);
  for (std::size_t m = 0; m <= shape_.depth(); ++m) {
    const std::size_t rows = shape_.terms() + (m == 0 ? 1 : 0);
    const double possible = std::round(shape_.nodes(m));
    depths_.emplace_back(key_words_, rows * stride_, possible,
                         std::min(possible, shape_.horizon()));
  }
}

void DyadicTree::build_roots() {
  roots_.assign(shape_.terms() * stride_, 0.0);
  std::size_t repeats = experts_;
  for (std::size_t k = 0; k < shape_.terms(); ++k) {
    const auto size = static_cast<std::size_t>(shape_.grid_size(k));
    repeats /= size;
    for (std::size_t j = 0; j < experts_; ++j) {
      const auto odd = static_cast<double>(2 * (j / repeats % size) + 1);
      roots_[k * stride_ + j] = (odd - shape_.grid_size(k)) * shape_.amplitudes()[k];
    }
  }
}

// Coarser indices come from the finest by shifts, so rounding cannot split a path.
std::uint64_t DyadicTree::leaf_of(double x) const noexcept {
  const auto leaves = static_cast<std::int64_t>(cells_ << shape_.depth());
  const auto index = static_cast<std::int64_t>(x * static_cast<double>(leaves));
  return static_cast<std::uint64_t>(std::min(index, leaves - 1));
}

void DyadicTree::locate_on_line(double x, Path& path) const {
  const std::size_t depth = shape_.depth();
  const std::size_t terms = shape_.terms();
  const std::uint64_t leaf = leaf_of(x);
  for (std::size_t m = 0; m <= depth; ++m) path.keys[m] = leaf >> (depth - m);
  for (std::size_t m = 0; terms > 1 && m <= depth; ++m) {
    const double position =
        x * static_cast<double>(cells_ << m) - static_cast<double>(path.keys[m]);
    double* powers = path.powers.data() + m * terms;
    for (std::size_t k = 1; k < terms; ++k) powers[k] = powers[k - 1] * (2 * position - 1);
  }
}

void DyadicTree::locate_in_cube(Row x, Path& path) const {
  const std::size_t depth = shape_.depth();
  path.leaf.resize(x.size());
  std::ranges::transform(x, path.leaf.begin(), [this](double value) { return leaf_of(value); });
  std::uint64_t* key = path.keys.data();
  for (std::size_t m = 0; m <= depth; ++m) {
    const std::uint64_t side = cells_ << m;
    for (std::size_t first = 0; first < x.size(); first += features_per_word_) {
      const std::size_t last = std::min(x.size(), first + features_per_word_);
      std::uint64_t word = 0;
      for (std::size_t i = first; i < last; ++i) word = word * side + (path.leaf[i] >> (depth - m));
      *key++ = word;
    }
  }
}

void DyadicTree::locate(Row x, Path& path) const {
  const std::size_t depth = shape_.depth();
  const std::size_t terms = shape_.terms();
  if (path.nodes.size() != depth + 1 || path.keys.size() != (depth + 1) * key_words_) {
    path.nodes.resize(depth + 1);
    path.keys.resize((depth + 1) * key_words_);
    path.powers.assign((depth + 1) * terms, 1.0);
    path.terms.resize((depth + 1) * terms);
    path.sums.resize((depth + 1) * terms);
  }

  if (x.size() == 1) {
    locate_on_line(x[0], path);
  } else {
    locate_in_cube(x, path);
  }
  path.found = 0;
  descend(path);
}

void DyadicTree::descend(Path& path) const {
  std::size_t found = path.found;
  for (; found <= shape_.depth(); ++found) {
    const NodeTable::Node node = depths_[found].find(path.keys.data() + found * key_words_);
    if (node == NodeTable::kAbsent) break;
    path.nodes[found] = node;
    depths_[found].prefetch_counts(node);
  }
  path.found = found;
}

void DyadicTree::forecast_experts(Path& path, const Path& upcoming) const {
  const std::size_t terms = shape_.terms();
  const double first_rate = options_.rate_factor / 4 * std::sqrt(std::numbers::ln2);
  const double* amplitudes = shape_.amplitudes().data();
  std::size_t i = 0;
  for (std::size_t m = 0; m < path.found; ++m) {
    const double rate = first_rate * depths_[m].decay(path.nodes[m]);
    const double* sums = depths_[m].record(path.nodes[m]);
    const double* next = m < upcoming.found ? depths_[m].record(upcoming.nodes[m]) : sums;
    for (std::size_t k = 0; k < terms; ++k, ++i) {
      path.terms[i] = {sums + k * stride_, next + k * stride_, rate,
                       amplitudes[i] * path.powers[i]};
    }
  }
  path.forecasts.resize(stride_);
  kernels_->forecast(roots_.data(), path.powers.data(), terms, path.terms.data(), i, experts_,
                     stride_, path.forecasts.data());
}

double DyadicTree::forecast(Path& path, const Path& upcoming) const {
  if (path.found <= shape_.depth()) descend(path);
  if (path.found == 0) return 0;  // the roots are symmetric about 0
  forecast_experts(path, upcoming);
  const double* losses = depths_[0].record(path.nodes[0]) + shape_.terms() * stride_;
  return weights::combine(options_.rule, {losses, experts_}, {path.forecasts.data(), experts_}, 1);
}

void DyadicTree::extend(Path& path) {
  for (std::size_t m = path.found; m < depths_.size(); ++m) {
    const double bytes = bytes_ + shape_.node_bytes(m);
    if (bytes > options_.max_bytes) {
      overflowed_ = true;
      return;
    }
    if (m == 0) {
      if (roots_.empty()) build_roots();
      forecast_experts(path, path);
    }
    const std::uint64_t* key = path.keys.data() + m * key_words_;
    // Only an edited file can hold a node without its parent.
    path.nodes[m] = depths_[m].find(key);
    if (path.nodes[m] == NodeTable::kAbsent) path.nodes[m] = depths_[m].insert(key);
    path.found = m + 1;
    bytes_ = bytes;
  }
}

void DyadicTree::update(double y, Path& path) {
  if (path.found < depths_.size()) extend(path);
  if (path.found == 0) return;
  const std::size_t terms = shape_.terms();
  std::size_t i = 0;
  for (std::size_t m = 0; m < path.found; ++m) {
    depths_[m].count_visit(path.nodes[m]);
    double* sums = depths_[m].record(path.nodes[m]);
    for (std::size_t k = 0; k < terms; ++k) path.sums[i++] = sums + k * stride_;
  }
  kernels_->update(path.forecasts.data(), y, experts_, path.sums[0] + terms * stride_,
                   path.sums.data(), path.powers.data(), i);
}

void DyadicTree::learn(Row x, double y, Path& path) {
  locate(x, path);
  if (path.found > 0) forecast_experts(path, path);
  update(y, path);
}

std::size_t DyadicTree::nodes() const noexcept {
  std::size_t count = 0;
  for (const NodeTable& table : depths_) count += table.size();
  return count;
}

void DyadicTree::visit(Archive& archive) {
  archive.value("overflowed", overflowed_);
  for (std::size_t m = 0; m < depths_.size(); ++m) {
    Archive table = archive.scope("depth", m);
    depths_[m].visit(table);
  }
  if (!archive.loading()) return;
  bytes_ = shape_.root_bytes();
  for (std::size_t m = 0; m < depths_.size(); ++m) {
    bytes_ += static_cast<double>(depths_[m].size()) * shape_.node_bytes(m);
  }
  if (depths_[0].size() > 0) build_roots();
}

std::size_t DyadicTree::nbytes() const noexcept {
  std::size_t bytes = bytes_of(roots_, depths_, shape_.amplitudes());
  for (const NodeTable& table : depths_) bytes += table.nbytes();
  return bytes;
}

}  // namespace chainreg
