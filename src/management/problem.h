#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "base/result.h"

namespace warren::management {

// A refusal in RabbitMQ's form: {"error": ..., "reason": ...}.
struct Problem {
  std::uint16_t status = 500;
  std::string error;
  std::string reason;
};

template <class T>
using Checked = Result<T, Problem>;

inline Problem bad_request(std::string reason) {
  return {400, "bad_request", std::move(reason)};
}
inline Problem not_authorised(std::string reason) {
  return {401, "not_authorised", std::move(reason)};
}
inline Problem not_own_object() {
  return not_authorised("User not authorised to access object");
}

// Tools read this as "it is gone". If the answer is only unknown for now, use `unavailable`.
inline Problem not_found() {
  return {404, "Object Not Found", "Not Found"};
}
inline Problem unavailable(std::string reason) {
  return {503, "service_unavailable", std::move(reason)};
}

}  // namespace warren::management
