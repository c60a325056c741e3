#pragma once
#include <stdexcept>

#include "chainreg/protocol/model.hpp"

namespace chainreg {

/// Marks a call in progress. A signal handler or a user's callable may save the model in the middle
/// of one, which is why the mutex is recursive, but may not start another.
class Model::Call {
 public:
  explicit Call(Model& model) : model_(model) {
    if (model.in_call_) throw std::runtime_error("the model is already in a call on this thread");
    model.in_call_ = true;
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { model_.in_call_ = false; }

  /// Runs `change`. If it fails in the user's code, the model goes back to its earlier state.
  template <class Change>
  void atomically(Change change) {
    if (!model_.traits_.calls_out) return change();
    State before = save_state(model_);
    try {
      change();
    } catch (...) {
      load_state(model_, std::move(before));
      throw;
    }
  }

 private:
  Model& model_;
};

}  // namespace chainreg
