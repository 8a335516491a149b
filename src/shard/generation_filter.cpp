#include "shard/generation_filter.h"

#include <boost/endian/buffers.hpp>
#include <cstring>
#include <utility>

namespace warren::shard {
namespace {

using GenerationStamp = boost::endian::little_uint32_buf_t;

}  // namespace

void GenerationFilter::send(io::Parcel parcel) {
  if (parcel.to.node != parcel.from.node) {
    const GenerationStamp stamp(view_.generation());
    parcel.fields.append(stamp.data(), stamp.data() + sizeof stamp);
  }
  network_.send(std::move(parcel));
}

bool GenerationFilter::admit(io::Parcel& parcel) const {
  if (parcel.to.node == parcel.from.node) return true;
  GenerationStamp stamp{};
  if (parcel.fields.size() < sizeof stamp) return false;
  const std::size_t rest_bytes = parcel.fields.size() - sizeof stamp;
  std::memcpy(stamp.data(), parcel.fields.data() + rest_bytes, sizeof stamp);
  parcel.fields.resize(rest_bytes);
  return stamp.value() >= view_.generation();
}

}  // namespace warren::shard
