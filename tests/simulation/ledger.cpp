#include "simulation/ledger.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "simulation/client.h"

namespace warren::sim {

Serial Ledger::on_publish(const Client& client, QueueId queue, bool persistent,
                          std::uint8_t priority, std::size_t body_bytes) {
  entries_.push_back(
      {&client, queue, persistent, priority, body_bytes, cluster_.cold_starts(queue)});
  return entries_.size() - 1;
}

std::string Ledger::body_of(Serial serial) const {
  std::string body = std::to_string(serial) + ' ';
  body.resize(std::max(body.size(), entries_[serial].body_bytes),
              static_cast<char>('a' + serial % 26));
  return body;
}

bool Ledger::may_be_forgotten(const Entry& entry) const {
  return !entry.persistent && cluster_.cold_starts(entry.queue) > entry.cold_starts;
}

void Ledger::on_nack(const Client& client, Serial serial, bool queue_is_down) {
  Entry& entry = entries_[serial];
  if (queue_is_down) {
    EXPECT_FALSE(expects_only_pauses_ && client.is_survivor())
        << "message " << serial << " was nacked";
    return;
  }
  entry.is_refused = true;
  EXPECT_TRUE(!entry.id || may_be_forgotten(entry))
      << "message " << serial << " was delivered, then refused";
}

void Ledger::on_consumer_ended(const Client& client) const {
  EXPECT_FALSE(expects_only_pauses_ && client.is_survivor()) << "a consumer was cancelled";
}

Serial Ledger::on_delivery(const Client& client, QueueId queue, MessageId id, std::string_view body,
                           bool redelivered) {
  const Serial serial = std::stoull(std::string(body.substr(0, body.find(' '))));
  Entry& entry = entries_.at(serial);
  SCOPED_TRACE("delivering message " + std::to_string(serial));
  EXPECT_TRUE(body == body_of(serial)) << "its body has changed";
  if (!redelivered) {
    EXPECT_EQ(++(unmarked_deliveries_[{queue, id}]), 1) << "it was repeated without the mark";
  }
  // Dead-lettering may repeat a message, under a new id.
  if (queue != entry.queue || may_be_forgotten(entry)) return serial;

  EXPECT_FALSE(entry.is_refused) << "it had been refused";
  EXPECT_TRUE(entry.id.value_or(id) == id) << "it was stored twice";
  entry.id = id;
  if (!redelivered) {
    const auto [last, is_first] = last_first_delivery_.try_emplace(
        {entry.publisher, &client, client.consumer(), entry.priority}, serial);
    EXPECT_TRUE(is_first || std::exchange(last->second, serial) < serial) << "it is out of order";
  }
  if (expects_only_pauses_ && client.is_survivor()) {
    EXPECT_TRUE(std::none_of(entry.takers.begin(), entry.takers.end(), [](const Client* taker) {
      return taker->is_survivor();
    })) << "a client of a surviving node holds it, or has acked it";
  }
  entry.takers.push_back(&client);
  return serial;
}

void Ledger::on_settle(const Client& client, QueueId queue, Serial serial,
                       queue::Settlement settlement) {
  Entry& entry = entries_[serial];
  entry.is_acked = entry.is_acked || settlement == queue::Settlement::ack;
  if (queue == entry.queue && !queue::is_final_settlement(settlement))
    std::erase(entry.takers, &client);
}

std::size_t Ledger::confirmed_count() const {
  return std::count_if(entries_.begin(), entries_.end(),
                       [](const Entry& one) { return one.is_confirmed; });
}

void Ledger::expect_nothing_lost(const std::vector<QueueId>& via) const {
  const bool may_be_lost_on_the_way = std::any_of(
      via.begin(), via.end(), [this](QueueId one) { return cluster_.cold_starts(one) > 0; });
  for (Serial serial = 0; serial < entries_.size(); ++serial) {
    const Entry& entry = entries_[serial];
    if (may_be_forgotten(entry) || (!entry.persistent && may_be_lost_on_the_way)) continue;
    ASSERT_TRUE(!entry.is_confirmed || entry.is_acked)
        << "confirmed message " << serial << " of queue " << std::hex << raw(entry.queue)
        << " was lost";
  }
}

}  // namespace warren::sim
