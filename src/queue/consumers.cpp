#include "queue/consumers.h"

#include <algorithm>

namespace warren::queue {

Credit Consumers::Consumer::credit() const {
  if (used.messages >= total.messages || used.bytes >= total.bytes) return {};
  return {total.messages - used.messages, total.bytes - used.bytes};
}

Credit Consumers::spare(std::uint64_t enough_messages) const {
  Credit sum;
  for (auto entry = ready_.begin(); entry != ready_.end() && sum.messages < enough_messages;
       ++entry) {
    const Credit credit = entry->second->credit();
    sum.messages += std::min(credit.messages, enough_messages);
    sum.bytes += std::min<std::uint64_t>(credit.bytes, UINT32_MAX);
  }
  return sum;
}

Outcome Consumers::add(Attachment& attachment, const Consume& consume) {
  Consumer* senior = by_seniority_.empty() ? nullptr : by_seniority_.begin()->second;
  if (senior != nullptr && (consume.terms.exclusive || senior->terms.exclusive)) {
    return Outcome::in_use;
  }
  const bool resumes_lead = senior != nullptr && consume.has_received && !senior->has_received;
  const auto seniority =
      resumes_lead ? senior->seniority - 1 : static_cast<std::int64_t>(++tickets_);
  const auto [entry, is_new] = all_.try_emplace(
      {attachment.address, consume.consumer},
      Consumer{
          &attachment, consume.consumer, consume.terms, seniority, {}, {}, consume.has_received});
  if (is_new) by_seniority_[seniority] = &entry->second;
  update(entry->second);
  if (senior != nullptr) update(*senior);
  return Outcome::ok;
}

Consumers::All::iterator Consumers::erase(All::iterator entry) {
  if (entry->second.place) ready_.erase(*entry->second.place);
  by_seniority_.erase(entry->second.seniority);
  if (!by_seniority_.empty()) update(*by_seniority_.begin()->second);
  return all_.erase(entry);
}

void Consumers::remove(const Attachment& attachment, ConsumerId id) {
  if (const auto entry = all_.find({attachment.address, id}); entry != all_.end()) erase(entry);
}

void Consumers::remove_all(const Attachment& attachment) {
  auto entry = all_.lower_bound({attachment.address, {}});
  while (entry != all_.end() && entry->first.first == attachment.address) entry = erase(entry);
}

void Consumers::allow(const Attachment& attachment, ConsumerId id, Credit total) {
  const auto entry = all_.find({attachment.address, id});
  if (entry == all_.end()) return;
  entry->second.total = total;
  update(entry->second);
}

void Consumers::pause(const Attachment& attachment, ConsumerId id) {
  const auto entry = all_.find({attachment.address, id});
  if (entry == all_.end()) return;
  entry->second.total = entry->second.used = {};
  update(entry->second);
}

void Consumers::pause_all(const Attachment& attachment) {
  for (auto entry = all_.lower_bound({attachment.address, {}});
       entry != all_.end() && entry->first.first == attachment.address; ++entry) {
    pause(attachment, entry->first.second);
  }
}

void Consumers::update(Consumer& consumer) {
  const bool is_active = !single_active_ || by_seniority_.begin()->second == &consumer;
  if (single_active_ && std::exchange(consumer.told_standing_by, !is_active) != !is_active) {
    consumer.attachment->replies.emplace_back(Standby{consumer.id, !is_active});
  }
  const bool is_ready = is_active && consumer.credit().messages > 0;
  if (is_ready == consumer.place.has_value()) return;
  if (is_ready) {
    consumer.place = {~consumer.terms.priority, ++tickets_};
    ready_.emplace(*consumer.place, &consumer);
  } else {
    ready_.erase(*std::exchange(consumer.place, std::nullopt));
  }
}

Consumers::Turn Consumers::next() const {
  const Consumer& consumer = *ready_.begin()->second;
  const auto second = std::next(ready_.begin());
  const bool is_shared = second != ready_.end() && second->first.first == consumer.place->first;
  return {consumer.attachment, consumer.id, consumer.credit(), is_shared, consumer.terms.no_ack};
}

void Consumers::charge(const Run& run) {
  auto node = ready_.extract(ready_.begin());
  Consumer& consumer = *node.mapped();
  consumer.has_received = true;
  consumer.used.messages += run.batch.count;
  consumer.used.bytes += run.batch.bytes.size();
  if (consumer.credit().messages == 0) return consumer.place.reset();
  node.key().second = ++tickets_;
  consumer.place = node.key();
  ready_.insert(std::move(node));
}

}  // namespace warren::queue
