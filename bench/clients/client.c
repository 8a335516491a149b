// The benchmark's jobs, with rabbitmq-c. See README.md.

#include <amqp.h>
#include <amqp_tcp_socket.h>
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { channel = 1, batch = 100, body_bytes = 256, number_digits = 10 };

static int port;

static double now_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

static void require(bool holds, const char* what) {
  if (!holds) errx(1, "%s failed", what);
}

static void require_reply(amqp_rpc_reply_t reply, const char* what) {
  require(reply.reply_type == AMQP_RESPONSE_NORMAL, what);
}

// The name lasts until the next call.
static amqp_bytes_t numbered(const char* format, long number) {
  static char name[64];
  snprintf(name, sizeof name, format, number);
  return amqp_cstring_bytes(name);
}

static amqp_connection_state_t open_connection(void) {
  amqp_connection_state_t link = amqp_new_connection();
  require(amqp_socket_open(amqp_tcp_socket_new(link), "127.0.0.1", port) == 0, "connecting");
  require_reply(amqp_login(link, "/", 0, 131072, 0, AMQP_SASL_METHOD_PLAIN, "guest", "guest"),
                "logging in");
  require(amqp_channel_open(link, channel), "channel.open");
  return link;
}

static void close_connection(amqp_connection_state_t link) {
  require_reply(amqp_connection_close(link, AMQP_REPLY_SUCCESS), "connection.close");
  amqp_destroy_connection(link);
}

static void declare_queue(amqp_connection_state_t link, amqp_bytes_t name, bool exclusive) {
  require(amqp_queue_declare(link, channel, name, 0, !exclusive, exclusive, 0, amqp_empty_table),
          "queue.declare");
}

static void delete_queue(amqp_connection_state_t link, amqp_bytes_t name) {
  require(amqp_queue_delete(link, channel, name, 0, 0), "queue.delete");
}

static void bind_queue(amqp_connection_state_t link, amqp_bytes_t name, amqp_bytes_t key) {
  require(
      amqp_queue_bind(link, channel, name, amqp_cstring_bytes("amq.topic"), key, amqp_empty_table),
      "queue.bind");
}

static void send_body(amqp_connection_state_t link, amqp_bytes_t queue, amqp_bytes_t body) {
  const amqp_basic_properties_t persistent = {._flags = AMQP_BASIC_DELIVERY_MODE_FLAG,
                                              .delivery_mode = AMQP_DELIVERY_PERSISTENT};
  require(amqp_basic_publish(link, channel, amqp_empty_bytes, queue, 0, 0, &persistent, body) == 0,
          "basic.publish");
}

// One queue confirms in order.
static void await_confirm(amqp_connection_state_t link, uint64_t tag) {
  amqp_method_t ack;
  do {
    require(amqp_simple_wait_method(link, channel, AMQP_BASIC_ACK_METHOD, &ack) == 0, "confirming");
  } while (((amqp_basic_ack_t*)ack.decoded)->delivery_tag < tag);
  amqp_maybe_release_buffers(link);
}

static void publish(amqp_connection_state_t link, amqp_bytes_t queue, double seconds) {
  declare_queue(link, queue, false);
  require(amqp_confirm_select(link, channel), "confirm.select");
  char body[body_bytes] = {0};
  long count = 0;
  for (const double end = now_seconds() + seconds; now_seconds() < end;) {
    do {
      snprintf(body, sizeof body, "%0*ld", number_digits, count);
      send_body(link, queue, (amqp_bytes_t){sizeof body, body});
    } while (++count % batch != 0);
    await_confirm(link, count);
  }
  send_body(link, queue, amqp_empty_bytes);
  await_confirm(link, count + 1);
  printf("%ld\n", count);
}

