#include <doctest/doctest.h>

#include <array>
#include <numeric>

#include "chainreg/schema/calendar.hpp"
#include "chainreg/schema/categories.hpp"
#include "chainreg/schema/layout.hpp"

using namespace chainreg;

TEST_CASE("the calendar holds on both sides of 1970") {
  std::array<double, kCalendarSlots> slots{};
  write_calendar(1709229600, slots.data());  // Thursday 29 February 2024, 18:00
  CHECK(slots[0] == 18);
  CHECK(slots[1] == doctest::Approx(-1));
  CHECK(slots[3] == 3);
  write_calendar(-3 * 86400 - 1800, slots.data());  // Sunday 28 December 1969, 23:30
  CHECK(slots[0] == doctest::Approx(23.5));
  CHECK(slots[3] == 6);
}

TEST_CASE("a full table of categories forgets the rare ones") {
  Categories categories;
  for (int t = 0; t < 9; ++t) categories.observe(t % 2 == 0 ? 2 : 6, t % 2 == 0 ? 10 : -10, 1, 0);
  for (Tag id = 2; id < 3 * Categories::kCapacity; ++id) categories.observe(id << 2U | 2U, 1, 1, 0);
  double frequent = 0;
  double rare = 1;
  std::array<double, kCategorySlots> flags{};
  categories.encode(6, frequent, flags.data());
  CHECK(std::accumulate(flags.begin() + 1, flags.end(), 0.0) == 1);
  categories.encode(10, rare, flags.data());
  CHECK(frequent < 0);
  CHECK(rare == 0);
}
