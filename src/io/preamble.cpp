#include "io/preamble.h"

#include <boost/endian/conversion.hpp>

#include "base/checksum.h"
#include "io/trouble.h"

namespace warren::io {

void append_word(std::string& out, std::uint32_t word) {
  boost::endian::native_to_little_inplace(word);
  out.append(reinterpret_cast<const char*>(&word), word_bytes);
}

std::uint32_t word_at(std::string_view bytes, std::size_t position) {
  return boost::endian::load_little_u32(reinterpret_cast<const unsigned char*>(&bytes[position]));
}

std::string preamble_of(const FileFormat& format) {
  std::string preamble(format.magic);
  append_word(preamble, format.version);
  append_word(preamble, checksum(preamble));
  return preamble;
}

Status check_version(std::string_view file, std::uint32_t known, std::string_view path) {
  if (file.size() < preamble_bytes) return {};
  constexpr std::size_t magic_bytes = preamble_bytes - 2 * word_bytes;
  const FileFormat found{file.substr(0, magic_bytes), word_at(file, magic_bytes)};
  if (found.version <= known || !file.starts_with(preamble_of(found))) return {};
  return newer_format_error(path, found.version, known);
}

}  // namespace warren::io
