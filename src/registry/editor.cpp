#include "registry/editor.h"

#include <algorithm>

#include "definitions/planner.h"

namespace warren::registry {

namespace {

// A shard's turn takes a few dozen of these steps.
constexpr std::size_t load_step_records = 16;

// What a RAM node may do by itself.
Outcome keep_to_transient(const definitions::Request& request, definitions::Edit& edit) {
  const auto is_durable = [](const definitions::Record& record) {
    return definitions::is_durable(record);
  };
  // A transient queue goes even if a durable auto-delete exchange would have gone with it.
  if (std::holds_alternative<definitions::DeleteQueue>(request)) {
    std::erase_if(edit.erased, [&](const definitions::Record& record) {
      return is_durable(record) && std::holds_alternative<definitions::ExchangeRecord>(record);
    });
  }
  if (std::any_of(edit.erased.begin(), edit.erased.end(), is_durable) ||
      std::any_of(edit.put.begin(), edit.put.end(), is_durable)) {
    return no_disc_node();
  }
  return {};
}

}  // namespace

Editor::Editor(const replication::Surroundings& surroundings, replication::Primary& primary,
               definitions::Locator default_locator)
    : surroundings_(surroundings),
      primary_(primary),
      default_locator_(default_locator),
      unread_(primary.log().live()),
      next_id_(MessageId::first_of(0, primary.epoch())) {}

Editor::Loading Editor::load() {
  while (!unread_.empty()) {
    std::optional<Run> stored = primary_.log().read(unread_.front().first);
    if (!stored) return Loading::awaits_disk;
    MessageId id = stored->first;
    for (const MessageView message : stored->batch) {
      if (unread_.remove({id, 1}) > 0) undecoded_.push({id, std::string(message.body)});
      id = id + 1;
    }
  }
  if (!undecoded_.empty()) {
    decode_some();
    return Loading::under_way;
  }
  // Policies go in together and first, so that each queue's settings are worked out only once.
  definitions::Edit edit{.put = std::exchange(uncatalogued_policies_, {})};
  for (std::size_t count = 0; count < load_step_records && !uncatalogued_.empty(); ++count) {
    edit.put.push_back(uncatalogued_.pop());
  }
  catalog_.apply(std::move(edit));
  return uncatalogued_.empty() ? Loading::done : Loading::under_way;
}

void Editor::decode_some() {
  Revision revision;
  while (revision.added.size() < load_step_records && !undecoded_.empty()) {
    revision.added.push_back(undecoded_.pop());
  }
  for (definitions::Record& record : enter(revision).put) {
    if (std::holds_alternative<definitions::PolicyRecord>(record)) {
      uncatalogued_policies_.push_back(std::move(record));
    } else {
      uncatalogued_.push(std::move(record));
    }
  }
}

// Keeps all but the catalog up to date, and returns what that needs.
definitions::Edit Editor::enter(const Revision& revision) {
  definitions::Edit edit = records_.apply(revision);
  for (const definitions::Record& record : edit.erased) by_key_.erase(definitions::key_of(record));
  for (std::size_t i = 0; i < edit.put.size(); ++i) {
    by_key_[definitions::key_of(edit.put[i])] = {revision.added[i].first,
                                                 definitions::is_durable(edit.put[i])};
  }
  for (const auto& [records, step] : {std::pair(&edit.erased, -1), std::pair(&edit.put, 1)}) {
    for (const definitions::Record& record : *records) {
      if (const auto* queue = std::get_if<definitions::QueueRecord>(&record))
        count_primary(*queue, step);
    }
  }
  return edit;
}

void Editor::count_primary(const definitions::QueueRecord& queue, int step) {
  if (!primaries_) return;
  (*primaries_)[surroundings_.view.placement(queue.id, queue.first_placement).primary.node] += step;
}

std::vector<NodeId> Editor::favoured_nodes(const definitions::QueueRecord& queue,
                                           definitions::Locator locator, NodeId declaring) {
  const replication::ClusterView& view = surroundings_.view;
  if (queue.owner) return {declaring};
  std::vector<NodeId> nodes;
  for (const controller::Member& member : view.members()) {
    if (view.is_up(member.id) && !member.is_drained) nodes.push_back(member.id);
  }
  for (std::size_t left = nodes.size(); left > 1; --left)
    std::swap(nodes[left - 1], nodes[surroundings_.random.below(left)]);
  if (locator == definitions::Locator::client_local) {
    std::stable_partition(nodes.begin(), nodes.end(),
                          [&](NodeId node) { return node == declaring; });
  } else if (locator == definitions::Locator::fewest_primaries) {
    if (!primaries_) {
      primaries_.emplace();
      for (const QueueId id : catalog_.queue_ids()) count_primary(catalog_.queue(id)->record, 1);
    }
    std::stable_sort(nodes.begin(), nodes.end(),
                     [&](NodeId a, NodeId b) { return (*primaries_)[a] < (*primaries_)[b]; });
  }
  return nodes;
}

Result<Editor::Step, amqp::Error> Editor::edit(const definitions::Request& request,
                                               io::Address from, Change& change) {
  const definitions::PlanContext context{
      [&](const definitions::QueueRecord& queue) { return new_queue_id(queue, from); },
      [&](const definitions::QueueRecord& queue, const definitions::QueueSettings& settings,
          NodeId declaring) {
        return replication::first_placement(
            queue.id, replication::terms_of(queue, settings),
            favoured_nodes(queue, settings.locator.value_or(default_locator_), declaring),
            surroundings_.view);
      }};
  Result<definitions::Edit, amqp::Error> edit = definitions::plan(catalog_, request, context);
  WARREN_TRY(edit);
  if (edit->empty()) return Step{};
  if (!surroundings_.view.is_disc(surroundings_.self.node))
    WARREN_TRY(keep_to_transient(request, *edit));

  Revision revision;
  for (const auto* records : {&edit->erased, &edit->put}) {
    for (const definitions::Record& record : *records) {
      const auto old = by_key_.find(definitions::key_of(record));
      if (old == by_key_.end()) continue;
      append_range(revision.removed, {old->second.id, 1});
      change.needs_sync = change.needs_sync || old->second.is_durable;
    }
  }
  change.removed = revision.removed;
  add(edit->put, true, revision, change);
  add(edit->put, false, revision, change);
  definitions::Effects effects = catalog_.apply(enter(revision));
  return Step{std::move(revision), std::move(effects)};
}

void Editor::add(const std::vector<definitions::Record>& records, bool durable, Revision& revision,
                 Change& change) {
  const std::size_t first = revision.added.size();
  for (const definitions::Record& record : records) {
    if (definitions::is_durable(record) != durable) continue;
    revision.added.emplace_back(next_id_, encoded(record));
    next_id_ = next_id_ + 1;
  }
  if (revision.added.size() == first) return;

  std::vector<MessageView> messages;
  for (std::size_t i = first; i < revision.added.size(); ++i) {
    messages.push_back({.body = revision.added[i].second});
  }
  change.added.push_back({revision.added[first].first, Batch::of(messages), durable});
  change.needs_sync = change.needs_sync || durable;
}

// An id's remainder decides its shard. An exclusive queue goes to its connection's shard, and the
// others take turns.
QueueId Editor::new_queue_id(const definitions::QueueRecord& queue, io::Address from) {
  const std::uint64_t shard_count = surroundings_.view.shards_of(from.node).size();
  const std::uint64_t shard = queue.owner ? raw(from.shard) : queues_made_++ % shard_count;
  const std::uint64_t quotient = 1 + surroundings_.random.below(UINT64_MAX / shard_count - 1);
  return QueueId{quotient * shard_count + shard};
}

}  // namespace warren::registry
