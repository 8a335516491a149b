#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/ids.h"
#include "runtime/tls_session.h"

namespace warren::runtime {

// Everything on the peer port travels in these. Only a parcel has a shard or attachments.
struct Frame {
  std::string fields;
  std::vector<Bytes> attachments;
  ShardIndex shard{};
};

inline WireError closed_error(const Transfer& ended) {
  return {WireFault::closed,
          ended.error != 0 ? errno_text(ended.error) : "the other side closed the connection"};
}

// Frames over one TLS session. It has no socket of its own and may move between threads.
class Wire {
 public:
  Wire(const TlsContext& context, TlsRole role) : tls_(context, role) {}

  bool established() const { return tls_.established(); }

  // Frames wait for the handshake, and attachments stay shared until the socket can take them.
  void send(Frame frame);
  std::size_t unsent_bytes() const { return unencrypted_bytes_ + tls_.output().size(); }
  bool wants_to_write() const;
  // Encrypts a bounded amount, and makes at most one system call.
  Transfer write_to(int socket);

  // A larger frame is an error. The limit starts at what a greeting needs.
  void limit_frames(std::size_t frame_bytes_max) { frame_bytes_max_ = frame_bytes_max; }
  // `ciphertext` must stay valid until `next_frame` has returned no frame.
  void feed(std::string_view ciphertext) { tls_.feed(ciphertext); }
  Result<std::optional<Frame>, WireError> next_frame();

 private:
  static constexpr std::size_t header_bytes = 10;
  enum class Part : std::uint8_t { header, sizes, contents };

  void enqueue(Bytes piece);
  // Chooses where the next bytes go. False when the frame is complete.
  Result<bool, WireError> begin_next_part();
  Result<void, WireError> check_size(std::uint64_t frame_bytes) const;

  TlsSession tls_;
  std::deque<Bytes> unencrypted_;
  std::size_t unencrypted_bytes_ = 0;

  std::size_t frame_bytes_max_ = 1024;
  std::array<char, header_bytes> header_{};
  std::string sizes_;
  Frame arriving_;
  Part part_ = Part::header;
  std::span<char> unfilled_{header_};
};

}  // namespace warren::runtime
