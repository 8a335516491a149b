#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace warren::definitions {

enum class HashAlgorithm : std::uint8_t { sha256, sha512, md5 };

// RabbitMQ's format, before base64: four bytes of salt, then the digest of salt and password.
struct PasswordHash {
  HashAlgorithm algorithm = HashAlgorithm::sha256;
  std::string bytes;  // Empty for a user who cannot log in by password.
  friend bool operator==(const PasswordHash&, const PasswordHash&) = default;
};

PasswordHash hash_password(std::string_view password, std::uint32_t salt,
                           HashAlgorithm algorithm = HashAlgorithm::sha256);
// Compares in constant time. An empty password never matches.
bool password_matches(const PasswordHash& hash, std::string_view password);

// As in exported definitions. Empty unless the text is a salt and a digest, or nothing, in base64.
std::string to_base64(const PasswordHash& hash);
std::optional<PasswordHash> from_base64(std::string_view text, HashAlgorithm algorithm);

// "rabbit_password_hashing_sha256"
std::string_view name_of(HashAlgorithm algorithm);
std::optional<HashAlgorithm> parse_hash_algorithm(std::string_view name);

}  // namespace warren::definitions
