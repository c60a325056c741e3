#pragma once
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

namespace chainreg {

/// A flat array in native byte order, typed as NumPy would: 'f', 'i' or 'u', and the item size.
struct StoredArray {
  char kind = 'f';
  std::size_t item_size = sizeof(double);
  std::vector<std::byte> bytes;
  bool operator==(const StoredArray&) const = default;
};

/// A model's whole state, by name.
using State = std::map<std::string, std::variant<std::int64_t, double, StoredArray>>;

/// A state that no model could have saved.
class DamagedState : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// Saves to or loads from a `State` through the same calls, so one `visit` function does both.
///
/// A load allocates no more than the state holds. What the types cannot show, such as an index
/// being in range, the visitor checks with `require`.
class Archive {
 public:
  /// Which floating-point values a load accepts.
  enum class Floats : std::uint8_t { finite, any };

  static Archive saving_to(State& state) { return {state, false, ""}; }
  /// Takes each entry out of `state` as it is read.
  static Archive loading_from(State& state) { return {state, true, ""}; }

  [[nodiscard]] bool loading() const noexcept { return loading_; }

  /// The archive of a part, whose names start with "name/" or "name<index>/".
  [[nodiscard]] Archive scope(std::string_view name) const;
  [[nodiscard]] Archive scope(std::string_view name, std::size_t index) const;

  /// On a load, throws `DamagedState` about `name` unless `holds`.
  void require(bool holds, std::string_view name) const;

  void value(std::string_view name, double& number, Floats allowed = Floats::finite) const;

  /// A flag or a count. Counts stay below 2^53 in size, so sums of them cannot overflow.
  template <std::integral T>
  void value(std::string_view name, T& number) const {
    constexpr std::int64_t kLimit = std::int64_t{1} << 53;
    const std::int64_t stored = exchange(name, static_cast<std::int64_t>(number));
    if (!loading_) return;
    number = static_cast<T>(stored);
    require(stored < kLimit && stored >= (std::is_signed_v<T> ? -kLimit : 0) &&
                static_cast<std::int64_t>(number) == stored,
            name);
  }

  /// Any 64 bits, such as a random generator's.
  void bits(std::string_view name, std::uint64_t& word) const;

  /// A vector of any length.
  template <class T, class Allocator>
  void array(std::string_view name, std::vector<T, Allocator>& values,
             Floats allowed = Floats::finite) const {
    if (!loading_) return put(name, std::span<const T>(values));
    const StoredArray stored = take(name, kind_of<T>(), sizeof(T));
    values.resize(stored.bytes.size() / sizeof(T));
    fill(name, stored, std::span<T>(values), allowed);
  }

  /// A vector that must hold `size` values.
  template <class T, class Allocator>
  void array(std::string_view name, std::vector<T, Allocator>& values, std::size_t size,
             Floats allowed = Floats::finite) const {
    array(name, values, allowed);
    require(values.size() == size, name);
  }

  /// Storage of a fixed length.
  template <class T, std::size_t kExtent>
  void array(std::string_view name, std::span<T, kExtent> values,
             Floats allowed = Floats::finite) const {
    if (!loading_) return put(name, std::span<const T>(values));
    fill(name, take(name, kind_of<T>(), sizeof(T)), std::span<T>(values), allowed);
  }

 private:
  Archive(State& state, bool loading, std::string prefix)
      : state_(&state), loading_(loading), prefix_(std::move(prefix)) {}

  template <class T>
  static constexpr char kind_of() {
    static_assert(std::is_arithmetic_v<T> && !std::is_same_v<T, bool>);
    if (std::is_floating_point_v<T>) return 'f';
    return std::is_signed_v<T> ? 'i' : 'u';
  }

  template <class T>
  void put(std::string_view name, std::span<const T> values) const {
    const auto bytes = std::as_bytes(values);
    exchange(name, StoredArray{kind_of<T>(), sizeof(T), {bytes.begin(), bytes.end()}});
  }

  template <class T>
  void fill(std::string_view name, const StoredArray& stored, std::span<T> values,
            Floats allowed) const {
    require(stored.bytes.size() == values.size_bytes(), name);
    std::ranges::copy(stored.bytes, std::as_writable_bytes(values).begin());
    if constexpr (std::is_floating_point_v<T>) {
      const auto finite = [](T number) { return std::isfinite(number); };
      require(allowed == Floats::any || std::ranges::all_of(values, finite), name);
    }
  }

  [[nodiscard]] StoredArray take(std::string_view name, char kind, std::size_t item_size) const;

  /// Stores `entry` on a save; returns the stored entry on a load.
  template <class Entry>
  Entry exchange(std::string_view name, Entry entry) const;

  State* state_;
  bool loading_;
  std::string prefix_;
};

template <class Part>
State save_state(Part& part) {
  State state;
  Archive archive = Archive::saving_to(state);
  part.visit(archive);
  return state;
}

/// After a `DamagedState`, `part` is fit only to be destroyed.
template <class Part>
void load_state(Part& part, State state) {
  Archive archive = Archive::loading_from(state);
  part.visit(archive);
  if (!state.empty()) throw DamagedState("it has an unknown entry " + state.begin()->first);
}

}  // namespace chainreg
