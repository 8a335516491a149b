#include "controller/identity.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/codec.h"
#include "base/contains.h"
#include "base/random.h"
#include "controller/generation.h"
#include "controller/members.h"
#include "controller/state.h"
#include "io/trouble.h"
#include "raft/records.h"

namespace warren::controller {
namespace {

constexpr const char* identity_file = "identity";
constexpr raft::FileFormat identity_format{.magic = "WRN-NODE", .version = 1};
// The file is never appended to. This lets it grow on a full disk.
constexpr std::uint64_t identity_room_bytes = 1 << 10;

Result<std::optional<Identity>> read_identity(io::FileSystem& files) {
  const std::string path = fmt::format("{}/{}", controller_folder, identity_file);
  WARREN_TRY(files.make_folder(controller_folder));
  const auto names = files.list(controller_folder);
  WARREN_TRY(names);
  if (!contains(*names, identity_file)) {
    if (!contains(*names, raft::Journal::file_name)) return std::nullopt;
    return Error{fmt::format("{} is missing from a data folder that has been used", path)};
  }
  const auto contents = io::read_file(files, path);
  WARREN_TRY(contents);
  const auto records = raft::parse_records(identity_format, *contents, path);
  WARREN_TRY(records);
  auto identity = decoded<Identity>(records->payloads.front());
  if (!identity) return Error{fmt::format("{} is damaged", path)};
  return identity;
}

Status write_identity(io::FileSystem& files, const Identity& identity) {
  return raft::replace_records(files, controller_folder, identity_file, identity_format,
                               encoded(identity), identity_room_bytes);
}

Error with_way_out(const Error& damage) {
  if (io::is_shortage(damage) || damage.trouble == Trouble::newer_format) return damage;
  return {damage.message +
          "; `rabbitmqctl force_reset` sets the data aside, and the node can then join its cluster "
          "anew"};
}

Result<Identity> read_or_create_identity(io::FileSystem& files, const std::string& name,
                                         std::uint64_t seed) {
  auto found = read_identity(files);
  if (!found) return with_way_out(found.error());
  if (std::optional<Identity>& owner = *found) {
    if (owner->name != name) {
      return Error{fmt::format("the data folder belongs to node {}, not to {}", owner->name, name)};
    }
    if (owner->is_forgotten)
      return Error{fmt::format(
          "{} has been forgotten by its cluster, and starts again only after `rabbitmqctl reset`, "
          "or `rabbitmqctl force_reset` if its process is not running",
          name)};
    return std::move(*owner);
  }
  Random random(seed);
  Identity identity{.cluster = ClusterId{random.next()},
                    .id = NodeId{std::max<std::uint64_t>(random.next(), 1)},
                    .name = name};
  WARREN_TRY(write_identity(files, identity));
  return identity;
}

raft::Stored learner_journal(std::uint32_t generation) {
  return {.ballot = {.term = first_term_of(generation)}};
}

raft::Stored first_journal(const Identity& identity, const Options& options) {
  if (!identity.invited_with.empty()) return learner_journal(identity.invited_in_generation);
  return {.snapshot = State::found({.id = identity.id,
                                    .name = identity.name,
                                    .host = options.host,
                                    .port = options.port,
                                    .incarnation = Incarnation{1},
                                    .shard_count = options.shard_count})};
}

Result<Boot> boot_from(Identity identity, raft::Stored stored) {
  const auto state = latest_state(raft::Log(stored.snapshot, stored.entries));
  WARREN_TRY(state);
  // The first snapshot that a new member gets may be older than its admission.
  auto members = state->member(identity.id) != nullptr ? state->members() : identity.invited_with;
  return Boot{std::move(identity), std::move(stored), std::move(members), state->generation()};
}

// Empty if the node has never run or been invited, or has been forgotten.
Result<std::optional<Boot>> read_stopped(io::FileSystem& files) {
  auto found = read_identity(files);
  WARREN_TRY(found);
  std::optional<Identity>& identity = *found;
  if (!identity || identity->is_forgotten) return std::nullopt;
  Result<raft::Stored> stored = raft::Stored();
  if (identity->incarnation != Incarnation{})
    stored = raft::Journal(files, controller_folder).read();
  WARREN_TRY(stored);
  auto boot = boot_from(std::move(*identity), std::move(*stored));
  WARREN_TRY(boot);
  return std::move(*boot);
}

}  // namespace

Result<Boot> begin_incarnation(io::FileSystem& files, const Options& options, std::uint64_t seed,
                               raft::Journal& journal) {
  auto identity = read_or_create_identity(files, options.name, seed);
  WARREN_TRY(identity);
  if (identity->incarnation == Incarnation{}) {
    WARREN_TRY(journal.write(first_journal(*identity, options)));
  }
  auto stored = journal.recover();
  if (!stored) return with_way_out(stored.error());
  identity->incarnation = successor(identity->incarnation);
  WARREN_TRY(write_identity(files, *identity));
  return boot_from(std::move(*identity), std::move(*stored));
}

Result<NodeId> Controller::identify(io::FileSystem& files, const std::string& name,
                                    std::uint64_t seed) {
  const auto identity = read_or_create_identity(files, name, seed);
  WARREN_TRY(identity);
  // A journal that cannot be used stops the boot before anything is changed.
  if (identity->incarnation != Incarnation{}) {
    const auto stored = raft::Journal(files, controller_folder).read();
    if (!stored) return with_way_out(stored.error());
  }
  return identity->id;
}

bool Controller::is_blank(io::FileSystem& files) {
  const auto found = read_identity(files);
  return found && !*found;
}

Status Controller::accept_invitation(io::FileSystem& files, const Invitation& invitation) {
  const std::vector<Member>& members = invitation.members;
  const Member* invited = member_with_id(members, invitation.id);
  if (invited == nullptr) return Error{"the invitation does not list the invited node"};
  const auto owner = read_identity(files);
  WARREN_TRY(owner);
  if (*owner) {
    return Error{fmt::format("the data folder still belongs to node {}", (*owner)->name)};
  }
  return write_identity(files, {.cluster = invitation.cluster,
                                .id = invitation.id,
                                .name = invited->name,
                                .invited_with = members,
                                .invited_in_generation = invitation.generation});
}

bool Controller::has_run(io::FileSystem& files) {
  const auto found = read_identity(files);
  return found && *found && (*found)->incarnation != Incarnation{};
}

Result<std::vector<Member>> Controller::stored_members(io::FileSystem& files) {
  const auto found = read_stopped(files);
  WARREN_TRY(found);
  const std::optional<Boot>& boot = *found;
  return boot ? boot->members : std::vector<Member>();
}

Status Controller::force_next_boot(io::FileSystem& files, std::uint64_t seed,
                                   std::optional<NodeId> forgetting) {
  auto found = read_stopped(files);
  WARREN_TRY(found);
  std::optional<Boot>& boot = *found;
  if (!boot || boot->members.size() <= 1) return {};
  raft::Node node(boot->identity.id, std::move(boot->stored), seed, {});
  WARREN_TRY(begin_generation(node, boot->identity.id, forgetting, Random(seed).next(), {}));
  raft::Journal journal(files, controller_folder);
  WARREN_TRY(journal.recover());
  return journal.write(node.take_write().value());
}

// Until the journal is replaced, the node is in its old generation and will be told again.
Status Controller::yield(io::FileSystem& files, const Notice& notice) {
  auto found = read_identity(files);
  WARREN_TRY(found);
  std::optional<Identity>& identity = *found;
  if (!identity) return Error{"the data folder belongs to no node"};
  identity->is_forgotten = notice.is_forgotten;
  identity->invited_with = notice.members;
  for (const Member& member : notice.members) {
    if (member.id != identity->id) continue;
    identity->incarnation = std::max(identity->incarnation, member.incarnation);
  }
  WARREN_TRY(write_identity(files, *identity));
  if (notice.is_forgotten) return {};
  return raft::Journal(files, controller_folder).write(learner_journal(notice.generation));
}

}  // namespace warren::controller
