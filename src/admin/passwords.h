#pragma once

#include <string_view>

#include "definitions/password.h"
#include "runtime/entropy.h"

namespace warren::admin {

// With a fresh salt.
inline definitions::PasswordHash hash_new_password(std::string_view password) {
  const auto salt = static_cast<std::uint32_t>(runtime::secure_random_number());
  return definitions::hash_password(password, salt);
}

}  // namespace warren::admin
