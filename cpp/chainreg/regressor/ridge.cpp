#include "chainreg/regressor/ridge.hpp"

#include <numeric>

#include "chainreg/linalg/dense.hpp"

namespace chainreg::regressor {
namespace {

bool is_scalar(const Group& group) { return group.penalty.size() == 1; }

/// w' P w.
double roughness(const Group& group, std::span<const double> weights) {
  const auto w = weights.subspan(group.first, group.size);
  if (is_scalar(group))
    return group.penalty[0] * std::inner_product(w.begin(), w.end(), w.begin(), 0.0);
  double sum = 0;
  for (std::size_t j = 0; j < w.size(); ++j) {
    sum += w[j] * std::inner_product(w.begin(), w.end(), &group.penalty[j * w.size()], 0.0);
  }
  return sum;
}

/// Factors a matrix that is positive definite but for rounding, which `restore` writes afresh.
template <class Restore>
void factor(Submatrix matrix, Restore restore) {
  for (const double inflation : {1e-12, 1e-9, 1e-6, 1e-3, 1.0}) {
    for (std::size_t j = 0; j < matrix.rows; ++j)
      matrix.data[j * matrix.stride + j] *= 1 + inflation;
    if (dense().factor(matrix)) return;
    restore();
  }
}

}  // namespace

Ridge::Scratch& Ridge::spare() noexcept {
  thread_local Scratch scratch;
  return scratch;
}

// Columns are an odd number of cache lines apart, so that a row does not fall in one cache set.
Ridge::Ridge(std::size_t features, std::span<const double> packed)
    : size_(features), stride_((features + 8) / 8 * 8 | 8U), scratch_(std::move(spare())) {
  if (scratch_.matrix.size() < stride_ * (size_ + 1)) scratch_.matrix.resize(stride_ * (size_ + 1));
  if (!packed.empty()) {
    unpack(packed);
    return;
  }
  for (std::size_t j = 0; j <= size_; ++j) std::fill_n(&at(j, j), size_ + 1 - j, 0.0);
}

Ridge::~Ridge() {
  constexpr std::size_t kMostKept = std::size_t{4} << 20U;
  if (bytes_of(scratch_.matrix) <= kMostKept) spare() = std::move(scratch_);
}

void Ridge::unpack(std::span<const double> packed) {
  const double* next = packed.data();
  for (std::size_t j = 0; j <= size_; ++j) {
    std::copy_n(next, size_ + 1 - j, &at(j, j));
    next += size_ + 1 - j;
  }
}

void Ridge::pack(std::vector<double>& packed) const {
  packed.resize((size_ + 1) * (size_ + 2) / 2);
  double* next = packed.data();
  for (std::size_t j = 0; j <= size_; ++j) {
    next = std::copy_n(&scratch_.matrix[j * stride_ + j], size_ + 1 - j, next);
  }
}

void Ridge::add_hat_pairs(const Axes& axes, const Hat* hats, double weight) noexcept {
  std::array<std::size_t, Axes::kMaxAxes> left;
  std::array<std::array<double, 2>, Axes::kMaxAxes> values;
  for (std::size_t a = 0; a < axes.size(); ++a) {
    left[a] = axes.first(a) + hats[a].knot;
    values[a] = {1.0 - hats[a].fraction, hats[a].fraction};
  }
  for (std::size_t a = 0; a < axes.size(); ++a) {
    for (std::size_t side = 0; side < 2; ++side) {
      double* column = &at(0, left[a] + side);
      const double scale = weight * values[a][side];
      for (std::size_t b = a; b < axes.size(); ++b) {
        double* entry =
            column + left[b];  // for b = a, one of these is above the diagonal and unread
        const std::array<double, 2> sums{entry[0] + scale * values[b][0],
                                         entry[1] + scale * values[b][1]};
        entry[0] = sums[0];
        entry[1] = sums[1];
      }
    }
  }
}

void Ridge::add_rows(const Basis& basis, const float* z, std::size_t stride,
                     const Targets& targets) {
  const Axes& axes = basis.axes();
  const std::size_t hat_count = basis.hat_count();
  const std::size_t tail = basis.dense_count();
  const std::size_t width = padded(tail + 1);
  const std::size_t rows = targets.values.size();
  const std::size_t block_rows = std::min(rows, kBlockRows);
  Buffer<double>& block = scratch_.block;
  Buffer<double>& cross = scratch_.cross;
  block.resize(std::max(block.size(), block_rows * width));
  cross.assign(hat_count * width, 0.0);
  std::vector<Hat> hats(block_rows * axes.size());
  std::array<double, kBlockRows> scales;
  Features features;
  for (std::size_t start = 0; start < rows; start += kBlockRows) {
    const std::size_t count = std::min(kBlockRows, rows - start);
    for (std::size_t i = 0; i < count; ++i) {
      basis.evaluate(z + (start + i) * stride, features);
      scales[i] = std::sqrt(targets.weights[start + i]);
      kernels().widen(features.dense.data(), tail, scales[i], &block[i * width]);
      block[i * width + tail] = scales[i] * targets.values[start + i];
      std::copy_n(features.hats.begin(), axes.size(), hats.data() + i * axes.size());
    }
    for (std::size_t i = 0; i < count; ++i) {
      add_hat_pairs(axes, hats.data() + i * axes.size(), targets.weights[start + i]);
    }
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      kernels().add_hat_products(&hats[axis], axes.size(), scales.data(), block.data(), count,
                                 width, axes.knots(axis), &cross[axes.first(axis) * width]);
    }
    dense().add_gram({&at(hat_count, hat_count), tail + 1, tail + 1, stride_},
                     {block.data(), tail + 1, count, width});
  }
  for (std::size_t h = 0; h < hat_count; ++h) {
    double* column = &at(hat_count, h);
    for (std::size_t j = 0; j <= tail; ++j) column[j] += cross[h * width + j];
  }
}

