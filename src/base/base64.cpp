#include "base/base64.h"

#include <openssl/evp.h>

#include <algorithm>
#include <cctype>

namespace warren {
namespace {

// Runs one of OpenSSL's two block codecs. Empty if it fails.
std::optional<std::string> recoded(decltype(EVP_EncodeBlock)* codec, std::string_view input) {
  std::string output(input.size() / 3 * 4 + 5, '\0');
  const int size =
      codec(reinterpret_cast<unsigned char*>(output.data()),
            reinterpret_cast<const unsigned char*>(input.data()), static_cast<int>(input.size()));
  if (size < 0) return std::nullopt;
  output.resize(size);
  return output;
}

}  // namespace

std::string base64_of(std::string_view bytes) {
  return recoded(EVP_EncodeBlock, bytes).value_or("");
}

std::optional<std::string> bytes_of_base64(std::string_view text) {
  std::string letters(text);
  std::erase_if(letters, [](unsigned char letter) { return std::isspace(letter) != 0; });
  // OpenSSL takes '=' for a zero wherever it stands, and drops a '-' at the end.
  const std::string_view padding =
      std::string_view(letters).substr(std::min(letters.find_first_of("=-"), letters.size()));
  if (!std::string_view("==").starts_with(padding)) return std::nullopt;
  auto bytes = recoded(EVP_DecodeBlock, letters);
  if (!bytes || bytes->size() != letters.size() / 4 * 3) return std::nullopt;
  bytes->resize(bytes->size() - padding.size());
  return bytes;
}

}  // namespace warren
