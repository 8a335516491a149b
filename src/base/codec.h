#pragma once

#include <boost/pfr/core.hpp>
#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "base/bytes.h"

// Warren's own encoding, between nodes and on disk. Integers, enums and durations are LEB128
// varints; strings and containers have a count first; optionals a flag; variants an index; a plain
// struct is its fields in order. Any other type provides `encode(Encoder&) const` and
// `decode(Decoder&)`. Reordering the fields of a stored struct changes the stored format.
namespace warren {

namespace codec_detail {

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Args>
inline constexpr bool is_a<Template<Args...>, Template> = true;

template <class T>
concept Container = requires(T container) {
  container.insert(container.end(), *container.begin());
};

template <class T>
struct Element {
  using Type = typename T::value_type;
};
template <class T>
requires requires {
  typename T::mapped_type;
}
struct Element<T> {
  using Type = std::pair<typename T::key_type, typename T::mapped_type>;
};

}  // namespace codec_detail

class Encoder {
 public:
  // With `attachments`, each Bytes is added there by reference instead of being copied to `out`.
  explicit Encoder(std::string& out, std::vector<Bytes>* attachments = nullptr)
      : out_(out), attachments_(attachments) {}

  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }

 private:
  void put_number(std::uint64_t number);
  void put_text(std::string_view text);
  void put_bytes(const Bytes& bytes);

  template <class T>
  void put(const T& value) {
    using codec_detail::is_a;
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      put_number(static_cast<std::uint64_t>(value));
    } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>) {
      put_text(value);
    } else if constexpr (std::is_same_v<T, Bytes>) {
      put_bytes(value);
    } else if constexpr (requires { value.encode(*this); }) {
      value.encode(*this);
    } else if constexpr (is_a<T, std::chrono::duration>) {
      put(value.count());
    } else if constexpr (is_a<T, std::optional>) {
      put(value.has_value());
      if (value) put(*value);
    } else if constexpr (is_a<T, std::variant>) {
      put(value.index());
      std::visit([this](const auto& held) { this->put(held); }, value);
    } else if constexpr (is_a<T, std::pair>) {
      (*this)(value.first, value.second);
    } else if constexpr (codec_detail::Container<T>) {
      put(value.size());
      for (const auto& element : value) put(element);
    } else if constexpr (!std::is_empty_v<T>) {
      boost::pfr::for_each_field(value, [this](const auto& field) { this->put(field); });
    }
  }

  std::string& out_;
  std::vector<Bytes>* attachments_;
};

// Never reads out of bounds. After malformed input `ok` is false and the values mean nothing.
class Decoder {
 public:
  explicit Decoder(std::string_view in) : in_(in) {}
  // Each decoded Bytes is a slice of `in`, which must outlive the decoder.
  explicit Decoder(const Bytes& in) : in_(in.view()), whole_(&in) {}
  // Each decoded Bytes is moved out of `attachments`.
  Decoder(std::string_view in, std::span<Bytes> attachments) : in_(in), attachments_(attachments) {}

  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

  bool ok() const { return ok_; }
  bool at_end() const { return in_.empty(); }
  std::string_view rest() const { return in_; }
  void fail() {
    ok_ = false;
    in_ = {};
  }

 private:
  std::uint64_t get_number();
  std::string_view get_text();
  Bytes get_bytes();

  template <class Variant, std::size_t... indexes>
  void get_variant(Variant& value, std::index_sequence<indexes...> /*unused*/) {
    const std::uint64_t index = get_number();
    if (!((index == indexes && (get(value.template emplace<indexes>()), true)) || ...)) fail();
  }

  template <class T>
  void get(T& value) {
    using codec_detail::is_a;
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      const std::uint64_t number = get_number();
      value = static_cast<T>(number);
      if (static_cast<std::uint64_t>(value) != number) fail();
    } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>) {
      value = get_text();
    } else if constexpr (std::is_same_v<T, Bytes>) {
      value = get_bytes();
    } else if constexpr (requires { value.decode(*this); }) {
      value.decode(*this);
    } else if constexpr (is_a<T, std::chrono::duration>) {
      value = T(static_cast<typename T::rep>(get_number()));
    } else if constexpr (is_a<T, std::optional>) {
      value.reset();
      if (get_number() != 0) get(value.emplace());
    } else if constexpr (is_a<T, std::variant>) {
      get_variant(value, std::make_index_sequence<std::variant_size_v<T>>());
    } else if constexpr (is_a<T, std::pair>) {
      (*this)(value.first, value.second);
    } else if constexpr (codec_detail::Container<T>) {
      value.clear();
      std::uint64_t count = get_number();
      if (count > in_.size()) fail();
      for (; count > 0 && ok_; --count) {
        typename codec_detail::Element<T>::Type element{};
        get(element);
        value.insert(value.end(), std::move(element));
      }
    } else if constexpr (!std::is_empty_v<T>) {
      boost::pfr::for_each_field(value, [this](auto& field) { this->get(field); });
    }
  }

  std::string_view in_;
  const Bytes* whole_ = nullptr;
  std::optional<std::span<Bytes>> attachments_;
  bool ok_ = true;
};

template <class T>
std::string encoded(const T& value) {
  std::string out;
  Encoder encoder(out);
  encoder(value);
  return out;
}

// Empty unless `in` is exactly one well-formed T.
template <class T>
std::optional<T> decoded(std::string_view in) {
  Decoder decoder(in);
  T value{};
  decoder(value);
  if (!decoder.ok() || !decoder.at_end()) return std::nullopt;
  return value;
}

}  // namespace warren