void Ridge::add_penalty(const Group& group, double factor) {
  const double scale = factor * group.strength;
  for (std::size_t j = 0; j < group.size; ++j) {
    double* column = &at(group.first, group.first + j);
    if (is_scalar(group)) {
      column[j] += scale * group.penalty[0];
    } else {
      for (std::size_t i = j; i < group.size; ++i)
        column[i] += scale * group.penalty[j * group.size + i];
    }
  }
}

std::vector<double> Ridge::solve(std::span<const double> packed) {
  const Submatrix matrix{scratch_.matrix.data(), size_, size_, stride_};
  Buffer<double> weights(size_);
  for (std::size_t j = 0; j < size_; ++j) weights[j] = at(size_, j);
  factor(matrix, [&] { unpack(packed); });
  dense().solve(matrix, weights.data());
  if (!std::ranges::all_of(weights, [](double w) { return std::abs(w) < 1e18; })) {
    std::ranges::fill(weights, 0.0);
  }
  return {weights.begin(), weights.end()};
}

// With A = L L' and P = C C' block by block, a group has size - strength |L^-1 C|^2 parameters.
// Both factors are lower triangular, so a panel of C's columns needs only the rest of L.
std::vector<double> Ridge::freedom(std::span<const Group> groups) {
  constexpr std::size_t kPanel = 64;
  std::vector<double> result(groups.size());
  std::vector<double> norms(size_);
  Buffer<double> root;
  Buffer<double>& panel = scratch_.cross;
  std::size_t start = 0;
  for (const Group& group : groups) {
    const std::size_t n = group.size;
    if (!is_scalar(group)) {
      root.assign(group.penalty.begin(), group.penalty.end());
      factor({root.data(), n, n, n}, [&] { std::ranges::copy(group.penalty, root.begin()); });
    }
    for (std::size_t j = 0; j < n; ++j) {
      const std::size_t column = group.first + j;
      const std::size_t height = size_ - start;
      if (column == start) panel.assign(height * std::min(kPanel, height), 0.0);
      double* diagonal = &panel[(column - start) * (height + 1)];
      if (is_scalar(group)) {
        *diagonal = std::sqrt(group.penalty[0]);
      } else {
        std::copy_n(&root[j * n + j], n - j, diagonal);
      }
      const std::size_t filled = column + 1 - start;
      if (filled < std::min(kPanel, height)) continue;
      dense().solve_lower({&at(start, start), height, height, stride_},
                          {panel.data(), height, filled, height});
      for (std::size_t k = 0; k < filled; ++k) {
        const double* solved = &panel[k * height];
        norms[start + k] = std::transform_reduce(solved, solved + height, solved, 0.0);
      }
      start = column + 1;
    }
  }
  for (std::size_t g = 0; g < groups.size(); ++g) {
    const auto own = std::span(norms).subspan(groups[g].first, groups[g].size);
    const double shrunk = groups[g].strength * std::accumulate(own.begin(), own.end(), 0.0);
    result[g] = std::max(1e-6, static_cast<double>(own.size()) - shrunk);
  }
  return result;
}

Ridge::Evidence Ridge::tune(std::span<Group> groups, std::size_t rows) {
  std::vector<double>& packed = scratch_.packed;
  pack(packed);
  const std::vector<double> weights = solve(packed);
  const std::vector<double> parameters = freedom(groups);
  unpack(packed);

  // At the solution, the residual sum of squares is y'y - w' X'y - the penalties.
  double unexplained = at(size_, size_);
  for (std::size_t j = 0; j < size_; ++j) unexplained -= weights[j] * at(size_, j);
  std::vector<double> rough;
  for (const Group& group : groups) {
    rough.push_back(roughness(group, weights));
    unexplained -= group.strength * rough.back();
  }
  const double spare = std::accumulate(parameters.begin(), parameters.end(),
                                       static_cast<double>(rows), std::minus{});
  const double noise = (std::max(0.0, unexplained) + 0.1) / std::max(spare, 1.0);
  for (std::size_t g = 0; g + 1 < groups.size(); ++g) {
    const double old = groups[g].strength;
    // The floor keeps an idle group alive. Kernels need more of one, to find a direction late.
    const double floor = g + Basis::kDenseGroups < groups.size() ? 0.002 : 0.05;
    const double proposal = (parameters[g] + 0.03) * noise / (rough[g] + floor);
    const double strength = std::min(std::max({1e-5, old / 30, proposal}), std::min(30 * old, 1e3));
    add_penalty(groups[g], strength / old - 1);
    groups[g].strength = strength;
    groups[g].freedom = parameters[g];
  }
  return {weights, noise};
}

}  // namespace chainreg::regressor
