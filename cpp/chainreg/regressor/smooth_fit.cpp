#include "chainreg/regressor/smooth_fit.hpp"

#include <numeric>

#include "chainreg/regressor/ridge.hpp"

namespace chainreg::regressor {
namespace {

/// `count` of the numbers below `n`, in random order.
std::vector<std::uint32_t> draw(std::size_t n, std::size_t count, Random& random) {
  std::vector<std::uint32_t> order(n);
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t i = 0; i < count; ++i) {
    std::swap(order[i], order[i + random.below(n - i)]);
  }
  order.resize(count);
  return order;
}

void add_with_trace(std::vector<double>& sum, const std::vector<double>& matrix, std::size_t dim,
                    double trace) {
  double own = 1e-30;
  for (std::size_t k = 0; k < dim; ++k) own += matrix[k * dim + k];
  for (std::size_t i = 0; i < matrix.size(); ++i) sum[i] += trace * matrix[i] / own;
}

}  // namespace

SmoothFit::SmoothFit(const RowWindow& window, std::int64_t first, std::int64_t last,
                     const LabelScale& labels, const SmoothFit& previous, std::size_t centers,
                     Random& random)
    : end_(last), labels_(labels) {
  const std::vector<std::uint32_t> places = window.places(first, last);
  const std::size_t rows = places.size();
  std::vector<std::uint32_t> sampled =
      draw(rows, std::min(rows, std::max<std::size_t>(384, 2 * centers)), random);
  for (std::uint32_t& row : sampled) row = places[row];
  Survey survey = previous.survey(window, sampled);

  const Targets targets = labels_.targets(window, places);
  scaler_ = Scaler(window, places, targets, survey.slopes);
  const std::size_t dim = std::min(scaler_.size(), Level::kMaxDim);
  const Spectrum metric = metric_spectrum(inherit_metric(previous, survey), dim, rows);
  const Sample sample{scaler_.apply(window, sampled), scaler_.stride(), std::move(survey.misfit)};
  basis_ = Basis(sample, metric, scaler_.size(), previous.demand_, rows, centers, random);

  std::vector<Group> groups = basis_.groups();
  inherit_strengths(previous, groups);
  Ridge ridge(basis_.size());
  ridge.add_rows(basis_, scaler_.apply(window, places).data(), scaler_.stride(), targets);
  for (const Group& group : groups) ridge.add_penalty(group);
  Ridge::Evidence evidence = ridge.tune(groups, rows - std::ranges::count(targets.weights, 0.0));
  weights_ = std::move(evidence.weights);
  noise_ = labels_.unit() * std::sqrt(std::min(evidence.noise, 1.0));
  for (const Group& group : groups) strengths_.push_back(group.strength);
  for (std::size_t k = 0; k < Basis::kLevels; ++k)
    demand_[k] = groups[basis_.axes().size() + k].freedom;
  ridge.pack(equations_);
}

void SmoothFit::extend(const RowWindow& window, std::int64_t last) {
  const std::vector<std::uint32_t> places = window.places(end_, last);
  Ridge ridge(basis_.size(), equations_);
  ridge.add_rows(basis_, scaler_.apply(window, places).data(), scaler_.stride(),
                 labels_.targets(window, places));
  ridge.pack(equations_);
  weights_ = ridge.solve(equations_);
  end_ = last;
}

double SmoothFit::loss(const RowWindow& window, Places places, const LabelScale& judge,
                       double trust) const {
  const Buffer<float> z = scaler_.apply(window, places);
  const Targets targets = judge.targets(window, places);
  Features features;
  double sum = 0;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const double value = evaluate(z.data() + i * scaler_.stride(), features);
    sum +=
        targets.weights[i] * square(targets.values[i] - trust * judge.target(labels_.label(value)));
  }
  return sum;
}

