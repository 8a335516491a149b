#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/time.h"

namespace warren::runtime {

enum class TlsVersion : std::uint8_t { v1_2, v1_3 };

// Which name in a client's certificate is its user's.
struct LoginName {
  enum class From : std::uint8_t { distinguished_name, common_name, alternative_name };
  enum class Kind : std::uint8_t { dns, ip, email, uri, other_name };

  From from = From::distinguished_name;
  // Of an alternative name. The index counts from zero among those of the kind.
  Kind kind = Kind::dns;
  std::size_t index = 0;
};

// rabbitmq.conf's ssl_options.
struct TlsOptions {
  std::string certificate_file;
  std::string key_file;  // Empty if the certificate's file holds the key too.
  std::string key_password;
  std::string authorities_file;

  bool verifies_clients = false;
  std::optional<bool> requires_certificate;  // By default, whenever clients are verified.
  std::uint8_t intermediates_max = 10;

  std::set<TlsVersion> versions;     // Empty for all.
  std::vector<std::string> ciphers;  // Empty for a modern choice.
  bool prefers_own_cipher_order = false;
  Duration handshake_timeout = 5s;
  LoginName login_name;
};

}  // namespace warren::runtime
