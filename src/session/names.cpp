#include "session/names.h"

#include <fmt/core.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <array>
#include <span>

#include "base/check.h"

namespace warren::session {

std::string Names::make(std::string_view prefix) {
  constexpr std::string_view alphabet =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
  constexpr std::size_t letters = 22;
  const std::string serial = fmt::format("{} {}", seed_, ++made_);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  WARREN_CHECK(HMAC(EVP_sha256(), key_.data(), static_cast<int>(key_.size()),
                    reinterpret_cast<const unsigned char*>(serial.data()), serial.size(),
                    digest.data(), nullptr) != nullptr);
  std::string name(prefix);
  for (const unsigned char byte : std::span(digest).first(letters)) {
    name += alphabet[byte % alphabet.size()];
  }
  return name;
}

}  // namespace warren::session