static void consume(amqp_connection_state_t link, amqp_bytes_t queue) {
  declare_queue(link, queue, false);
  require(amqp_basic_qos(link, channel, 0, batch, 0), "basic.qos");
  require(amqp_basic_consume(link, channel, queue, amqp_empty_bytes, 0, 0, 0, amqp_empty_table),
          "basic.consume");
  double start = 0;
  for (long count = 0;; ++count) {
    amqp_envelope_t envelope;
    amqp_maybe_release_buffers(link);
    require_reply(amqp_consume_message(link, &envelope, NULL, 0), "consuming");
    if (count == 0) start = now_seconds();
    require(amqp_basic_ack(link, channel, envelope.delivery_tag, 0) == 0, "basic.ack");
    const amqp_bytes_t body = envelope.message.body;
    const bool is_last = body.len == 0;
    require(is_last || (body.len == body_bytes && atol(body.bytes) == count), "the order check");
    amqp_destroy_envelope(&envelope);
    if (is_last) {
      printf("%ld %f\n", count, now_seconds() - start);
      delete_queue(link, queue);
      return;
    }
  }
}

// Prints the time since the last call.
static void lap(const char* name) {
  static double start;
  const double now = now_seconds();
  if (name) printf("%s %f\n", name, now - start);
  start = now;
}

static void churn(amqp_connection_state_t link, amqp_bytes_t queue, long count) {
  declare_queue(link, queue, false);
  lap(NULL);
  for (long i = 0; i < count; ++i) close_connection(open_connection());
  lap("connections");

  for (long i = 0; i < count; ++i) {
    require(amqp_channel_open(link, channel + 1), "channel.open");
    require_reply(amqp_channel_close(link, channel + 1, AMQP_REPLY_SUCCESS), "channel.close");
  }
  lap("channels");

  for (long i = 0; i < count; ++i) {
    const amqp_bytes_t name = numbered("reply.%ld", i);
    declare_queue(link, name, true);
    bind_queue(link, name, name);
    delete_queue(link, name);
  }
  lap("exclusive");

  for (long i = 0; i < count; ++i) declare_queue(link, numbered("orders.%ld", i), false);
  for (long i = 0; i < count; ++i) delete_queue(link, numbered("orders.%ld", i));
  lap("queues");

  for (long i = 0; i < count; ++i) bind_queue(link, queue, numbered("orders.*.%ld", i));
  for (long i = 0; i < count; ++i) {
    require(amqp_queue_unbind(link, channel, queue, amqp_cstring_bytes("amq.topic"),
                              numbered("orders.*.%ld", i), amqp_empty_table),
            "queue.unbind");
  }
  lap("bindings");
  delete_queue(link, queue);
}

static void declare_quorum_queues(amqp_connection_state_t link, long count) {
  amqp_table_entry_t type = {amqp_cstring_bytes("x-queue-type"),
                             {AMQP_FIELD_KIND_UTF8, {.bytes = amqp_cstring_bytes("quorum")}}};
  lap(NULL);
  for (long i = 0; i < count; ++i) {
    require(amqp_queue_declare(link, channel, numbered("idle.%ld", i), 0, true, false, 0,
                               (amqp_table_t){1, &type}),
            "queue.declare");
  }
  lap("declare");
}

static void bind_quorum_queues(amqp_connection_state_t link, long count) {
  lap(NULL);
  for (long i = 0; i < count; ++i) {
    const amqp_bytes_t name = numbered("idle.%ld", i);
    bind_queue(link, name, name);
  }
  lap("bind");
}

int main(int argc, char** argv) {
  if (argc < 3 || (argc < 4 && strcmp(argv[1], "consume") != 0)) errx(2, "see README.md");
  port = atoi(argv[2]);
  const amqp_bytes_t queue = amqp_cstring_bytes("library");
  amqp_connection_state_t link = open_connection();
  if (strcmp(argv[1], "publish") == 0) {
    publish(link, queue, atof(argv[3]));
  } else if (strcmp(argv[1], "consume") == 0) {
    consume(link, queue);
  } else if (strcmp(argv[1], "churn") == 0) {
    churn(link, queue, atol(argv[3]));
  } else if (strcmp(argv[1], "declare") == 0) {
    declare_quorum_queues(link, atol(argv[3]));
  } else {
    require(strcmp(argv[1], "bind") == 0, "choosing a job");
    bind_quorum_queues(link, atol(argv[3]));
  }
  close_connection(link);
  return 0;
}
