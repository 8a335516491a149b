// What arrives on the peer port once the cookie is proved. Such a caller is trusted to tell the
// truth, so parcels come from a node of another cluster: every decoder runs, and none is believed.

#include <set>

#include "admin/json.h"
#include "admin/request.h"
#include "controller/messages.h"
#include "fuzz/script.h"
#include "io/postbox.h"
#include "oversight/bulletins.h"
#include "oversight/inquiries.h"
#include "queue/messages.h"
#include "registry/messages.h"
#include "runtime/greeting.h"

namespace warren::fuzz {
namespace {

// A parcel is its fields and then its attachments, as pieces.
enum class Arrival : std::uint8_t { for_shard, for_controller, hello, admin_request, count };

constexpr NodeId stranger{77};
// The shards' parcels end with their generation.
constexpr std::string_view first_generation{"\0\0\0\0", 4};

std::vector<io::Parcel> record_traffic() {
  Nodes nodes({.seed = 2, .count = 2});
  nodes.form();
  for (const std::string& script : sample_scripts()) play(nodes, script);
  nodes.world().call(0, {}, [&] {
    nodes.shard(0).bulletins().set_alarms({.disk = true});
    nodes.shard(0).inquiries().ask({}, std::nullopt, 1s, [](const auto& /*findings*/) {});
  });
  nodes.world().call(0, control_shard, [&] { nodes.controller(0).leave([] {}); });
  nodes.world().run_for(100ms);
  return nodes.traffic();
}

Inputs parcel_inputs() {
  Inputs inputs;
  std::set<std::pair<char, std::size_t>> shapes;
  for (const io::Parcel& parcel : record_traffic()) {
    const bool is_for_shard = parcel.to.shard != control_shard;
    Inputs pieces{parcel.fields};
    if (is_for_shard) pieces[0].resize(pieces[0].size() - first_generation.size());
    if (!shapes.emplace(pieces[0].front(), pieces[0].size()).second) continue;
    for (const Bytes& attachment : parcel.attachments) pieces.emplace_back(attachment.view());
    inputs.push_back(
        tagged(is_for_shard ? Arrival::for_shard : Arrival::for_controller, joined(pieces)));
  }
  return inputs;
}

Inputs peers_inputs() {
  Inputs inputs = parcel_inputs();
  for (const runtime::Hello& hello : {runtime::Hello(runtime::AdminHello{}),
                                      runtime::Hello(runtime::LinkHello{{stranger}, NodeId{1}})}) {
    inputs.push_back(tagged(Arrival::hello, runtime::hello_frame(hello).fields));
  }
  const admin::Request request{
      admin::Op::list_queues, "rabbit@0", {{"vhost", "/"}}, {"name", "messages"}};
  inputs.push_back(tagged(Arrival::admin_request, admin::encode_request(request)));
  return inputs;
}

template <class... Parts>
void check_message(Decoder& decoder) {
  const auto check_part = [&decoder](auto part) {
    decoder(part);
    if (decoder.ok()) check_codec_round_trip(part);
  };
  (check_part(Parts{}), ...);
}

// False if it is malformed. It stops at the first protocol whose messages are private to a layer.
bool check_messages(io::Parcel parcel) {
  using enum io::Protocol;
  using replication::Token;
  Decoder decoder(parcel.fields, parcel.attachments);
  while (!decoder.at_end()) {
    io::Protocol protocol{};
    decoder(protocol);
    if (protocol == controller) {
      check_message<controller::Envelope>(decoder);
    } else if (protocol == replication) {
      check_message<LogId, Token, replication::Message>(decoder);
    } else if (protocol == to_queue) {
      check_message<QueueId, Token, queue::ToQueue>(decoder);
    } else if (protocol == from_queue) {
      check_message<QueueId, Token, std::vector<queue::Reply>>(decoder);
    } else if (protocol == to_keeper) {
      check_message<Token, registry::ToKeeper>(decoder);
    } else if (protocol == from_keeper) {
      check_message<Token, registry::FromKeeper>(decoder);
    } else {
      break;
    }
  }
  return decoder.ok();
}

bool run_parcel(std::string_view input, ShardIndex loop) {
  std::vector<Bytes> pieces = pieces_of(input);
  if (pieces.empty()) return false;
  io::Parcel parcel{.from = {stranger, loop},
                    .fields = std::string(pieces.front().view()),
                    .attachments = {pieces.begin() + 1, pieces.end()}};
  const bool is_accepted = check_messages(parcel);

  Nodes nodes;
  nodes.form();
  parcel.to = {nodes.controller(0).self().node, loop};
  io::Actor* actor = &nodes.controller(0);
  if (loop != control_shard) {
    actor = &nodes.shard(0);
    parcel.fields += first_generation;
  }
  nodes.world().call(0, loop, [&] { actor->on_parcel(std::move(parcel)); });
  nodes.world().run_for(1ms);
  WARREN_CHECK(nodes.shard(0).serving());
  return is_accepted;
}

bool run_hello(std::string_view fields) {
  const auto hello = runtime::read_hello({.fields = std::string(fields)});
  if (hello) WARREN_CHECK(runtime::read_hello(runtime::hello_frame(*hello)));
  return static_cast<bool>(hello);
}

bool run_admin_request(std::string_view text) {
  const auto request = admin::decode_request(text);
  if (!request) {
    WARREN_CHECK(admin::parse_json(admin::encode_reply(request.error())));
    return false;
  }
  const std::string plain = admin::encode_request(*request);
  WARREN_CHECK(admin::encode_request(*admin::decode_request(plain)) == plain);
  return true;
}

bool run_peers(std::string_view input) {
  const auto arrival = take_tag<Arrival>(input);
  if (arrival == Arrival::hello) return run_hello(input);
  if (arrival == Arrival::admin_request) return run_admin_request(input);
  return run_parcel(input, arrival == Arrival::for_shard ? ShardIndex{} : control_shard);
}

}  // namespace

const Target peers_target{"peers", peers_inputs, run_peers};

}  // namespace warren::fuzz
