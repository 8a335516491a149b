#include "base/codec.h"

namespace warren {

void Encoder::put_number(std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) out_.push_back(static_cast<char>(number | 0x80));
  out_.push_back(static_cast<char>(number));
}

void Encoder::put_text(std::string_view text) {
  put_number(text.size());
  out_.append(text);
}

void Encoder::put_bytes(const Bytes& bytes) {
  if (attachments_ == nullptr) return put_text(bytes.view());
  put_number(bytes.size());
  attachments_->push_back(bytes);
}

std::uint64_t Decoder::get_number() {
  std::uint64_t number = 0;
  for (unsigned shift = 0; shift < 64 && !in_.empty(); shift += 7) {
    const auto byte = static_cast<std::uint8_t>(in_.front());
    in_.remove_prefix(1);
    if (shift == 63 && byte > 1) break;
    number |= static_cast<std::uint64_t>(byte & 0x7f) << shift;
    if (byte < 0x80) return number;
  }
  fail();
  return 0;
}

std::string_view Decoder::get_text() {
  const std::uint64_t size = get_number();
  if (size > in_.size()) fail();
  if (!ok_) return {};
  const std::string_view text = in_.substr(0, size);
  in_.remove_prefix(size);
  return text;
}

Bytes Decoder::get_bytes() {
  if (!attachments_) {
    const std::string_view text = get_text();
    if (text.empty()) return {};
    if (whole_ == nullptr) return Bytes::copy_of(text);
    return whole_->slice(text.data() - whole_->data(), text.size());
  }
  const std::uint64_t size = get_number();
  if (attachments_->empty() || attachments_->front().size() != size) fail();
  if (!ok_) return {};
  Bytes bytes = std::move(attachments_->front());
  attachments_ = attachments_->subspan(1);
  return bytes;
}

}  // namespace warren
