#include "definitions/password.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>

#include <array>

#include "base/base64.h"
#include "definitions/spelling.h"

namespace warren::definitions {

namespace {

constexpr std::size_t salt_bytes = 4;
constexpr auto algorithm_names = std::to_array<std::string_view>({"rabbit_password_hashing_sha256",
                                                                  "rabbit_password_hashing_sha512",
                                                                  "rabbit_password_hashing_md5"});

const EVP_MD* digest_of(HashAlgorithm algorithm) {
  if (algorithm == HashAlgorithm::md5) return EVP_md5();
  return algorithm == HashAlgorithm::sha512 ? EVP_sha512() : EVP_sha256();
}

// Empty, which matches nothing, if OpenSSL forbids the algorithm.
std::string salted_digest(HashAlgorithm algorithm, std::string_view salt,
                          std::string_view password) {
  const std::string input = std::string(salt).append(password);
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  if (EVP_Digest(input.data(), input.size(), digest.data(), &size, digest_of(algorithm), nullptr) !=
      1) {
    return {};
  }
  return std::string(salt).append(digest.begin(), digest.begin() + size);
}

}  // namespace

PasswordHash hash_password(std::string_view password, std::uint32_t salt, HashAlgorithm algorithm) {
  std::string salt_text;
  for (int shift = 24; shift >= 0; shift -= 8) salt_text += static_cast<char>(salt >> shift);
  return {algorithm, salted_digest(algorithm, salt_text, password)};
}

bool password_matches(const PasswordHash& hash, std::string_view password) {
  // Where there is no hash, the same work is done on a stand-in.
  static const PasswordHash stand_in = hash_password("", 0);
  const PasswordHash& stored = hash.bytes.empty() ? stand_in : hash;
  const std::string_view salt = std::string_view(stored.bytes).substr(0, salt_bytes);
  const std::string offered = salted_digest(stored.algorithm, salt, password);
  const bool is_equal = offered.size() == stored.bytes.size() &&
                        CRYPTO_memcmp(offered.data(), stored.bytes.data(), offered.size()) == 0;
  return is_equal && !password.empty() && !hash.bytes.empty();
}

std::string to_base64(const PasswordHash& hash) {
  return base64_of(hash.bytes);
}

std::optional<PasswordHash> from_base64(std::string_view text, HashAlgorithm algorithm) {
  if (text.empty()) return PasswordHash{algorithm, ""};
  const std::size_t hash_bytes = salt_bytes + EVP_MD_get_size(digest_of(algorithm));
  std::optional<std::string> bytes = bytes_of_base64(text);
  if (!bytes || bytes->size() != hash_bytes) return std::nullopt;
  return PasswordHash{algorithm, std::move(*bytes)};
}

std::string_view name_of(HashAlgorithm algorithm) {
  return spell(algorithm_names, algorithm);
}

std::optional<HashAlgorithm> parse_hash_algorithm(std::string_view name) {
  return parse_spelling<HashAlgorithm>(algorithm_names, name);
}

}  // namespace warren::definitions
