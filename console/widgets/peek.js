import { change } from "../core/api.js";
import { h } from "../core/dom.js";
import { bytes } from "../core/format.js";
import { textField } from "./fields.js";
import { form } from "./form.js";
import { badges, card, emptyState, facts, muted, pairs } from "./layout.js";
import { exchangeLink } from "./links.js";

const shownBytesMax = 50000;

/**
 * @param {string} vhost
 * @param {Api.Message} message
 * @param {number} index
 */
function messageView(vhost, message, index) {
  const { headers, ...properties } = message.properties;
  const isCut = message.payload_bytes > shownBytesMax;
  return h(
    "article",
    { class: "message" },
    h(
      "header",
      {},
      h("h3", {}, `Message ${index + 1}`),
      muted(isCut && `first ${bytes(shownBytesMax)} of `, bytes(message.payload_bytes)),
      badges([
        message.redelivered && "redelivered",
        message.payload_encoding === "base64" && "Base64",
      ]),
    ),
    facts([
      ["Exchange", exchangeLink({ vhost, name: message.exchange })],
      ["Routing key", message.routing_key],
      ["Properties", pairs(properties)],
      ["Headers", pairs(headers)],
    ]),
    h("pre", { tabindex: 0 }, message.payload),
  );
}

/**
 * @param {string} vhost
 * @param {string} queue
 */
export function peekCard(vhost, queue) {
  const amount = textField("Messages", {
    type: "number",
    min: 1,
    max: 100,
    value: 1,
    required: true,
    hint: "They are taken and put back, which marks them redelivered and counts towards a delivery limit.",
  });
  const results = h("div", { class: "stack status", role: "status" });
  const run = async () => {
    /** @type {Api.Message[]} */
    const messages = await change("POST", ["queues", vhost, queue, "get"], {
      count: Number(amount.input.value),
      ackmode: "ack_requeue_true",
      encoding: "auto",
      truncate: shownBytesMax,
    });
    results.replaceChildren(
      ...messages.map((message, index) => messageView(vhost, message, index)),
    );
    if (messages.length === 0) results.append(emptyState("No message is ready"));
  };
  return card("Peek at messages", form({ verb: "Peek", run }, amount.element), results);
}
