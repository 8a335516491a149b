#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>

#include "base/check.h"

namespace warren {

// The causes of failure that code tells apart.
enum class Trouble : std::uint8_t {
  other,
  no_space,
  no_descriptors,
  unreadable,  // From an open or a read, this is damage.
  newer_format,
};

// A failure that a person will read. The message names the cause.
struct Error {
  std::string message;
  Trouble trouble = Trouble::other;
};

// A value, or the reason that there is none. True when it holds the value.
template <class T, class E = Error>
class [[nodiscard]] Result {
 public:
  template <class U = T, class = std::enable_if_t<std::is_convertible_v<U, T> &&
                                                  !std::is_same_v<std::remove_cvref_t<U>, E>>>
  Result(U&& value) : state_(std::in_place_index<0>, std::forward<U>(value)) {}
  Result(E error) : state_(std::in_place_index<1>, std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  T& operator*() { return *held<0>(state_); }
  const T& operator*() const { return *held<0>(state_); }
  T* operator->() { return held<0>(state_); }
  const T* operator->() const { return held<0>(state_); }
  const E& error() const { return *held<1>(state_); }

 private:
  template <std::size_t index>
  static auto* held(auto& state) {
    WARREN_CHECK(state.index() == index);
    return std::get_if<index>(&state);
  }

  std::variant<T, E> state_;
};

// `return {};` is success.
template <class E>
class [[nodiscard]] Result<void, E> {
 public:
  Result() = default;
  Result(E error) : error_(std::move(error)) {}

  explicit operator bool() const { return !error_; }
  const E& error() const {
    WARREN_CHECK(error_);
    return *error_;
  }

 private:
  std::optional<E> error_;
};

using Status = Result<void>;

}  // namespace warren

// Returns the error of a failed Result to the caller.
#define WARREN_TRY(expression)                                                               \
  do {                                                                                       \
    if (const auto& warren_tried = (expression); !warren_tried) return warren_tried.error(); \
  } while (false)
