#include "session/proxy_header.h"

#include <arpa/inet.h>

#include <array>
#include <cstring>
#include <optional>
#include <string>

#include "amqp/wire.h"
#include "base/parse_integer.h"

namespace warren::session {
namespace {

constexpr std::string_view text_signature = "PROXY ";
constexpr std::string_view binary_signature{"\r\n\r\n\0\r\nQUIT\n", 12};
constexpr std::size_t text_header_bytes_max = 107;
constexpr std::size_t binary_fixed_bytes = 16;
constexpr std::size_t ipv4_bytes = 4;
constexpr std::size_t ipv6_bytes = 16;

Error malformed_proxy_header() {
  return Error{"its PROXY header is malformed"};
}

std::string_view without_ipv4_mapping(std::string_view address) {
  constexpr std::string_view prefix{"\0\0\0\0\0\0\0\0\0\0\xff\xff", 12};
  return address.starts_with(prefix) ? address.substr(prefix.size()) : address;
}

std::string address_text(std::string_view address) {
  address = without_ipv4_mapping(address);
  in6_addr aligned{};
  std::memcpy(&aligned, address.data(), address.size());
  std::array<char, INET6_ADDRSTRLEN> text{};
  ::inet_ntop(address.size() == ipv4_bytes ? AF_INET : AF_INET6, &aligned, text.data(),
              text.size());
  return text.data();
}

// Addresses are 4 or 16 bytes.
io::Endpoints proxied_ends(std::string_view peer, std::uint16_t peer_port, std::string_view local,
                           std::uint16_t local_port) {
  io::Endpoints ends{address_text(peer), peer_port, address_text(local), local_port};
  ends.loopback = ends.peer_host.starts_with("127.") || ends.peer_host == "::1";
  return ends;
}

std::string_view take_word(std::string_view& line) {
  const std::string_view word = line.substr(0, line.find(' '));
  line.remove_prefix(std::min(word.size() + 1, line.size()));
  return word;
}

std::optional<std::string> take_address(std::string_view& line, bool is_ipv4) {
  const std::string text(take_word(line));
  std::string address(is_ipv4 ? ipv4_bytes : ipv6_bytes, '\0');
  if (::inet_pton(is_ipv4 ? AF_INET : AF_INET6, text.c_str(), address.data()) != 1) return {};
  return address;
}

// "PROXY TCP4 <peer> <local> <peer port> <local port>\r\n"
Result<std::size_t> read_text_header(std::string_view input, io::Endpoints& ends) {
  const std::size_t end = input.substr(0, text_header_bytes_max).find("\r\n");
  if (end == std::string_view::npos) {
    if (input.size() >= text_header_bytes_max) return malformed_proxy_header();
    return 0;
  }
  std::string_view line = input.substr(0, end).substr(text_signature.size());
  const std::string_view family = take_word(line);
  if (family == "UNKNOWN") {
    ends.loopback = false;
    return end + 2;
  }
  if (family != "TCP4" && family != "TCP6") return malformed_proxy_header();
  const auto peer = take_address(line, family == "TCP4");
  const auto local = take_address(line, family == "TCP4");
  const auto peer_port = parse_integer<std::uint16_t>(take_word(line));
  const auto local_port = parse_integer<std::uint16_t>(take_word(line));
  if (!peer || !local || !peer_port || !local_port || !line.empty()) {
    return malformed_proxy_header();
  }
  ends = proxied_ends(*peer, *peer_port, *local, *local_port);
  return end + 2;
}

std::uint16_t big_endian_at(std::string_view bytes, std::size_t offset) {
  return amqp::wire::load<std::uint16_t>(&bytes[offset]);
}

// The signature, a byte each for the command and the family, and the length of the rest: two
// addresses, two ports and any extensions.
Result<std::size_t> read_binary_header(std::string_view input, io::Endpoints& ends) {
  constexpr char local_command = 0x20;
  constexpr char proxy_command = 0x21;
  constexpr char tcp_over_ipv4 = 0x11;
  constexpr char tcp_over_ipv6 = 0x21;
  if (input.size() < binary_fixed_bytes) return 0;
  const char command = input[12];
  const char family = input[13];
  const std::size_t header_bytes = binary_fixed_bytes + big_endian_at(input, 14);
  if (command != local_command && command != proxy_command) return malformed_proxy_header();
  if (header_bytes > proxy_header_bytes_max) return Error{"its PROXY header is too long"};
  if (input.size() < header_bytes) return 0;
  if (command == local_command || (family != tcp_over_ipv4 && family != tcp_over_ipv6)) {
    ends.loopback = false;
    return header_bytes;
  }
  const std::string_view body = input.substr(0, header_bytes).substr(binary_fixed_bytes);
  const std::size_t width = family == tcp_over_ipv4 ? ipv4_bytes : ipv6_bytes;
  if (body.size() < 2 * width + 4) return malformed_proxy_header();
  ends = proxied_ends(body.substr(0, width), big_endian_at(body, 2 * width),
                      body.substr(width, width), big_endian_at(body, 2 * width + 2));
  return header_bytes;
}

}  // namespace

Result<std::size_t> read_proxy_header(std::string_view input, io::Endpoints& ends) {
  if (input.starts_with(text_signature)) return read_text_header(input, ends);
  if (input.starts_with(binary_signature)) return read_binary_header(input, ends);
  if (text_signature.starts_with(input) || binary_signature.starts_with(input)) return 0;
  return Error{"proxy_protocol is on, but it sent no PROXY header"};
}

}  // namespace warren::session
