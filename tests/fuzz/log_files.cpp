// A data folder whose checksums all pass, through the store's and the controller's recovery. The
// first piece lists paths. Each other is a place in that list, two bytes of position, and bytes.

#include "config/text.h"
#include "fuzz/forged_checksums.h"
#include "fuzz/script.h"

namespace warren::fuzz {
namespace {

constexpr std::size_t position_max = 0xffff;

std::string stretch_piece(std::size_t file, std::size_t position, std::string_view bytes) {
  WARREN_CHECK(position <= position_max);
  return tagged(file, tagged(position >> 8, tagged(position, bytes)));
}

// Long runs of zeros are left out, or most mutations would fall on padding.
std::string input_of_folder(fakes::FakeDisk& disk, std::string_view folder) {
  const std::string padding(48, '\0');
  Inputs pieces(1);
  std::size_t file = 0;
  for (const std::string& path : disk.paths()) {
    if (!path.starts_with(folder)) continue;
    pieces[0] += path + " ";
    const std::string bytes = *io::read_file(disk, path);
    for (std::size_t at = 0; (at = bytes.find_first_not_of('\0', at)) != std::string::npos;) {
      const std::string stretch = bytes.substr(at, bytes.find(padding, at) - at);
      pieces.push_back(stretch_piece(file, at, stretch));
      at += stretch.size();
    }
    pieces.push_back(stretch_piece(file++, std::min(bytes.size(), position_max), ""));
  }
  return joined(pieces);
}

Status write_folder(fakes::FakeDisk& disk, std::string_view input) {
  const std::vector<Bytes> pieces = pieces_of(input);
  if (pieces.empty()) return {};
  const std::vector<std::string_view> paths = config::split(pieces[0].view(), ' ');
  for (std::size_t next = 1; next < pieces.size() && !paths.empty(); ++next) {
    std::string_view bytes = pieces[next].view();
    const std::string path(paths[take_byte(bytes) % paths.size()]);
    const std::size_t high = take_byte(bytes);
    const std::size_t position = high << 8 | take_byte(bytes);
    WARREN_TRY(disk.make_folder(path.substr(0, path.rfind('/'))));
    const auto file = disk.open(path, io::FileMode::create);
    WARREN_TRY(file);
    if (*(*file)->size() < position) WARREN_TRY((*file)->truncate(position));
    WARREN_TRY((*file)->write(position, bytes));
  }
  return {};
}

// Folders as a kill leaves them, and as the next boot does, which moves messages to their files.
Inputs log_files_inputs() {
  const ForgedChecksums forged;
  Inputs inputs;
  for (const std::size_t count : {1, 2}) {
    Nodes nodes({.count = count});
    nodes.form();
    play(nodes, backlog_script());
    const Machine last = count - 1;
    nodes.world().run_for(20ms);
    nodes.world().kill(last);
    inputs.push_back(input_of_folder(nodes.world().disk(last), "store/"));
    inputs.push_back(input_of_folder(nodes.world().disk(last), "controller/"));
    WARREN_CHECK(nodes.start(last));
    inputs.push_back(input_of_folder(nodes.world().disk(last), "store/"));
  }
  return inputs;
}

// Reads back every live message, as a queue or the keeper would.
class BacklogReader final : public io::Actor, public storage::StoreListener {
 public:
  Status open(const io::Environment& environment) {
    auto opened = storage::Store::open(environment, {}, small_store, *this);
    WARREN_TRY(opened);
    store_ = std::move(*opened);
    return {};
  }
  bool has_read_intact_logs() const { return messages_read_ > 0 && !is_damaged_; }

  Instant end_turn() override {
    for (const LogId id : store_->logs()) read_on(id);
    return store_->end_turn();
  }

 private:
  void read_on(LogId id) {
    storage::Log& log = store_->log(id, true);
    is_damaged_ |= log.damaged();
    while (const auto ids = log.live().first_from(read_until_[id])) {
      const std::optional<Run> run = log.read(ids->first);
      if (!run) return;
      WARREN_CHECK(run->first == ids->first);
      check_run(id, *run);
      read_until_[id] = run->ids().end();
    }
  }

  void check_run(LogId id, const Run& run) {
    std::uint64_t count = 0;
    for (const MessageView& message : run.batch) {
      WARREN_CHECK(message.body.end() <= run.batch.bytes.view().end());
      if (id == definitions_log) check_definition(message.body);
      ++count;
    }
    WARREN_CHECK(count == run.batch.count);
    messages_read_ += count;
  }

  static void check_definition(std::string_view bytes) {
    const auto record = decoded<definitions::Record>(bytes);
    if (!record) return;
    check_codec_round_trip(*record);
    WARREN_CHECK(!key_of(*record).empty());
  }

  void on_parcel(io::Parcel /*parcel*/) override {}
  void on_link_up(NodeId /*node*/) override {}
  void on_link_down(NodeId /*node*/) override {}
  void on_reached(storage::Ticket /*ticket*/) override {}
  void on_loaded(LogId /*log*/) override {}
  void on_damaged(LogId /*log*/, const IdSet& /*lost*/) override {}
  void on_disk_failed(const Error& /*error*/) override { is_damaged_ = true; }

  std::unique_ptr<storage::Store> store_;
  std::map<LogId, MessageId> read_until_;
  std::uint64_t messages_read_ = 0;
  bool is_damaged_ = false;
};

bool recovers_store(fakes::World& world) {
  auto reader = std::make_unique<BacklogReader>();
  if (!storage::Store::prepare(world.disk(0), 1, small_store)) return false;
  if (!reader->open(world.environment(0, {}))) return false;
  const BacklogReader& installed = *reader;
  world.install(0, {}, std::move(reader));
  // Long enough for the housekeeping that follows a boot.
  world.run_for(3s);
  return installed.has_read_intact_logs();
}

// Opening replays the whole journal into the controller's state.
bool recovers_controller(fakes::World& world) {
  const auto opens_as = [&](Machine machine) {
    return static_cast<bool>(controller::Controller::open(world.environment(0, control_shard),
                                                          {.name = node_name(machine)}));
  };
  return controller::Controller::stored_members(world.disk(0)) && (opens_as(0) || opens_as(1));
}

bool run_log_files(std::string_view input) {
  const ForgedChecksums forged;
  fakes::World world({.machines = 1});
  if (!write_folder(world.disk(0), input)) return false;
  world.start(0, NodeId{1}, 1);
  return input.starts_with("controller/") ? recovers_controller(world) : recovers_store(world);
}

}  // namespace

const Target log_files_target{"log_files", log_files_inputs, run_log_files};

}  // namespace warren::fuzz
