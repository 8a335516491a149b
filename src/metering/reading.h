#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/time.h"

// What meters say. Readings of one kind add up, over shards, nodes or virtual hosts.
namespace warren::metering {

// The times of the samples that are wanted, newest first.
struct Window {
  WallMillis newest = 0;
  std::uint32_t step_ms = 0;
  std::uint16_t count = 0;

  WallMillis time_of(std::size_t sample) const {
    return newest - static_cast<WallMillis>(sample) * step_ms;
  }
};

struct Windows {
  Window traffic;
  Window lengths;
  Window octets;
};

struct Series {
  std::uint64_t value = 0;
  std::int64_t rate_thousandths = 0;   // Per second.
  std::vector<std::uint64_t> samples;  // Those that are missing are zero.

  double rate() const { return static_cast<double>(rate_thousandths) / 1000; }
  Series& operator+=(const Series& other);
  friend Series operator+(Series left, const Series& right) { return left += right; }
};

template <class Key>
struct Reading {
  std::vector<Series> series;  // One for each key, or none if nothing was ever counted.

  bool empty() const { return series.empty(); }
  const Series& operator[](Key key) const {
    static const Series zero;
    const auto index = static_cast<std::size_t>(key);
    return index < series.size() ? series[index] : zero;
  }
  Reading& operator+=(const Reading& other) {
    if (series.size() < other.series.size()) series.resize(other.series.size());
    for (std::size_t at = 0; at < other.series.size(); ++at) series[at] += other.series[at];
    return *this;
  }
};

// The keys. Each ends with `end`, and the names are those of RabbitMQ's HTTP API where it has one.

enum class Traffic : std::uint8_t {
  publish,
  deliver,
  deliver_no_ack,
  get,
  get_no_ack,
  get_empty,
  ack,
  redeliver,
  confirm,  // A queue has none of the last three.
  return_unroutable,
  drop_unroutable,
  end,
};
enum class Length : std::uint8_t { ready, unacked, end };
enum class Octets : std::uint8_t { received, sent, end };
enum class Routing : std::uint8_t { publish_in, publish_out, end };
enum class Churn : std::uint8_t {
  connection_created,
  connection_closed,
  channel_created,
  channel_closed,
  queue_declared,
  queue_created,
  queue_deleted,
  end,
};

constexpr Traffic way_out(bool is_get, bool no_ack) {
  if (is_get) return no_ack ? Traffic::get_no_ack : Traffic::get;
  return no_ack ? Traffic::deliver_no_ack : Traffic::deliver;
}

// By all four ways.
Series handed_out(const Reading<Traffic>& traffic);
Series depth_of(const Reading<Length>& lengths);

}  // namespace warren::metering
