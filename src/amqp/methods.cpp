#include "amqp/methods.h"

#include <utility>

namespace warren::amqp {
namespace {

constexpr std::pair<MethodId, std::string_view> method_names[] = {
    {ConnectionStart::id, "connection.start"},
    {ConnectionStartOk::id, "connection.start_ok"},
    {ConnectionSecure::id, "connection.secure"},
    {ConnectionSecureOk::id, "connection.secure_ok"},
    {ConnectionTune::id, "connection.tune"},
    {ConnectionTuneOk::id, "connection.tune_ok"},
    {ConnectionOpen::id, "connection.open"},
    {ConnectionOpenOk::id, "connection.open_ok"},
    {ConnectionClose::id, "connection.close"},
    {ConnectionCloseOk::id, "connection.close_ok"},
    {ConnectionBlocked::id, "connection.blocked"},
    {ConnectionUnblocked::id, "connection.unblocked"},
    {ConnectionUpdateSecret::id, "connection.update_secret"},
    {ConnectionUpdateSecretOk::id, "connection.update_secret_ok"},
    {ChannelOpen::id, "channel.open"},
    {ChannelOpenOk::id, "channel.open_ok"},
    {ChannelFlow::id, "channel.flow"},
    {ChannelFlowOk::id, "channel.flow_ok"},
    {ChannelClose::id, "channel.close"},
    {ChannelCloseOk::id, "channel.close_ok"},
    {AccessRequest::id, "access.request"},
    {AccessRequestOk::id, "access.request_ok"},
    {ExchangeDeclare::id, "exchange.declare"},
    {ExchangeDeclareOk::id, "exchange.declare_ok"},
    {ExchangeDelete::id, "exchange.delete"},
    {ExchangeDeleteOk::id, "exchange.delete_ok"},
    {ExchangeBind::id, "exchange.bind"},
    {ExchangeBindOk::id, "exchange.bind_ok"},
    {ExchangeUnbind::id, "exchange.unbind"},
    {ExchangeUnbindOk::id, "exchange.unbind_ok"},
    {QueueDeclare::id, "queue.declare"},
    {QueueDeclareOk::id, "queue.declare_ok"},
    {QueueBind::id, "queue.bind"},
    {QueueBindOk::id, "queue.bind_ok"},
    {QueuePurge::id, "queue.purge"},
    {QueuePurgeOk::id, "queue.purge_ok"},
    {QueueDelete::id, "queue.delete"},
    {QueueDeleteOk::id, "queue.delete_ok"},
    {QueueUnbind::id, "queue.unbind"},
    {QueueUnbindOk::id, "queue.unbind_ok"},
    {BasicQos::id, "basic.qos"},
    {BasicQosOk::id, "basic.qos_ok"},
    {BasicConsume::id, "basic.consume"},
    {BasicConsumeOk::id, "basic.consume_ok"},
    {BasicCancel::id, "basic.cancel"},
    {BasicCancelOk::id, "basic.cancel_ok"},
    {BasicPublish::id, "basic.publish"},
    {BasicReturn::id, "basic.return"},
    {BasicDeliver::id, "basic.deliver"},
    {BasicGet::id, "basic.get"},
    {BasicGetOk::id, "basic.get_ok"},
    {BasicGetEmpty::id, "basic.get_empty"},
    {BasicAck::id, "basic.ack"},
    {BasicReject::id, "basic.reject"},
    {BasicRecoverAsync::id, "basic.recover_async"},
    {BasicRecover::id, "basic.recover"},
    {BasicRecoverOk::id, "basic.recover_ok"},
    {BasicNack::id, "basic.nack"},
    {ConfirmSelect::id, "confirm.select"},
    {ConfirmSelectOk::id, "confirm.select_ok"},
    {TxSelect::id, "tx.select"},
    {TxSelectOk::id, "tx.select_ok"},
    {TxCommit::id, "tx.commit"},
    {TxCommitOk::id, "tx.commit_ok"},
    {TxRollback::id, "tx.rollback"},
    {TxRollbackOk::id, "tx.rollback_ok"},
};

}  // namespace

std::string_view name_of(MethodId id) {
  for (const auto& [known, name] : method_names) {
    if (known == id) return name;
  }
  return {};
}

}  // namespace warren::amqp
