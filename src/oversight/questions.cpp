#include "oversight/questions.h"

namespace warren::oversight {

Readings& Readings::operator+=(const Readings& other) {
  traffic += other.traffic;
  lengths += other.lengths;
  octets += other.octets;
  return *this;
}

Totals& Totals::operator+=(const Totals& other) {
  all += other.all;
  for (const auto& [name, readings] : other.vhosts) vhosts[name] += readings;
  churn += other.churn;
  clients += other.clients;
  return *this;
}

ExchangeReadings& ExchangeReadings::operator+=(const ExchangeReadings& other) {
  for (const auto& [name, reading] : other.exchanges) exchanges[name] += reading;
  return *this;
}

Workload& Workload::operator+=(const Workload& other) {
  queues += other.queues;
  figures += other.figures;
  in_sync_copies += other.in_sync_copies;
  wanted_copies += other.wanted_copies;
  under_replicated += other.under_replicated;
  uncopied += other.uncopied;
  routed += other.routed;
  published_for_confirm += other.published_for_confirm;
  enqueued += other.enqueued;
  commits += other.commits;
  disk_syncs += other.disk_syncs;
  return *this;
}

}  // namespace warren::oversight
