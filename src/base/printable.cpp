#include "base/printable.h"

#include <fmt/core.h>

#include <boost/locale/utf.hpp>

namespace warren {
namespace {

namespace utf = boost::locale::utf;

struct Letter {
  std::string_view bytes;
  utf::code_point code = utf::illegal;

  bool is_valid() const { return code != utf::illegal; }
  bool is_control() const {
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
  }
};

Letter take_letter(std::string_view& text) {
  const char* end = text.begin();
  const utf::code_point code = utf::utf_traits<char>::decode(end, text.end());
  const Letter letter = code == utf::illegal || code == utf::incomplete
                            ? Letter{text.substr(0, 1)}
                            : Letter{{text.begin(), end}, code};
  text.remove_prefix(letter.bytes.size());
  return letter;
}

}  // namespace

std::string printable(std::string_view text, std::string_view spared) {
  std::string shown;
  while (!text.empty()) {
    const Letter letter = take_letter(text);
    if (letter.is_valid() && (!letter.is_control() || spared.find(letter.bytes) != spared.npos)) {
      shown += letter.bytes;
    } else if (letter.code == '\t' || letter.code == '\n') {
      shown += letter.code == '\t' ? "\\t" : "\\n";
    } else {
      for (const unsigned char byte : letter.bytes) shown += fmt::format("\\x{:02x}", byte);
    }
  }
  return shown;
}

std::string printable_json(std::string_view document) {
  std::string shown;
  shown.reserve(document.size());
  while (!document.empty()) {
    const Letter letter = take_letter(document);
    if (letter.is_control() && letter.code != '\n') {
      shown += fmt::format("\\u{:04x}", letter.code);
    } else {
      shown += letter.bytes;
    }
  }
  return shown;
}

}  // namespace warren
