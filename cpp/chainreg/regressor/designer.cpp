#include "chainreg/regressor/designer.hpp"

namespace chainreg::regressor {

// Wild labels that the features foretell count. So do common ones, unless they hide a signal in the
// rest: an idle meter's labels are noise, and its bursts are all there is to forecast.
SmoothFit Designer::design(std::int64_t last) const {
  const std::vector<std::uint32_t> places = window.places(first, last);
  const LabelScale all(window, places);
  const LabelRange tame = tame_range(window, places);
  if (tame.is_wild(all.range().low) || tame.is_wild(all.range().high)) {
    const std::vector<std::size_t> runs = wild_runs(tame, window, places);
    if (!foretells(runs, last, all)) {
      SmoothFit rest = refine(last, LabelScale(window, places, tame));
      const bool has_signal = square(rest.noise() / rest.labels().unit()) < 0.9;
      if (has_signal || 100 * runs.size() < places.size()) return rest;
    }
  }
  return refine(last, all);
}

// Each fit gives the next a better metric, so a young one is followed by a second, and more follow
// while the noise falls markedly.
SmoothFit Designer::refine(std::int64_t last, const LabelScale& labels) const {
  const std::int64_t rows = last - start;
  Random random(options.seed * 1000003 + static_cast<std::uint64_t>(last));
  SmoothFit fit(window, first, last, labels, previous, options.centers, random);
  double noise = previous.noise();
  for (int fits = 1; fits < 4 && rows >= 60 && rows < 4000; ++fits) {
    const bool early = fits == 1 && rows < kYouth;
    if (!early && !(fit.noise() < 0.93 * noise)) break;
    noise = fit.noise();
    fit = SmoothFit(window, first, last, labels, fit, options.centers, random);
  }
  return fit;
}

// Only unseen rows can tell: a fit bends to a few wild labels whatever their cause.
bool Designer::foretells(std::span<const std::size_t> runs, std::int64_t last,
                         const LabelScale& labels) const {
  if (runs.size() < 2) return false;
  const std::size_t seen = runs.size() * 2 / 3;
  const std::int64_t split = first + static_cast<std::int64_t>(runs[seen - 1] + runs[seen]) / 2;
  if (split - first < kFirstPhase) return false;
  // The last fit's metric and penalties may suit the other labels alone.
  Random random(options.seed);
  SmoothFit fit;
  for (int step = 0; step < 2; ++step) {
    fit = SmoothFit(window, first, split, labels, fit, options.centers, random);
  }
  // A fit to so few events overstates them, so it is half trusted. Not trusted, it is the mean.
  const std::vector<std::uint32_t> trial = window.places(split, last);
  return fit.loss(window, trial, labels, 0.5) < 0.97 * fit.loss(window, trial, labels, 0);
}

}  // namespace chainreg::regressor
