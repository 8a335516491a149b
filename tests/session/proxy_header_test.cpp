#include "session/proxy_header.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

namespace warren::session {
namespace {

using namespace std::string_literals;

std::string binary_header(char command, char family, const std::string& body) {
  return "\r\n\r\n\0\r\nQUIT\n"s + command + family + static_cast<char>(body.size() >> 8) +
         static_cast<char>(body.size()) + body;
}

// Also checks that no part of the header is taken for the whole.
std::string ends_in(const std::string& header) {
  io::Endpoints ends{"proxy", 1, "node", 2, true};
  const auto read = read_proxy_header(header + "AMQP", ends);
  if (!read) return "refused";
  EXPECT_EQ(*read, header.size());
  for (std::size_t size = 0; size < header.size(); ++size) {
    EXPECT_EQ(*read_proxy_header(header.substr(0, size), ends), 0);
  }
  return fmt::format("{} {} {} {} {}", ends.peer_host, ends.peer_port, ends.local_host,
                     ends.local_port, ends.loopback);
}

TEST(ProxyHeader, GivesTheClientsAddresses) {
  EXPECT_EQ(ends_in("PROXY TCP4 10.0.0.7 10.0.0.1 50312 5672\r\n"),
            "10.0.0.7 50312 10.0.0.1 5672 false");
  EXPECT_EQ(ends_in("PROXY TCP6 0::1 ::ffff:10.0.0.1 1 2\r\n"), "::1 1 10.0.0.1 2 true");
  EXPECT_EQ(ends_in(binary_header(0x21, 0x11, "\x7f\0\0\1\x0a\0\0\1\xc4\x88\x16\x28more"s)),
            "127.0.0.1 50312 10.0.0.1 5672 true");
  EXPECT_EQ(ends_in(binary_header(0x21, 0x21, "\xfd" + std::string(35, '\0'))),
            "fd00:: 0 :: 0 false");
}

TEST(ProxyHeader, WithoutAddressesDoesNotCountAsLoopback) {
  EXPECT_EQ(ends_in("PROXY UNKNOWN whatever\r\n"), "proxy 1 node 2 false");
  EXPECT_EQ(ends_in(binary_header(0x20, 0, "")), "proxy 1 node 2 false");
}

TEST(ProxyHeader, ThatIsMissingMalformedOrTooLongIsRefused) {
  for (const std::string& header :
       {""s, "PROXY \r\n"s, "PROXY TCP4 ::1 ::1 1 2\r\n"s, "PROXY TCP4 1.2.3.4 1.2.3.4 1\r\n"s,
        "PROXY TCP4 1.2.3.4 1.2.3.4 1 65536\r\n"s, "PROXY TCP4 1.2.3.4 1.2.3.4 1 2 3\r\n"s,
        "PROXY " + std::string(200, 'x'), binary_header(0x11, 0x11, std::string(12, 'x')),
        binary_header(0x21, 0x11, "short"),
        binary_header(0x21, 0x11, std::string(proxy_header_bytes_max, 'x'))}) {
    EXPECT_EQ(ends_in(header), "refused") << header;
  }
}

}  // namespace
}  // namespace warren::session
