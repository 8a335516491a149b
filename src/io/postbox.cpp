#include "io/postbox.h"

#include <algorithm>

namespace warren::io {

Parcel& Postbox::parcel_for(Address to) {
  constexpr std::size_t usual_fields_bytes = 256;
  for (Parcel& parcel : gathered_) {
    if (parcel.to == to) return parcel;
  }
  gathered_.push_back({.from = self_, .to = to});
  gathered_.back().fields.reserve(usual_fields_bytes);
  return gathered_.back();
}

void Postbox::discard(NodeId node) {
  std::erase_if(gathered_, [node](const Parcel& parcel) { return parcel.to.node == node; });
}

std::optional<Parcel> Postbox::take_own() {
  const auto own = std::find_if(gathered_.begin(), gathered_.end(),
                                [this](const Parcel& parcel) { return parcel.to == self_; });
  if (own == gathered_.end()) return std::nullopt;
  Parcel parcel = std::move(*own);
  gathered_.erase(own);
  return parcel;
}

void Postbox::flush() {
  for (Parcel& parcel : gathered_) network_.send(std::move(parcel));
  gathered_.clear();
}

}  // namespace warren::io
