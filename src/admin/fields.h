#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "admin/json.h"

namespace warren::admin {

// RabbitMQ exports some objects as lists of [key, value]. Any other value stays as it is.
json::value pairs_as_object(const json::value& value);

// Reads the fields of a JSON object that a person may have written. A null counts as missing. After
// a mistake the values mean nothing, and `status` names the first one.
class Fields {
 public:
  explicit Fields(const json::value& object);

  const json::value* find(std::string_view key) const;
  const json::value& required(std::string_view key);
  std::string text(std::string_view key);
  std::optional<std::string> optional_text(std::string_view key);
  bool flag(std::string_view key, bool otherwise);
  std::int64_t number(std::string_view key, std::int64_t otherwise);
  // A list of strings, or one string with commas.
  std::optional<std::vector<std::string>> words(std::string_view key);
  amqp::Table table(std::string_view key);

  void fail(std::string problem);
  const Status& status() const { return status_; }

 private:
  void fail_type(std::string_view key, std::string_view wanted);

  const json::object* object_;
  Status status_;
};

}  // namespace warren::admin
