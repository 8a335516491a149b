#include "metering/reading.h"

namespace warren::metering {

Series& Series::operator+=(const Series& other) {
  value += other.value;
  rate_thousandths += other.rate_thousandths;
  if (samples.size() < other.samples.size()) samples.resize(other.samples.size());
  for (std::size_t at = 0; at < other.samples.size(); ++at) samples[at] += other.samples[at];
  return *this;
}

Series handed_out(const Reading<Traffic>& traffic) {
  return traffic[Traffic::deliver] + traffic[Traffic::deliver_no_ack] + traffic[Traffic::get] +
         traffic[Traffic::get_no_ack];
}

Series depth_of(const Reading<Length>& lengths) {
  return lengths[Length::ready] + lengths[Length::unacked];
}

}  // namespace warren::metering
