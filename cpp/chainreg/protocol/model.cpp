// The driver's validation, single rows and state. Batches are in model_batches.cpp.
#include "chainreg/protocol/model.hpp"

#include <cmath>

#include "chainreg/protocol/model_call.hpp"
#include "chainreg/schema/input_error.hpp"
#include "chainreg/support/buffer.hpp"
#include "chainreg/support/finite.hpp"
#include "chainreg/support/text.hpp"

namespace chainreg {

Model::Model(std::shared_ptr<Learner> learner)
    : learner_(std::move(learner)), traits_(learner_->traits()) {}

std::size_t Model::nbytes() const {
  return sizeof(*this) + learner_->nbytes() + schema_.nbytes() + bytes_of(row_);
}

void Model::adopt(const Schema& schema) {
  const std::size_t features = schema.layout.columns().size();
  const std::size_t least = traits_.width > 0 || traits_.missing ? traits_.width : 1;
  if (features < least || features > (traits_.width > 0 ? traits_.width : traits_.max_features)) {
    throw std::invalid_argument("one learner has " + std::to_string(features) +
                                " features, which another does not take");
  }
  schema_ = schema;
}

bool Model::is_direct(const Table& x) const noexcept {
  const Layout& layout = schema_.layout;
  return !x.named && x.tags == nullptr && (x.column_stride == 1 || x.columns == 1) &&
         layout.plain() && x.columns == layout.width() && layout.mode() != Layout::Mode::named;
}

void Model::check_range(Row encoded, std::size_t row, const Layout& layout) const {
  try {
    learner_->check(encoded);
  } catch (const BadFeature& error) {
    throw InputError(error.what(), row, layout.columns()[layout.owners()[error.slot()]].name);
  } catch (const std::invalid_argument& error) {
    throw InputError(error.what(), row);
  }
}

void Model::check_label(double y, double w, std::size_t row) const {
  if (!std::isfinite(y)) {
    throw InputError("the label y is " + (std::isnan(y) ? "NaN or missing" : to_text(y)) +
                         ", not a finite number",
                     row);
  }
  if (w != 1) {
    if (!traits_.weights) throw InputError("this learner takes no weights", row, {}, true);
    if (w < 0 || !std::isfinite(w)) {
      throw InputError("the weight w must be finite and not negative, not " + to_text(w), row);
    }
  }
  try {
    learner_->check_label(y);
  } catch (const std::invalid_argument& error) {
    throw InputError(std::string("the label ") + error.what(), row);
  }
}

Row Model::check_row(const Table& x, std::size_t row, std::optional<Layout>& grown) {
  if (binding_.needs_growth(x, row, grown ? *grown : schema_.layout)) {
    if (!grown) grown = schema_.layout;
    binding_.grow(x, row, *grown, traits_);
  }
  const Layout& layout = grown ? *grown : schema_.layout;
  row_.resize(layout.width());
  schema_.encode(x, row, binding_, layout, traits_, row_.data());
  check_range(row_, row, layout);
  return row_;
}

Row Model::check_only_row(const Table& x, std::optional<Layout>& grown) {
  if (const Row raw(x.values, x.columns); is_direct(x) && all_finite(raw)) {
    check_range(raw, 0, schema_.layout);
    return raw;
  }
  if (!binding_.is_bound_to(x)) binding_.bind(x, schema_.layout, traits_);
  if (is_complete_numeric(x, schema_.layout)) {
    row_.resize(x.columns);
    bool finite = true;
    for (std::size_t c = 0; c < x.columns; ++c) {
      row_[binding_[c]] = x.value(0, c);
      finite &= std::isfinite(x.value(0, c));
    }
    if (finite) {
      check_range(row_, 0, schema_.layout);
      return row_;
    }
  }
  return check_row(x, 0, grown);
}

double Model::predict_one(const Table& x) {
  const Call call(*this);
  std::optional<Layout> grown;
  return learner_->predict(check_only_row(x, grown));
}

void Model::read_one(const Table& x, const std::function<void(Row)>& reader) {
  const Call call(*this);
  std::optional<Layout> grown;
  reader(check_only_row(x, grown));
}

void Model::learn_one(const Table& x, double y, double w) {
  Call call(*this);
  std::optional<Layout> grown;
  const Row encoded = check_only_row(x, grown);
  check_label(y, w, 0);
  if (w == 0) return;
  call.atomically([&] {
    const double forecast = learner_->learn(encoded, y, w);
    if (grown) schema_.layout = std::move(*grown);
    if (!schema_.layout.plain()) schema_.observe(x, 0, binding_, y, w, forecast);
    ++n_rows_;
  });
}

void Model::visit(Archive& archive) {
  if (archive.loading()) binding_ = {};
  archive.value("n_rows", n_rows_);
  Archive schema = archive.scope("schema");
  schema_.visit(schema);
  Archive learner = archive.scope("learner");
  learner_->visit(learner);

  // The learner indexes rows by its own width, so the schema must never give it another.
  const Layout& layout = schema_.layout;
  const std::size_t features = layout.columns().size();
  const std::size_t width = learner_->width();
  const bool unlearned = n_rows_ == 0 && (width == 0 || width == traits_.width);
  schema.require(unlearned || (traits_.missing ? width <= layout.width() : width == layout.width()),
                 "width");
  schema.require(layout.mode() == Layout::Mode::undecided || traits_.missing || features > 0,
                 "mode");
  schema.require(features <= traits_.max_features, "number of features");
  schema.require(traits_.width == 0 || features == 0 || features == traits_.width, "width");
  schema.require(layout.width() == features || (traits_.categories && layout.width() <= kMaxSlots),
                 "width");
}

}  // namespace chainreg