Survey SmoothFit::survey(const RowWindow& window, Places places) const {
  const std::size_t rows = places.size();
  if (!is_fitted()) return {{}, {}, std::vector<double>(rows, 1.0)};
  const std::size_t dim = basis_.finest().dim();
  Survey survey{std::vector<double>(dim * dim), std::vector<double>(2 * window.width()),
                std::vector<double>(rows)};
  const Buffer<float> z = scaler_.apply(window, places);
  const Targets targets = labels_.targets(window, places);
  std::vector<double> curved(rows * dim);
  std::vector<double> whole(rows * dim);
  std::vector<double> gradient(scaler_.size());
  std::vector<double> mean(dim);
  Features features;
  double total = 1e-30;
  for (std::size_t i = 0; i < rows; ++i) {
    const double value =
        basis_.differentiate(z.data() + i * scaler_.stride(), weights_.data(), Axes::kShortestPiece,
                             features, curved.data() + i * dim, gradient.data());
    survey.misfit[i] = std::min(targets.weights[i], 1.0) * std::abs(targets.values[i] - value);
    std::copy_n(gradient.begin(), dim, whole.data() + i * dim);
    for (std::size_t k = 0; k < dim; ++k) mean[k] += curved[i * dim + k];
    for (std::size_t k = 0; k < gradient.size(); ++k) {
      survey.slopes[scaler_.inputs()[k].id] += square(gradient[k]);
    }
  }
  total = std::accumulate(survey.slopes.begin(), survey.slopes.end(), total);
  for (double& slope : survey.slopes) slope /= total;
  for (double& sum : mean) sum /= static_cast<double>(rows);
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t k = 0; k < dim; ++k) curved[i * dim + k] -= mean[k];
  }
  add_with_trace(survey.outer_product, outer_products(whole, dim), dim, 0.4);
  add_with_trace(survey.outer_product, outer_products(curved, dim), dim, 0.6);
  return survey;
}

std::vector<double> SmoothFit::inherit_metric(const SmoothFit& previous,
                                              const Survey& survey) const {
  const std::size_t dim = std::min(scaler_.size(), Level::kMaxDim);
  const std::size_t old_dim = previous.basis_.finest().dim();
  const auto old_inputs = previous.scaler_.inputs().first(old_dim);
  std::vector<std::size_t> was(dim);
  for (std::size_t i = 0; i < dim; ++i) {
    was[i] = std::ranges::find(old_inputs, scaler_.inputs()[i].id, &Input::id) - old_inputs.begin();
  }
  std::vector<double> matrix(dim * dim);
  for (std::size_t i = 0; i < dim; ++i) {
    matrix[i * dim + i] = 1 / static_cast<double>(dim);  // a new input starts as an average one
    for (std::size_t j = 0; j < dim; ++j) {
      if (was[i] < old_dim && was[j] < old_dim) {
        matrix[i * dim + j] = survey.outer_product[was[i] * old_dim + was[j]];
      }
    }
  }
  return matrix;
}

void SmoothFit::inherit_strengths(const SmoothFit& previous, std::span<Group> groups) const {
  if (!previous.is_fitted()) return;
  const auto id = [](const SmoothFit& fit, std::size_t axis) {
    return fit.scaler_.inputs()[fit.basis_.axes().input(axis)].id;
  };
  const std::size_t axes = basis_.axes().size();
  const std::size_t old_axes = previous.basis_.axes().size();
  for (std::size_t axis = 0; axis < axes; ++axis) {
    for (std::size_t old = 0; old < old_axes; ++old) {
      if (id(*this, axis) == id(previous, old)) groups[axis].strength = previous.strengths_[old];
    }
  }
  for (std::size_t g = 0; g < Basis::kDenseGroups; ++g) {
    groups[axes + g].strength = previous.strengths_[old_axes + g];
  }
}

std::size_t SmoothFit::nbytes() const noexcept {
  return scaler_.nbytes() + basis_.nbytes() + bytes_of(strengths_, equations_, weights_);
}

void SmoothFit::visit(const Archive& archive, const RowWindow& window) {
  archive.value("end", end_);
  archive.require(window.begin() <= end_ && end_ <= window.end(), "end");
  labels_.visit(archive.scope("labels"));
  scaler_.visit(archive.scope("scaler"), window.width());
  basis_.visit(archive.scope("basis"), scaler_.size());
  archive.array("strengths", strengths_, basis_.axes().size() + Basis::kDenseGroups);
  archive.require(std::ranges::all_of(strengths_, [](double s) { return s > 0; }), "strengths");
  archive.value("noise", noise_);
  archive.array("demand", std::span(demand_));
  archive.require(std::ranges::min(demand_) >= 0, "demand");
  archive.array("equations", equations_, (basis_.size() + 1) * (basis_.size() + 2) / 2);
  archive.array("weights", weights_, basis_.size());
}

}  // namespace chainreg::regressor
