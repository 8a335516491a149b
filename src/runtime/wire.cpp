#include "runtime/wire.h"

#include <fmt/core.h>

#include <boost/endian/conversion.hpp>

namespace warren::runtime {
namespace {

using Size = std::uint32_t;

template <class Number>
char* put_little_endian(char* at, Number number) {
  boost::endian::native_to_little_inplace(number);
  std::memcpy(at, &number, sizeof number);
  return at + sizeof number;
}

template <class Number>
Number get_little_endian(const char* at) {
  Number number{};
  std::memcpy(&number, at, sizeof number);
  return boost::endian::little_to_native(number);
}

}  // namespace

void Wire::send(Frame frame) {
  Bytes head =
      Bytes::allocate(header_bytes + frame.attachments.size() * sizeof(Size) + frame.fields.size());
  char* at = put_little_endian(head.writable(), static_cast<Size>(frame.fields.size()));
  at = put_little_endian(at, static_cast<Size>(frame.attachments.size()));
  at = put_little_endian(at, raw(frame.shard));
  for (const Bytes& attachment : frame.attachments) {
    at = put_little_endian(at, static_cast<Size>(attachment.size()));
  }
  frame.fields.copy(at, frame.fields.size());
  enqueue(std::move(head));
  for (Bytes& attachment : frame.attachments) enqueue(std::move(attachment));
}

void Wire::enqueue(Bytes piece) {
  if (piece.empty()) return;
  unencrypted_bytes_ += piece.size();
  unencrypted_.push_back(std::move(piece));
}

bool Wire::wants_to_write() const {
  return !tls_.output().empty() || (established() && !unencrypted_.empty());
}

Transfer Wire::write_to(int socket) {
  constexpr std::size_t encrypted_ahead_bytes = 1 << 20;
  while (established() && !unencrypted_.empty() && tls_.output().size() < encrypted_ahead_bytes) {
    Bytes& piece = unencrypted_.front();
    const std::string_view part = piece.view().substr(0, encrypted_ahead_bytes / 4);
    tls_.write(part);
    unencrypted_bytes_ -= part.size();
    piece.remove_prefix(part.size());
    if (piece.empty()) unencrypted_.pop_front();
  }
  tls_.seal();
  return tls_.output().write_to(socket);
}

Result<std::optional<Frame>, WireError> Wire::next_frame() {
  while (true) {
    while (!unfilled_.empty()) {
      const auto got = tls_.read(unfilled_);
      WARREN_TRY(got);
      if (*got == 0) return std::nullopt;
      unfilled_ = unfilled_.subspan(*got);
    }
    const auto more = begin_next_part();
    WARREN_TRY(more);
    if (!*more) return std::exchange(arriving_, {});
  }
}

Result<bool, WireError> Wire::begin_next_part() {
  const auto fields_bytes = get_little_endian<Size>(header_.data());
  const std::uint64_t attachment_count = get_little_endian<Size>(&header_[sizeof(Size)]);
  const auto attachment_bytes = [this](std::size_t index) {
    return get_little_endian<Size>(&sizes_[index * sizeof(Size)]);
  };

  if (part_ == Part::header) {
    WARREN_TRY(check_size(attachment_count * sizeof(Size)));
    arriving_.shard = ShardIndex{get_little_endian<std::uint16_t>(&header_[2 * sizeof(Size)])};
    sizes_.resize(attachment_count * sizeof(Size));
    part_ = Part::sizes;
    unfilled_ = sizes_;
  } else if (part_ == Part::sizes) {
    std::uint64_t frame_bytes = sizes_.size() + fields_bytes;
    for (std::size_t i = 0; i < attachment_count; ++i) frame_bytes += attachment_bytes(i);
    WARREN_TRY(check_size(frame_bytes));
    arriving_.fields.resize(fields_bytes);
    arriving_.attachments.reserve(attachment_count);
    part_ = Part::contents;
    unfilled_ = arriving_.fields;
  } else if (const std::size_t index = arriving_.attachments.size(); index < attachment_count) {
    Bytes& attachment =
        arriving_.attachments.emplace_back(Bytes::allocate(attachment_bytes(index)));
    unfilled_ = {attachment.writable(), attachment.size()};
  } else {
    part_ = Part::header;
    unfilled_ = header_;
    return false;
  }
  return true;
}

Result<void, WireError> Wire::check_size(std::uint64_t frame_bytes) const {
  if (frame_bytes <= frame_bytes_max_) return {};
  return WireError{WireFault::foreign, fmt::format("a frame of {} bytes is over the limit of {}",
                                                   frame_bytes, frame_bytes_max_)};
}

}  // namespace warren::runtime
