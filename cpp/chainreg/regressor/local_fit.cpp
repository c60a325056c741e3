#include "chainreg/regressor/local_fit.hpp"

#include "chainreg/regressor/saved_fields.hpp"

namespace chainreg::regressor {
namespace {

using Lanes = std::array<float, kNeighbors>;

/// The sum of a[i] b[i], by halves, so that it vectorizes.
[[gnu::always_inline]] inline double inner(const Lanes& a, const Lanes& b) {
  std::array<float, 4> sums{};
  for (std::size_t i = 0; i < kNeighbors; i += 4) {
    for (std::size_t lane = 0; lane < 4; ++lane) sums[lane] += a[i + lane] * b[i + lane];
  }
  return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

}  // namespace

LocalFit::LocalFit(const Level& finest)
    : dim_(std::min(finest.dim(), kMaxDim)),
      counts_(finest.cells()),
      blocks_(finest.cells() * kCellBlocks) {}

LocalFit::Neighborhood LocalFit::search(const Features& features) const noexcept {
  std::array<std::uint32_t, kNeighbors> found;
  const std::size_t probes = std::min(kProbes, counts_.size());
  kernels().smallest(features.finest_squared(), padded(counts_.size()), probes, found.data());

  std::array<std::uint32_t, kProbes * kCellBlocks> blocks;
  std::size_t block_count = 0;
  std::size_t candidates = 0;
  for (std::size_t probe = 0; probe < probes; ++probe) {
    const std::size_t cell = std::min<std::size_t>(found[probe], counts_.size() - 1);
    const std::size_t rows = std::min<std::size_t>(counts_[cell], kCellRows);
    std::copy_n(&blocks_[cell * kCellBlocks], kCellBlocks, &blocks[block_count]);
    block_count += padded(rows) / kPad;
    candidates += rows;
  }
  Neighborhood near{.count = std::min(kNeighbors, candidates)};
  if (near.count == 0) return near;
  alignas(64) std::array<float, kProbes * kCellRows> squared;
  kernels().block_distances(points_.data(), blocks.data(), block_count, dim_,
                            features.finest_point(), squared.data());
  kernels().smallest(squared.data(), block_count * kPad, near.count, found.data());
  for (std::size_t i = 0; i < kNeighbors; ++i) {
    const std::uint32_t at = found[std::min(i, near.count - 1)];
    near.rows[i] = blocks[at / kPad] * kPad + at % kPad;
    near.squared[i] = squared[at];
  }
  return near;
}

LocalFit::Estimate LocalFit::estimate(const Features& features, double fit) const noexcept {
  const Neighborhood near = dim_ == 0 ? Neighborhood{} : search(features);
  if (near.count == 0) return {};
  alignas(64) std::array<float, kMaxDim * kNeighbors> points;
  Lanes weight;
  Lanes residual;
  Lanes offset;
  Lanes age;
  for (std::size_t i = 0; i < kNeighbors; ++i) {
    const Neighbor& row = rows_[near.rows[i]];
    weight[i] = i < near.count ? row.weight : 0;
    residual[i] = row.residual;
    offset[i] = row.target - static_cast<float>(fit);
    age[i] = static_cast<float>(time_ - row.time);
    const float* point = &points_[near.rows[i] / kPad * dim_ * kPad + near.rows[i] % kPad];
    for (std::size_t k = 0; k < dim_; ++k) points[k * kNeighbors + i] = point[k * kPad];
  }

  const float gain = 1 / (near.squared.back() + 1e-12F);
  Lanes ones;
  Lanes size;
  Lanes noise;
  Lanes wide;
  Lanes sharp;
  Lanes recent;
  Lanes alike;  // favors the neighbors whose own fit was near this one
  for (std::size_t i = 0; i < kNeighbors; ++i) {
    const float gap = near.squared[i] * gain;
    const float fit_gap = offset[i] - residual[i];
    ones[i] = 1;
    size[i] = std::abs(residual[i]);
    noise[i] = 0.01F + 0.09F / (weight[i] + 1e-12F);
    wide[i] = weight[i] / (gap + 0.25F);
    sharp[i] = weight[i] / ((gap + 0.02F) * (gap + 0.02F));
    recent[i] = wide[i] / (age[i] + 20);
    alike[i] = wide[i] / (1 + 40 * fit_gap * fit_gap);
  }
  Lanes kriging;
  kernels().krige({points.data(), dim_, kNeighbors}, near.squared.data(), noise.data(), 2,
                  kriging.data());
  const double wide_mass = inner(wide, ones);
  const double sharp_mass = inner(sharp, ones);
  return {{inner(wide, residual) / (wide_mass + 2), inner(sharp, residual) / (sharp_mass + 30),
           inner(recent, residual) / (inner(recent, ones) + 0.01), inner(kriging, residual),
           inner(sharp, offset) / (sharp_mass + 1e-3),
           inner(alike, offset) / (inner(alike, ones) + 1), inner(kriging, offset)},
          wide_mass,
          inner(wide, size)};
}

void LocalFit::add(const Features& features, double target, double residual, double weight) {
  if (dim_ == 0) return;
  const std::size_t cell = std::min<std::size_t>(
      kernels().nearest(features.finest_squared(), padded(counts_.size())), counts_.size() - 1);
  std::uint32_t& count = counts_[cell];
  std::uint32_t& block = blocks_[cell * kCellBlocks + count % kCellRows / kPad];
  const std::size_t lane = count % kPad;
  if (count < kCellRows && lane == 0) {
    if (rows_.size() == rows_.capacity()) {
      const std::size_t room =
          std::min(padded(rows_.size() * 3 / 2 + 1), counts_.size() * kCellRows);
      rows_.reserve(room);
      points_.reserve(room * dim_);
    }
    block = static_cast<std::uint32_t>(rows_.size() / kPad);
    rows_.resize(rows_.size() + kPad);
    points_.resize(rows_.size() * dim_, std::numeric_limits<float>::infinity());
  }
  for (std::size_t k = 0; k < dim_; ++k)
    points_[(block * dim_ + k) * kPad + lane] = features.finest_point()[k];
  rows_[block * kPad + lane] = {static_cast<float>(target), static_cast<float>(residual),
                                static_cast<float>(weight), time_++};
  count = count + 1 == 2 * kCellRows ? kCellRows : count + 1;
}

void LocalFit::visit(const Archive& archive, const Level& finest) {
  dim_ = std::min(finest.dim(), kMaxDim);
  archive.value("time", time_);
  archive.array("counts", counts_, finest.cells());
  archive.array("blocks", blocks_, finest.cells() * kCellBlocks);
  std::size_t rows = 0;
  for (const std::size_t count : counts_) {
    archive.require(count < 2 * kCellRows, "counts");
    rows += padded(std::min(count, kCellRows));
  }
  archive.require(std::ranges::max(blocks_) < std::max<std::size_t>(rows / kPad, 1), "blocks");
  archive.array("points", points_, rows * dim_, Archive::Floats::any);
  rows_.resize(rows);
  visit_field(archive, "targets", rows_, &Neighbor::target);
  visit_field(archive, "residuals", rows_, &Neighbor::residual);
  visit_field(archive, "weights", rows_, &Neighbor::weight);
  visit_field(archive, "times", rows_, &Neighbor::time);
}

}  // namespace chainreg::regressor
