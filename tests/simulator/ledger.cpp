#include "simulator/ledger.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "base/log.h"
#include "simulator/client.h"

namespace warren::sim {

Serial Ledger::on_publish(const Client& client, QueueId queue, bool persistent,
                          std::uint8_t priority, std::size_t body_bytes) {
  entries_.push_back(
      {&client, queue, persistent, priority, body_bytes, cluster_.observer().cold_starts(queue)});
  return entries_.size() - 1;
}

std::string Ledger::body_of(Serial serial) const {
  std::string body = std::to_string(serial) + ' ';
  body.resize(std::max(body.size(), entries_[serial].body_bytes),
              static_cast<char>('a' + serial % 26));
  return body;
}

bool Ledger::may_be_forgotten(const Entry& entry) const {
  const Observer& observer = cluster_.observer();
  return observer.was_at_risk(entry.queue) ||
         (!entry.persistent && observer.cold_starts(entry.queue) > entry.cold_starts);
}

bool Ledger::may_be_lost(const Entry& entry) const {
  const Observer& observer = cluster_.observer();
  const auto may_lose_it = [&](QueueId target) {
    return observer.was_at_risk(target) || (!entry.persistent && observer.cold_starts(target) > 0);
  };
  return may_be_forgotten(entry) || gone_.contains(entry.queue) ||
         (sources_.contains(entry.queue) &&
          std::any_of(targets_.begin(), targets_.end(), may_lose_it));
}

void Ledger::on_confirm(Serial serial) {
  Entry& entry = entries_[serial];
  EXPECT_FALSE(std::exchange(entry.is_confirmed, true))
      << "message " << serial << " has two confirms";
  ++confirmed_[entry.queue];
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
  EXPECT_FALSE(expects_only_pauses_ && client.is_survivor() && !is_doomed(client.queue()))
      << "a consumer was cancelled";
}

Serial Ledger::on_delivery(const Client& client, QueueId queue, MessageId id, std::string_view body,
                           bool redelivered) {
  const Serial serial = std::stoull(std::string(body.substr(0, body.find(' '))));
  Entry& entry = entries_.at(serial);
  log::debug("message {} of queue {:016x} goes to a client of {}{}", serial, raw(queue),
             Cluster::name(client.machine()), redelivered ? ", marked" : "");
  const auto expect = [serial](bool holds, const char* otherwise) {
    EXPECT_TRUE(holds) << "message " << serial << " is delivered, but " << otherwise;
  };
  expect(body == body_of(serial), "its body has changed");
  if (!redelivered) {
    expect(++(unmarked_deliveries_[{queue, id}]) == 1 || !cluster_.are_clocks_steady(),
           "it is a repeat without the mark");
  }
  if (queue != entry.queue) {
    expect(sources_.contains(entry.queue) && targets_.contains(queue), "by another queue");
    return serial;
  }
  if (may_be_forgotten(entry)) return serial;

  expect(!entry.is_refused, "it had been refused");
  expect(entry.id.value_or(id) == id, "it was stored twice");
  entry.id = id;
  if (!redelivered) {
    const auto [last, is_first] = last_first_delivery_.try_emplace(
        {entry.publisher, &client, client.consumer(), entry.priority}, serial);
    expect(is_first || std::exchange(last->second, serial) < serial, "out of order");
  }
  if (expects_only_pauses_ && client.is_survivor()) {
    expect(std::none_of(entry.takers.begin(), entry.takers.end(),
                        [](const Client* taker) { return taker->is_survivor(); }),
           "a client of a surviving node holds it, or has acked it");
  }
  entry.takers.push_back(&client);
  return serial;
}

void Ledger::on_settle(const Client& client, QueueId queue, Serial serial,
                       queue::Settlement settlement) {
  Entry& entry = entries_[serial];
  log::debug("message {} gets settlement {} from a client of {}", serial, raw(settlement),
             Cluster::name(client.machine()));
  entry.is_acked = entry.is_acked || settlement == queue::Settlement::ack;
  if (queue == entry.queue && !queue::is_final_settlement(settlement))
    std::erase(entry.takers, &client);
}

std::uint64_t Ledger::confirmed_count() const {
  std::uint64_t all = 0;
  for (const auto& [queue, count] : confirmed_) all += count;
  return all;
}

std::uint64_t Ledger::confirmed_count(QueueId queue) const {
  const auto found = confirmed_.find(queue);
  return found == confirmed_.end() ? 0 : found->second;
}

void Ledger::expect_nothing_lost() const {
  for (Serial serial = 0; serial < entries_.size(); ++serial) {
    const Entry& entry = entries_[serial];
    if (may_be_lost(entry)) continue;
    ASSERT_TRUE(!entry.is_confirmed || entry.is_acked)
        << "confirmed message " << serial << " of queue " << std::hex << raw(entry.queue)
        << " was lost";
  }
}

}  // namespace warren::sim
