#pragma once
#include <cstddef>

namespace chainreg {

/// What a learner takes. Fixed by its settings.
struct Traits {
  std::size_t width = 0;            ///< Features that the settings fix; 0 if the first row does.
  std::size_t max_features = 1000;  ///< More are refused.
  bool ordered = false;     ///< A setting is per feature, so named rows need a declared order.
  bool missing = false;     ///< Takes NaN, and rows that grow longer as features appear.
  bool categories = false;  ///< Takes categories and datetimes, each as several numbers.
  bool weights = false;     ///< Takes a positive, finite weight with each row.
  bool calls_out = false;   ///< Runs the user's code, so a call may fail and is then rolled back.
};

}  // namespace chainreg
