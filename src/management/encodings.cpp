#include "management/encodings.h"

#include <boost/locale/utf.hpp>

namespace warren::management {
namespace {

// How many bytes at the start are whole characters.
std::size_t utf8_prefix_bytes(std::string_view bytes) {
  namespace utf = boost::locale::utf;
  for (const char* next = bytes.begin(); next != bytes.end();) {
    const char* const start = next;
    const utf::code_point letter = utf::utf_traits<char>::decode(next, bytes.end());
    if (letter == utf::illegal || letter == utf::incomplete) return start - bytes.begin();
  }
  return bytes.size();
}

}  // namespace

bool is_utf8(std::string_view bytes) {
  return utf8_prefix_bytes(bytes) == bytes.size();
}

std::string as_utf8(std::string bytes) {
  if (is_utf8(bytes)) return bytes;
  std::string text;
  for (std::string_view rest = bytes;;) {
    const std::size_t good = utf8_prefix_bytes(rest);
    text += rest.substr(0, good);
    if (good == rest.size()) return text;
    text += "\xEF\xBF\xBD";
    rest.remove_prefix(good + 1);
  }
}

}  // namespace warren::management
