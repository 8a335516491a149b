#include "management/encodings.h"

#include <fmt/core.h>

#include <boost/locale/utf.hpp>
#include <cctype>

#include "config/text.h"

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

Result<std::string_view> uploaded_file(std::string_view content_type, std::string_view body) {
  constexpr std::string_view key = "boundary=";
  constexpr std::size_t boundary_bytes_max = 70;
  const std::size_t at = config::lower_case(content_type).find(key);
  std::string_view boundary = at == std::string::npos ? "" : content_type.substr(at + key.size());
  if (boundary.starts_with('"')) boundary.remove_prefix(1);
  boundary = boundary.substr(0, boundary.find_first_of("\";"));
  if (boundary.empty() || boundary.size() > boundary_bytes_max) {
    return Error{"the form's Content-Type has no valid boundary"};
  }
  const std::string delimiter = fmt::format("\r\n--{}", boundary);
  for (std::size_t end = 0; (end = body.find(delimiter)) != std::string::npos;) {
    const std::string_view part = body.substr(0, end);
    body.remove_prefix(end + delimiter.size());
    const std::size_t head_bytes = part.find("\r\n\r\n");
    if (head_bytes == std::string::npos) continue;
    for (const std::string_view name : {" name=\"file\"", ";name=\"file\"", " name=file;"}) {
      if (part.substr(0, head_bytes).find(name) != std::string::npos) {
        return part.substr(head_bytes + 4);
      }
    }
  }
  return Error{"the form has no part named 'file'"};
}

}  // namespace warren::management
